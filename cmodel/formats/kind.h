// What a file is, by its contents.
#ifndef WEFT_FORMATS_KIND_H
#define WEFT_FORMATS_KIND_H

#include "weft/file.h"

typedef enum {
  WEFT_KIND_TFLITE,
  WEFT_KIND_ONNX,
  WEFT_KIND_SAFETENSORS,
  WEFT_KIND_JSON,
  WEFT_KIND_NPY,
  WEFT_KIND_ZIP,  // but not a checkpoint of PyTorch or Keras
  WEFT_KIND_OTHER,
} weft_kind;

weft_kind weft_kind_of(weft_file file);

// Fails with "not WANTED", and says what the file is and what to do, where that is known.
weft_status weft_refuse_kind(weft_file file, const char *wanted, weft_error *error);

// The file without any UTF-8 byte order mark and white space at its start.
weft_file weft_text_of(weft_file file);

#endif
