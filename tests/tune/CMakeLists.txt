weft_add_test(tune_test SOURCES gradient_test.cpp tune_test.cpp LIBRARIES weft_tune weft_run weft_formats)
target_include_directories(tune_test PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/train_demo ${PROJECT_BINARY_DIR}/examples/train_demo)
