pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
find_package(Threads REQUIRED GLOBAL)

target_link_libraries(weft_formats PRIVATE PkgConfig::JANSSON Threads::Threads)
target_sources(weft_formats PRIVATE
  arrange.c
  catalogue.c
  gather.c
  named.c
  numpy.c
  onnx.c
  onnx_trace.c
  quantise.c
  read.c
  safetensors.c
  source.c
  tflite.c
  ties.c
  view.c)
