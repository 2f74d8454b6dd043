# Links no design: the caller supplies those.
add_library(weft_regress STATIC
  accelerator_case.c
  draw.c
  fetch_case.c
  job_faults.c
  knobs.c
  layer.c
  layer_bins.c
  regress.c
  streams.c)
target_include_directories(weft_regress PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_regress PUBLIC weft_fetch_bench weft_accelerator_bench weft_vectors)
weft_strict(weft_regress)

add_library(weft_regress_named STATIC named.c)
target_link_libraries(weft_regress_named
  PUBLIC weft_regress weft_rtl weft_fetch_small weft_fetch_base weft_fetch_wide)
weft_strict(weft_regress_named)
