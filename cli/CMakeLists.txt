find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

add_library(weft_cli OBJECT
  check.c
  common_options.c
  junit.c
  main.c
  measure.c
  measure_common.c
  measure_json.c
  measure_notes.c
  measure_table.c
  memory_cap.c
  options.c
  outputs.c
  pack.c
  print.c
  regress.c
  regress_report.c
  regress_run.c
  run.c
  run_calibration.c
  run_data.c
  run_report.c
  shards.c
  shrink.c
  shrink_eval.c
  shrink_report.c
  source_report.c
  sweep.c
  sweep_plan.c
  sweep_report.c
  sweep_table.c
  vectors.c
  vectors_options.c
  waves.c)
target_compile_definitions(weft_cli PRIVATE _GNU_SOURCE)
target_link_libraries(weft_cli PUBLIC weft_calibrate weft_cycles weft_formats weft_host weft_rewrite weft_run weft_shrink weft_tune weft_study weft_vectors PkgConfig::JANSSON)
target_link_libraries(weft_cli PUBLIC PkgConfig::OPENBLAS ZLIB::ZLIB)
weft_strict(weft_cli)

if(TARGET weft_rtl)
  target_compile_definitions(weft_cli PRIVATE WEFT_WITH_RTL)
  target_link_libraries(weft_cli PUBLIC weft_regress_named weft_rtl)
endif()

add_executable(weft)
target_link_libraries(weft PRIVATE weft_cli)
set_target_properties(weft PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
