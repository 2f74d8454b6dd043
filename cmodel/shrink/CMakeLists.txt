add_library(weft_change STATIC change.c)
target_include_directories(weft_change PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_change PUBLIC weft_core)
weft_strict(weft_change)

add_subdirectory(tune)
add_subdirectory(rewrite)

add_library(weft_shrink STATIC
  activations.c beam.c coarsen.c fit.c footprint.c judge.c order.c problem.c prune.c round.c search.c share.c
  shortlist.c survey.c)
target_include_directories(weft_shrink PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_shrink PUBLIC weft_change
  PRIVATE weft_cycles weft_formats weft_host weft_tune PkgConfig::OPENBLAS)
target_compile_options(weft_shrink PRIVATE -fno-trapping-math -fno-math-errno)
weft_strict(weft_shrink)

# OpenBLAS holds LAPACKE, unless a distribution has split it off, as Debian has.
include(CheckFunctionExists)
block()
  set(CMAKE_REQUIRED_LIBRARIES PkgConfig::OPENBLAS)
  check_function_exists(LAPACKE_ssyevd WEFT_OPENBLAS_HAS_LAPACKE)
endblock()
if(NOT WEFT_OPENBLAS_HAS_LAPACKE)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)
  target_link_libraries(weft_shrink PRIVATE PkgConfig::LAPACKE)
endif()
