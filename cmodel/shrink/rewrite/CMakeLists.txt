add_library(weft_rewrite STATIC
  channels.c
  edits.c
  masks.c
  onnx.c
  onnx_editor.c
  ranges.c
  rewrite.c
  stored.c
  tensors.c
  tflite.c
  tflite_pack.c
  tflite_tree.c)
target_include_directories(weft_rewrite PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_rewrite
  PUBLIC weft_change
  PRIVATE weft_formats weft_onnx_schema PkgConfig::JANSSON)
weft_strict(weft_rewrite)
