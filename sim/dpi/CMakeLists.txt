# Built from the list that users compile themselves, so that the list cannot fall behind.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS weft_c.f)
file(STRINGS weft_c.f sources)
add_library(weft_dpi SHARED ${sources})
target_include_directories(weft_dpi
  PUBLIC . ${PROJECT_SOURCE_DIR}/cmodel/include
  PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_dpi PRIVATE m ${CMAKE_DL_LIBS})
target_link_options(weft_dpi PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic)
set_target_properties(weft_dpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
weft_strict(weft_dpi)
