add_library(weft_fetch_bench STATIC bench.c)
target_link_libraries(weft_fetch_bench PUBLIC weft_bench)
weft_strict(weft_fetch_bench)

# weft_add_fetch_design(name SOURCES files... [other arguments of weft_verilate]) builds the module
# weft_fetch from those files, binds the protocol checkers to it, and makes a library that defines
# `const weft_fetch_design name`. Only what links the library builds it.
function(weft_add_fetch_design name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  weft_verilate(${name}_model TOP weft_fetch ${ARGN}
                SOURCES ${WEFT_CHECK_RTL} ${here}/weft_fetch_bind.sv)
  add_library(${name} STATIC ${here}/design.cpp)
  target_compile_definitions(${name} PRIVATE
    WEFT_DESIGN=${name} WEFT_TOP=V${name}_model WEFT_TOP_HEADER="V${name}_model.h")
  target_link_libraries(${name} PUBLIC weft_fetch_bench PRIVATE ${name}_model)
  weft_strict(${name})
  set_target_properties(${name} ${name}_model PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

foreach(config small base wide)
  weft_add_fetch_design(weft_fetch_${config} CONFIG ${config} SOURCES ${WEFT_FETCH_RTL})
endforeach()
