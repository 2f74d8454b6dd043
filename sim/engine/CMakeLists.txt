set(rtl ${PROJECT_SOURCE_DIR}/rtl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rtl}/engine.f)
file(STRINGS ${rtl}/engine.f engine_rtl)
list(TRANSFORM engine_rtl PREPEND ${rtl}/)
set(WEFT_ACCELERATOR_RTL ${WEFT_FETCH_RTL} ${engine_rtl} CACHE INTERNAL "All of the accelerator")

add_library(weft_accelerator_bench STATIC bench.c rtl_engine.c)
target_include_directories(weft_accelerator_bench PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_accelerator_bench PUBLIC weft_bench weft_host weft_cycles)
weft_strict(weft_accelerator_bench)

# weft_add_accelerator_design(name SOURCES files... [other arguments of weft_verilate]) builds the
# module weft_accelerator from those files, with the protocol checkers, as a library that defines
# `const weft_accelerator_design name`.
function(weft_add_accelerator_design name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  # Loops over pixels and bus bytes stay loops, which compile and run faster.
  weft_verilate(${name}_model TOP weft_accelerator OPTIONS --unroll-count 9
                SOURCES ${here}/probes.vlt ${ARGN}
                SOURCES ${WEFT_CHECK_RTL} ${here}/weft_accelerator_bind.sv)
  add_library(${name} STATIC ${here}/design.cpp)
  target_compile_definitions(${name} PRIVATE WEFT_DESIGN=${name} WEFT_TOP=V${name}_model
    WEFT_TOP_HEADER="V${name}_model.h" WEFT_ROOT_HEADER="V${name}_model___024root.h")
  target_link_libraries(${name} PUBLIC weft_accelerator_bench PRIVATE ${name}_model)
  weft_strict(${name})
endfunction()

add_library(weft_rtl STATIC named.c)
weft_strict(weft_rtl)
foreach(config small base wide)
  weft_add_accelerator_design(weft_accelerator_${config} CONFIG ${config}
                              SOURCES ${WEFT_ACCELERATOR_RTL})
  target_link_libraries(weft_rtl PUBLIC weft_accelerator_${config})
endforeach()
