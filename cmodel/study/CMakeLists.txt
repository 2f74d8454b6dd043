add_library(weft_cycles STATIC
  blocks.c
  counts.c
  cycles.c
  fetch.c
  profile.c
  timeline.c
  workload.c)
target_include_directories(weft_cycles PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_cycles PUBLIC weft_core)
weft_strict(weft_cycles)

find_package(OpenMP REQUIRED COMPONENTS C GLOBAL)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBLZ4 REQUIRED IMPORTED_TARGET GLOBAL liblz4)
pkg_check_modules(LIBZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

add_library(weft_study STATIC
  coders/coder.c
  coders/command.c
  coders/general.c
  coders/list.c
  coders/nvdla.c
  coders/plugin.c
  coders/sparse.c
  coders/streams.c
  coders/survey.c
  coders/symbols.c
  measure/estimate.c
  measure/failure.c
  measure/measure.c
  measure/outputs.c
  measure/platform.c
  measure/platform_file.c
  measure/recipe.c
  measure/subject.c
  measure/sweep.c
  measure/traffic.c
  page/page.c)
target_include_directories(weft_study PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(weft_study PRIVATE _GNU_SOURCE)
target_link_libraries(weft_study
  PUBLIC weft_formats weft_run
  PRIVATE weft_calibrate weft_cycles weft_host weft_plugin OpenMP::OpenMP_C
          PkgConfig::JANSSON PkgConfig::LIBLZ4 PkgConfig::LIBZSTD)
weft_strict(weft_study)

# The page's parts are joined into page.html, and that becomes the bytes of a C array.
set(parts page/page.css page/charts.js page/measure.js page/sweep.js)
set(embedded ${PROJECT_BINARY_DIR}/generated/page.inc)
add_custom_command(OUTPUT ${embedded} DEPENDS page/embed.cmake page/page.html ${parts}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake)
target_sources(weft_study PRIVATE ${embedded})
target_include_directories(weft_study SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
