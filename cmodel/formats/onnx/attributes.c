// A node's parameters, which opsets have moved from attributes to constant inputs.
#include <math.h>
#include <string.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"

weft_status onnx_get_list(const onnx_import *import, const char *name, size_t position,
                          onnx_list *list) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(import->node, name);
  *list = (onnx_list){0};
  if (onnx_has_input(import, position)) {
    const onnx_value *input = &import->inputs[position];
    *list = (onnx_list){.given = true, .count = onnx_count(input), .input = input};
    return onnx_require_constant(import, input);
  }
  if (attribute != NULL) {
    *list = (onnx_list){.given = true, .count = attribute->n_ints, .attribute = attribute->ints};
  }
  return WEFT_OK;
}

int32_t onnx_item(const onnx_import *import, const onnx_list *list, size_t index, int32_t absent) {
  if (index >= list->count) {
    return absent;
  }
  const double item = list->input != NULL ? onnx_element(import, list->input, index)
                                          : (double)list->attribute[index];
  return (int32_t)fmin(fmax(item, -INT32_MAX), INT32_MAX);
}

weft_status onnx_get_axes(const onnx_import *import, size_t position, int32_t rank,
                          uint32_t *axes) {
  onnx_list list;
  WEFT_TRY(onnx_get_list(import, "axes", position, &list));
  *axes = 0;
  for (size_t i = 0; i < list.count; i++) {
    int32_t axis = onnx_item(import, &list, i, 0);
    WEFT_TRY(weft_resolve_axis(rank, &axis, import->error));
    if ((*axes >> axis & 1) != 0) {
      return ONNX_FAIL(import, "axis %d is named twice", axis);
    }
    *axes |= 1U << axis;
  }
  return WEFT_OK;
}

weft_status onnx_get_axis(const onnx_import *import, int32_t absent, int32_t rank, int32_t *axis) {
  *axis = weft_clamp_to(weft_onnx_int(import->node, "axis", absent), INT32_MIN, INT32_MAX);
  return weft_resolve_axis(rank, axis, import->error);
}

weft_status onnx_get_real(const onnx_import *import, const char *name, size_t position,
                          float *value) {
  *value = weft_onnx_float(import->node, name, *value);
  if (onnx_has_input(import, position)) {
    const onnx_value *input = &import->inputs[position];
    WEFT_TRY(onnx_require_constant(import, input));
    if (onnx_count(input) != 1) {
      return ONNX_UNSUPPORTED(import, "its %s is not one number", name);
    }
    *value = (float)onnx_element(import, input, 0);
  }
  return isnan(*value) ? ONNX_FAIL(import, "its %s is NaN", name) : WEFT_OK;
}

bool onnx_text_is(const onnx_import *import, const char *name, const char *absent,
                  const char *text) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(import->node, name);
  if (attribute == NULL || attribute->s.len == 0) {
    return strcmp(absent, text) == 0;
  }
  return attribute->s.len == strlen(text) && memcmp(attribute->s.data, text, strlen(text)) == 0;
}
