// weft_vectors_model(): runs the network a layer at a time, keeping only the tensors still needed.
#include "graph/memory.h"
#include "vectors/manifest.h"
#include "vectors/set_writer.h"
#include "weft/engine.h"
#include "weft/synthetic.h"

// Zeroed unless the tensor was pruned.
typedef struct {
  size_t count;
  uint8_t *before, *mask;
} pruned_tensor;

typedef struct {
  const weft_vector_options *options;
  const weft_model_cases *model;
  const weft_graph *graph;
  size_t *cases;  // the layer, or the weight tensor, of each
  size_t case_count;
  pruned_tensor *pruned;  // per weight tensor of the graph
  void **tensors;
  size_t *last_use;  // per tensor: the last layer that reads it
  size_t next_layer;
} model_walk;

static void release_tensor(model_walk *walk, size_t tensor) {
  if (walk->graph->tensors[tensor].constant == NULL) {
    free(walk->tensors[tensor]);
    walk->tensors[tensor] = NULL;
  }
}

static weft_status allocate_tensor(model_walk *walk, size_t tensor, weft_error *error) {
  release_tensor(walk, tensor);
  walk->tensors[tensor] = weft_allocate(weft_tensor_bytes(&walk->graph->tensors[tensor]), 1);
  return walk->tensors[tensor] != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(error);
}

static weft_status start_network(model_walk *walk, weft_error *error) {
  const weft_graph *graph = walk->graph;
  weft_random random = {walk->options->seed};
  walk->next_layer = 0;
  for (size_t i = 0; i < graph->input_count; i++) {
    const weft_tensor *tensor = &graph->tensors[graph->inputs[i]];
    WEFT_TRY(allocate_tensor(walk, graph->inputs[i], error));
    if (walk->model->inputs != NULL) {
      memcpy(walk->tensors[graph->inputs[i]], walk->model->inputs[i].data,
             weft_tensor_bytes(tensor));
    } else {
      weft_random_tensor(&random, tensor, walk->tensors[graph->inputs[i]]);
    }
  }
  return WEFT_OK;
}

// Computes the next layer, or takes its output from `known`.
static weft_status step(model_walk *walk, const void *known, weft_error *error) {
  const weft_graph *graph = walk->graph;
  const weft_layer *layer = &graph->layers[walk->next_layer];
  WEFT_TRY(allocate_tensor(walk, layer->output, error));
  void *output = walk->tensors[layer->output];
  if (known != NULL) {
    memcpy(output, known, weft_conv_outputs(&layer->conv));
  } else if (weft_layer_has_weights(layer)) {
    weft_conv_golden(&layer->conv, graph->weights[layer->weights].values,
                     walk->tensors[layer->inputs[0]], output, NULL);
  } else {
    weft_golden_operator(graph, layer, walk->tensors);
  }
  for (size_t i = 0; i < layer->input_count; i++) {
    if (walk->last_use[layer->inputs[i]] == walk->next_layer) {
      release_tensor(walk, layer->inputs[i]);
    }
  }
  walk->next_layer++;
  return WEFT_OK;
}

static weft_status add_layer(model_walk *walk, size_t index, weft_case *test, weft_error *error) {
  if (index < walk->next_layer) {
    WEFT_TRY(start_network(walk, error));
  }
  while (walk->next_layer < index) {
    WEFT_TRY(step(walk, NULL, error));
  }
  const weft_layer *layer = &walk->graph->layers[index];
  WEFT_TRY(weft_case_add_layer(test, walk->options, &layer->conv, walk->tensors[layer->inputs[0]],
                               error));
  return step(walk, weft_stage_values(test, WEFT_STAGE_OUTPUTS), error);
}

static bool runs_layers(const model_walk *walk) {
  return walk->graph->layer_count > 0 && (walk->options->stages & WEFT_DATAPATH_STAGES) != 0;
}

static void keep_mask(void *context, size_t index, const uint8_t *mask) {
  const pruned_tensor *pruned = (const pruned_tensor *)context + index;
  memcpy(pruned->mask, mask, pruned->count);
}

static bool is_pruned(const weft_model_cases *model) {
  return model->pruning != NULL && model->pruning->sparsity > 0;
}

static weft_status prune(const weft_model_cases *model, weft_weights *weights, size_t count,
                         pruned_tensor *pruned, weft_error *error) {
  if (!is_pruned(model)) {
    return WEFT_OK;
  }
  for (size_t i = 0; i < count; i++) {
    const size_t size = weft_weights_count(&weights[i]);
    pruned[i] = (pruned_tensor){size, weft_duplicate(weights[i].values, size), malloc(size)};
    if (pruned[i].before == NULL || pruned[i].mask == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
  }
  return weft_prune(weights, count, model->pruning, keep_mask, pruned, error);
}

static weft_status add_weights(const model_walk *walk, const weft_weights *weights,
                               const pruned_tensor *pruned, weft_case *test, weft_error *error) {
  const weft_design *design = &walk->options->design;
  test->variant.subset_size = (uint32_t)__builtin_ctz(design->subset_sizes);
  test->variant.header_bits = (uint32_t)__builtin_ctz(design->header_bits);
  return weft_case_add_weights(test, walk->options, design->schemes, weights, pruned->before,
                               pruned->mask, NULL, error);
}

static weft_status add_from_source(const model_walk *walk, size_t index, weft_case *test,
                                   weft_error *error) {
  weft_weights weights;
  WEFT_TRY(
      weft_source_read(walk->model->source, index, walk->model->quantisation, &weights, error));
  pruned_tensor pruned = {0};
  weft_status status = prune(walk->model, &weights, 1, &pruned, error);
  if (status == WEFT_OK) {
    status = add_weights(walk, &weights, &pruned, test, error);
  }
  free(pruned.before);
  free(pruned.mask);
  weft_weights_free(&weights);
  return status;
}

size_t weft_model_candidates(const weft_model_cases *cases) {
  return cases->source != NULL           ? cases->source->tensor_count
         : cases->graph->layer_count > 0 ? cases->graph->layer_count
                                         : cases->graph->weights_count;
}

const char *weft_model_candidate_name(const weft_model_cases *cases, size_t index) {
  return cases->source != NULL           ? cases->source->tensors[index].name
         : cases->graph->layer_count > 0 ? weft_layer_name(cases->graph, index)
                                         : cases->graph->weights[index].name;
}

static weft_status make(void *context, size_t index, weft_case *test, weft_error *error) {
  model_walk *walk = context;
  const weft_graph *graph = walk->graph;
  const size_t number = walk->cases[index];
  const bool is_layer = graph->layer_count > 0;
  snprintf(test->name, sizeof test->name, "%s%03u", is_layer ? "layer" : "tensor",
           (unsigned)number);
  test->about = weft_duplicate_text(weft_model_candidate_name(walk->model, number));
  if (test->about == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  if (walk->model->source != NULL) {
    return add_from_source(walk, number, test, error);
  }
  const size_t tensor = is_layer ? graph->layers[number].weights : number;
  WEFT_TRY(add_weights(walk, &graph->weights[tensor], &walk->pruned[tensor], test, error));
  return runs_layers(walk) ? add_layer(walk, number, test, error) : WEFT_OK;
}

static weft_status prepare(model_walk *walk, weft_error *error) {
  const weft_graph *graph = walk->graph;
  const size_t candidates = weft_model_candidates(walk->model);
  walk->cases = weft_allocate(candidates, sizeof *walk->cases);
  walk->pruned = weft_allocate(graph->weights_count, sizeof *walk->pruned);
  walk->tensors = weft_allocate(graph->tensor_count, sizeof *walk->tensors);
  walk->last_use = weft_allocate(graph->tensor_count, sizeof *walk->last_use);
  if (!walk->cases || !walk->pruned || !walk->tensors || !walk->last_use) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < candidates; i++) {
    if ((walk->model->chosen == NULL || walk->model->chosen[i]) &&
        (graph->layer_count == 0 || weft_layer_has_weights(&graph->layers[i]))) {
      walk->cases[walk->case_count++] = i;
    }
  }
  if (walk->case_count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "%s has no 8-bit weights%s", walk->model->name,
                     walk->model->chosen != NULL ? " in the chosen layers" : "");
  }
  for (size_t i = 0; i < graph->tensor_count; i++) {
    walk->tensors[i] = graph->tensors[i].constant;
  }
  for (size_t layer = 0; layer < graph->layer_count; layer++) {
    for (size_t i = 0; i < graph->layers[layer].input_count; i++) {
      walk->last_use[graph->layers[layer].inputs[i]] = layer;
    }
  }
  walk->next_layer = SIZE_MAX;
  return prune(walk->model, graph->weights, graph->weights_count, walk->pruned, error);
}

static json_t *origin_json(const model_walk *walk) {
  const weft_model_cases *model = walk->model;
  const weft_pruning *pruning = model->pruning;
  json_t *pruned =
      !is_pruned(model)
          ? NULL
          : json_pack("{s:f, s:[II], s:s, s:b}", "sparsity", pruning->sparsity, "group",
                      (json_int_t)pruning->group.rows, (json_int_t)pruning->group.columns,
                      "saliency", pruning->saliency == WEFT_SALIENCY_MAX ? "max" : "mean", "global",
                      pruning->global);
  const char *input = model->inputs != NULL ? "given" : "seeded";
  const weft_quantisation *how = model->quantisation;
  json_t *quantised = how == NULL
                          ? NULL
                          : json_pack("{s:i, s:s, s:i}", "bits", (int)how->bits, "per",
                                      weft_granularity_name(how->per), "block", (int)how->block);
  return json_pack("{s:s, s:o, s:s*, s:o*, s:o*}", "kind", "model", "model",
                   weft_json_text(model->name), "input", runs_layers(walk) ? input : NULL,
                   "pruning", pruned, "quantisation", quantised);
}

// A model has the bins of legal random cases with its own types and roundings.
static weft_coverage_plan plan_for(const model_walk *walk) {
  weft_coverage_plan plan = {
      .design = walk->options->design,
      .cases = {.streams = true, .layers = runs_layers(walk), .max_subsets = UINT32_MAX},
      .alignment = walk->options->alignment};
  for (size_t i = 0; i < walk->case_count && plan.cases.layers; i++) {
    const weft_conv *conv = &walk->graph->layers[walk->cases[i]].conv;
    plan.cases.roundings |= WEFT_BIT(conv->rounding);
    plan.cases.types |= WEFT_BIT(conv->activation_type);
  }
  return plan;
}

static void release(model_walk *walk) {
  for (size_t i = 0; i < walk->graph->weights_count && walk->pruned != NULL; i++) {
    free(walk->pruned[i].before);
    free(walk->pruned[i].mask);
  }
  for (size_t i = 0; i < walk->graph->tensor_count && walk->tensors != NULL; i++) {
    release_tensor(walk, i);
  }
  free(walk->cases);
  free(walk->pruned);
  free(walk->tensors);
  free(walk->last_use);
}

weft_status weft_vectors_model(const char *folder, const weft_model_cases *cases,
                               const weft_vector_options *options, weft_set_summary *summary,
                               weft_error *error) {
  *summary = (weft_set_summary){0};
  WEFT_TRY(weft_check_vector_options(options, error));
  if (__builtin_popcount(options->design.subset_sizes) > 1 ||
      __builtin_popcount(options->design.header_bits) > 1) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a model takes one subset size and one header size");
  }
  if (cases->source != NULL && is_pruned(cases) && cases->pruning->global) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "one threshold for all tensors needs them in a graph");
  }
  model_walk walk = {.options = options, .model = cases, .graph = cases->graph};
  weft_status status = prepare(&walk, error);
  if (status == WEFT_OK) {
    const weft_coverage_plan plan = plan_for(&walk);
    const weft_case_source source = {walk.case_count, make, &walk, &plan, origin_json(&walk)};
    status = weft_write_set(folder, &source, options, summary, error);
  }
  release(&walk);
  return status;
}
