weft_add_test(kernels_test
  SOURCES codec_test.cpp conv_test.cpp operators_test.cpp pruned_test.cpp
  LIBRARIES weft_host weft_test_models)
