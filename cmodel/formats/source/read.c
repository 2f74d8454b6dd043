// One tensor of a source as weft_weights, a band of rows at a time.
#include <math.h>

#include "formats/source/bands.h"
#include "formats/source/catalogue.h"
#include "formats/source/vectorise.h"
#include "graph/memory.h"

enum { LINE_BYTES = 64 };

typedef struct {
  source_matrix matrix;
  size_t band_rows;
  float *band, *mask;
  float *zero_points;  // one for each scale
  void *inflated[SOURCE_PARTS];
  weft_weights *weights;
  weft_error *error;
} reader;

static bool has(const reader *in, source_part part) {
  return in->matrix.view.parts[part].count > 0;
}

VECTORISED static void multiply(float *restrict values, const float *restrict mask, size_t count) {
  for (size_t i = 0; i < count; i++) {
    values[i] *= mask[i];
  }
}

static const float *read_band(void *context, size_t first, size_t count) {
  reader *in = context;
  source_gather(&in->matrix, SOURCE_VALUES, first, count, in->band);
  if (has(in, SOURCE_MASK)) {
    source_gather(&in->matrix, SOURCE_MASK, first, count, in->mask);
    multiply(in->band, in->mask, count * in->weights->columns);
  }
  return in->band;
}

typedef struct {
  float least, most;
} level_range;

static level_range range_of(source_type type) {
  const float count = (float)(1U << source_type_bits(type));
  return source_is_signed_level(type) ? (level_range){-count / 2, count / 2 - 1}
                                      : (level_range){0, count - 1};
}

// What makes the type's range signed.
static float middle_of(source_type type) {
  const level_range range = range_of(type);
  return (range.least + range.most + 1) / 2;
}

// The matrix with one element for each scale.
static source_matrix scale_grid(source_matrix grid) {
  source_view *view = &grid.view;
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->block == 0 && !source_is_filter_axis(&grid, axis)) {
      view->dims[axis] = 1;
    } else if (view->block > 0 && axis == view->block_axis) {
      view->dims[axis] = weft_ceil_div(view->dims[axis], view->block);
    }
  }
  return grid;
}

static void gather_or_fill(const source_matrix *grid, source_part part, float absent, float *out) {
  if (grid->view.parts[part].count > 0) {
    source_gather(grid, part, 0, source_rows(grid), out);
    return;
  }
  for (size_t i = 0, count = source_view_elements(&grid->view); i < count; i++) {
    out[i] = absent;
  }
}

static weft_status store_zero_points(const reader *in, const float *scales, size_t count) {
  weft_weights *weights = in->weights;
  const level_range range = range_of(in->matrix.view.level_type);
  const float middle = middle_of(in->matrix.view.level_type);
  bool offset = false;
  for (size_t i = 0; i < count; i++) {
    const float zero_point = in->zero_points[i];
    if (!isfinite(scales[i]) || zero_point < range.least || zero_point > range.most) {
      return WEFT_FAIL(in->error, WEFT_ERR_FORMAT,
                       "weight tensor '%s' is damaged: it has scale %g and zero point %g",
                       weights->name, scales[i], zero_point);
    }
    if (weights->block > 0) {
      weights->block_zero_points[i] = (int8_t)(zero_point - middle);
      offset = offset || zero_point != middle;
    } else {
      weights->zero_points[i] = (int32_t)zero_point;
    }
  }
  if (!offset) {
    free(weights->block_zero_points);
    weights->block_zero_points = NULL;
  }
  return WEFT_OK;
}

static weft_status read_scales(reader *in) {
  const source_view *view = &in->matrix.view;
  const source_matrix grid = scale_grid(in->matrix);
  const size_t count = source_view_elements(&grid.view);
  if (view->block > 0) {
    WEFT_TRY(weft_weights_add_blocks(in->weights, view->block, true, in->error));
  }
  in->zero_points = weft_allocate(count, sizeof *in->zero_points);
  if (in->zero_points == NULL) {
    return WEFT_OUT_OF_MEMORY(in->error);
  }
  float *scales = view->block > 0 ? in->weights->block_scales : in->weights->scales;
  const bool centred = view->zero == SOURCE_ZERO_IS_MIDDLE ||
                       (view->zero == SOURCE_ZERO_IS_COMMONEST && view->block > 0);
  gather_or_fill(&grid, SOURCE_SCALES, 1, scales);
  gather_or_fill(&grid, SOURCE_ZERO_POINTS, centred ? middle_of(view->level_type) : 0,
                 in->zero_points);
  return store_zero_points(in, scales, count);
}

// As QuantizeLinear: divide, round to even, add the zero point and saturate.
static void round_row(const reader *in, size_t row, float *reals) {
  const weft_weights *weights = in->weights;
  const level_range range = range_of(in->matrix.view.level_type);
  const float *scales = weights->block > 0 ? weights->block_scales : weights->scales;
  for (size_t column = 0; column < weights->columns; column++) {
    const size_t at = weights->block > 0 ? row * weft_row_blocks(weights) + column / weights->block
                      : weights->depthwise ? column
                                           : row;
    const float level = nearbyintf(reals[column] / scales[at]) + in->zero_points[at];
    reals[column] = fminf(fmaxf(level, range.least), range.most);
  }
}

// Each run of `run` levels loses its offset, modulo 256.
VECTORISED static void narrow(const float *restrict levels, size_t count, size_t run,
                              const float *offsets, uint8_t *restrict values) {
  for (size_t first = 0; first < count; first += run) {
    const int32_t offset = (int32_t)*offsets++;
    for (size_t i = first; i < weft_min_size(first + run, count); i++) {
      values[i] = (uint8_t)((int32_t)levels[i] - offset);
    }
  }
}

static weft_status store_row(const reader *in, size_t row, float *levels) {
  const weft_weights *weights = in->weights;
  if (source_is_float(in->matrix.view.parts[SOURCE_VALUES].type)) {
    WEFT_TRY(source_check_finite(levels, weights->columns, weights->name, in->error));
    round_row(in, row, levels);
  }
  const float none = 0;
  const bool blocked = weights->block > 0;
  narrow(levels, weights->columns, blocked ? weights->block : weights->columns,
         blocked ? in->zero_points + row * weft_row_blocks(weights) : &none,
         weights->values + row * weights->columns);
  return WEFT_OK;
}

static void take_commonest_as_zero(weft_weights *weights) {
  size_t histogram[256] = {0};
  for (size_t i = 0; i < weft_weights_count(weights); i++) {
    histogram[weights->values[i]]++;
  }
  int32_t commonest = 0;
  for (int32_t value = 1; value < 256; value++) {
    commonest = histogram[value] > histogram[commonest] ? value : commonest;
  }
  for (size_t filter = 0; filter < weft_weights_filters(weights); filter++) {
    weights->zero_points[filter] = commonest;
  }
}

static weft_status allocate_bands(reader *in) {
  in->band_rows = source_band_rows(&in->matrix);
  const size_t count = in->band_rows * in->weights->columns;
  in->band = aligned_alloc(LINE_BYTES, weft_round_up(count * sizeof *in->band, LINE_BYTES));
  in->mask = weft_allocate(has(in, SOURCE_MASK) ? count : 0, sizeof *in->mask);
  return in->band != NULL && in->mask != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(in->error);
}

static bool is_stored_as_values(const source_view *view) {
  const source_array *values = &view->parts[SOURCE_VALUES];
  bool same = source_type_bits(values->type) == 8 && view->block == 0;
  for (int axis = 0; axis < view->rank; axis++) {
    same = same && (view->dims[axis] == 1 ||
                    values->strides[axis] == source_product(view->dims, axis + 1, view->rank));
  }
  return same;
}

static weft_status read_levels(reader *in) {
  weft_weights *weights = in->weights;
  if (is_stored_as_values(&in->matrix.view)) {
    memcpy(weights->values, in->matrix.view.parts[SOURCE_VALUES].bytes,
           weft_weights_count(weights));
    return WEFT_OK;
  }
  WEFT_TRY(allocate_bands(in));
  for (size_t first = 0; first < weights->rows; first += in->band_rows) {
    const size_t rows = weft_min_size(in->band_rows, weights->rows - first);
    read_band(in, first, rows);
    for (size_t row = 0; row < rows; row++) {
      WEFT_TRY(store_row(in, first + row, in->band + row * weights->columns));
    }
  }
  return WEFT_OK;
}

static weft_status read_integers(reader *in) {
  const source_view *view = &in->matrix.view;
  const bool is_unsigned = !source_is_signed_level(view->level_type) && view->block == 0;
  in->weights->type = is_unsigned ? WEFT_UINT8 : WEFT_INT8;
  in->weights->bits = source_type_bits(view->level_type);
  WEFT_TRY(read_scales(in));
  WEFT_TRY(read_levels(in));
  if (is_unsigned && view->zero == SOURCE_ZERO_IS_COMMONEST && !has(in, SOURCE_ZERO_POINTS)) {
    take_commonest_as_zero(in->weights);
  }
  return WEFT_OK;
}

static weft_status read_tensor(const weft_source *source, const weft_source_tensor *tensor,
                               const weft_quantisation *quantisation, reader *in) {
  for (source_part part = 0; part < SOURCE_PARTS; part++) {
    source_array *array = &in->matrix.view.parts[part];
    if (has(in, part) && array->bytes == NULL) {
      WEFT_TRY(source_inflate(source->state->archive, array, &in->inflated[part], in->error));
    }
  }
  WEFT_TRY(weft_weights_init(in->weights, tensor->name, WEFT_INT8, &tensor->shape,
                             tensor->role == WEFT_ROLE_DEPTHWISE, in->error));
  if (!tensor->quantised_here) {
    return read_integers(in);
  }
  WEFT_TRY(allocate_bands(in));
  return source_quantise((source_bands){read_band, in, in->band_rows}, quantisation, in->weights,
                         in->error);
}

weft_status weft_source_read(const weft_source *source, size_t index,
                             const weft_quantisation *quantisation, weft_weights *weights,
                             weft_error *error) {
  *weights = (weft_weights){0};
  reader in = {.matrix = source->state->matrices[index], .weights = weights, .error = error};
  const weft_status status = read_tensor(source, &source->tensors[index], quantisation, &in);
  for (source_part part = 0; part < SOURCE_PARTS; part++) {
    const source_array *array = &in.matrix.view.parts[part];
    if (array->mapped) {
      source_drop_pages(array->bytes, source_array_bytes(array));
    }
    free(in.inflated[part]);
  }
  free(in.band);
  free(in.mask);
  free(in.zero_points);
  if (status != WEFT_OK) {
    weft_weights_free(weights);
    weft_error_prefix(error, "%s", source->path);
  }
  return status;
}

weft_status weft_source_read_all(const weft_source *source, const weft_quantisation *quantisation,
                                 weft_graph *graph, weft_error *error) {
  uint64_t total = 0;
  for (size_t i = 0; i < source->tensor_count; i++) {
    total += weft_shape_elements(&source->tensors[i].shape) + strlen(source->tensors[i].name);
    if (total > WEFT_MAX_UNPACKED_BYTES) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "%s: its weights are past the limit of %d GiB",
                       source->path, (int)(WEFT_MAX_UNPACKED_BYTES >> 30));
    }
  }
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < source->tensor_count && status == WEFT_OK; i++) {
    weft_weights weights;
    status = weft_source_read(source, i, quantisation, &weights, error);
    if (status == WEFT_OK) {
      status = weft_graph_add_weights(graph, &weights, error);
    }
  }
  if (status != WEFT_OK) {
    weft_graph_free(graph);
  }
  return status;
}
