# For each unit, a design that holds its mutants, and the tests linked with it (docs/mutation.md).
# The step writes the netlist into this folder of the build, and then builds these targets.
find_package(GTest REQUIRED)
list(FILTER WEFT_FETCH_RTL EXCLUDE REGEX "/weft_fetch.sv$")

foreach(unit fetch accelerator)
  set(design ${unit}_mutants)
  cmake_language(CALL weft_add_${unit}_design ${design} OPTIONS -Wno-lint -Wno-UNOPTFLAT
                 SOURCES ${WEFT_FETCH_RTL} ${CMAKE_CURRENT_BINARY_DIR}/${design}.sv)
  # clang-tidy would look for a header that only the step generates.
  set_target_properties(${design} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  add_executable(${design}_regress regress.c)
  string(TOUPPER WEFT_UNIT_${unit} constant)
  target_compile_definitions(${design}_regress PRIVATE
    DESIGN=${design} DESIGN_TYPE=weft_${unit}_design MEMBER=${unit} UNIT=${constant})
  target_link_libraries(${design}_regress PRIVATE weft_regress ${design})
  weft_strict(${design}_regress)

  # The unit's own tests, with the mutants in the place of `small`.
  add_executable(${design}_test $<TARGET_OBJECTS:${unit}_test>)
  target_link_libraries(${design}_test PRIVATE
    ${design} $<TARGET_PROPERTY:${unit}_test,LINK_LIBRARIES>)
  target_link_options(${design}_test PRIVATE LINKER:--defsym=weft_${unit}_small=${design})
endforeach()
