// Sorting channels by how much they are used, so that the weak ones share subsets.
#include "datapath/elements.h"
#include "shrink/pool.h"
#include "weft/shrink.h"

// Tensors whose channels must keep one order form a family, named by one of them.
typedef struct {
  weft_graph *graph;
  size_t *parent;
  bool *fixed;  // per family
  shrink_pool pool;
} families;

typedef struct {
  double energy;
  size_t index;
} channel;

static size_t family_of(const families *all, size_t tensor) {
  while (all->parent[tensor] != tensor) {
    tensor = all->parent[tensor] = all->parent[all->parent[tensor]];
  }
  return tensor;
}

static size_t depth_of(const families *all, size_t tensor) {
  return weft_row_length(&all->graph->tensors[tensor].shape);
}

static void join(families *all, size_t a, size_t b) {
  const bool alike = depth_of(all, a) == depth_of(all, b);
  const size_t from = family_of(all, a);
  const size_t to = family_of(all, b);
  all->fixed[to] |= all->fixed[from] || !alike;
  all->parent[from] = to;
}

static bool treats_channels_alike(weft_op op) {
  return weft_op_is_table(op) || op == WEFT_OP_ADD || op == WEFT_OP_SUB || op == WEFT_OP_MUL ||
         op == WEFT_OP_AVERAGE_POOL || op == WEFT_OP_MAX_POOL || op == WEFT_OP_MEAN_POOL ||
         op == WEFT_OP_RESHAPE;
}

static void find_families(families *all) {
  const weft_graph *graph = all->graph;
  for (size_t t = 0; t < graph->tensor_count; t++) {
    all->parent[t] = t;
    all->fixed[t] = graph->tensors[t].constant != NULL;
  }
  for (size_t i = 0; i < graph->input_count + graph->output_count; i++) {
    all->fixed[i < graph->input_count ? graph->inputs[i] : graph->outputs[i - graph->input_count]] =
        true;
  }
  for (size_t l = 0; l < graph->layer_count; l++) {
    const weft_layer *layer = &graph->layers[l];
    const bool dense = weft_layer_is_changeable(graph, l) && !layer->conv.depthwise &&
                       (size_t)layer->conv.in_channels % depth_of(all, layer->inputs[0]) == 0;
    for (size_t i = 0; !dense && i < layer->input_count; i++) {
      join(all, layer->inputs[i], layer->output);
      all->fixed[family_of(all, layer->output)] |= !treats_channels_alike(layer->op);
    }
  }
}

static bool reads(const families *all, const weft_layer *layer, size_t family) {
  return weft_layer_has_weights(layer) && family_of(all, layer->inputs[0]) == family;
}

// Each reader has an equal say.
static void add_energy(const weft_weights *weights, size_t depth, channel *channels) {
  double total = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (size_t i = 0; i < weft_weights_count(weights); i++) {
      const double weight = weft_weights_real(weights, i / weights->columns, i % weights->columns);
      if (pass == 0) {
        total += weight * weight;
      } else if (total > 0) {
        channels[i % depth].energy += weight * weight / total;
      }
    }
  }
}

static int by_falling_energy(const void *left, const void *right) {
  const channel *a = left;
  const channel *b = right;
  if (a->energy != b->energy) {
    return a->energy > b->energy ? -1 : 1;
  }
  return a->index < b->index ? -1 : 1;
}

// Reorders each run of `depth` elements of `size` bytes.
static void reorder(families *all, void *data, size_t count, size_t size, const channel *channels,
                    size_t depth) {
  uint8_t *former = pool_take(&all->pool, count, size);
  if (former != NULL) {
    memcpy(former, data, count * size);
  }
  for (size_t i = 0; former != NULL && i < count; i++) {
    memcpy((uint8_t *)data + i * size, former + (i - i % depth + channels[i % depth].index) * size,
           size);
  }
}

static void sort_family(families *all, size_t family, channel *channels, size_t depth) {
  weft_graph *graph = all->graph;
  const weft_layer *end = graph->layers + graph->layer_count;
  for (size_t c = 0; c < depth; c++) {
    channels[c].index = c;
  }
  for (const weft_layer *layer = graph->layers; layer < end; layer++) {
    if (reads(all, layer, family)) {
      add_energy(&graph->weights[layer->weights], depth, channels);
    }
  }
  qsort(channels, depth, sizeof *channels, by_falling_energy);
  for (const weft_layer *layer = graph->layers; layer < end; layer++) {
    if (!weft_layer_has_weights(layer)) {
      continue;
    }
    const weft_weights *weights = &graph->weights[layer->weights];
    if (reads(all, layer, family)) {
      reorder(all, weights->values, weft_weights_count(weights), 1, channels, depth);
    }
    if (family_of(all, layer->output) == family) {
      reorder(all, weights->values, depth, weights->columns, channels, depth);
      reorder(all, weights->scales, depth, sizeof(float), channels, depth);
      reorder(all, weights->zero_points, depth, sizeof(int32_t), channels, depth);
      reorder(all, layer->conv.filters, depth, sizeof(weft_filter), channels, depth);
    }
  }
}

weft_status weft_sort_channels(weft_graph *graph, weft_error *error) {
  families all = {.graph = graph};
  all.parent = POOL_NEW(&all.pool, size_t, graph->tensor_count);
  all.fixed = POOL_NEW(&all.pool, bool, graph->tensor_count);
  if (!all.pool.failed) {
    find_families(&all);
  }
  for (size_t t = 0; !all.pool.failed && t < graph->tensor_count; t++) {
    if (all.parent[t] == t && !all.fixed[t]) {
      channel *channels = POOL_NEW(&all.pool, channel, depth_of(&all, t));
      if (channels != NULL) {
        sort_family(&all, t, channels, depth_of(&all, t));
      }
    }
  }
  return pool_close(&all.pool, pool_check(&all.pool, error));
}
