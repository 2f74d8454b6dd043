#include "regress/layer.h"

#include <math.h>

#include "graph/memory.h"
#include "regress/stimulus.h"
#include "vectors/generate.h"
#include "weft/cycles.h"
#include "weft/synthetic.h"

// One more than the vectors have.
enum { STYLE_ROUNDING = WEFT_STYLE_COUNT };
enum { MOST_WORK = 10000000 };

static weft_axis axis_of(const uint32_t *knobs) {
  weft_axis axis = {.input = (int32_t)knobs[0],
                    .kernel = (int32_t)knobs[1],
                    .stride = (int32_t)knobs[2],
                    .dilation = (int32_t)knobs[3],
                    .pad = (int32_t)knobs[4]};
  const int32_t spare =
      axis.pad + axis.input + (int32_t)knobs[5] - (axis.kernel - 1) * axis.dilation - 1;
  axis.output = spare > 0 ? spare / axis.stride + 1 : 1;
  return axis;
}

double weft_regress_work(const weft_regress_case *test) {
  const weft_axis y = axis_of(&KNOB(test, Y_SIZE));
  const weft_axis x = axis_of(&KNOB(test, X_SIZE));
  const bool depthwise = KNOB(test, DEPTHWISE) != 0;
  const double channels = KNOB(test, CHANNELS);
  const double filters = KNOB(test, FILTERS) * (depthwise ? channels : 1);
  const double taps = y.kernel * x.kernel;
  const double pixels = (double)y.output * x.output;
  const double depth = depthwise ? taps : ceil(taps * channels / 8);
  const double computing = ceil(pixels / 8) * filters * fmax(depth, WEFT_DRAIN_CYCLES);
  const double loading = (pixels + 4) * taps * ceil(channels / 8);
  const double input = (double)y.input * x.input * channels / 64;
  return KNOB(test, BATCH) * fmax(fmax(computing, loading), input);
}

static weft_conv conv_of(const weft_regress_case *test, weft_random *random) {
  weft_conv conv = weft_random_conv(random, 1, 1);
  conv.depthwise = KNOB(test, DEPTHWISE) != 0;
  conv.batch = (int32_t)KNOB(test, BATCH);
  conv.in_channels = (int32_t)KNOB(test, CHANNELS);
  conv.out_channels = (int32_t)KNOB(test, FILTERS) * (conv.depthwise ? conv.in_channels : 1);
  conv.y = axis_of(&KNOB(test, Y_SIZE));
  conv.x = axis_of(&KNOB(test, X_SIZE));
  return conv;
}

// Gives each filter a zero point of its own, and keeps its deltas.
static void scatter_zero_points(weft_graph *graph, weft_random *random) {
  weft_weights *weights = &graph->weights[0];
  weft_filter *filters = graph->layers[0].conv.filters;
  for (size_t f = 0; f < weft_weights_filters(weights); f++) {
    filters[f].zero_point = weft_random_range(random, 0, 255) - 128 * (weights->type == WEFT_INT8);
  }
  for (size_t i = 0; i < weft_weights_count(weights); i++) {
    const size_t f = weights->depthwise ? i % weights->columns : i / weights->columns;
    weights->values[i] += (uint8_t)(filters[f].zero_point - weights->zero_points[f]);
  }
  for (size_t f = 0; f < weft_weights_filters(weights); f++) {
    weights->zero_points[f] = filters[f].zero_point;
  }
}

static weft_status make_data(const weft_regress_case *test, weft_random *random,
                             weft_regress_layer *layer, weft_error *error) {
  const weft_conv conv = conv_of(test, random);
  weft_graph *graph = &layer->graph;
  weft_pruning pruning = {.sparsity = KNOB(test, SPARSITY) / 100.0};
  pruning.group = (weft_group){1, 1U << weft_pick(random, 0, 6)};
  WEFT_TRY(weft_synthetic_graph(&conv, random, graph, error));
  layer->input = malloc(weft_conv_inputs(&conv));
  if (layer->input == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const uint32_t style = KNOB(test, STYLE);
  WEFT_TRY(weft_style_layer(graph, style % WEFT_STYLE_COUNT, random, layer->input, error));
  if (style == WEFT_STYLE_PRUNED) {  // whole filters, or whole taps
    pruning = (weft_pruning){.sparsity = 0.5, .group = {1, (uint32_t)graph->weights->columns}};
  } else if (style == STYLE_ROUNDING) {
    pruning.sparsity = 1;
    for (int32_t f = 0; f < conv.out_channels; f++) {
      weft_random_rounding(random, &graph->layers[0].conv.filters[f]);
    }
  }
  if (KNOB(test, ZERO_POINTS) != 0) {
    scatter_zero_points(graph, random);
  }
  return pruning.sparsity > 0 ? weft_prune(graph->weights, 1, &pruning, NULL, NULL, error)
                              : WEFT_OK;
}

// Each filter takes a cycle per block for each subset that is not empty, and at least one.
static void count_mac_cycles(void *context, const weft_command *command) {
  weft_regress_layer *layer = context;
  const weft_plan *plan = &layer->plan;
  const size_t m = plan->geometry.subset_size;
  const size_t tap_positions = weft_round_up((size_t)plan->conv.out_channels, m);
  const size_t end = weft_min_size(command->first_depth + plan->pass_depth, plan->depth);
  for (size_t i = 0; command->kind == WEFT_COMMAND_COMPUTE && i < command->compute.filters; i++) {
    const size_t f = command->first_filter + i;
    uint64_t busy = 0;
    for (size_t d = command->first_depth; d < end; d++) {
      busy += plan->conv.depthwise
                  ? layer->deltas[d * tap_positions + f] != 0
                  : !weft_subset_empty(layer->deltas + (f * plan->depth + d) * m, m);
    }
    layer->mac_cycles += (busy > 0 ? busy : 1) * command->compute.blocks;
  }
}

static weft_status predict(const weft_regress_case *test, const weft_hardware *hardware,
                           weft_regress_layer *layer, weft_error *error) {
  weft_profile profile = {0};
  const weft_memory_timing timing = weft_regress_memory(test).timing;
  WEFT_TRY(
      weft_profile_create(&layer->image, 0, layer->graph.weights, layer->deltas, &profile, error));
  const weft_status status = weft_predict_layer(hardware, &timing, &layer->graph.layers[0].conv,
                                                &profile, &layer->predicted, error);
  weft_profile_free(&profile);
  WEFT_TRY(status);
  return weft_job_commands(&layer->job, count_mac_cycles, layer, error);
}

// Leaves random gaps, so that areas cross pages.
static void lay_out(const weft_regress_case *test, weft_random *random, weft_regress_layer *layer) {
  size_t used = 0;
  for (weft_area area = 0; area < WEFT_AREA_COUNT; area++) {
    const size_t gap = WEFT_LIST_ALIGNMENT * (size_t)weft_pick(random, 1, 16);
    const size_t before = weft_pick(random, 0, WEFT_LIST_ALIGNMENT - WEFT_AXI_MAX_BUS_BYTES);
    const bool misaligned = area < WEFT_AREA_LOADS && KNOB(test, MISALIGN) != 0;
    layer->areas[area].offset =
        weft_round_up(used, WEFT_LIST_ALIGNMENT) + gap - (misaligned ? before : 0);
    used = layer->areas[area].offset + layer->areas[area].bytes;
  }
  layer->size = weft_round_up(used, WEFT_PAGE_BYTES);
  layer->base = weft_regress_base(test, layer->size);
}

static uint32_t address_of(const weft_regress_layer *layer, weft_area area) {
  return layer->base + (uint32_t)layer->areas[area].offset;
}

static weft_list list_of(const weft_regress_layer *layer, weft_area area) {
  return (weft_list){.words = (uint32_t *)(void *)(layer->memory + layer->areas[area].offset),
                     .capacity = layer->areas[area].bytes / sizeof(uint32_t),
                     .address = address_of(layer, area)};
}

static weft_status write_job(const weft_regress_case *test, weft_random *random,
                             weft_regress_layer *layer, weft_error *error) {
  const weft_conv *conv = &layer->graph.layers[0].conv;
  const weft_image *image = &layer->image;
  weft_list loads = {0};
  weft_list computes = {0};
  layer->job = (weft_job){&layer->plan, 0, 0, image->streams, weft_image_memory(image), NULL};
  WEFT_TRY(weft_job_write(&layer->job, &loads, &computes, &layer->registers, error));
  const size_t sizes[WEFT_AREA_COUNT] = {image->size, weft_conv_inputs(conv),
                                         weft_conv_outputs(conv), loads.count * sizeof(uint32_t),
                                         computes.count * sizeof(uint32_t)};
  for (weft_area area = 0; area < WEFT_AREA_COUNT; area++) {
    layer->areas[area].bytes = sizes[area];
  }
  lay_out(test, random, layer);
  layer->memory = malloc(layer->size);
  if (layer->memory == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_fill_noise(random, layer->memory, layer->size);
  memcpy(layer->memory + layer->areas[WEFT_AREA_WEIGHTS].offset, image->bytes, image->size);
  memcpy(layer->memory + layer->areas[WEFT_AREA_INPUT].offset, layer->input,
         sizes[WEFT_AREA_INPUT]);
  layer->stream = image->streams[0];
  weft_descriptor_relocate(&layer->stream, address_of(layer, WEFT_AREA_WEIGHTS));
  layer->job = (weft_job){.plan = &layer->plan,
                          .input = address_of(layer, WEFT_AREA_INPUT),
                          .output = address_of(layer, WEFT_AREA_OUTPUT),
                          .stream = &layer->stream,
                          .weights = {layer->memory, layer->size, layer->base}};
  loads = list_of(layer, WEFT_AREA_LOADS);
  computes = list_of(layer, WEFT_AREA_COMPUTES);
  return weft_job_write(&layer->job, &loads, &computes, &layer->registers, error);
}

weft_status weft_regress_layer_create(const weft_regress_case *test, const weft_hardware *hardware,
                                      uint32_t index, weft_regress_layer *layer,
                                      weft_error *error) {
  *layer = (weft_regress_layer){0};
  if (weft_regress_work(test) > MOST_WORK) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the case's layer would take more than %d cycles",
                     MOST_WORK);
  }
  weft_random random = weft_regress_random(test, WEFT_DRAW_LAYER, index);
  WEFT_TRY(make_data(test, &random, layer, error));
  const weft_weights *weights = layer->graph.weights;
  const weft_conv *conv = &layer->graph.layers[0].conv;
  const uint32_t wanted = hardware->schemes & WEFT_SCHEME_BIT(KNOB(test, SCHEME));
  const weft_codec codec = {wanted != 0 ? wanted : hardware->schemes, hardware->subset_size,
                            hardware->header_bits};
  WEFT_TRY(weft_image_build(weights, 1, &codec, 1, weft_encode, &layer->image, error));
  WEFT_TRY(weft_image_decode(&layer->image, 0, weights, weft_decode, &layer->deltas, error));
  weft_geometry geometry;
  WEFT_TRY(weft_geometry_of(hardware, &geometry, error));
  weft_plan_layer(&geometry, conv, &layer->plan);
  random = weft_regress_random(test, WEFT_DRAW_PLACES, index);
  // A case's two jobs lie far apart, so that no address bit is right by being left over.
  weft_regress_case placed = *test;
  KNOB(&placed, PAGE) =
      KNOB(test, PAGE) * (index > 0 ? 0x9e377 : 1) & weft_knobs[WEFT_KNOB_PAGE].most;
  WEFT_TRY(write_job(&placed, &random, layer, error));
  layer->expected = weft_duplicate(layer->memory, layer->size);
  if (layer->expected == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_conv_golden(conv, weights->values, layer->input,
                   layer->expected + layer->areas[WEFT_AREA_OUTPUT].offset, NULL);
  return predict(test, hardware, layer, error);
}

void weft_regress_layer_free(weft_regress_layer *layer) {
  weft_image_free(&layer->image);
  weft_graph_free(&layer->graph);
  free(layer->deltas);
  free(layer->input);
  free(layer->memory);
  free(layer->expected);
}
