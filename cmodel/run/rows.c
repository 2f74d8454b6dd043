// Arrays as rows of a tensor.
#include "graph/memory.h"
#include "weft/run.h"

// The axes from `first` on that are longer or shorter than 1.
static weft_shape squeezed(const weft_shape *shape, int32_t first) {
  weft_shape result = {0};
  for (int32_t i = first; i < shape->rank; i++) {
    if (shape->dims[i] != 1) {
      result.dims[result.rank++] = shape->dims[i];
    }
  }
  return result;
}

static bool same_from(const weft_shape *a, int32_t first_of_a, const weft_shape *b,
                      int32_t first_of_b) {
  const weft_shape left = squeezed(a, first_of_a);
  const weft_shape right = squeezed(b, first_of_b);
  return weft_shape_equal(&left, &right);
}

weft_status weft_count_rows(const weft_tensor *tensor, const weft_array *array, size_t *rows,
                            weft_error *error) {
  if (array->type != tensor->type) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "wrong type: the array is %s, and input '%s' takes %s",
                     weft_dtype_name(array->type), tensor->name, weft_dtype_name(tensor->type));
  }
  const weft_shape *given = &array->shape;
  const weft_shape *wanted = &tensor->shape;
  const size_t elements = weft_shape_elements(given);
  const size_t per_row = weft_shape_elements(wanted);
  const bool fits = same_from(given, 0, wanted, 0) || same_from(given, 1, wanted, 0) ||
                    (wanted->rank > 1 && same_from(given, 1, wanted, 1));
  if (!fits || per_row == 0 || elements % per_row != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "wrong shape: the array is %s, and input '%s' takes rows of %s",
                     weft_shape_format(given).text, tensor->name, weft_shape_format(wanted).text);
  }
  *rows = elements / per_row;
  return *rows > 0 ? WEFT_OK : WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the array has no rows");
}

weft_status weft_allocate_rows(const weft_tensor *tensor, size_t rows, weft_array *array,
                               weft_error *error) {
  const size_t row_bytes = weft_tensor_bytes(tensor);
  if (rows > INT32_MAX || (uint64_t)rows * row_bytes > WEFT_MAX_UNPACKED_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "%zu rows of '%s' are past the limit of %d GiB", rows,
                     tensor->name, (int)(WEFT_MAX_UNPACKED_BYTES >> 30));
  }
  const weft_shape *shape = &tensor->shape;
  const int32_t first = shape->rank > 0 && shape->dims[0] == 1 ? 1 : 0;
  if (shape->rank - first == WEFT_MAX_RANK) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "rows of '%s' would have more than %d axes",
                     tensor->name, WEFT_MAX_RANK);
  }
  *array = (weft_array){tensor->type, {1, {(int32_t)rows}}, weft_allocate(rows * row_bytes, 1)};
  for (int32_t i = first; i < shape->rank; i++) {
    array->shape.dims[array->shape.rank++] = shape->dims[i];
  }
  return array->data != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}
