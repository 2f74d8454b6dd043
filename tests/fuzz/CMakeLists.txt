add_subdirectory(${PROJECT_SOURCE_DIR}/signoff/fuzz targets)

weft_add_test(fuzz_test SOURCES findings_test.cpp targets_test.cpp
              LIBRARIES weft_fuzz_targets weft_test_command)

add_executable(weft_interrupted interrupted.c)
target_compile_definitions(weft_interrupted PRIVATE _GNU_SOURCE)
target_link_libraries(weft_interrupted PRIVATE weft_cli)
foreach(call fclose fopen fsync mkdir rename unlinkat)
  target_link_options(weft_interrupted PRIVATE LINKER:--wrap=${call})
endforeach()
weft_strict(weft_interrupted)

weft_add_test(safety_test SOURCES outputs_test.cpp LIBRARIES weft_test_command weft_test_models)
target_compile_definitions(safety_test PRIVATE WEFT_WITH_RTL=$<BOOL:${WEFT_RTL}>
  WEFT_INTERRUPTED_COMMAND="$<TARGET_FILE:weft_interrupted>")
add_dependencies(safety_test weft_interrupted)
# The sanitizers reserve far more address space than any cap allows.
if(NOT WEFT_SANITIZE)
  target_sources(safety_test PRIVATE limits_test.cpp)
  target_link_libraries(safety_test PRIVATE ZLIB::ZLIB)
endif()
