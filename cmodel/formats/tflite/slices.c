// Operators that take parts of a tensor.
#include <stdlib.h>

#include "datapath/elements.h"
#include "formats/tflite/import.h"

static void take_all(const weft_shape *shape, weft_range *ranges) {
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    ranges[axis] = (weft_range){0, 1, shape->dims[axis]};
  }
}

weft_status tflite_read_slice(tflite_import *import) {
  const weft_shape *shape = &tflite_source(import)->shape;
  int32_t starts[WEFT_MAX_RANK], counts[WEFT_MAX_RANK];
  WEFT_TRY(tflite_integers(import, 1, shape->rank, shape->rank, starts, NULL));
  WEFT_TRY(tflite_integers(import, 2, shape->rank, shape->rank, counts, NULL));
  weft_range ranges[WEFT_MAX_RANK];
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    const int32_t rest = shape->dims[axis] - weft_clamp_to(starts[axis], 0, shape->dims[axis]);
    ranges[axis] = (weft_range){starts[axis], 1, counts[axis] == -1 ? rest : counts[axis]};
  }
  return weft_add_slice(&import->node, ranges, NULL, import->error);
}

// Keras upsamples by repeating new axes of size 1, which is a slice with a step of 0.
weft_status tflite_read_tile(tflite_import *import) {
  const weft_shape *shape = &tflite_source(import)->shape;
  int32_t repeats[WEFT_MAX_RANK];
  WEFT_TRY(tflite_integers(import, 1, shape->rank, shape->rank, repeats, NULL));
  weft_range ranges[WEFT_MAX_RANK];
  take_all(shape, ranges);
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] == 1) {
      ranges[axis] = (weft_range){0, 0, repeats[axis]};
    } else if (repeats[axis] != 1) {
      return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "only an axis of size 1 can repeat");
    }
  }
  return weft_add_slice(&import->node, ranges, NULL, import->error);
}

// A Python subscript: entry i is begins[i]:ends[i]:steps[i], unless a mask has bit i.
typedef struct {
  size_t count;
  int32_t begins[2 * WEFT_MAX_RANK], ends[2 * WEFT_MAX_RANK], steps[2 * WEFT_MAX_RANK];
  const tflite_options *masks;
} subscript;

static bool has_bit(uint32_t mask, size_t bit) { return (mask >> bit & 1) != 0; }

static int32_t bound_within(int64_t index, int32_t size, int32_t step) {
  const int32_t low = step > 0 ? 0 : -1;
  return weft_clamp_to(index < 0 ? index + size : index, low, size + low);
}

static weft_range range_of(const subscript *s, size_t i, int32_t size) {
  const int32_t step = s->steps[i];
  const int64_t far = step > 0 ? INT32_MAX : INT32_MIN;
  const int32_t start =
      bound_within(has_bit(s->masks->begin_mask, i) ? -far : s->begins[i], size, step);
  if (has_bit(s->masks->shrink_axis_mask, i)) {
    return (weft_range){start, 1, 1};
  }
  const int64_t end = (int64_t)s->ends[i] + (s->masks->end_is_offset ? start : 0);
  const int64_t distance =
      bound_within(has_bit(s->masks->end_mask, i) ? far : end, size, step) - start;
  const bool forwards = step != 0 && distance != 0 && (distance > 0) == (step > 0);
  return (weft_range){start, step,
                      forwards ? (int32_t)((llabs(distance) - 1) / llabs(step) + 1) : 0};
}

// Entries from `first` on that take an axis of the input.
static int32_t axes_taken(const subscript *s, size_t first) {
  int32_t taken = 0;
  for (size_t i = first; i < s->count; i++) {
    taken += !has_bit(s->masks->new_axis_mask | s->masks->ellipsis_mask, i);
  }
  return taken;
}

static weft_status append_axis(weft_shape *shape, int32_t size, weft_error *error) {
  int32_t axis = -1;
  WEFT_TRY(weft_insert_axis(shape, &axis, error));
  shape->dims[axis] = size;
  return WEFT_OK;
}

static weft_status add_subscript(const tflite_import *import, const subscript *s) {
  const weft_shape *from = &tflite_source(import)->shape;
  if (axes_taken(s, 0) > from->rank) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "too many indices for shape %s",
                     weft_shape_format(from).text);
  }
  weft_range ranges[WEFT_MAX_RANK];
  take_all(from, ranges);
  weft_shape to = {0};
  int32_t axis = 0;
  // A subscript ends as if in an ellipsis.
  for (size_t i = 0; i <= s->count; i++) {
    if (i == s->count || has_bit(s->masks->ellipsis_mask, i)) {
      for (; axis < from->rank - axes_taken(s, i); axis++) {
        WEFT_TRY(append_axis(&to, from->dims[axis], import->error));
      }
    } else if (has_bit(s->masks->new_axis_mask, i)) {
      WEFT_TRY(append_axis(&to, 1, import->error));
    } else {
      ranges[axis] = range_of(s, i, from->dims[axis]);
      if (!has_bit(s->masks->shrink_axis_mask, i)) {
        WEFT_TRY(append_axis(&to, ranges[axis].count, import->error));
      }
      axis++;
    }
  }
  return weft_add_slice(&import->node, ranges, &to, import->error);
}

weft_status tflite_read_strided_slice(tflite_import *import) {
  subscript s = {.masks = &import->op.options};
  WEFT_TRY(tflite_integers(import, 1, 0, sizeof s.begins / sizeof *s.begins, s.begins, &s.count));
  WEFT_TRY(tflite_integers(import, 2, s.count, s.count, s.ends, NULL));
  WEFT_TRY(tflite_integers(import, 3, s.count, s.count, s.steps, NULL));
  return add_subscript(import, &s);
}

// Cuts `axis` into a piece per output: of `sizes`, where -1 is the rest, or if that is NULL equal.
static weft_status add_pieces(tflite_import *import, int32_t axis, const int32_t *sizes,
                              bool drop_axis) {
  const weft_shape from = tflite_source(import)->shape;
  const size_t pieces = import->op.outputs.count;
  WEFT_TRY(weft_resolve_axis(from.rank, &axis, import->error));
  int64_t rest = from.dims[axis];
  for (size_t i = 0; sizes != NULL && i < pieces; i++) {
    rest -= sizes[i] != -1 ? sizes[i] : 0;
  }
  weft_shape without = {0};
  for (int32_t i = 0; i < from.rank; i++) {
    without.dims[without.rank] = from.dims[i];
    without.rank += i != axis;
  }
  weft_range ranges[WEFT_MAX_RANK];
  take_all(&from, ranges);
  for (size_t i = 0; i < pieces; i++) {
    const int64_t size = sizes == NULL ? rest / (int64_t)pieces : sizes[i] == -1 ? rest : sizes[i];
    ranges[axis].count = weft_clamp_to(size, 0, INT32_MAX);
    WEFT_TRY(i > 0 ? tflite_output(import, i) : WEFT_OK);
    WEFT_TRY(weft_add_slice(&import->node, ranges, drop_axis ? &without : NULL, import->error));
    ranges[axis].start += ranges[axis].count;
  }
  if (ranges[axis].start != from.dims[axis]) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "%zu pieces do not make up an axis of %d",
                     pieces, from.dims[axis]);
  }
  return WEFT_OK;
}

weft_status tflite_read_split(tflite_import *import) {
  int32_t axis;
  WEFT_TRY(tflite_integers(import, 0, 1, 1, &axis, NULL));
  return add_pieces(import, axis, NULL, false);
}

weft_status tflite_read_split_v(tflite_import *import) {
  const size_t pieces = import->op.outputs.count;
  int32_t axis;
  WEFT_TRY(tflite_integers(import, 2, 1, 1, &axis, NULL));
  int32_t *sizes = calloc(pieces, sizeof *sizes);
  if (sizes == NULL) {
    return WEFT_OUT_OF_MEMORY(import->error);
  }
  weft_status status = tflite_integers(import, 1, pieces, pieces, sizes, NULL);
  if (status == WEFT_OK) {
    status = add_pieces(import, axis, sizes, false);
  }
  free(sizes);
  return status;
}

weft_status tflite_read_unpack(tflite_import *import) {
  return add_pieces(import, import->op.options.axis, NULL, true);
}
