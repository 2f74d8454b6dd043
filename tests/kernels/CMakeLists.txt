weft_add_test(kernels_test
  SOURCES codec_test.cpp conv_test.cpp operators_test.cpp pruned_test.cpp
  LIBRARIES weft_host)
if(NOT WEFT_KERNELS_ONLY)
  target_link_libraries(kernels_test PRIVATE weft_test_models)
  target_compile_definitions(kernels_test PRIVATE WEFT_READS_MODELS)
endif()
