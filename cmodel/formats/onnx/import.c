#include "formats/onnx/import.h"

#include "graph/memory.h"
#include "weft/onnx.h"
#include "weft/real.h"

// NULL for a name that the graph does not define.
static onnx_slot *slot_of(const onnx_import *import, const char *name) {
  const weft_onnx_value *found = weft_onnx_find(&import->index, name);
  return found != NULL ? &import->slots[found - import->index.values] : NULL;
}

void onnx_bind(onnx_import *import, size_t position, const onnx_value *value) {
  const Onnx__NodeProto *node = import->node;
  onnx_slot *slot = position < node->n_output ? slot_of(import, node->output[position]) : NULL;
  if (slot != NULL) {
    *slot = (onnx_slot){.bound = true, .value = *value};
  }
}

// Initialisers are read when they are first used.
static weft_status look_up(onnx_import *import, const char *name, onnx_value *value) {
  const weft_onnx_value *found = weft_onnx_find(&import->index, name);
  onnx_slot *slot = slot_of(import, name);
  if (slot != NULL && !slot->bound && found->constant != NULL) {
    const char *outer = import->name;
    import->name = name;
    WEFT_TRY(onnx_load(import, found->constant, &slot->value));
    import->name = outer;
    slot->value.origin = found->name;
    slot->bound = true;
  }
  if (slot == NULL || !slot->bound) {
    return ONNX_FAIL(import, "'%.200s' is read, but nothing before gives it a value", name);
  }
  *value = slot->value;
  return WEFT_OK;
}

static weft_status apply_rule(onnx_import *import, const onnx_rule *rule) {
  const Onnx__NodeProto *node = import->node;
  for (size_t i = 0; i < node->n_input; i++) {
    import->inputs[i].tensor = ONNX_ABSENT;
    if (*node->input[i] != '\0') {
      WEFT_TRY(look_up(import, node->input[i], &import->inputs[i]));
    }
  }
  for (size_t i = 0; i < rule->required; i++) {
    if (!onnx_has_input(import, i)) {
      return ONNX_FAIL(import, "input %zu is missing", i);
    }
  }
  onnx_value result = import->inputs[0];
  bool folded = false;
  WEFT_TRY(onnx_try_fold(import, &result, &folded));
  WEFT_TRY(folded ? WEFT_OK : rule->read(import, &result));
  onnx_bind(import, 0, &result);
  return WEFT_OK;
}

static weft_status read_node(onnx_import *import, const Onnx__NodeProto *node) {
  const onnx_rule *rule = onnx_find_rule(node->domain, node->op_type);
  if (rule == NULL) {
    return ONNX_UNSUPPORTED(import, "unsupported operator");
  }
  if (node->n_output == 0) {
    return ONNX_FAIL(import, "it has no output");
  }
  onnx_value *inputs = weft_allocate(node->n_input, sizeof *inputs);
  if (inputs == NULL) {
    return WEFT_OUT_OF_MEMORY(import->error);
  }
  import->node = node;
  import->name = node->output[0];
  import->op = rule->op;
  import->inputs = inputs;
  import->input_count = node->n_input;
  import->input_scale = 1;
  import->accumulates = false;
  const weft_status status = apply_rule(import, rule);
  free(inputs);
  return status;
}

static weft_status read_dimension(const onnx_import *import,
                                  const Onnx__TensorShapeProto__Dimension *dimension, size_t axis,
                                  int32_t *size) {
  const bool numeric =
      dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
  if (numeric && dimension->dim_value > 0) {
    *size = dimension->dim_value < INT32_MAX ? (int32_t)dimension->dim_value : INT32_MAX;
    return WEFT_OK;
  }
  *size = 1;
  return axis == 0
             ? WEFT_OK
             : ONNX_UNSUPPORTED(import,
                                "axis %zu of input '%.200s' has no fixed size; only the batch "
                                "may be left open when exporting",
                                axis, import->name);
}

static weft_status read_input(onnx_import *import, const Onnx__ValueInfoProto *info) {
  import->name = info->name;
  const Onnx__TypeProto__Tensor *type =
      info->type != NULL && info->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE
          ? info->type->tensor_type
          : NULL;
  weft_tensor tensor = {.name = info->name};
  if (type == NULL || type->shape == NULL || type->shape->n_dim > WEFT_MAX_RANK ||
      !weft_onnx_dtype(type->elem_type, &tensor.type)) {
    return ONNX_UNSUPPORTED(import,
                            "input '%.200s' is not a numeric tensor with a shape of up to %d axes",
                            info->name, WEFT_MAX_RANK);
  }
  if (tensor.type == WEFT_FLOAT16 || tensor.type == WEFT_FLOAT64) {
    tensor.type = WEFT_FLOAT32;
  }
  tensor.shape.rank = (int32_t)type->shape->n_dim;
  for (size_t axis = 0; axis < type->shape->n_dim; axis++) {
    WEFT_TRY(read_dimension(import, type->shape->dim[axis], axis, &tensor.shape.dims[axis]));
  }
  WEFT_TRY(weft_check_size(&tensor, import->error));
  WEFT_TRY(weft_graph_add_tensor(import->graph, &tensor, import->error));
  onnx_slot *slot = slot_of(import, info->name);
  slot->bound = true;
  WEFT_TRY(onnx_take(import, ONNX_ROW_MAJOR, &slot->value));
  return weft_graph_add_input(import->graph, slot->value.tensor, import->error);
}

static weft_status read_output(onnx_import *import, const char *name) {
  onnx_value value;
  import->name = name;
  WEFT_TRY(look_up(import, name, &value));
  WEFT_TRY(onnx_place(import, &value, ONNX_ROW_MAJOR));
  return weft_graph_add_output(import->graph, value.tensor, import->error);
}

static weft_status read_graph(onnx_import *import) {
  const Onnx__GraphProto *graph = import->model->proto->graph;
  if (graph->n_node > WEFT_MAX_TENSORS) {
    return WEFT_FAIL(import->error, WEFT_ERR_LIMIT, "%zu nodes are past the limit of %d",
                     graph->n_node, WEFT_MAX_TENSORS);
  }
  WEFT_TRY(weft_onnx_index_graph(import->model, graph, &import->index, import->error));
  import->slots = weft_onnx_allocate(import->model, import->index.count, sizeof *import->slots);
  if (import->slots == NULL) {
    return WEFT_OUT_OF_MEMORY(import->error);
  }
  for (size_t i = 0; i < graph->n_input; i++) {
    const weft_onnx_value *found = weft_onnx_find(&import->index, graph->input[i]->name);
    WEFT_TRY(found != NULL && found->constant == NULL ? read_input(import, graph->input[i])
                                                      : WEFT_OK);
  }
  if (import->graph->input_count == 0 || graph->n_output == 0) {
    return ONNX_FAIL(import, "the model has no input or no output");
  }
  for (size_t i = 0; i < graph->n_node; i++) {
    const weft_status status = read_node(import, graph->node[i]);
    if (status != WEFT_OK) {
      weft_error_prefix(import->error, "node %zu (%.100s)", i, graph->node[i]->op_type);
      return status;
    }
  }
  for (size_t i = 0; i < graph->n_output; i++) {
    WEFT_TRY(read_output(import, graph->output[i]->name));
  }
  return weft_fuse(import->graph, import->error);
}

weft_status weft_onnx_read(const void *bytes, size_t size, const char *path, weft_graph *real,
                           weft_error *error) {
  weft_onnx_model model;
  WEFT_TRY(weft_onnx_open(bytes, size, path, &model, error));
  *real = (weft_graph){.real = true, .rounding = WEFT_ROUND_EVEN};
  onnx_import import = {.model = &model, .graph = real, .error = error};
  const weft_status status = read_graph(&import);
  weft_onnx_close(&model);
  if (status != WEFT_OK) {
    weft_graph_free(real);
  }
  return status;
}
