add_library(weft_cycles STATIC
  blocks.c
  counts.c
  cycles.c
  profile.c
  timeline.c
  workload.c)
target_include_directories(weft_cycles PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_cycles PUBLIC weft_core)
weft_strict(weft_cycles)
