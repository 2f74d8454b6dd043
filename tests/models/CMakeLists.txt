# What support/reference.h and support/tflite_builder.h need.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)
add_library(weft_test_models INTERFACE)
target_link_libraries(weft_test_models INTERFACE weft_formats weft_tflite_schema PkgConfig::LIBZIP)

weft_add_test(models_test
  SOURCES arithmetic_test.cpp damage_test.cpp movement_test.cpp npy_test.cpp
          public_models_test.cpp stream_bytes_test.cpp tflite_test.cpp
  LIBRARIES weft_test_models)
