// The elements of a TensorProto: in raw_data, in a typed field or in another file.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "formats/onnx/model.h"

enum { NO_DTYPE = -1 };

typedef struct {
  const char *name;
  int bits;  // 0 if weft does not read it
  int dtype;
} type_info;

static const type_info types[] = {
    [WEFT_ONNX_FLOAT] = {"float32", 32, WEFT_FLOAT32},
    [WEFT_ONNX_UINT8] = {"uint8", 8, WEFT_UINT8},
    [WEFT_ONNX_INT8] = {"int8", 8, WEFT_INT8},
    [WEFT_ONNX_UINT16] = {"uint16", 16, WEFT_UINT16},
    [WEFT_ONNX_INT16] = {"int16", 16, WEFT_INT16},
    [WEFT_ONNX_INT32] = {"int32", 32, WEFT_INT32},
    [WEFT_ONNX_INT64] = {"int64", 64, WEFT_INT64},
    [WEFT_ONNX_STRING] = {"string", 0, NO_DTYPE},
    [WEFT_ONNX_BOOL] = {"bool", 8, WEFT_BOOL},
    [WEFT_ONNX_FLOAT16] = {"float16", 16, WEFT_FLOAT16},
    [WEFT_ONNX_DOUBLE] = {"float64", 64, WEFT_FLOAT64},
    [WEFT_ONNX_UINT32] = {"uint32", 32, WEFT_UINT32},
    [WEFT_ONNX_UINT64] = {"uint64", 64, WEFT_UINT64},
    {"complex64", 0, NO_DTYPE},
    {"complex128", 0, NO_DTYPE},
    [WEFT_ONNX_BFLOAT16] = {"bfloat16", 16, NO_DTYPE},
    {"float8", 0, NO_DTYPE},
    {"float8", 0, NO_DTYPE},
    {"float8", 0, NO_DTYPE},
    {"float8", 0, NO_DTYPE},
    [WEFT_ONNX_UINT4] = {"uint4", 4, NO_DTYPE},
    [WEFT_ONNX_INT4] = {"int4", 4, NO_DTYPE},
};

static type_info describe(int32_t type) {
  const bool known = type > 0 && (size_t)type < sizeof types / sizeof *types;
  return known ? types[type] : (type_info){"unknown", 0, NO_DTYPE};
}

const char *weft_onnx_type_name(int32_t type) { return describe(type).name; }

bool weft_onnx_dtype(int32_t type, weft_dtype *dtype) {
  const int found = describe(type).dtype;
  if (found != NO_DTYPE) {
    *dtype = (weft_dtype)found;
  }
  return found != NO_DTYPE;
}

double weft_onnx_element(const weft_onnx_tensor *tensor, size_t index) {
  const type_info type = describe(tensor->type);
  if (type.bits == 4) {
    const int nibble = tensor->bytes[index / 2] >> (index % 2 * 4) & 15;
    return tensor->type == WEFT_ONNX_INT4 ? (nibble ^ 8) - 8 : nibble;
  }
  // A bfloat16 is the upper half of a float32.
  const bool brain = tensor->type == WEFT_ONNX_BFLOAT16;
  const size_t size = (size_t)type.bits / 8;
  _Alignas(8) uint8_t aligned[8] = {0};
  memcpy(aligned + (brain ? 2 : 0), tensor->bytes + index * size, size);
  return weft_element(brain ? WEFT_FLOAT32 : (weft_dtype)type.dtype, aligned, 0);
}

static weft_status read_shape(const Onnx__TensorProto *proto, weft_onnx_tensor *tensor,
                              weft_error *error) {
  const type_info type = describe(proto->data_type);
  if (type.bits == 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "its type is %s", type.name);
  }
  if (proto->n_dims > WEFT_MAX_RANK) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "it has more than %d axes", WEFT_MAX_RANK);
  }
  tensor->shape.rank = (int32_t)proto->n_dims;
  for (size_t i = 0; i < proto->n_dims; i++) {
    tensor->shape.dims[i] =
        proto->dims[i] < 0 || proto->dims[i] > INT32_MAX ? -1 : (int32_t)proto->dims[i];
  }
  tensor->count = weft_shape_elements(&tensor->shape);
  if (tensor->count > SIZE_MAX / 128) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "its shape is negative or too large");
  }
  tensor->size = (tensor->count * (size_t)type.bits + 7) / 8;
  return WEFT_OK;
}

static const char *external_entry(const Onnx__TensorProto *proto, const char *key) {
  for (size_t i = 0; i < proto->n_external_data; i++) {
    if (strcmp(proto->external_data[i]->key, key) == 0) {
      return proto->external_data[i]->value;
    }
  }
  return NULL;
}

// Leaves `value` alone if the key is absent.
static weft_status external_number(const Onnx__TensorProto *proto, const char *key, size_t *value,
                                   weft_error *error) {
  const char *text = external_entry(proto, key);
  if (text != NULL) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end != '\0' || errno != 0) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "its external %s, '%.200s', is no number", key,
                       text);
    }
  }
  return WEFT_OK;
}

static weft_status map_external(weft_onnx_model *model, const char *location, weft_file *file,
                                weft_error *error) {
  weft_onnx_external *data = model->externals;
  while (data != NULL && strcmp(data->location, location) != 0) {
    data = data->next;
  }
  if (data == NULL) {
    data = weft_onnx_allocate(model, 1, sizeof *data);
    if (data == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    WEFT_TRY(weft_file_map_beside(model->path, location, &data->file, error));
    data->location = location;
    data->next = model->externals;
    model->externals = data;
  }
  *file = data->file;
  return WEFT_OK;
}

static weft_status find_external(weft_onnx_model *model, const Onnx__TensorProto *proto,
                                 weft_onnx_tensor *tensor, size_t *size, weft_error *error) {
  const char *location = external_entry(proto, "location");
  if (location == NULL || model->path == NULL) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "its data is external, but has no location");
  }
  size_t offset = 0;
  weft_file file;
  *size = tensor->size;
  WEFT_TRY(external_number(proto, "offset", &offset, error));
  WEFT_TRY(external_number(proto, "length", size, error));
  WEFT_TRY(map_external(model, location, &file, error));
  if (offset > file.size || *size > file.size - offset) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "its data lies past the end of %s", location);
  }
  tensor->bytes = file.bytes + offset;
  return WEFT_OK;
}

// Narrow types take one wide number each; 4-bit types take one for every two.
static weft_status narrow(weft_onnx_model *model, const void *wide, size_t count, size_t wide_size,
                          weft_onnx_tensor *tensor, size_t *size, weft_error *error) {
  const size_t narrow_size = ((size_t)describe(tensor->type).bits + 7) / 8;
  *size = count * narrow_size;
  tensor->bytes = wide;
  if (narrow_size != wide_size) {
    uint8_t *bytes = weft_onnx_allocate(model, count, narrow_size);
    if (bytes == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
      memcpy(bytes + i * narrow_size, (const uint8_t *)wide + i * wide_size, narrow_size);
    }
    tensor->bytes = bytes;
  }
  return WEFT_OK;
}

static weft_status find_bytes(weft_onnx_model *model, const Onnx__TensorProto *proto,
                              weft_onnx_tensor *tensor, size_t *size, weft_error *error) {
  if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL && tensor->size > 0) {
    return find_external(model, proto, tensor, size, error);
  }
  if (proto->raw_data.len > 0) {
    tensor->bytes = proto->raw_data.data;
    *size = proto->raw_data.len;
    return WEFT_OK;
  }
  switch (tensor->type) {
    case WEFT_ONNX_FLOAT:
      return narrow(model, proto->float_data, proto->n_float_data, 4, tensor, size, error);
    case WEFT_ONNX_DOUBLE:
      return narrow(model, proto->double_data, proto->n_double_data, 8, tensor, size, error);
    case WEFT_ONNX_INT64:
      return narrow(model, proto->int64_data, proto->n_int64_data, 8, tensor, size, error);
    case WEFT_ONNX_UINT32:
    case WEFT_ONNX_UINT64:
      return narrow(model, proto->uint64_data, proto->n_uint64_data, 8, tensor, size, error);
    default:
      return narrow(model, proto->int32_data, proto->n_int32_data, 4, tensor, size, error);
  }
}

static weft_status read_elements(weft_onnx_model *model, const Onnx__TensorProto *proto,
                                 weft_onnx_tensor *tensor, weft_error *error) {
  size_t size = 0;
  WEFT_TRY(read_shape(proto, tensor, error));
  WEFT_TRY(find_bytes(model, proto, tensor, &size, error));
  if (size != tensor->size) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "it holds %zu bytes, but %s of %s take %zu", size,
                     weft_shape_format(&tensor->shape).text, weft_onnx_type_name(tensor->type),
                     tensor->size);
  }
  return WEFT_OK;
}

weft_status weft_onnx_read_tensor(weft_onnx_model *model, const Onnx__TensorProto *proto,
                                  weft_onnx_tensor *tensor, weft_error *error) {
  *tensor = (weft_onnx_tensor){.name = proto->name, .type = proto->data_type};
  const weft_status status = read_elements(model, proto, tensor, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "tensor '%.200s'", proto->name);
  }
  return status;
}
