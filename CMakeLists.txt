cmake_minimum_required(VERSION 3.25...3.27)
project(weft VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Golden model, RTL and testbench for neural accelerators with compressed weights")

set(WEFT_RTL AUTO CACHE STRING "Build the Verilated RTL: ON, OFF, or AUTO if there is a Verilator")
set_property(CACHE WEFT_RTL PROPERTY STRINGS AUTO ON OFF)
option(WEFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_INSTALL "Make the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BENCH "Build the benchmarks" OFF)
option(WEFT_CORE_ONLY "Build only the core, which needs only a C compiler" OFF)
option(WEFT_KERNELS_ONLY "Build only the core and the kernels, which need no other library" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/tools.cmake)
include(cmake/flags.cmake)

add_subdirectory(cmodel)
if(NOT WEFT_CORE_ONLY AND NOT WEFT_KERNELS_ONLY)
  add_subdirectory(sim/dpi)
  if(WEFT_RTL)
    add_subdirectory(sim)
  endif()
  add_subdirectory(cli)
endif()

include(cmake/libraries.cmake)
if(WEFT_INSTALL)
  include(cmake/install/install.cmake)
endif()

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(WEFT_RTL AND WEFT_TESTS)
  add_subdirectory(sim/coverage EXCLUDE_FROM_ALL)
endif()

if(WEFT_BENCH)
  add_subdirectory(bench)
endif()
