# Covered copies of the designs, and of the programs that run them (docs/coverage.md).
find_package(GTest REQUIRED)

add_library(weft_recorder STATIC recorder.cpp)
target_link_libraries(weft_recorder PUBLIC weft_verilator PkgConfig::JANSSON)
target_compile_options(weft_recorder PRIVATE -O2 -ftree-vectorize -fno-sanitize=all)
weft_strict(weft_recorder)

# Makes <design>_covered, an object file that defines the same symbol as the design's library, and
# so takes its place in a program.
function(add_covered_design design)
  set(model ${design}_covered_model)
  get_target_property(arguments ${design}_model WEFT_VERILATE_ARGUMENTS)
  # Splitting a process moves its counters past the assignments that their conditions read.
  weft_verilate(${model} SOURCES lines.vlt ${arguments} SOURCES ${ARGN}
                OPTIONS --coverage-line --coverage-user --public-flat-rw -fno-split -fno-reorder
                        --output-split-cfuncs 400)
  target_compile_options(${model} PRIVATE
    "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/counter_hook.h")
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/verilated/${model}/fast.cpp APPEND
               PROPERTY COMPILE_OPTIONS -Og)

  get_target_property(source ${design} SOURCES)
  get_target_property(definitions ${design} COMPILE_DEFINITIONS)
  list(TRANSFORM definitions REPLACE ${design}_model ${model})
  add_library(${design}_covered OBJECT ${source})
  target_compile_definitions(${design}_covered PRIVATE ${definitions} WEFT_COVERED="${design}")
  target_link_libraries(${design}_covered PUBLIC ${model} weft_recorder)
  # clang-tidy would look for headers that only a covered build generates.
  set_target_properties(${design}_covered PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# Links the objects of `program` again, with covered copies of the libraries that follow.
function(add_covered_program name program)
  add_executable(${name} $<TARGET_OBJECTS:${program}>)
  list(TRANSFORM ARGN APPEND _covered OUTPUT_VARIABLE copies)
  target_link_libraries(${name} PRIVATE ${copies} $<TARGET_PROPERTY:${program},LINK_LIBRARIES>)
  target_link_options(${name} PRIVATE $<TARGET_PROPERTY:${program},LINK_OPTIONS>)
endfunction()

file(GLOB common_bins CONFIGURE_DEPENDS bins/common/*.sv)
file(GLOB fetch_bins CONFIGURE_DEPENDS bins/fetch/*.sv)
file(GLOB engine_bins CONFIGURE_DEPENDS bins/engine/*.sv)
foreach(config small base wide)
  add_covered_design(weft_fetch_${config} ${common_bins} ${fetch_bins})
  add_covered_design(weft_accelerator_${config} ${common_bins} ${engine_bins})
  list(APPEND fetch_units weft_fetch_${config})
  list(APPEND accelerators weft_accelerator_${config})
endforeach()
# These add the lines that other parameters bring.
set(variants weft_fetch_m4 weft_fetch_m16_h4 weft_fetch_plain)
foreach(design ${variants})
  add_covered_design(${design})
endforeach()

add_covered_program(weft_covered weft_cli ${fetch_units} ${accelerators})
add_covered_program(weft_covered_fetch_small weft_cli weft_fetch_small)

add_library(weft_test_listing OBJECT test_listing.cpp)
target_link_libraries(weft_test_listing PRIVATE weft_bench GTest::gtest PkgConfig::JANSSON)
weft_strict(weft_test_listing)
add_covered_program(fetch_test_covered fetch_test ${fetch_units} ${variants})
add_covered_program(accelerator_test_covered accelerator_test ${accelerators})
target_link_libraries(fetch_test_covered PRIVATE weft_test_listing)
target_link_libraries(accelerator_test_covered PRIVATE weft_test_listing)

# The golden model for gcov, and the tests that exercise it without the RTL.
add_library(weft_core_covered OBJECT $<TARGET_PROPERTY:weft_core,SOURCES>)
target_include_directories(weft_core_covered PRIVATE $<TARGET_PROPERTY:weft_core,INCLUDE_DIRECTORIES>)
target_compile_options(weft_core_covered PRIVATE -O0 --coverage -fprofile-abs-path)
target_link_options(weft_core_covered INTERFACE --coverage)
weft_strict(weft_core_covered)
set_target_properties(weft_core_covered PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(weft_core_tests_covered)
foreach(test allocation core driver models onnx run twin)
  add_covered_program(${test}_test_covered ${test}_test weft_core)
  set_target_properties(${test}_test_covered PROPERTIES RUNTIME_OUTPUT_DIRECTORY core)
  add_dependencies(weft_core_tests_covered ${test}_test_covered)
endforeach()
