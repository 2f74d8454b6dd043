cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C CXX)

option(WEFT_RTL "Build the Verilated RTL and its benches" ON)
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BENCH "Build the benchmarks" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/flags.cmake)

add_subdirectory(cmodel)
if(WEFT_RTL)
  add_subdirectory(sim)
endif()
add_subdirectory(cli)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(WEFT_BENCH)
  add_subdirectory(bench)
endif()
