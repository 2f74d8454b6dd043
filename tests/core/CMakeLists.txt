weft_add_test(core_test
  SOURCES class_offset_test.cpp codec_test.cpp conv_test.cpp layers_test.cpp sparsity_test.cpp
          twin_faults_test.cpp values_test.cpp weights_test.cpp)

weft_add_test(allocation_test SOURCES allocation_test.cpp)
target_link_options(allocation_test PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc,--wrap=free)
