// The engine for real graphs. What does not depend on the element type is the golden model's.
#include <math.h>

#include "calibrate/conv.h"
#include "datapath/elements.h"
#include "graph/memory.h"
#include "lower/pointwise.h"
#include "weft/real.h"

typedef struct {
  weft_engine base;
  const weft_graph *graph;
  float *scratch;
  float *dequantised[];  // for each weight tensor of which the file has only integers
} real_engine;

static void run_pointwise(const weft_graph *graph, const weft_layer *layer, void *const *tensors) {
  const weft_shape *shape = &graph->tensors[layer->output].shape;
  const size_t count = weft_shape_elements(shape);
  weft_view views[2];
  size_t length = count;
  for (size_t k = 0; k < layer->input_count; k++) {
    const weft_shape *input = &graph->tensors[layer->inputs[k]].shape;
    views[k] = weft_broadcast_view(input, shape);
    length = weft_shape_elements(input) != count ? weft_row_length(shape) : length;
  }
  for (size_t first = 0; first < count; first += length) {
    weft_operand_row rows[2];
    for (size_t k = 0; k < layer->input_count; k++) {
      const weft_shape *input = &graph->tensors[layer->inputs[k]].shape;
      rows[k] = (weft_operand_row){
          (const float *)tensors[layer->inputs[k]] + weft_locate(&views[k], first),
          weft_shape_elements(input) != count && weft_row_stride(&views[k]) == 0};
    }
    weft_real_pointwise(layer, rows, length, (float *)tensors[layer->output] + first);
  }
}

static void pool_window(const weft_layer *layer, const float *image, int32_t top, int32_t left,
                        float *restrict out) {
  const weft_pool *pool = &layer->pool;
  const bool maximum = layer->op == WEFT_OP_MAX_POOL;
  for (int32_t c = 0; c < pool->channels; c++) {
    out[c] = maximum ? -INFINITY : 0;
  }
  int32_t count = 0;
  for (int32_t y = top > 0 ? top : 0; y < top + pool->y.kernel && y < pool->y.input; y++) {
    for (int32_t x = left > 0 ? left : 0; x < left + pool->x.kernel && x < pool->x.input; x++) {
      const float *in = image + ((size_t)y * pool->x.input + x) * pool->channels;
      for (int32_t c = 0; c < pool->channels; c++) {
        out[c] = !maximum ? out[c] + in[c] : in[c] > out[c] ? in[c] : out[c];
      }
      count++;
    }
  }
  for (int32_t c = 0; c < pool->channels; c++) {
    out[c] = weft_clamp_real(maximum ? out[c] : out[c] / (float)count, layer->real.clamp);
  }
}

static void run_pool(const weft_layer *layer, const float *in, float *out) {
  const weft_pool *pool = &layer->pool;
  const size_t image_size = (size_t)pool->y.input * pool->x.input * pool->channels;
  for (int32_t n = 0; n < pool->batch; n++, in += image_size) {
    for (int32_t y = 0; y < pool->y.output; y++) {
      for (int32_t x = 0; x < pool->x.output; x++, out += pool->channels) {
        pool_window(layer, in, y * pool->y.stride - pool->y.pad, x * pool->x.stride - pool->x.pad,
                    out);
      }
    }
  }
}

typedef struct {
  double value;
  size_t index;
} reduced_value;

static reduced_value reduce(weft_op op, const float *in, const weft_view *view, size_t terms) {
  const double sign = op == WEFT_OP_REDUCE_MAX || op == WEFT_OP_ARG_MAX ? 1 : -1;
  const bool sums = op == WEFT_OP_MEAN || op == WEFT_OP_SUM;
  const size_t length = weft_row_length(&view->shape);
  const int64_t stride = weft_row_stride(view);
  reduced_value result = {sums ? 0 : in[view->offset], 0};
  for (size_t first = 0; first < terms; first += length) {
    const float *row = in + weft_locate(view, first);
    for (size_t i = 0; i < length; i++) {
      const double x = row[i * stride];
      if (sums) {
        result.value += x;
      } else if (sign * x > sign * result.value) {
        result = (reduced_value){x, first + i};
      }
    }
  }
  result.value /= op == WEFT_OP_MEAN ? (double)terms : 1;
  return result;
}

static void run_reduction(const weft_graph *graph, const weft_layer *layer, const float *in,
                          void *out) {
  const weft_view whole = weft_whole_view(&graph->tensors[layer->inputs[0]].shape);
  weft_view kept = {0};
  weft_view reduced = {0};
  for (int32_t axis = 0; axis < whole.shape.rank; axis++) {
    weft_view *view = (layer->reduction.axes >> axis & 1) != 0 ? &reduced : &kept;
    view->strides[view->shape.rank] = whole.strides[axis];
    view->shape.dims[view->shape.rank++] = whole.shape.dims[axis];
  }
  const weft_dtype type = graph->tensors[layer->output].type;
  for (size_t o = 0; o < weft_shape_elements(&kept.shape); o++) {
    reduced.offset = (int64_t)weft_locate(&kept, o);
    const reduced_value result =
        reduce(layer->op, in, &reduced, weft_shape_elements(&reduced.shape));
    if (type == WEFT_FLOAT32) {
      ((float *)out)[o] = (float)result.value;
    } else if (type == WEFT_INT32) {
      ((int32_t *)out)[o] = (int32_t)result.index;
    } else {
      ((int64_t *)out)[o] = (int64_t)result.index;
    }
  }
}

static weft_status run_layer(weft_engine *base, size_t index, void *const *tensors,
                             weft_error *error) {
  const real_engine *engine = (const real_engine *)base;
  const weft_graph *graph = engine->graph;
  const weft_layer *layer = &graph->layers[index];
  const weft_op op = layer->op;
  const bool real = graph->tensors[layer->inputs[0]].type == WEFT_FLOAT32;
  const void *in = tensors[layer->inputs[0]];
  void *out = tensors[layer->output];
  if (real && weft_layer_has_weights(layer)) {
    const float *weights = weft_real_constant(graph, layer->real.weights);
    weft_real_conv(graph, layer, weights != NULL ? weights : engine->dequantised[layer->weights],
                   in, out, engine->scratch);
  } else if (real && (weft_op_is_binary(op) || weft_op_is_table(op))) {
    run_pointwise(graph, layer, tensors);
  } else if (real && (op == WEFT_OP_AVERAGE_POOL || op == WEFT_OP_MAX_POOL)) {
    run_pool(layer, in, out);
  } else if (real && op >= WEFT_OP_MEAN && op <= WEFT_OP_ARG_MIN) {
    run_reduction(graph, layer, in, out);
  } else if (!weft_layer_has_filters(layer)) {
    weft_golden_operator(graph, layer, tensors);
  } else if (weft_conv_groups(&layer->conv, &graph->weights[layer->weights]) == 1) {
    const bool sums = op == WEFT_OP_ACCUMULATE;
    weft_conv_golden(&layer->conv, graph->weights[layer->weights].values, in, sums ? NULL : out,
                     sums ? out : NULL);
  } else {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "layer '%.200s' has integer groups among floats",
                     weft_layer_name(graph, index));
  }
  return WEFT_OK;
}

static void destroy(weft_engine *base) {
  real_engine *engine = (real_engine *)base;
  for (size_t i = 0; i < engine->graph->weights_count; i++) {
    free(engine->dequantised[i]);
  }
  free(engine->scratch);
  free(engine);
}

static float *dequantise(const weft_weights *weights) {
  float *reals = weft_allocate(weft_weights_count(weights), sizeof *reals);
  for (size_t row = 0; reals != NULL && row < weights->rows; row++) {
    for (size_t column = 0; column < weights->columns; column++) {
      reals[row * weights->columns + column] = (float)weft_weights_real(weights, row, column);
    }
  }
  return reals;
}

static bool prepare(real_engine *engine) {
  const weft_graph *graph = engine->graph;
  size_t scratch = 0;
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (!weft_layer_has_weights(layer)) {
      continue;
    }
    const size_t needed = weft_real_conv_scratch(graph, layer);
    scratch = needed > scratch ? needed : scratch;
    float **reals = &engine->dequantised[layer->weights];
    if (layer->real.weights == 0 && *reals == NULL) {
      *reals = dequantise(&graph->weights[layer->weights]);
      if (*reals == NULL) {
        return false;
      }
    }
  }
  engine->scratch = weft_allocate(scratch, sizeof *engine->scratch);
  return engine->scratch != NULL;
}

weft_status weft_real_create(const weft_graph *real, weft_engine **engine, weft_error *error) {
  real_engine *created = calloc(1, sizeof *created + real->weights_count * sizeof(float *));
  if (created == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  created->base = (weft_engine){.name = "float", .run_layer = run_layer, .destroy = destroy};
  created->graph = real;
  if (!prepare(created)) {
    destroy(&created->base);
    return WEFT_OUT_OF_MEMORY(error);
  }
  *engine = &created->base;
  return WEFT_OK;
}
