add_library(weft_change STATIC change.c)
target_include_directories(weft_change PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_change PUBLIC weft_core)
weft_strict(weft_change)

add_subdirectory(tune)
add_subdirectory(rewrite)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)

add_library(weft_shrink STATIC
  activations.c coarsen.c fit.c footprint.c judge.c order.c problem.c prune.c round.c search.c share.c survey.c)
target_include_directories(weft_shrink PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_shrink PUBLIC weft_change
  PRIVATE weft_cycles weft_formats weft_host weft_tune PkgConfig::OPENBLAS PkgConfig::LAPACKE)
weft_strict(weft_shrink)
