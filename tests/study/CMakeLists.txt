add_library(study_plugin MODULE ${PROJECT_SOURCE_DIR}/examples/bitmask/plugin.c)
target_link_libraries(study_plugin PRIVATE weft_core)

weft_add_test(study_test
  SOURCES coders_test.cpp measure_test.cpp page_test.cpp public_test.cpp sweep_test.cpp
  LIBRARIES weft_study weft_test_command weft_test_models)
target_compile_definitions(study_test PRIVATE STUDY_PLUGIN="$<TARGET_FILE:study_plugin>")
add_dependencies(study_test study_plugin)
