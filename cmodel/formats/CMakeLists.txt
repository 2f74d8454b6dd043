find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

add_library(weft_formats STATIC
  arena.c
  container.c
  file.c
  kind.c
  load.c
  npy.c
  npz_write.c
  temporary.c
  tflite/access.cpp
  tflite/constants.c
  tflite/import.c
  tflite/operators.c
  tflite/shapes.c
  tflite/slices.c
  tflite/weights.c)
target_include_directories(weft_formats PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_compile_definitions(weft_formats PRIVATE _GNU_SOURCE)
target_link_libraries(weft_formats PUBLIC weft_core PRIVATE PkgConfig::LIBZIP ZLIB::ZLIB)
weft_strict(weft_formats)

find_package(FlatBuffers REQUIRED)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tflite/tflite.fbs)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/tflite_generated.h DEPENDS ${schema}
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${generated} ${schema})
add_library(weft_tflite_schema INTERFACE ${generated}/tflite_generated.h)
target_include_directories(weft_tflite_schema SYSTEM INTERFACE ${generated})
target_link_libraries(weft_formats PRIVATE $<BUILD_INTERFACE:weft_tflite_schema>)

add_subdirectory(onnx)
add_subdirectory(source)
