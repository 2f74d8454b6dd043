weft_add_test(onnx_test
  SOURCES command_test.cpp conformance_test.cpp file_test.cpp float_test.cpp quantised_test.cpp
  LIBRARIES weft_calibrate weft_host weft_onnx_schema weft_test_command weft_test_models)
target_include_directories(onnx_test PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(onnx_test PRIVATE WEFT_TEST_ENGINE="$<IF:$<BOOL:${WEFT_RTL}>,rtl,golden>")
