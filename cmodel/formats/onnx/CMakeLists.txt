pkg_check_modules(LIBPROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
# Newer packages of protobuf-c have only a plug-in, which protoc finds on the PATH.
find_program(WEFT_PROTOC_C NAMES protoc-c protoc NAMES_PER_DIR REQUIRED)
# conda-forge has the schema in ONNX's Python package.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib/python3*/site-packages OUTPUT_VARIABLE patterns)
if(patterns)
  file(GLOB python_packages ${patterns})
endif()
find_path(WEFT_ONNX_PROTO_DIR onnx.proto HINTS ${python_packages} PATH_SUFFIXES onnx REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h
  DEPENDS ${WEFT_ONNX_PROTO_DIR}/onnx.proto
  COMMAND ${WEFT_PROTOC_C} --proto_path=${WEFT_ONNX_PROTO_DIR} --c_out=${generated} onnx.proto)
add_library(weft_onnx_schema STATIC ${generated}/onnx.pb-c.c)
target_include_directories(weft_onnx_schema SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(weft_onnx_schema PUBLIC PkgConfig::LIBPROTOBUF_C)

target_link_libraries(weft_formats PRIVATE weft_onnx_schema)
target_sources(weft_formats PRIVATE
  arithmetic.c
  attributes.c
  constants.c
  filters.c
  import.c
  index.c
  model.c
  operators.c
  quantised.c
  shapes.c
  slices.c
  tensor.c
  values.c
  windows.c)
