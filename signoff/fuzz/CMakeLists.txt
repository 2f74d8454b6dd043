add_library(weft_fuzz_targets STATIC
  model.cpp mutator.cpp onnx.cpp settings.cpp streams.cpp tensors.cpp tflite.cpp vectors.cpp
  ${PROJECT_SOURCE_DIR}/examples/bitmask/plugin.c ${PROJECT_SOURCE_DIR}/sim/regress/knobs.c)
target_include_directories(weft_fuzz_targets
  PUBLIC ${PROJECT_SOURCE_DIR}/signoff ${PROJECT_SOURCE_DIR}/tests
  PRIVATE ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/cmodel ${PROJECT_SOURCE_DIR}/sim)
target_compile_definitions(weft_fuzz_targets PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The commands' objects go into the archive, from which the linker never takes their main().
target_link_libraries(weft_fuzz_targets
  PUBLIC GTest::gmock weft_cli weft_example_firmware weft_test_models)
weft_strict(weft_fuzz_targets)
target_compile_options(weft_fuzz_targets PRIVATE -O0)

# `python3 -m signoff.fuzz` makes such a build.
if(CMAKE_C_FLAGS_RELEASE MATCHES "fuzzer-no-link")
  add_executable(weft_fuzzer fuzzer.cpp)
  target_link_libraries(weft_fuzzer PRIVATE weft_fuzz_targets)
  target_link_options(weft_fuzzer PRIVATE -fsanitize=fuzzer LINKER:--wrap=mmap,--wrap=munmap)
  weft_strict(weft_fuzzer)
  set_target_properties(weft_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # Only weft's own code guides the search, and the targets must not slow it.
  target_compile_options(weft_fuzz_targets PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1;-fno-sanitize=all>")
endif()
