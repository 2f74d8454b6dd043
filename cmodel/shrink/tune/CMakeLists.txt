find_package(OpenMP REQUIRED COMPONENTS C)

add_library(weft_tune STATIC
  backward.c
  checkpoint.c
  conv_backward.c
  curvature.c
  examples.c
  forward.c
  operator_backward.c
  parameters.c
  pruning.c
  tune.c)
target_include_directories(weft_tune PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_options(weft_tune PRIVATE -fno-trapping-math -fno-math-errno)
target_link_libraries(weft_tune
  PUBLIC weft_change
  PRIVATE weft_formats weft_host weft_neural OpenMP::OpenMP_C ZLIB::ZLIB)
weft_strict(weft_tune)
