# Builds the examples that need Verilator and SystemC on an installed weft.
cmake_minimum_required(VERSION 3.25)
project(benches C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(weft REQUIRED COMPONENTS formats run systemc)
set(examples ${weft_DATA_DIR}/examples)

add_subdirectory(${examples}/regression regression)

add_executable(platform ${examples}/systemc/main.cpp ${examples}/systemc/firmware.c)
target_link_libraries(platform PRIVATE weft::formats weft::run weft::systemc)
