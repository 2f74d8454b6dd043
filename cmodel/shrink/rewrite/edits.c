#include "shrink/rewrite/edits.h"

#include "datapath/elements.h"
#include "graph/memory.h"
#include "lower/lower.h"
#include "weft/change.h"
#include "weft/load.h"

weft_status rewriting_refuse(const rewriting *job, const layer_edit *edit, const char *reason) {
  return WEFT_FAIL(job->error, WEFT_ERR_UNSUPPORTED, "cannot write weights '%.200s': %s",
                   edit->old->name, reason);
}

bool is_among(const char *name, const char *names) {
  char word[128];
  snprintf(word, sizeof word, " %s ", name);
  return strstr(names, word) != NULL;
}

static weft_status other_model(const rewriting *job) {
  return WEFT_FAIL(job->error, WEFT_ERR_ARGUMENT, "the changed graph is not of this model");
}

size_t edit_old_place(const layer_edit *edit, size_t index) {
  const weft_weights *weights = &edit->weights;
  const size_t channels = weft_row_length(&weights->shape);
  const size_t row = index / weights->columns, column = index % weights->columns;
  return (weights->depthwise ? row : kept_index(edit->filters, row)) * edit->old->columns +
         column / channels * weft_row_length(&edit->old->shape) +
         kept_index(edit->channels, column % channels);
}

// The shape that the old weights have after pruning.
static weft_shape pruned_shape(const layer_edit *edit) {
  weft_shape shape = edit->old->shape;
  if (edit->filters.indices != NULL && !edit->old->depthwise) {
    shape.dims[0] = (int32_t)edit->filters.count;
  }
  if (edit->channels.indices != NULL) {
    shape.dims[shape.rank - 1] = (int32_t)edit->channels.count;
  }
  return shape;
}

static size_t place_of(const weft_weights *weights, size_t filter, size_t index) {
  return weights->depthwise ? index * weights->columns + filter : filter * weights->columns + index;
}

static size_t filter_length(const weft_weights *weights) {
  return weights->depthwise ? weights->rows : weights->columns;
}

static bool is_zero(const weft_weights *weights, size_t filter) {
  for (size_t i = 0; i < filter_length(weights); i++) {
    if (weights->values[place_of(weights, filter, i)] != (uint8_t)weights->zero_points[filter]) {
      return false;
    }
  }
  return true;
}

// As lowering does for a negative gain.
static void negate(weft_weights *weights, size_t filter) {
  const bool symmetric = weights->type == WEFT_INT8 && weights->zero_points[filter] == 0;
  const int32_t mirror = symmetric ? 0 : 2 * weft_lowest(weights->type) + 255;
  weights->zero_points[filter] = mirror - weights->zero_points[filter];
  for (size_t i = 0; i < filter_length(weights); i++) {
    uint8_t *value = &weights->values[place_of(weights, filter, i)];
    *value = (uint8_t)weft_saturate(weights->type, mirror - weft_load(weights->type, value, 0));
  }
}

// Takes the gain of a batch norm or the like out of a filter, and finds how its bias has moved.
static weft_status undo_gain(const rewriting *job, layer_edit *edit, size_t filter) {
  const float *gains = weft_real_constant(&job->original, edit->layer->real.gains);
  const float *biases = weft_real_constant(&job->original, edit->layer->real.bias);
  const size_t old = kept_index(edit->filters, filter);
  const double gain = gains != NULL ? gains[old] : 1;
  weft_weights *weights = &edit->weights;
  const double step = (double)edit->input_scale * weights->scales[filter];
  const double bias = biases != NULL ? biases[old] : 0;
  const double change = edit->biases[filter] * step - bias;
  const bool rounded = fabs(change) <= 0.501 * step;
  if (gain == 0) {
    weights->scales[filter] = edit->old->scales[old];
    return rounded && is_zero(weights, filter)
               ? WEFT_OK
               : rewriting_refuse(job, edit, "a changed filter is multiplied by 0 afterwards");
  }
  weights->scales[filter] = (float)(weights->scales[filter] / fabs(gain));
  if (gain < 0) {
    negate(weights, filter);
  }
  edit->bias_changes[filter] = change / gain;
  edit->biases_differ |= !rounded;
  return WEFT_OK;
}

static weft_status compare(const rewriting *job, layer_edit *edit) {
  const weft_weights *weights = &edit->weights, *old = edit->old;
  const bool real = job->original.tensors[edit->layer->output].type == WEFT_FLOAT32;
  for (size_t f = 0; f < weft_weights_filters(weights); f++) {
    const size_t was = kept_index(edit->filters, f);
    WEFT_TRY(real ? undo_gain(job, edit, f) : WEFT_OK);
    edit->biases_differ |= !real && edit->biases[f] != edit->layer->conv.filters[was].bias;
    // Lowering rounds a scale, and chooses its own for a filter of zeros.
    const float moved = fabsf(weights->scales[f] - old->scales[was]);
    edit->differs |= real ? moved > 0x1p-22F * old->scales[was] && !is_zero(weights, f) : moved > 0;
    edit->differs |= weights->zero_points[f] != old->zero_points[was];
  }
  edit->differs = edit->differs || edit->biases_differ ||
                  !weft_shape_equal(&weights->shape, &old->shape) ||
                  memcmp(weights->values, old->values, weft_weights_count(old)) != 0;
  return WEFT_OK;
}

static size_t next_with_filters(const weft_graph *graph, size_t layer) {
  while (layer < graph->layer_count && !weft_layer_has_filters(&graph->layers[layer])) {
    layer++;
  }
  return layer;
}

// Joins the groups' layers, from `*next` on.
static weft_status gather(rewriting *job, const weft_graph *changed, layer_edit *edit,
                          size_t *next) {
  weft_weights *all = &edit->weights;
  weft_shape shape = all->shape;
  shape.dims[0] /= (int32_t)edit->groups;
  for (size_t g = 0; g < edit->groups; g++, *next = next_with_filters(changed, *next + 1)) {
    const weft_layer *layer = *next < changed->layer_count ? &changed->layers[*next] : NULL;
    const weft_weights *part = layer != NULL ? &changed->weights[layer->weights] : NULL;
    if (part == NULL || !weft_shape_equal(&part->shape, &shape) || part->type != all->type ||
        part->depthwise != all->depthwise) {
      return other_model(job);
    }
    const size_t filters = weft_weights_filters(part), count = weft_weights_count(part);
    memcpy(all->values + g * count, part->values, count);
    for (size_t f = 0; f < filters; f++) {
      all->scales[g * filters + f] = part->scales[f];
      all->zero_points[g * filters + f] = part->zero_points[f];
      edit->biases[g * filters + f] = layer->conv.filters[f].bias;
    }
    edit->input_scale = changed->tensors[layer->inputs[0]].scale;
  }
  return WEFT_OK;
}

static weft_status make_edit(rewriting *job, const weft_graph *changed, const weft_channels *kept,
                             layer_edit *edit, size_t *next) {
  if (*next == changed->layer_count) {
    return other_model(job);
  }
  const weft_weights *old = edit->old = &job->original.weights[edit->layer->weights];
  const size_t index = changed->layers[*next].weights;
  edit->first = *next;
  edit->groups = (size_t)weft_conv_groups(&edit->layer->conv, old);
  if (kept != NULL && index < kept->weights_count) {
    edit->channels = kept->channels[index];
    edit->filters = old->depthwise ? edit->channels : kept->filters[index];
  }
  const weft_shape shape = pruned_shape(edit);
  WEFT_TRY(
      weft_weights_init(&edit->weights, old->name, old->type, &shape, old->depthwise, job->error));
  const size_t filters = weft_weights_filters(&edit->weights);
  edit->biases = weft_arena_allocate(&job->arena, filters, sizeof *edit->biases);
  edit->bias_changes = weft_arena_allocate(&job->arena, filters, sizeof *edit->bias_changes);
  if (edit->biases == NULL || edit->bias_changes == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  WEFT_TRY(gather(job, changed, edit, next));
  return compare(job, edit);
}

// Names may repeat, but lowering keeps the layers with filters in their order.
static weft_status make_edits(rewriting *job, const weft_graph *changed,
                              const weft_channels *kept) {
  const weft_graph *original = &job->original;
  job->edits = weft_arena_allocate(&job->arena, original->layer_count, sizeof *job->edits);
  if (job->edits == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  size_t next = next_with_filters(changed, 0);
  for (size_t i = 0; i < original->layer_count; i++) {
    if (weft_layer_has_filters(&original->layers[i])) {
      layer_edit *edit = &job->edits[job->count++];
      edit->layer = &original->layers[i];
      WEFT_TRY(make_edit(job, changed, kept, edit, &next));
    }
  }
  return next == changed->layer_count && !changed->real ? WEFT_OK : other_model(job);
}

weft_status rewriting_open(const char *path, const weft_graph *changed, const weft_channels *kept,
                           rewriting *job, weft_error *error) {
  *job = (rewriting){.path = path, .error = error};
  WEFT_TRY(weft_load_model(path, &job->original, error));
  WEFT_TRY(weft_file_map(path, &job->file, error));
  const weft_status status = make_edits(job, changed, kept);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", path);
  }
  return status;
}

void rewriting_close(rewriting *job) {
  for (size_t i = 0; i < job->count; i++) {
    weft_weights_free(&job->edits[i].weights);
  }
  weft_graph_free(&job->original);
  weft_file_unmap(&job->file);
  weft_arena_free(&job->arena);
}
