weft_add_test(core_test SOURCES codec_test.cpp conv_test.cpp sparsity_test.cpp weights_test.cpp)
