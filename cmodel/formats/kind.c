#include "formats/kind.h"

#include <ctype.h>

#include "graph/memory.h"
#include "weft/container.h"
#include "weft/onnx.h"
#include "weft/tflite.h"

static bool holds(weft_file file, size_t offset, const char *text) {
  return file.size >= offset + strlen(text) && memcmp(file.bytes + offset, text, strlen(text)) == 0;
}

weft_file weft_text_of(weft_file file) {
  size_t start = holds(file, 0, "\xef\xbb\xbf") ? 3 : 0;
  while (start < file.size && isspace(file.bytes[start])) {
    start++;
  }
  return (weft_file){file.bytes + start, file.size - start};
}

// An archive lists its entries at its end, and starts with the first.
static bool zip_names(weft_file file, const char *name) {
  const size_t span = weft_min_size(file.size, 4096);
  const size_t length = strlen(name);
  return holds(file, 0, "PK") && (memmem(file.bytes, weft_min_size(span, 512), name, length) ||
                                  memmem(file.bytes + file.size - span, span, name, length));
}

static bool is_pickle(weft_file file) {
  const bool bare =
      file.size > 2 && file.bytes[0] == 0x80 && file.bytes[1] >= 2 && file.bytes[1] <= 5;
  return bare || zip_names(file, "data.pkl");
}

static bool is_keras(weft_file file) {
  return holds(file, 0, "\x89HDF") || zip_names(file, "model.weights.h5");
}

// The length of a JSON header, and its start.
static bool is_safetensors(weft_file file) {
  return file.size > 8 && memcmp(file.bytes + 4, "\0\0\0\0", 4) == 0 &&
         (file.bytes[8] == '{' || isspace(file.bytes[8]));
}

weft_kind weft_kind_of(weft_file file) {
  if (weft_is_tflite(file.bytes, file.size)) {
    return WEFT_KIND_TFLITE;
  }
  if (is_safetensors(file)) {
    return WEFT_KIND_SAFETENSORS;
  }
  if (holds(file, 0, "\x93NUMPY")) {
    return WEFT_KIND_NPY;
  }
  if (holds(file, 0, "PK\x03\x04") || holds(file, 0, "PK\x05\x06")) {
    return is_pickle(file) || is_keras(file) ? WEFT_KIND_OTHER : WEFT_KIND_ZIP;
  }
  if (holds(weft_text_of(file), 0, "{")) {
    return WEFT_KIND_JSON;
  }
  return weft_is_onnx(file.bytes, file.size) ? WEFT_KIND_ONNX : WEFT_KIND_OTHER;
}

static const char *describe_other(weft_file file) {
  if (is_pickle(file)) {
    return "a pickled checkpoint, which only Python can load: save its state_dict with "
           "safetensors.torch.save_file, or the model with torch.onnx.export";
  }
  if (is_keras(file)) {
    return "a Keras or HDF5 file: convert it with tf.lite.TFLiteConverter";
  }
  if (weft_is_container(file.bytes, file.size)) {
    return "a .weft file, which holds weights for 'weft unpack'";
  }
  if (holds(file, 0, "GGUF")) {
    return "a GGUF file: use the safetensors model that it was made from";
  }
  if (holds(file, 0, "\x1f\x8b")) {
    return "a gzip archive: unpack it first";
  }
  if (holds(file, 0, "\xff\xfe") || holds(file, 0, "\xfe\xff")) {
    return "UTF-16 text: an index of shards must be saved as UTF-8";
  }
  return holds(weft_text_of(file), 0, "<") ? "a web page: download the raw file instead" : NULL;
}

weft_status weft_refuse_kind(weft_file file, const char *wanted, weft_error *error) {
  static const char *const KINDS[] = {
      [WEFT_KIND_TFLITE] = "a TFLite model",
      [WEFT_KIND_ONNX] = "an ONNX model",
      [WEFT_KIND_SAFETENSORS] = "a safetensors file, which holds weights for 'weft measure'",
      [WEFT_KIND_JSON] = "JSON text",
      [WEFT_KIND_NPY] = "a NumPy array",
      [WEFT_KIND_ZIP] = "a zip archive",
  };
  const weft_kind kind = weft_kind_of(file);
  const char *what = kind != WEFT_KIND_OTHER ? KINDS[kind] : describe_other(file);
  return what != NULL ? WEFT_FAIL(error, WEFT_ERR_FORMAT, "not %s but %s", wanted, what)
                      : WEFT_FAIL(error, WEFT_ERR_FORMAT, "not %s", wanted);
}
