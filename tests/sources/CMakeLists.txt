weft_add_test(sources_test
  SOURCES
    named_test.cpp
    onnx_test.cpp
    quantise_test.cpp
    source_test.cpp
    tflite_test.cpp
  LIBRARIES weft_test_command weft_test_models)
