// Tensors that must gain or lose a channel together form a bundle: the inputs and output of a pool,
// a reshape, a sum or a depthwise layer. In each, element i belongs to channel i modulo the
// bundle's count. Other layers with weights make a bundle's channels, and read another's.
#include "shrink/rewrite/channels.h"

#include "datapath/elements.h"
#include "graph/memory.h"
#include "shrink/rewrite/ranges.h"
#include "weft/change.h"

// With one channel a tensor would broadcast, and scales per filter would become one per tensor.
enum { FEWEST_CHANNELS = 2 };

typedef struct {
  size_t parent;  // the rest holds only for the tensor that is its own parent
  bool rigid;
  size_t count, live_count;
  bool *live;  // NULL if it is rigid
} bundle;

typedef struct {
  weft_graph *graph;
  bundle *bundles;  // one for each tensor
  channel_range **ranges;
  weft_arena arena;
  weft_error *error;
} pruning;

static bundle *bundle_of(const pruning *job, size_t tensor) {
  bundle *all = job->bundles;
  while (all[tensor].parent != tensor) {
    tensor = all[tensor].parent = all[all[tensor].parent].parent;
  }
  return &all[tensor];
}

static bool is_live(const bundle *set, size_t index) {
  return set->live == NULL || set->live[index % set->count];
}

static size_t narrowed(const bundle *set, size_t length) {
  return set->live != NULL ? length / set->count * set->live_count : length;
}

static size_t length_of(const pruning *job, size_t tensor) {
  return weft_row_length(&job->graph->tensors[tensor].shape);
}

static bool mixes_channels(const weft_layer *layer) {
  return layer->op == WEFT_OP_CONV || layer->op == WEFT_OP_FULLY_CONNECTED;
}

// Whether each channel of the output comes from the same channel of input `k` alone.
static bool keeps_channels(const pruning *job, const weft_layer *layer, size_t k) {
  const weft_op op = layer->op;
  const int32_t rank = job->graph->tensors[layer->inputs[k]].shape.rank;
  if (op == WEFT_OP_RESHAPE) {
    return true;
  }
  if (rank == 0 || length_of(job, layer->inputs[k]) != length_of(job, layer->output)) {
    return false;
  }
  if (op >= WEFT_OP_MEAN && op <= WEFT_OP_REDUCE_MIN) {
    return layer->reduction.axes >> (rank - 1) == 0;
  }
  return op == WEFT_OP_DEPTHWISE || (op >= WEFT_OP_ADD && op <= WEFT_OP_MEAN_POOL) ||
         weft_op_is_table(op) || op == WEFT_OP_PAD || op == WEFT_OP_RESIZE_NEAREST ||
         op == WEFT_OP_RESIZE_BILINEAR;
}

static void link_layer(const pruning *job, size_t index) {
  const weft_layer *layer = &job->graph->layers[index];
  const bool shared = weft_layer_has_weights(layer) && !weft_layer_is_changeable(job->graph, index);
  const bool binary = layer->op >= WEFT_OP_ADD && layer->op <= WEFT_OP_MINIMUM;
  for (size_t k = 0; k < layer->input_count; k++) {
    bundle *input = bundle_of(job, layer->inputs[k]), *output = bundle_of(job, layer->output);
    if (binary && length_of(job, layer->inputs[k]) == 1) {
      input->rigid = true;  // and broadcast to any number of channels
    } else if (shared || !(mixes_channels(layer) || keeps_channels(job, layer, k))) {
      input->rigid = output->rigid = true;
    } else if (!mixes_channels(layer)) {
      input->rigid |= output->rigid;
      output->parent = input->parent;
    }
  }
}

static void require_multiple(bundle *set, size_t length) {
  set->rigid |= set->count == 0 || length % set->count != 0;
}

static void count_channels(const pruning *job) {
  const weft_graph *graph = job->graph;
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (weft_layer_has_weights(layer)) {
      bundle *set = bundle_of(job, layer->output);
      set->rigid |= set->count != 0 && set->count != (size_t)layer->conv.out_channels;
      set->count = (size_t)layer->conv.out_channels;
    }
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (weft_layer_has_weights(layer)) {
      require_multiple(bundle_of(job, layer->inputs[0]), (size_t)layer->conv.in_channels);
    }
  }
  for (size_t t = 0; t < graph->tensor_count; t++) {
    require_multiple(bundle_of(job, t), length_of(job, t));
  }
}

static weft_status form_bundles(pruning *job, const bool *rigid) {
  const weft_graph *graph = job->graph;
  job->bundles = weft_arena_allocate(&job->arena, graph->tensor_count, sizeof *job->bundles);
  if (job->bundles == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (size_t t = 0; t < graph->tensor_count; t++) {
    job->bundles[t] = (bundle){.parent = t, .rigid = true};
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    const size_t output = graph->layers[i].output;
    job->bundles[output].rigid = rigid[output] || !weft_is_8bit(graph->tensors[output].type);
  }
  for (size_t o = 0; o < graph->output_count; o++) {
    job->bundles[graph->outputs[o]].rigid = true;
  }
  for (size_t i = 0; i < graph->layer_count; i++) {
    link_layer(job, i);
  }
  count_channels(job);
  for (size_t t = 0; t < graph->tensor_count; t++) {
    bundle *set = &job->bundles[t];
    if (set->parent == t && !set->rigid) {
      set->live = weft_arena_allocate(&job->arena, set->count, sizeof *set->live);
      WEFT_TRY(set->live != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(job->error));
    }
  }
  return WEFT_OK;
}

static int32_t weight_at(const weft_weights *weights, size_t filter, size_t column) {
  return weft_load(weights->type, weights->values, filter * weights->columns + column) -
         weights->zero_points[filter];
}

static bool is_used(const pruning *job, const weft_layer *layer, size_t channel) {
  const weft_weights *weights = &job->graph->weights[layer->weights];
  const bundle *output = bundle_of(job, layer->output);
  const channel_range range = operand_range(job->graph, layer, job->ranges, channel);
  for (size_t f = 0; range.low != range.high && f < weights->rows; f++) {
    for (size_t i = channel; is_live(output, f) && i < weights->columns;
         i += (size_t)layer->conv.in_channels) {
      if (weight_at(weights, f, i) != 0) {
        return true;
      }
    }
  }
  return false;
}

// Marks the channels that live filters use. Returns whether any are new.
static bool spread_life(const pruning *job) {
  bool spread = false;
  for (size_t i = job->graph->layer_count; i-- > 0;) {
    const weft_layer *layer = &job->graph->layers[i];
    bundle *input = bundle_of(job, layer->inputs[0]);
    for (size_t c = 0; mixes_channels(layer) && c < (size_t)layer->conv.in_channels; c++) {
      if (!is_live(input, c) && is_used(job, layer, c)) {
        input->live[c % input->count] = spread = true;
        input->live_count++;
      }
    }
  }
  return spread;
}

// Returns whether any bundle was too small.
static bool keep_fewest(const pruning *job) {
  bool added = false;
  for (size_t t = 0; t < job->graph->tensor_count; t++) {
    bundle *set = &job->bundles[t];
    for (size_t c = 0; set->live != NULL && c < set->count; c++) {
      if (set->live_count < FEWEST_CHANNELS && !set->live[c]) {
        set->live[c] = added = true;
        set->live_count++;
      }
    }
  }
  return added;
}

// For a live filter, a channel that goes is either constant or has no weights.
static void fold_constants(const pruning *job, weft_layer *layer) {
  const weft_weights *weights = &job->graph->weights[layer->weights];
  const bundle *input = bundle_of(job, layer->inputs[0]);
  for (size_t i = 0; i < weights->columns; i++) {
    const size_t channel = i % (size_t)layer->conv.in_channels;
    const int32_t value =
        is_live(input, channel) ? 0 : operand_range(job->graph, layer, job->ranges, channel).low;
    for (size_t f = 0; value != 0 && f < weights->rows; f++) {
      int32_t *bias = &layer->conv.filters[f].bias;
      *bias = (int32_t)((uint32_t)*bias + (uint32_t)(value * weight_at(weights, f, i)));
    }
  }
}

// Moves the live ones among `count` items to the front.
static void compact(void *items, size_t count, size_t size, const bundle *set) {
  uint8_t *next = items;
  for (size_t i = 0; set->live != NULL && i < count; i++) {
    if (is_live(set, i)) {
      memmove(next, (uint8_t *)items + i * size, size);
      next += size;
    }
  }
}

static void narrow_weights(const pruning *job, weft_layer *layer) {
  weft_weights *weights = &job->graph->weights[layer->weights];
  const bundle *input = bundle_of(job, layer->inputs[0]), *output = bundle_of(job, layer->output);
  const size_t filters = weft_weights_filters(weights);
  compact(layer->conv.filters, filters, sizeof *layer->conv.filters, output);
  compact(weights->scales, filters, sizeof *weights->scales, output);
  compact(weights->zero_points, filters, sizeof *weights->zero_points, output);
  if (!weights->depthwise) {
    compact(weights->values, weights->rows, weights->columns, output);
    weights->rows = narrowed(output, weights->rows);
    weights->shape.dims[0] = (int32_t)weights->rows;
  }
  compact(weights->values, weft_weights_count(weights), 1, input);
  weights->columns = narrowed(input, weights->columns);
  int32_t *last = &weights->shape.dims[weights->shape.rank - 1];
  *last = (int32_t)narrowed(input, (size_t)*last);
  layer->conv.in_channels = (int32_t)narrowed(input, (size_t)layer->conv.in_channels);
  layer->conv.out_channels = (int32_t)weft_weights_filters(weights);
}

// Makes room to record a loss along an axis, so that nothing can fail once the graph changes.
static bool prepare(weft_kept *kept, const bundle *set, size_t length) {
  if (kept->indices != NULL || narrowed(set, length) == length) {
    return true;
  }
  kept->indices = weft_allocate(length, sizeof *kept->indices);
  for (kept->count = 0; kept->indices != NULL && kept->count < length; kept->count++) {
    kept->indices[kept->count] = (int32_t)kept->count;
  }
  return kept->indices != NULL;
}

static weft_status prepare_records(const pruning *job, weft_channels *kept) {
  const weft_graph *graph = job->graph;
  if (kept->weights_count == 0) {
    weft_channels_free(kept);
    kept->filters = weft_allocate(graph->weights_count, sizeof *kept->filters);
    kept->channels = weft_allocate(graph->weights_count, sizeof *kept->channels);
    kept->weights_count = kept->filters && kept->channels ? graph->weights_count : 0;
  }
  bool ready = kept->weights_count == graph->weights_count;
  for (size_t i = 0; ready && i < graph->layer_count; i++) {
    const weft_layer *layer = &graph->layers[i];
    if (weft_layer_has_weights(layer)) {
      ready = prepare(&kept->channels[layer->weights], bundle_of(job, layer->inputs[0]),
                      (size_t)layer->conv.in_channels) &&
              (!mixes_channels(layer) ||
               prepare(&kept->filters[layer->weights], bundle_of(job, layer->output),
                       (size_t)layer->conv.out_channels));
    }
  }
  return ready ? WEFT_OK : WEFT_OUT_OF_MEMORY(job->error);
}

static void record(weft_kept *kept, const bundle *set) {
  compact(kept->indices, kept->count, sizeof *kept->indices, set);
  kept->count = narrowed(set, kept->count);
}

static void remove_dead(const pruning *job, weft_channels *kept) {
  weft_graph *graph = job->graph;
  for (size_t i = 0; i < graph->layer_count; i++) {
    weft_layer *layer = &graph->layers[i];
    const bundle *output = bundle_of(job, layer->output);
    if (mixes_channels(layer)) {
      fold_constants(job, layer);
    }
    if (weft_layer_has_weights(layer)) {
      narrow_weights(job, layer);
      record(&kept->filters[layer->weights], output);
      record(&kept->channels[layer->weights], bundle_of(job, layer->inputs[0]));
    } else if (layer->op >= WEFT_OP_AVERAGE_POOL && layer->op <= WEFT_OP_MEAN_POOL) {
      layer->pool.channels = (int32_t)narrowed(output, (size_t)layer->pool.channels);
    }
  }
  for (size_t t = 0; t < graph->tensor_count; t++) {
    weft_shape *shape = &graph->tensors[t].shape;
    if (shape->rank > 0) {
      shape->dims[shape->rank - 1] = (int32_t)narrowed(bundle_of(job, t), length_of(job, t));
    }
  }
}

static weft_status prune(pruning *job, const bool *rigid, weft_channels *kept) {
  WEFT_TRY(form_bundles(job, rigid));
  WEFT_TRY(find_ranges(job->graph, &job->arena, &job->ranges, job->error));
  while (spread_life(job) || keep_fewest(job)) {
  }
  WEFT_TRY(prepare_records(job, kept));
  remove_dead(job, kept);
  return WEFT_OK;
}

weft_status prune_channels(weft_graph *graph, const bool *rigid, weft_channels *kept,
                           weft_error *error) {
  pruning job = {.graph = graph, .error = error};
  const weft_status status = prune(&job, rigid, kept);
  weft_arena_free(&job.arena);
  return status;
}

void weft_channels_free(weft_channels *kept) {
  for (size_t i = 0; i < kept->weights_count; i++) {
    free(kept->filters[i].indices);
    free(kept->channels[i].indices);
  }
  free(kept->filters);
  free(kept->channels);
  *kept = (weft_channels){0};
}
