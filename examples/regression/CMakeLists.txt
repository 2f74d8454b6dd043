# Runs the example decoder under weft's own bench, scoreboard and regression.
#   cmake -S examples/regression -B build/regression && cmake --build build/regression
#   build/regression/my_decoder --seeds 100
cmake_minimum_required(VERSION 3.25)
project(my_decoder C CXX)
enable_testing()

if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/../../cli)
  # This is an installed copy.
  find_package(weft REQUIRED COMPONENTS benches HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../../..)
elseif(NOT TARGET weft_core)
  add_subdirectory(../.. weft EXCLUDE_FROM_ALL)
endif()

weft_add_user_design(my_decoder QUICK DECODER ../decoder/decoder.sv)
