weft_add_test(shrink_test SOURCES command_test.cpp judge_test.cpp methods_test.cpp shrink_test.cpp
  LIBRARIES weft_shrink weft_tune weft_run weft_formats weft_host weft_test_command weft_test_models)
target_include_directories(shrink_test PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
