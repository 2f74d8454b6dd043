find_package(GTest REQUIRED)
include(GoogleTest)

# weft_add_test(name SOURCES files... LIBRARIES targets...) makes one GoogleTest program.
function(weft_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Test bodies spend their time in the library; optimising them only slows the build.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE weft_core GTest::gmock GTest::gtest_main ${ARG_LIBRARIES})
  weft_strict(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(core)
add_subdirectory(models)
add_subdirectory(kernels)
add_subdirectory(run)
if(WEFT_RTL)
  add_subdirectory(fetch)
endif()
add_subdirectory(engine)
