#include "formats/tflite/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "datapath/elements.h"
#include "weft/real.h"
#include "weft/tflite.h"

weft_status tflite_hold(tflite_import *import, uint64_t bytes) {
  if (bytes > WEFT_MAX_ACTIVATION_BYTES - import->held) {
    return WEFT_FAIL(import->error, WEFT_ERR_LIMIT,
                     "the model's tensors together are past the limit of %d MiB",
                     (int)(WEFT_MAX_ACTIVATION_BYTES >> 20));
  }
  import->held += bytes;
  return WEFT_OK;
}

weft_status tflite_input(const tflite_import *import, size_t slot, tflite_tensor *tensor) {
  if (!tflite_has_input(import, slot)) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "input %zu is missing", slot);
  }
  return tflite_get_tensor(&import->subgraph, import->op.inputs.values[slot], tensor,
                           import->error);
}

// Reads a tensor that is to be the graph's next, and binds it there.
static weft_status bind(tflite_import *import, int32_t source, weft_tensor *tensor) {
  tflite_tensor found;
  WEFT_TRY(tflite_get_tensor(&import->subgraph, source, &found, import->error));
  *tensor = found.tensor;
  if (found.scale_count > 1) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED,
                     "tensor '%.200s' has %zu scales, and only weights may have several",
                     tensor->name, found.scale_count);
  }
  if (import->bindings[source].tensor != 0) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "tensor '%.200s' is written twice",
                     tensor->name);
  }
  import->bindings[source].tensor = import->graph->tensor_count + 1;
  return tflite_hold(import, strlen(tensor->name));
}

static weft_status add_tensor(tflite_import *import, const weft_tensor *tensor) {
  WEFT_TRY(weft_check_size(tensor, import->error));
  WEFT_TRY(tflite_hold(import, weft_tensor_bytes(tensor)));
  return weft_graph_add_tensor(import->graph, tensor, import->error);
}

static weft_status resolve(tflite_import *import, int32_t source, size_t *index) {
  tflite_tensor found;
  WEFT_TRY(tflite_get_tensor(&import->subgraph, source, &found, import->error));
  if (import->bindings[source].tensor == 0) {
    if (found.tensor.constant == NULL) {
      return WEFT_FAIL(import->error, WEFT_ERR_FORMAT,
                       "tensor '%.200s' is read before it is written", found.tensor.name);
    }
    WEFT_TRY(bind(import, source, &found.tensor));
    WEFT_TRY(add_tensor(import, &found.tensor));
  }
  *index = import->bindings[source].tensor - 1;
  return WEFT_OK;
}

weft_status tflite_constant(const tflite_import *import, size_t slot, weft_tensor *tensor) {
  tflite_tensor found;
  WEFT_TRY(tflite_input(import, slot, &found));
  // The operator's own output is bound, but not in the graph yet.
  const size_t bound = import->bindings[import->op.inputs.values[slot]].tensor;
  const bool in_graph = bound != 0 && bound <= import->graph->tensor_count;
  *tensor = in_graph ? import->graph->tensors[bound - 1] : found.tensor;
  if (tensor->constant == NULL && weft_shape_elements(&tensor->shape) > 0) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "input '%.200s' must be a constant",
                     tensor->name);
  }
  return WEFT_OK;
}

weft_status tflite_reals(tflite_import *import, size_t slot, size_t *index) {
  weft_tensor tensor;
  WEFT_TRY(tflite_constant(import, slot, &tensor));
  const size_t before = import->graph->tensor_count;
  WEFT_TRY(resolve(import, import->op.inputs.values[slot], index));
  import->bindings[import->op.outputs.values[0]].tensor += import->graph->tensor_count - before;
  if (tensor.type != WEFT_FLOAT32 || *index >= import->graph->tensor_count) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "input '%.200s' is no float32 constant",
                     tensor.name);
  }
  return WEFT_OK;
}

weft_status tflite_integers(const tflite_import *import, size_t slot, size_t least, size_t most,
                            int32_t *values, size_t *count) {
  weft_tensor constant;
  WEFT_TRY(tflite_constant(import, slot, &constant));
  const size_t elements = weft_shape_elements(&constant.shape);
  if ((constant.type != WEFT_INT32 && constant.type != WEFT_INT64) || elements < least ||
      elements > most) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT,
                     "input '%.200s' is %s %s, where %zu to %zu int32 or int64 belong",
                     constant.name, weft_shape_format(&constant.shape).text,
                     weft_dtype_name(constant.type), least, most);
  }
  const size_t size = weft_dtype_size(constant.type);
  for (size_t i = 0; i < elements; i++) {
    union {
      int32_t narrow;
      int64_t wide;
    } element = {0};
    memcpy(&element, (const char *)constant.constant + i * size, size);
    values[i] = size == 4 ? element.narrow : weft_clamp_to(element.wide, INT32_MIN, INT32_MAX);
  }
  if (count != NULL) {
    *count = elements;
  }
  return WEFT_OK;
}

weft_status tflite_output(tflite_import *import, size_t slot) {
  if (slot >= import->op.outputs.count) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "output %zu is missing", slot);
  }
  return bind(import, import->op.outputs.values[slot], &import->node.output);
}

void tflite_continue(tflite_import *import) {
  import->halfway = import->graph->tensor_count - 1;
  import->node.inputs = &import->halfway;
  import->bindings[import->op.outputs.values[0]].tensor++;
}

static weft_status read_activation(tflite_import *import) {
  static const weft_clamp CLAMPS[] = {{0, INFINITY}, {-1, 1}, {0, 6}};
  const int32_t activation = import->op.options.activation;
  if (activation < 0 || activation > 3) {
    return WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED,
                     "fused activation %d is not a kind of ReLU", activation);
  }
  import->node.clamp = activation > 0 ? &CLAMPS[activation - 1] : NULL;
  return WEFT_OK;
}

static weft_status apply_rule(tflite_import *import, const tflite_rule *rule, size_t *inputs,
                              size_t count) {
  import->node = (weft_node){.graph = import->graph,
                             .op = rule->op,
                             .inputs = inputs,
                             .input_count = count,
                             .rounding = WEFT_ROUND_DOUBLE};
  WEFT_TRY(read_activation(import));
  WEFT_TRY(tflite_hold(import, count * sizeof *inputs));
  for (size_t i = 0; i < count; i++) {
    tflite_tensor present;
    WEFT_TRY(tflite_input(import, rule->first + i, &present));
    WEFT_TRY(resolve(import, import->op.inputs.values[rule->first + i], &inputs[i]));
  }
  const size_t first_output = import->graph->tensor_count;
  WEFT_TRY(tflite_output(import, 0));
  WEFT_TRY(rule->read(import));
  for (size_t i = first_output; i < import->graph->tensor_count; i++) {
    WEFT_TRY(tflite_hold(import, weft_tensor_bytes(&import->graph->tensors[i])));
  }
  return WEFT_OK;
}

static weft_status read_operator(tflite_import *import, const tflite_rule *rule) {
  const size_t all = import->op.inputs.count > 0 ? import->op.inputs.count : 1;
  const size_t count = rule->count > 0 ? rule->count : all;
  size_t *inputs = calloc(count, sizeof *inputs);
  if (inputs == NULL) {
    return WEFT_OUT_OF_MEMORY(import->error);
  }
  const weft_status status = apply_rule(import, rule, inputs, count);
  free(inputs);
  return status;
}

static bool has_weights(const tflite_rule *rule) {
  return rule != NULL && rule->read == tflite_read_conv;
}

static weft_status check_precision(tflite_import *import, const tflite_rule *rule) {
  return has_weights(rule) ? tflite_check_precision(import) : WEFT_OK;
}

static bool has_8bit_weights(const tflite_import *import, const tflite_rule *rule) {
  tflite_tensor weights;
  return has_weights(rule) && tflite_input(import, 1, &weights) == WEFT_OK &&
         weft_is_8bit(weights.tensor.type);
}

static weft_status check_not_hybrid(tflite_import *import, const tflite_rule *rule) {
  return has_8bit_weights(import, rule) ? tflite_check_precision(import) : WEFT_OK;
}

static weft_status check_support(tflite_import *import, const tflite_rule *rule) {
  return rule != NULL ? WEFT_OK
                      : WEFT_FAIL(import->error, WEFT_ERR_UNSUPPORTED, "unsupported operator");
}

// The rule is NULL for an operator that weft lacks.
typedef weft_status (*visitor)(tflite_import *import, const tflite_rule *rule);

static weft_status for_each_operator(tflite_import *import, visitor visit) {
  for (size_t i = 0; i < import->subgraph.operator_count; i++) {
    tflite_operator op;
    WEFT_TRY(tflite_get_operator(&import->subgraph, i, &op, import->error));
    import->op = op;
    const weft_status status = visit(import, tflite_find_rule(import->op.name));
    if (status != WEFT_OK) {
      weft_error_prefix(import->error, "operator %zu (%s)", i, import->op.name);
      return status;
    }
  }
  return WEFT_OK;
}

static weft_status read_network(tflite_import *import) {
  const tflite_subgraph *subgraph = &import->subgraph;
  weft_graph *graph = import->graph;
  // The deepest cause first: a hybrid model has float layers, and a float model odd operators.
  WEFT_TRY(for_each_operator(import, check_not_hybrid));
  WEFT_TRY(for_each_operator(import, check_precision));
  WEFT_TRY(for_each_operator(import, check_support));
  if (subgraph->inputs.count == 0 || subgraph->outputs.count == 0) {
    return WEFT_FAIL(import->error, WEFT_ERR_FORMAT, "the model has no input or no output");
  }
  for (size_t i = 0; i < subgraph->inputs.count; i++) {
    weft_tensor input;
    WEFT_TRY(bind(import, subgraph->inputs.values[i], &input));
    input.constant = NULL;
    WEFT_TRY(add_tensor(import, &input));
    WEFT_TRY(weft_graph_add_input(graph, graph->tensor_count - 1, import->error));
  }
  WEFT_TRY(for_each_operator(import, read_operator));
  for (size_t i = 0; i < subgraph->outputs.count; i++) {
    size_t output;
    WEFT_TRY(resolve(import, subgraph->outputs.values[i], &output));
    WEFT_TRY(weft_graph_add_output(graph, output, import->error));
  }
  return WEFT_OK;
}

static weft_status read_main_subgraph(tflite_import *import, const tflite_file *file) {
  import->subgraph = tflite_get_subgraph(file, 0);
  const tflite_subgraph *subgraph = &import->subgraph;
  if (subgraph->tensor_count > WEFT_MAX_TENSORS || subgraph->operator_count > WEFT_MAX_LAYERS) {
    return WEFT_FAIL(import->error, WEFT_ERR_LIMIT,
                     "%zu tensors and %zu operators are past the limits of %d and %d",
                     subgraph->tensor_count, subgraph->operator_count, WEFT_MAX_TENSORS,
                     WEFT_MAX_LAYERS);
  }
  import->bindings = calloc(subgraph->tensor_count + 1, sizeof *import->bindings);
  const weft_status status =
      import->bindings != NULL ? read_network(import) : WEFT_OUT_OF_MEMORY(import->error);
  free(import->bindings);
  if (status != WEFT_OK) {
    weft_graph_free(import->graph);
  }
  return status;
}

weft_status weft_tflite_read(const void *bytes, size_t size, weft_graph *graph, weft_error *error) {
  tflite_file file;
  WEFT_TRY(tflite_open(bytes, size, &file, error));
  tflite_import import = {.graph = graph, .error = error};
  return read_main_subgraph(&import, &file);
}

weft_status weft_tflite_read_real(const void *bytes, size_t size, weft_graph *real,
                                  weft_error *error) {
  *real = (weft_graph){.real = true, .rounding = WEFT_ROUND_DOUBLE};
  weft_status status = weft_tflite_read(bytes, size, real, error);
  status = status == WEFT_OK ? weft_fuse(real, error) : status;
  if (status != WEFT_OK) {
    weft_graph_free(real);
  }
  return status;
}
