weft_add_test(neural_test SOURCES convolution_test.cpp kernels_test.cpp LIBRARIES weft_neural_shared)

# A user's C program, which knows only Simd's header and links only the static library.
add_executable(neural_user user.c)
target_link_libraries(neural_user PRIVATE weft_neural)
weft_strict(neural_user)
add_test(NAME Neural.StaticLibraryObeysTheEnvironment COMMAND neural_user portable)
set_tests_properties(Neural.StaticLibraryObeysTheEnvironment PROPERTIES ENVIRONMENT WEFT_ISA=Portable)
