# weft_add_user_design(name DECODER files... | FETCH_UNIT files...
#                      [PARAMETERS Name=value...] [OPTIONS verilator-options...] [QUICK])
# makes a program, and a test, that runs your module under weft's bench (docs/cosimulation.md).
function(weft_add_user_design name)
  cmake_parse_arguments(ARG "" "" "DECODER;FETCH_UNIT;PARAMETERS;OPTIONS" ${ARGN})
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  if(ARG_DECODER AND NOT ARG_FETCH_UNIT)
    list(TRANSFORM WEFT_FETCH_RTL REPLACE ".*/weft_fetch_core.sv" ${here}/weft_fetch_core.sv
         OUTPUT_VARIABLE sources)
    list(APPEND sources ${ARG_DECODER})
    # Of two values for one parameter, Verilator takes the later.
    list(PREPEND ARG_PARAMETERS Lanes=8 BusBytes=8 ClassOffset=0)
  elseif(ARG_FETCH_UNIT AND NOT ARG_DECODER)
    list(GET WEFT_FETCH_RTL 0 package)
    list(REMOVE_ITEM ARG_FETCH_UNIT ${package})
    set(sources ${package} ${ARG_FETCH_UNIT})
  else()
    message(FATAL_ERROR "weft_add_user_design(${name}) takes either DECODER or FETCH_UNIT")
  endif()
  weft_add_fetch_design(${name}_design ${ARG_UNPARSED_ARGUMENTS} PARAMETERS ${ARG_PARAMETERS}
                        OPTIONS -Wno-fatal -Wno-lint ${ARG_OPTIONS} SOURCES ${sources})
  add_executable(${name} ${here}/regression.c)
  target_include_directories(${name} PRIVATE ${here}/../../cmodel)
  target_compile_definitions(${name} PRIVATE WEFT_DESIGN=${name}_design)
  target_link_libraries(${name} PRIVATE ${name}_design weft_vectors)
  weft_strict(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()
