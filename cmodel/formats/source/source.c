// Finding the model that a path means, and its reader.
#include "weft/source.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "formats/kind.h"
#include "formats/source/catalogue.h"
#include "graph/memory.h"

const char *weft_role_name(weft_role role) {
  static const char *const NAMES[] = {[WEFT_ROLE_CONV] = "conv",
                                      [WEFT_ROLE_DEPTHWISE] = "depthwise",
                                      [WEFT_ROLE_MATRIX] = "matrix",
                                      [WEFT_ROLE_EMBEDDING] = "embedding"};
  return NAMES[role];
}

// The first pattern that anything matches decides. The last ones only lead to advice.
static const char *const MODEL_PATTERNS[] = {"model.safetensors.index.json",
                                             "model.safetensors",
                                             "*.safetensors.index*.json",
                                             "*.safetensors",
                                             "model.onnx",
                                             "*.onnx",
                                             "*.tflite",
                                             "*.npz",
                                             "pytorch_model*.json",
                                             "pytorch_model.bin",
                                             "*.@(pt|pth|ckpt|h5|keras|gguf)"};

static weft_status choose_model(const char *folder, struct dirent **entries, int count,
                                const char **name, weft_error *error) {
  *name = NULL;
  for (size_t p = 0; p < sizeof MODEL_PATTERNS / sizeof *MODEL_PATTERNS && *name == NULL; p++) {
    for (int i = 0; i < count; i++) {
      const char *entry = entries[i]->d_name;
      if (fnmatch(MODEL_PATTERNS[p], entry, FNM_PERIOD | FNM_CASEFOLD | FNM_EXTMATCH) != 0) {
        continue;
      }
      if (*name != NULL) {
        return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                         "%s holds both %s and %s, and no index of shards: name one file", folder,
                         *name, entry);
      }
      *name = entry;
    }
  }
  return *name != NULL
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_FORMAT,
                         "%s is a folder with no .safetensors, .onnx, .tflite or .npz file",
                         folder);
}

static weft_status find_model(const char *path, weft_source *source, weft_error *error) {
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode)) {
    source->path = source_text(source, "%s", path);
    return WEFT_OK;
  }
  struct dirent **entries = NULL;
  const int count = scandir(path, &entries, NULL, alphasort);
  if (count < 0) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "cannot read %s: %s", path, strerror(errno));
  }
  const char *name = NULL;
  const weft_status status = choose_model(path, entries, count, &name, error);
  if (status == WEFT_OK) {
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    source->path = source_text(source, "%s%s%s", path, slash, name);
  }
  for (int i = 0; i < count; i++) {
    free(entries[i]);
  }
  free(entries);
  return status;
}

static const struct {
  const char *format;
  weft_status (*list)(weft_source *, weft_file, weft_error *);
} READERS[WEFT_KIND_OTHER + 1] = {
    [WEFT_KIND_TFLITE] = {"TFLite", source_list_tflite},
    [WEFT_KIND_ONNX] = {"ONNX", source_list_onnx},
    [WEFT_KIND_SAFETENSORS] = {"safetensors", source_list_safetensors},
    [WEFT_KIND_JSON] = {"safetensors", source_list_shards},
    [WEFT_KIND_NPY] = {"NumPy", source_list_npy},
    [WEFT_KIND_ZIP] = {"NumPy", source_list_npz},
};

static weft_status refuse_empty(const weft_source *source, weft_error *error) {
  const weft_left_out *largest = NULL;
  for (size_t i = 0; i < source->left_out_count; i++) {
    const weft_left_out *entry = &source->left_out[i];
    largest = largest == NULL || entry->elements > largest->elements ? entry : largest;
  }
  if (largest == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "it holds no weights");
  }
  return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                   "it holds no weights that weft reads; its largest tensor, '%s', is left out: %s",
                   largest->name, largest->reason);
}

static weft_status list_tensors(weft_source *source, weft_file file, weft_error *error) {
  weft_kind kind = weft_kind_of(file);
  // The parser names the line at which a damaged index goes wrong.
  if (kind == WEFT_KIND_OTHER && isprint(file.bytes[0]) &&
      fnmatch("*.json", source->path, 0) == 0) {
    kind = WEFT_KIND_JSON;
  }
  if (READERS[kind].list == NULL) {
    return weft_refuse_kind(file, "a TFLite, ONNX, safetensors or NumPy file", error);
  }
  source->format = READERS[kind].format;
  WEFT_TRY(READERS[kind].list(source, file, error));
  WEFT_TRY(source_merge_ties(source, error));
  source_drop_pages(file.bytes, file.size);
  return source->tensor_count > 0 ? WEFT_OK : refuse_empty(source, error);
}

static weft_status open_source(const char *path, weft_source *source, weft_error *error) {
  WEFT_TRY(find_model(path, source, error));
  if (source->path == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_file file;
  WEFT_TRY(weft_file_map(source->path, &file, error));
  WEFT_TRY(source_keep_file(source, file, error));
  const weft_status status = list_tensors(source, file, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", source->path);
  }
  return status;
}

weft_status weft_source_open(const char *path, weft_source *source, weft_error *error) {
  *source = (weft_source){.state = weft_allocate(1, sizeof *source->state)};
  const weft_status status =
      source->state != NULL ? open_source(path, source, error) : WEFT_OUT_OF_MEMORY(error);
  if (status != WEFT_OK) {
    weft_source_close(source);
  }
  return status;
}
