weft_add_test(core_test SOURCES class_offset_test.cpp codec_test.cpp conv_test.cpp sparsity_test.cpp weights_test.cpp)
