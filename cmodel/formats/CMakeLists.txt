add_library(weft_formats STATIC
  file.c)
target_include_directories(weft_formats PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(weft_formats PRIVATE _GNU_SOURCE)
target_link_libraries(weft_formats PUBLIC weft_core)
weft_strict(weft_formats)
