add_library(bitmask_plugin MODULE ${PROJECT_SOURCE_DIR}/examples/bitmask/plugin.c)
target_include_directories(bitmask_plugin PRIVATE ${PROJECT_SOURCE_DIR}/cmodel/include)
weft_strict(bitmask_plugin)

add_library(weft_test_vectors INTERFACE)
target_compile_definitions(weft_test_vectors INTERFACE
  WEFT_BITMASK_PLUGIN="$<TARGET_FILE:bitmask_plugin>" WEFT_BUILD_DIR="${PROJECT_BINARY_DIR}"
  WEFT_C_COMPILER="${CMAKE_C_COMPILER}")
target_link_libraries(weft_test_vectors INTERFACE weft_test_command weft_vectors weft_dpi)
add_dependencies(weft_test_vectors bitmask_plugin)

weft_add_test(vectors_test SOURCES check_test.cpp dpi_test.cpp sets_test.cpp
              LIBRARIES weft_test_vectors)
if(WEFT_RTL)
  target_sources(vectors_test PRIVATE job_test.cpp)
  target_link_libraries(vectors_test PRIVATE weft_rtl)
endif()

# Simulators and Python cannot load sanitised libraries, and the tests above cover the same C.
if(WEFT_RTL AND NOT WEFT_SANITIZE)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/regression regression)

  file(READ ${PROJECT_SOURCE_DIR}/examples/decoder/decoder.sv decoder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${PROJECT_SOURCE_DIR}/examples/decoder/decoder.sv)
  string(REPLACE "header >= omitted" "header > omitted" decoder "${decoder}")
  file(GENERATE OUTPUT broken/decoder.sv CONTENT "${decoder}")
  weft_add_user_design(broken_decoder QUICK DECODER ${CMAKE_CURRENT_BINARY_DIR}/broken/decoder.sv)
  set_tests_properties(broken_decoder PROPERTIES PASS_REGULAR_EXPRESSION
    "FAILED: case[0-9]+: cycle [0-9]+: weight [0-9]+: expected .*To repeat it: .* --seed 0")

  weft_add_test(examples_test SOURCES examples_test.cpp LIBRARIES weft_test_vectors)
endif()
