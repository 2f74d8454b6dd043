// Whole networks and single layers on the host engine.
#include <stdio.h>
#include <stdlib.h>

#include "host.h"
#include "timing.h"
#include "weft/load.h"
#include "weft/sparsity.h"
#include "weft/synthetic.h"

static weft_status prepare(bench_network *network, weft_error *error) {
  const weft_graph *graph = &network->graph;
  const weft_codec codec = weft_codec_default();
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &codec, 1, weft_host_encode,
                            &network->image, error));
  WEFT_TRY(weft_host_create(graph, &network->image, &network->engine, error));
  return weft_host_tensors_create(graph, &network->tensors, error);
}

// Takes over the graph, which a call that returned `status` has made.
static bench_network *open_graph(weft_status status, weft_graph *graph, weft_error *error) {
  bench_network *network = status == WEFT_OK ? calloc(1, sizeof *network) : NULL;
  if (!network) {
    weft_graph_free(graph);
    return NULL;
  }
  network->graph = *graph;
  if (prepare(network, error) != WEFT_OK) {
    bench_close(network);
    return NULL;
  }
  return network;
}

bench_network *bench_open_model(const char *path, weft_error *error) {
  weft_graph graph = {0};
  return open_graph(weft_load_network(path, &graph, error), &graph, error);
}

bench_network *bench_open_layer(int32_t size, int32_t in_channels, int32_t out_channels,
                                int32_t kernel, int32_t stride, bool depthwise, int32_t percent,
                                weft_error *error) {
  weft_conv conv = weft_square_conv(size, in_channels, out_channels, kernel, stride, depthwise);
  conv.activation_type = WEFT_UINT8;
  conv.in_zero_point = conv.out_zero_point = conv.out_min = 0;
  conv.out_max = UINT8_MAX;
  weft_random random = {1};
  weft_graph graph = {0};
  weft_status status = weft_synthetic_graph(&conv, &random, &graph, error);
  if (status == WEFT_OK) {
    const weft_pruning pruning = {.sparsity = percent / 100.0, .group = {1, 16}};
    status = weft_prune(graph.weights, 1, &pruning, NULL, NULL, error);
  }
  return open_graph(status, &graph, error);
}

void bench_close(bench_network *network) {
  weft_tensors_free(network->tensors);
  weft_engine_free(network->engine);
  weft_image_free(&network->image);
  weft_graph_free(&network->graph);
  free(network);
}

static void *tensor(const bench_network *network, size_t index, size_t *bytes) {
  *bytes = weft_tensor_bytes(&network->graph.tensors[index]);
  return network->tensors[index];
}

void *bench_input(const bench_network *network, size_t *bytes) {
  return tensor(network, network->graph.inputs[0], bytes);
}

void *bench_output(const bench_network *network, size_t *bytes) {
  return tensor(network, network->graph.outputs[0], bytes);
}

void bench_infer(bench_network *network) {
  weft_walk(&network->graph, network->engine, network->tensors, NULL);
}

const char *bench_input_type(const bench_network *network) {
  return weft_dtype_name(network->graph.tensors[network->graph.inputs[0]].type);
}

const char *bench_output_type(const bench_network *network) {
  return weft_dtype_name(network->graph.tensors[network->graph.outputs[0]].type);
}

uint64_t bench_macs(const bench_network *network) {
  return weft_conv_macs(&network->graph.layers[0].conv);
}

const char *bench_kernel(const bench_network *network) {
  return weft_host_kernel(network->engine, 0);
}

bool bench_set_threads(bench_network *network, uint32_t threads) {
  return weft_host_set_threads(network->engine, threads, NULL) == WEFT_OK;
}

typedef struct {
  bench_network *network;
  size_t index;
} one_layer;

static void run_layer(void *context) {
  const one_layer *layer = context;
  weft_engine *engine = layer->network->engine;
  engine->run_layer(engine, layer->index, layer->network->tensors, NULL);
}

void bench_print_layers(bench_network *network, double budget) {
  const weft_graph *graph = &network->graph;
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    weft_contestant timed = {.run = run_layer, .context = &(one_layer){network, i}};
    weft_race(&timed, 1, budget / (double)graph->layer_count);
    printf("%-16s %14s -> %-14s %9.2f us", weft_op_name(layer->op),
           weft_shape_format(&graph->tensors[layer->inputs[0]].shape).text,
           weft_shape_format(&graph->tensors[layer->output].shape).text, 1e6 * timed.seconds);
    if (weft_layer_has_weights(layer)) {
      printf(" %5.0f GOP/s  %dx%d %s", 2e-9 * (double)weft_conv_macs(&layer->conv) / timed.seconds,
             layer->conv.y.kernel, layer->conv.x.kernel, weft_host_kernel(network->engine, i));
    }
    putchar('\n');
  }
  fflush(stdout);
}
