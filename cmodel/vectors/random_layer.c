// Random layers, most of them pushed into a corner of the datapath.
#include "graph/memory.h"
#include "vectors/generate.h"
#include "weft/synthetic.h"

static const char *const ABOUT[WEFT_STYLE_COUNT] = {
    [WEFT_STYLE_TYPICAL] = "bell-shaped weights",
    [WEFT_STYLE_PRUNED] = "pruned weights",
    [WEFT_STYLE_TIES] = "multipliers that are powers of two, for rounding ties",
    [WEFT_STYLE_GAIN] = "multipliers above 1",
    [WEFT_STYLE_WRAPPING] = "weights of every value, which wrap around their zero point",
    [WEFT_STYLE_EXTREME] = "the largest products and accumulators"};

typedef struct {
  weft_graph graph;
  uint8_t *input, *unpruned, *mask;
} layer_parts;

static int32_t type_min(weft_dtype type) { return type == WEFT_INT8 ? -128 : 0; }

static weft_conv draw_conv(const weft_random_cases *cases, weft_random *random) {
  weft_conv conv;
  do {
    conv = weft_random_conv(random, (int32_t)cases->max_size, (int32_t)cases->max_channels);
  } while ((cases->types & WEFT_BIT(conv.activation_type)) == 0 ||
           (cases->types & WEFT_BIT(conv.weight_type)) == 0 ||
           (uint32_t)conv.out_channels > cases->max_channels);
  conv.rounding = (weft_rounding)weft_random_member(random, cases->roundings);
  return conv;
}

// Operands from -1 to 1 and a small bias leave room for a multiplier near 1.
static void make_small(weft_conv *conv, weft_weights *weights, uint8_t *input,
                       weft_layer_style style, weft_random *random) {
  conv->in_zero_point = type_min(conv->activation_type) + weft_random_range(random, 1, 254);
  for (size_t i = 0; i < weft_conv_inputs(conv); i++) {
    input[i] = (uint8_t)(conv->in_zero_point + weft_random_range(random, -1, 1));
  }
  for (size_t i = 0; i < weft_weights_count(weights); i++) {
    weights->values[i] = (uint8_t)(weights->zero_points[0] + weft_random_range(random, -1, 1));
  }
  for (int32_t f = 0; f < conv->out_channels; f++) {
    weft_filter *filter = &conv->filters[f];
    filter->bias = weft_random_range(random, -20, 20);
    filter->multiplier.shift = style == WEFT_STYLE_TIES ? weft_random_range(random, -2, 0)
                                                        : weft_random_range(random, 1, 3);
    filter->multiplier.mantissa = style == WEFT_STYLE_TIES ? 1 << 30 : filter->multiplier.mantissa;
  }
}

// Every product is as large as the types allow, and the biases put the sums at the ends of int32.
static weft_status make_extreme(weft_conv *conv, weft_weights *weights, uint8_t *input,
                                weft_error *error) {
  const size_t filters = (size_t)conv->out_channels;
  const size_t outputs = weft_conv_outputs(conv);
  conv->in_zero_point = type_min(conv->activation_type);
  memset(input, conv->in_zero_point + 255, weft_conv_inputs(conv));
  for (size_t i = 0; i < weft_weights_count(weights); i++) {
    const size_t f = weights->depthwise ? i % weights->columns : i / weights->columns;
    weights->values[i] = (uint8_t)(type_min(weights->type) + (f % 2 == 0 ? 255 : 0));
  }
  for (size_t f = 0; f < filters; f++) {
    conv->filters[f].bias = 0;
    conv->filters[f].multiplier.shift = -25;
  }
  int32_t *sums = weft_allocate(outputs, sizeof *sums + 1);
  if (sums == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_conv_golden(conv, weights->values, input, (uint8_t *)(sums + outputs), sums);
  for (size_t f = 0; f < filters; f++) {
    int32_t furthest = 0;
    for (size_t i = f; i < outputs; i += filters) {
      furthest = (f % 2 == 0 ? sums[i] > furthest : sums[i] < furthest) ? sums[i] : furthest;
    }
    conv->filters[f].bias = (f % 2 == 0 ? INT32_MAX : INT32_MIN) - furthest;
  }
  free(sums);
  return WEFT_OK;
}

weft_status weft_style_layer(weft_graph *graph, weft_layer_style style, weft_random *random,
                             uint8_t *input, weft_error *error) {
  weft_conv *conv = &graph->layers[0].conv;
  weft_weights *weights = &graph->weights[0];
  weft_random_fill(random, input, weft_conv_inputs(conv));
  if (style == WEFT_STYLE_TIES || style == WEFT_STYLE_GAIN) {
    make_small(conv, weights, input, style, random);
  } else if (style == WEFT_STYLE_WRAPPING) {
    weft_random_fill(random, weights->values, weft_weights_count(weights));
  }
  return style == WEFT_STYLE_EXTREME ? make_extreme(conv, weights, input, error) : WEFT_OK;
}

static void keep_mask(void *context, size_t index, const uint8_t *mask) {
  const layer_parts *parts = context;
  memcpy(parts->mask, mask, weft_weights_count(&parts->graph.weights[index]));
}

static weft_status prune(layer_parts *parts, uint32_t subset_size, weft_random *random,
                         weft_error *error) {
  weft_weights *weights = &parts->graph.weights[0];
  parts->unpruned = weft_duplicate(weights->values, weft_weights_count(weights));
  parts->mask = weft_allocate(weft_weights_count(weights), 1);
  if (parts->unpruned == NULL || parts->mask == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_pruning pruning = {.sparsity = 0.5, .group = {1, subset_size}};
  pruning.group.columns <<= weft_random_range(random, 0, 1);
  return weft_prune(weights, 1, &pruning, keep_mask, parts, error);
}

static weft_status make_layer(weft_case *test, const weft_vector_options *options,
                              const weft_random_cases *cases, weft_random *random,
                              layer_parts *parts, weft_error *error) {
  const weft_layer_style style =
      (weft_layer_style)weft_random_range(random, 0, WEFT_STYLE_COUNT - 1);
  const weft_conv drawn = draw_conv(cases, random);
  WEFT_TRY(weft_synthetic_graph(&drawn, random, &parts->graph, error));
  weft_weights *weights = &parts->graph.weights[0];
  test->about = weft_duplicate_text(ABOUT[style]);
  parts->input = malloc(weft_conv_inputs(&drawn));
  if (test->about == NULL || parts->input == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  WEFT_TRY(weft_style_layer(&parts->graph, style, random, parts->input, error));
  if (style == WEFT_STYLE_PRUNED) {
    WEFT_TRY(prune(parts, test->variant.subset_size, random, error));
  }
  WEFT_TRY(weft_case_add_weights(test, options, WEFT_BIT(test->variant.scheme), weights,
                                 parts->unpruned, parts->mask, random, error));
  return weft_case_add_layer(test, options, &parts->graph.layers[0].conv, parts->input, error);
}

weft_status weft_random_layer(weft_case *test, const weft_vector_options *options,
                              const weft_random_cases *cases, weft_random *random,
                              weft_error *error) {
  layer_parts parts = {0};
  const weft_status status = make_layer(test, options, cases, random, &parts, error);
  weft_graph_free(&parts.graph);
  free(parts.input);
  free(parts.unpruned);
  free(parts.mask);
  return status;
}
