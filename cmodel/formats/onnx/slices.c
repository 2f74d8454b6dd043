// Operators that take parts of values, join them or pad them.
#include <math.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"
#include "graph/memory.h"

// A gather becomes a slice for each index.
enum { MAX_GATHERED = 4096 };

static int32_t place_of(const onnx_value *value, int32_t axis) {
  int32_t place = 0;
  while (value->order.axes[place] != axis) {
    place++;
  }
  return place;
}

weft_status onnx_slice(onnx_import *import, onnx_value *value, int32_t axis, weft_range range) {
  if (range.start == 0 && range.step == 1 && range.count == value->shape.dims[axis]) {
    return WEFT_OK;
  }
  // Arithmetic on shapes may take none of their axes.
  if (range.count == 0 && onnx_is_constant(import, value)) {
    value->shape.dims[axis] = 0;
    return onnx_constant(import, onnx_type(import, value), value->shape, value);
  }
  WEFT_TRY(onnx_place(import, value, value->order));
  weft_range ranges[WEFT_MAX_RANK];
  for (int32_t place = 0; place < value->shape.rank; place++) {
    const int32_t own = value->order.axes[place];
    ranges[place] = own == axis ? range : (weft_range){0, 1, value->shape.dims[own]};
  }
  const weft_node node = onnx_node(import, WEFT_OP_SLICE, &value->tensor, 1);
  WEFT_TRY(weft_add_slice(&node, ranges, NULL, import->error));
  return onnx_take(import, value->order, value);
}

static weft_range slice_range(int64_t start, int64_t end, int32_t step, int32_t size) {
  const int32_t last = step > 0 ? size : size - 1;
  const int32_t first = weft_clamp_to(start < 0 ? start + size : start, 0, last);
  const int32_t stop = weft_clamp_to(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  const int64_t count = ((int64_t)stop - first + step - (step > 0 ? 1 : -1)) / step;
  return (weft_range){first, step, weft_clamp_to(count, 0, size)};
}

weft_status onnx_read_slice(onnx_import *import, onnx_value *result) {
  onnx_list starts, ends, axes, steps;
  WEFT_TRY(onnx_get_list(import, "starts", 1, &starts));
  WEFT_TRY(onnx_get_list(import, "ends", 2, &ends));
  WEFT_TRY(onnx_get_list(import, "axes", 3, &axes));
  WEFT_TRY(onnx_get_list(import, "steps", 4, &steps));
  if (starts.count != ends.count || starts.count > (size_t)result->shape.rank) {
    return ONNX_FAIL(import, "%zu starts and %zu ends do not fit shape %s", starts.count,
                     ends.count, weft_shape_format(&result->shape).text);
  }
  for (size_t i = 0; i < starts.count; i++) {
    int32_t axis = onnx_item(import, &axes, i, (int32_t)i);
    WEFT_TRY(weft_resolve_axis(result->shape.rank, &axis, import->error));
    const int32_t step = onnx_item(import, &steps, i, 1);
    if (step == 0) {
      return ONNX_FAIL(import, "a step is 0");
    }
    const weft_range range =
        slice_range(onnx_item(import, &starts, i, 0), onnx_item(import, &ends, i, 0), step,
                    result->shape.dims[axis]);
    WEFT_TRY(onnx_slice(import, result, axis, range));
  }
  return WEFT_OK;
}

weft_status onnx_read_split(onnx_import *import, onnx_value *result) {
  int32_t axis;
  onnx_list sizes;
  WEFT_TRY(onnx_get_axis(import, 0, result->shape.rank, &axis));
  WEFT_TRY(onnx_get_list(import, "split", 1, &sizes));
  WEFT_TRY(onnx_place(import, result, result->order));
  const onnx_value whole = *result;
  const int32_t size = whole.shape.dims[axis];
  const int32_t share = (int32_t)weft_ceil_div((size_t)size, import->node->n_output);
  int32_t start = 0;
  for (size_t o = 0; o < import->node->n_output; o++) {
    const int32_t count = onnx_item(import, &sizes, o, share < size - start ? share : size - start);
    onnx_value part = whole;
    import->name = import->node->output[o];
    WEFT_TRY(onnx_slice(import, &part, axis, (weft_range){start, 1, count}));
    onnx_bind(import, o, &part);
    *result = o == 0 ? part : *result;
    start += count;
  }
  return start == size ? WEFT_OK : ONNX_FAIL(import, "parts of %d do not make %d", start, size);
}

static weft_status join(onnx_import *import, onnx_value *values, size_t count, int32_t axis,
                        size_t *tensors, onnx_value *result) {
  *result = values[0];
  for (size_t i = count; i-- > 0;) {
    if (values[i].tensor == ONNX_ABSENT || values[i].shape.rank != values[0].shape.rank) {
      return ONNX_FAIL(import, "input %zu is missing or has another rank", i);
    }
    *result = onnx_is_constant(import, &values[i]) ? *result : values[i];
  }
  const weft_tensor lead = *onnx_tensor(import, result);
  size_t joined = 0;
  for (size_t i = 0; i < count; i++) {
    if (onnx_count(&values[i]) > 0) {
      WEFT_TRY(onnx_place(import, &values[i], result->order));
      // ONNX joins integers as they are, whatever they were quantised with.
      const bool integers = weft_is_8bit(onnx_type(import, &values[i]));
      WEFT_TRY(integers ? onnx_relabel(import, &values[i], lead.scale, lead.zero_point) : WEFT_OK);
      tensors[joined++] = values[i].tensor;
    }
  }
  if (joined == 0 || count == 1) {
    return WEFT_OK;
  }
  const weft_node node = onnx_node(import, WEFT_OP_CONCATENATION, tensors, joined);
  WEFT_TRY(weft_add_concatenation(&node, place_of(result, axis), false, import->error));
  return onnx_take(import, result->order, result);
}

weft_status onnx_concatenate(onnx_import *import, onnx_value *values, size_t count, int32_t axis,
                             onnx_value *result) {
  size_t *tensors = weft_allocate(count, sizeof *tensors);
  const weft_status status = tensors != NULL ? join(import, values, count, axis, tensors, result)
                                             : WEFT_OUT_OF_MEMORY(import->error);
  free(tensors);
  return status;
}

weft_status onnx_read_concat(onnx_import *import, onnx_value *result) {
  int32_t axis;
  WEFT_TRY(onnx_get_axis(import, 1, result->shape.rank, &axis));
  return onnx_concatenate(import, import->inputs, import->input_count, axis, result);
}

weft_status onnx_read_gather(onnx_import *import, onnx_value *result) {
  int32_t axis;
  onnx_list indices;
  WEFT_TRY(onnx_get_axis(import, 0, result->shape.rank, &axis));
  WEFT_TRY(onnx_get_list(import, "indices", 1, &indices));
  if (indices.input->shape.rank > 1 || indices.count < 1 || indices.count > MAX_GATHERED) {
    return ONNX_UNSUPPORTED(import, "the indices must be a scalar or a vector of 1 to %d",
                            MAX_GATHERED);
  }
  WEFT_TRY(onnx_place(import, result, result->order));
  onnx_value *parts;
  WEFT_TRY(onnx_allocate_values(import, indices.count, &parts));
  for (size_t i = 0; i < indices.count; i++) {
    const int32_t index = onnx_item(import, &indices, i, 0);
    const int32_t start = index < 0 ? index + result->shape.dims[axis] : index;
    parts[i] = *result;
    WEFT_TRY(onnx_slice(import, &parts[i], axis, (weft_range){start, 1, 1}));
  }
  WEFT_TRY(onnx_concatenate(import, parts, indices.count, axis, result));
  return indices.input->shape.rank == 0 ? onnx_drop_axes(import, result, 1U << axis) : WEFT_OK;
}

weft_status onnx_pad(onnx_import *import, onnx_value *value, const int32_t *before,
                     const int32_t *after, int32_t element) {
  weft_pad pad = {.value = element};
  int32_t ends[WEFT_MAX_RANK] = {0};
  bool any = false;
  for (int32_t place = 0; place < value->shape.rank; place++) {
    pad.before[place] = before[value->order.axes[place]];
    ends[place] = after[value->order.axes[place]];
    any = any || pad.before[place] != 0 || ends[place] != 0;
  }
  if (!any) {
    return WEFT_OK;
  }
  WEFT_TRY(onnx_place(import, value, value->order));
  const weft_node node = onnx_node(import, WEFT_OP_PAD, &value->tensor, 1);
  WEFT_TRY(weft_add_pad(&node, &pad, ends, import->error));
  return onnx_take(import, value->order, value);
}

weft_status onnx_read_pad(onnx_import *import, onnx_value *result) {
  onnx_list pads, axes;
  float element = 0;
  WEFT_TRY(onnx_get_list(import, "pads", 1, &pads));
  WEFT_TRY(onnx_get_real(import, "value", 2, &element));
  WEFT_TRY(onnx_get_list(import, "axes", 3, &axes));
  const weft_dtype type = onnx_type(import, result);
  if (!onnx_text_is(import, "mode", "constant", "constant") ||
      (weft_is_8bit(type) ? fabsf(element) > 255 : element != 0)) {
    return ONNX_UNSUPPORTED(import, "only padding with zeros is supported");
  }
  const size_t count = axes.given ? axes.count : (size_t)result->shape.rank;
  if (pads.count != 2 * count) {
    return ONNX_FAIL(import, "%zu pads do not fit %zu axes", pads.count, count);
  }
  int32_t before[WEFT_MAX_RANK] = {0}, after[WEFT_MAX_RANK] = {0};
  for (size_t i = 0; i < count; i++) {
    int32_t axis = onnx_item(import, &axes, i, (int32_t)i);
    WEFT_TRY(weft_resolve_axis(result->shape.rank, &axis, import->error));
    before[axis] = onnx_item(import, &pads, i, 0);
    after[axis] = onnx_item(import, &pads, count + i, 0);
  }
  return onnx_pad(import, result, before, after, (int32_t)element);
}
