// Operators on images. ONNX's NCHW becomes NHWC, and its NCW an image of one row.
#include <math.h>

#include "datapath/elements.h"
#include "formats/onnx/import.h"

static onnx_order channels_last(int32_t rank) {
  return rank == 4 ? (onnx_order){{0, 2, 3, 1}} : (onnx_order){{0, 2, 1}};
}

weft_status onnx_check_image(const onnx_import *import, const onnx_value *value) {
  return value->shape.rank == 3 || value->shape.rank == 4
             ? WEFT_OK
             : ONNX_UNSUPPORTED(import, "shape %s does not have one or two spatial axes",
                                weft_shape_format(&value->shape).text);
}

weft_status onnx_place_image(onnx_import *import, onnx_value *value) {
  const int32_t rank = value->shape.rank;
  const int32_t *dims = value->shape.dims;
  const weft_shape image = {4, {dims[0], rank == 4 ? dims[2] : 1, dims[rank - 1], dims[1]}};
  return onnx_arrange(import, value, channels_last(rank), &image);
}

weft_status onnx_take_image(onnx_import *import, int32_t rank, onnx_value *value) {
  WEFT_TRY(onnx_take(import, channels_last(4), value));
  value->shape.dims[rank - 1] = value->shape.dims[3];
  value->shape.rank = rank;
  value->order = channels_last(rank);
  return WEFT_OK;
}

// Values past the limit stay past it, and keep the arithmetic here from overflowing.
static int32_t bounded(int64_t value) { return weft_clamp_to(value, -1, WEFT_MAX_WINDOW + 1); }

static weft_status pad_automatically(const onnx_import *import, int32_t input, int32_t kernel,
                                     weft_window *window) {
  const bool upper = onnx_text_is(import, "auto_pad", "", "SAME_UPPER");
  if (window->stride < 1) {
    return ONNX_FAIL(import, "a stride is not positive");
  }
  if (upper || onnx_text_is(import, "auto_pad", "", "SAME_LOWER")) {
    const int64_t last_start = (input - 1) / window->stride * window->stride;
    const int64_t total = last_start + ((int64_t)kernel - 1) * window->dilation + 1 - input;
    window->before = total > 0 ? bounded((total + !upper) / 2) : 0;
    window->after = total > 0 ? bounded(total - window->before) : 0;
  }
  return WEFT_OK;
}

weft_status onnx_get_windows(const onnx_import *import, const weft_shape *input,
                             const int32_t *kernel, weft_window *windows) {
  onnx_list strides, dilations, pads;
  WEFT_TRY(onnx_get_list(import, "strides", ONNX_ABSENT, &strides));
  WEFT_TRY(onnx_get_list(import, "dilations", ONNX_ABSENT, &dilations));
  WEFT_TRY(onnx_get_list(import, "pads", ONNX_ABSENT, &pads));
  const size_t count = (size_t)input->rank - 2;
  windows[0] = (weft_window){.stride = 1, .dilation = 1};
  for (size_t i = 0; i < count; i++) {
    const size_t at = i + 2 - count;
    windows[at] = (weft_window){.stride = bounded(onnx_item(import, &strides, i, 1)),
                                .dilation = bounded(onnx_item(import, &dilations, i, 1)),
                                .before = bounded(onnx_item(import, &pads, i, 0)),
                                .after = bounded(onnx_item(import, &pads, count + i, 0))};
    WEFT_TRY(pad_automatically(import, input->dims[2 + i], kernel[at], &windows[at]));
  }
  return WEFT_OK;
}

// What ceil_mode adds after the padding: a last window, unless it would start past the input.
static int32_t overhang(int32_t input, int32_t kernel, weft_window window) {
  const int32_t slack = window.before + input + window.after - kernel;
  const int32_t missing = (window.stride - slack % window.stride) % window.stride;
  return slack + missing < window.before + input ? missing : 0;
}

// Padding that an average counts becomes part of its input.
static weft_status pad_with_zeros(onnx_import *import, onnx_value *value, weft_window *windows) {
  int32_t before[WEFT_MAX_RANK] = {0}, after[WEFT_MAX_RANK] = {0};
  for (int32_t axis = 2; axis < value->shape.rank; axis++) {
    weft_window *window = &windows[axis + 2 - value->shape.rank];
    before[axis] = window->before;
    after[axis] = window->after;
    window->before = window->after = 0;
  }
  return onnx_pad(import, value, before, after, 0);
}

weft_status onnx_read_global_pool(onnx_import *import, onnx_value *result) {
  const weft_op op = import->op == WEFT_OP_MAX_POOL ? WEFT_OP_REDUCE_MAX : WEFT_OP_MEAN;
  return onnx_reduce(import, op, result, ~3U);
}

weft_status onnx_read_pool(onnx_import *import, onnx_value *result) {
  const weft_shape shape = result->shape;
  const bool averages = import->op == WEFT_OP_AVERAGE_POOL;
  onnx_list sizes;
  WEFT_TRY(onnx_check_image(import, result));
  WEFT_TRY(averages ? onnx_require_float(import, result) : WEFT_OK);
  WEFT_TRY(onnx_get_list(import, "kernel_shape", ONNX_ABSENT, &sizes));
  const int32_t inputs[] = {shape.rank == 4 ? shape.dims[2] : 1, shape.dims[shape.rank - 1]};
  const int32_t kernel[] = {shape.rank == 4 ? bounded(onnx_item(import, &sizes, 0, 0)) : 1,
                            bounded(onnx_item(import, &sizes, (size_t)shape.rank - 3, 0))};
  weft_window windows[2];
  WEFT_TRY(onnx_get_windows(import, &shape, kernel, windows));
  int32_t extra[2] = {0, 0};
  for (int i = 0; i < 2 && weft_onnx_int(import->node, "ceil_mode", 0) != 0; i++) {
    extra[i] = overhang(inputs[i], kernel[i], windows[i]);
  }
  if (averages && weft_onnx_int(import->node, "count_include_pad", 0) != 0) {
    WEFT_TRY(pad_with_zeros(import, result, windows));
  }
  windows[0].after += extra[0];
  windows[1].after += extra[1];
  WEFT_TRY(onnx_place_image(import, result));
  const weft_node node = onnx_node(import, import->op, &result->tensor, 1);
  WEFT_TRY(weft_add_pool(&node, kernel[0], kernel[1], windows[0], windows[1], import->error));
  return onnx_take_image(import, shape.rank, result);
}

static weft_status resized_shape(const onnx_import *import, const weft_shape *input,
                                 weft_shape *shape) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(import->node, "scales");
  onnx_list scales, sizes;
  WEFT_TRY(onnx_get_list(import, "", import->input_count > 2 ? 2 : 1, &scales));
  WEFT_TRY(onnx_get_list(import, "", 3, &sizes));
  const bool old = attribute != NULL && attribute->n_floats == 4;
  if (input->rank != 4 || (!old && scales.count != 4 && sizes.count != 4) ||
      weft_onnx_attribute(import->node, "axes") != NULL) {
    return ONNX_UNSUPPORTED(import, "only an image can be resized, by four scales or sizes");
  }
  *shape = *input;
  for (size_t axis = 0; axis < 4; axis++) {
    const double size = sizes.count == 4
                            ? onnx_item(import, &sizes, axis, 0)
                            : input->dims[axis] * (old ? attribute->floats[axis]
                                                       : onnx_element(import, scales.input, axis));
    if (!(size >= 1 && size <= INT32_MAX) || size != floor(size) ||
        (axis < 2 && size != input->dims[axis])) {
      return ONNX_UNSUPPORTED(import, "cannot resize axis %zu from %d to %g", axis,
                              input->dims[axis], size);
    }
    shape->dims[axis] = (int32_t)size;
  }
  return WEFT_OK;
}

// False if weft_resize cannot take the same samples.
static bool find_sampling(const onnx_import *import, const weft_shape *from, const weft_shape *to,
                          bool nearest, weft_resize *resize) {
  static const char COORDINATES[] = "coordinate_transformation_mode";
  const bool old = import->model->opset < 11;
  const char *usual = old ? "asymmetric" : "half_pixel";
  const char *rounding = old ? "floor" : "round_prefer_floor";
  const bool asymmetric = onnx_text_is(import, COORDINATES, usual, "asymmetric");
  *resize = (weft_resize){
      .align_corners = onnx_text_is(import, COORDINATES, usual, "align_corners"),
      .half_pixel_centres = onnx_text_is(import, COORDINATES, usual, "half_pixel") ||
                            (onnx_text_is(import, COORDINATES, usual, "pytorch_half_pixel") &&
                             to->dims[2] > 1 && to->dims[3] > 1)};
  const bool centred = resize->align_corners || resize->half_pixel_centres;
  if (!nearest) {
    return asymmetric || centred;
  }
  // Whole factors put no centre midway between two inputs.
  const bool no_ties = resize->half_pixel_centres && to->dims[2] % from->dims[2] == 0 &&
                       to->dims[3] % from->dims[3] == 0;
  return (asymmetric && onnx_text_is(import, "nearest_mode", rounding, "floor")) ||
         (centred && onnx_text_is(import, "nearest_mode", rounding, "round_prefer_ceil")) ||
         (no_ties && onnx_text_is(import, "nearest_mode", rounding, "round_prefer_floor"));
}

weft_status onnx_read_resize(onnx_import *import, onnx_value *result) {
  weft_shape shape;
  weft_resize resize;
  WEFT_TRY(resized_shape(import, &result->shape, &shape));
  WEFT_TRY(onnx_place_image(import, result));
  const bool nearest = onnx_text_is(import, "mode", "nearest", "nearest");
  if ((!nearest && !onnx_text_is(import, "mode", "", "linear")) ||
      weft_onnx_int(import->node, "antialias", 0) != 0 ||
      !onnx_text_is(import, "keep_aspect_ratio_policy", "stretch", "stretch") ||
      !find_sampling(import, &result->shape, &shape, nearest, &resize)) {
    return ONNX_UNSUPPORTED(import, "this combination of modes is not supported");
  }
  const weft_node node = onnx_node(
      import, nearest ? WEFT_OP_RESIZE_NEAREST : WEFT_OP_RESIZE_BILINEAR, &result->tensor, 1);
  WEFT_TRY(weft_add_resize(&node, shape.dims[2], shape.dims[3], resize, import->error));
  return onnx_take_image(import, 4, result);
}
