add_library(weft_run STATIC
  lockstep.c
  rows.c
  score.c)
target_include_directories(weft_run PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(weft_run PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(weft_run PUBLIC weft_core)
weft_strict(weft_run)
