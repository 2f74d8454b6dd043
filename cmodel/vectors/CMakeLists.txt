# Apart from the rest, because it needs only libc: the DPI library and `weft measure` use it too.
add_library(weft_plugin STATIC plugin_codec.c)
target_include_directories(weft_plugin PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_plugin PUBLIC weft_core PRIVATE ${CMAKE_DL_LIBS})
weft_strict(weft_plugin)

find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)

add_library(weft_vectors STATIC
  case.c
  check.c
  compare.c
  cover.c
  coverage.c
  diagnose.c
  diagnose_datapath.c
  diagnose_stream.c
  expected.c
  faults.c
  fields.c
  folder.c
  forms.c
  hex_reader.c
  layer_case.c
  manifest.c
  model_cases.c
  names.c
  random_cases.c
  random_layer.c
  random_stream.c
  set_writer.c
  words.c)
target_include_directories(weft_vectors PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(weft_vectors PRIVATE _GNU_SOURCE)
target_link_libraries(weft_vectors PUBLIC weft_formats weft_plugin PRIVATE PkgConfig::JANSSON ZLIB::ZLIB)
weft_strict(weft_vectors)
