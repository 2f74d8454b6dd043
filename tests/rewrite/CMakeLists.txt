weft_add_test(rewrite_test
  SOURCES channels_test.cpp onnx_test.cpp tensors_test.cpp tflite_test.cpp
  LIBRARIES weft_calibrate weft_host weft_rewrite weft_test_models PkgConfig::JANSSON)
