#include "shrink/rewrite/onnx_editor.h"

#include "graph/memory.h"

// Of nodes that compute a constant. What lies further back stays in the file.
enum { MAX_CHAIN = 64 };

static const char MICROSOFT[] = "com.microsoft";

weft_status editor_allocate(onnx_editor *editor, size_t count, size_t size, void *result) {
  void *memory = weft_onnx_allocate(&editor->model, count, size);
  memcpy(result, (void *)&memory, sizeof memory);
  return memory != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(editor->error);
}

// Replaces a list of `count` pointers with one that has room for `room`.
static weft_status lengthen(onnx_editor *editor, void *list, size_t count, size_t room) {
  void *old = NULL, *longer = NULL;
  WEFT_TRY(editor_allocate(editor, room, sizeof(void *), (void *)&longer));
  memcpy((void *)&old, list, sizeof old);
  if (count > 0) {
    memcpy(longer, old, count * sizeof(void *));
  }
  memcpy(list, (void *)&longer, sizeof longer);
  return WEFT_OK;
}

weft_status editor_open(weft_file file, const char *path, size_t additions, onnx_editor *editor,
                        weft_error *error) {
  *editor = (onnx_editor){.names = json_object(), .error = error};
  WEFT_TRY(weft_onnx_open(file.bytes, file.size, path, &editor->model, error));
  Onnx__GraphProto *graph = editor->graph = editor->model.proto->graph;
  WEFT_TRY(weft_onnx_index_graph(&editor->model, graph, &editor->index, error));
  WEFT_TRY(editor_allocate(editor, editor->index.count, sizeof(bool), (void *)&editor->gone));
  WEFT_TRY(lengthen(editor, (void *)&editor->nodes, 0, graph->n_node + additions));
  return lengthen(editor, (void *)&graph->initializer, graph->n_initializer,
                  graph->n_initializer + additions);
}

void editor_close(onnx_editor *editor) {
  json_decref(editor->names);
  weft_onnx_close(&editor->model);
}

// The value of that name in the graph as it was, if it has gone; otherwise NULL.
static const weft_onnx_value *find_gone(const onnx_editor *editor, const char *name) {
  const weft_onnx_value *value = weft_onnx_find(&editor->index, name);
  return value != NULL && editor->gone[value - editor->index.values] ? value : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_CHAIN
static void release(onnx_editor *editor, const char *name, int depth) {
  weft_onnx_value *value = weft_onnx_find(&editor->index, name);
  if (value == NULL || --value->uses > 0 || depth == MAX_CHAIN) {
    return;
  }
  const Onnx__NodeProto *producer = value->producer;
  const bool gone = producer != NULL ? producer->n_output == 1 : value->constant != NULL;
  editor->gone[value - editor->index.values] = gone;
  for (size_t k = 0; gone && producer != NULL && k < producer->n_input; k++) {
    release(editor, producer->input[k], depth + 1);
  }
}

void editor_release(onnx_editor *editor, const char *name) { release(editor, name, 0); }

weft_status editor_name(onnx_editor *editor, const char *base, const char *suffix, char **name) {
  for (size_t attempt = 0;; attempt++) {
    weft_arena *arena = &editor->model.arena;
    *name = attempt == 0 ? weft_arena_text(arena, "%s%s", base, suffix)
                         : weft_arena_text(arena, "%s%s_%zu", base, suffix, attempt);
    if (*name == NULL) {
      return WEFT_OUT_OF_MEMORY(editor->error);
    }
    if (json_object_get(editor->names, *name) == NULL &&
        (weft_onnx_find(&editor->index, *name) == NULL || find_gone(editor, *name) != NULL)) {
      return json_object_set_new_nocheck(editor->names, *name, json_null()) == 0
                 ? WEFT_OK
                 : WEFT_OUT_OF_MEMORY(editor->error);
    }
  }
}

weft_status editor_add_constant(onnx_editor *editor, char *name, int32_t type, weft_shape shape,
                                const void *elements) {
  Onnx__TensorProto *tensor = NULL;
  WEFT_TRY(editor_allocate(editor, 1, sizeof *tensor, (void *)&tensor));
  onnx__tensor_proto__init(tensor);
  WEFT_TRY(editor_allocate(editor, WEFT_MAX_RANK, sizeof *tensor->dims, (void *)&tensor->dims));
  for (; tensor->n_dims < (size_t)shape.rank; tensor->n_dims++) {
    tensor->dims[tensor->n_dims] = shape.dims[tensor->n_dims];
  }
  weft_dtype dtype = WEFT_INT8;
  weft_onnx_dtype(type, &dtype);
  tensor->name = name;
  tensor->has_data_type = tensor->has_raw_data = true;
  tensor->data_type = type;
  tensor->raw_data = (ProtobufCBinaryData){weft_shape_elements(&shape) * weft_dtype_size(dtype),
                                           (uint8_t *)elements};
  editor->graph->initializer[editor->graph->n_initializer++] = tensor;
  return WEFT_OK;
}

void editor_put(onnx_editor *editor, Onnx__NodeProto *node) {
  editor->nodes[editor->node_count++] = node;
}

weft_status editor_node(onnx_editor *editor, const char *type, char *const *inputs, size_t count,
                        char *output, Onnx__NodeProto **node) {
  WEFT_TRY(editor_allocate(editor, 1, sizeof **node, (void *)node));
  onnx__node_proto__init(*node);
  (*node)->op_type = (char *)type;
  (*node)->input = (char **)inputs;
  (*node)->n_input = count;
  (*node)->output = &output;
  (*node)->n_output = 1;
  WEFT_TRY(lengthen(editor, (void *)&(*node)->output, 1, 1));
  return lengthen(editor, (void *)&(*node)->input, count, count);
}

weft_status editor_set_input(onnx_editor *editor, Onnx__NodeProto *node, size_t position,
                             char *name) {
  if (position >= node->n_input) {
    WEFT_TRY(lengthen(editor, (void *)&node->input, node->n_input, position + 1));
  }
  while (node->n_input <= position) {
    node->input[node->n_input++] = "";
  }
  node->input[position] = name;
  return WEFT_OK;
}

weft_status editor_set_axis(onnx_editor *editor, Onnx__NodeProto *node, int32_t axis) {
  // Raising the opset would change the meaning of other nodes.
  if (editor->model.opset < (axis >= 0 ? 13 : 10)) {
    node->domain = (char *)MICROSOFT;
    editor->microsoft = true;
  }
  if (axis < 0) {
    return WEFT_OK;
  }
  Onnx__AttributeProto *attribute = NULL;
  WEFT_TRY(editor_allocate(editor, 1, sizeof *attribute, (void *)&attribute));
  onnx__attribute_proto__init(attribute);
  attribute->name = "axis";
  attribute->has_type = attribute->has_i = true;
  attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
  attribute->i = axis;
  WEFT_TRY(lengthen(editor, (void *)&node->attribute, 0, 1));
  node->attribute[node->n_attribute++] = attribute;
  return WEFT_OK;
}

static weft_status import_microsoft(onnx_editor *editor) {
  Onnx__ModelProto *model = editor->model.proto;
  for (size_t i = 0; i < model->n_opset_import; i++) {
    if (strcmp(model->opset_import[i]->domain, MICROSOFT) == 0) {
      return WEFT_OK;
    }
  }
  Onnx__OperatorSetIdProto *set = NULL;
  WEFT_TRY(editor_allocate(editor, 1, sizeof *set, (void *)&set));
  onnx__operator_set_id_proto__init(set);
  set->domain = (char *)MICROSOFT;
  set->has_version = true;
  set->version = 1;
  WEFT_TRY(lengthen(editor, (void *)&model->opset_import, model->n_opset_import,
                    model->n_opset_import + 1));
  model->opset_import[model->n_opset_import++] = set;
  return WEFT_OK;
}

static void drop_nodes(const onnx_editor *editor) {
  Onnx__GraphProto *graph = editor->graph;
  graph->node = editor->nodes;
  graph->n_node = 0;
  for (size_t i = 0; i < editor->node_count; i++) {
    Onnx__NodeProto *node = editor->nodes[i];
    const weft_onnx_value *gone = find_gone(editor, node->output[0]);
    if (gone == NULL || gone->producer != node) {
      graph->node[graph->n_node++] = node;
    }
  }
}

static void drop_infos(const onnx_editor *editor, Onnx__ValueInfoProto **infos, size_t *count,
                       bool constants) {
  size_t kept = 0;
  for (size_t i = 0; i < *count; i++) {
    const weft_onnx_value *value = weft_onnx_find(&editor->index, infos[i]->name);
    if (find_gone(editor, infos[i]->name) == NULL &&
        !(constants && value != NULL && value->constant != NULL)) {
      infos[kept++] = infos[i];
    }
  }
  *count = kept;
}

static weft_status take_in(onnx_editor *editor, Onnx__TensorProto *tensor) {
  if (tensor != NULL && tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) {
    weft_onnx_tensor found;
    WEFT_TRY(weft_onnx_read_tensor(&editor->model, tensor, &found, editor->error));
    tensor->raw_data = (ProtobufCBinaryData){found.size, (uint8_t *)found.bytes};
    tensor->has_raw_data = true;
    tensor->has_data_location = false;
    tensor->n_external_data = 0;
  }
  return WEFT_OK;
}

static weft_status settle_constants(onnx_editor *editor) {
  Onnx__GraphProto *graph = editor->graph;
  size_t kept = 0;
  for (size_t i = 0; i < graph->n_initializer; i++) {
    Onnx__TensorProto *tensor = graph->initializer[i];
    const weft_onnx_value *gone = find_gone(editor, tensor->name);
    if (gone == NULL || gone->constant != tensor) {
      WEFT_TRY(take_in(editor, tensor));
      graph->initializer[kept++] = tensor;
    }
  }
  graph->n_initializer = kept;
  for (size_t i = 0; i < graph->n_node; i++) {
    for (size_t a = 0; a < graph->node[i]->n_attribute; a++) {
      WEFT_TRY(take_in(editor, graph->node[i]->attribute[a]->t));
    }
  }
  return WEFT_OK;
}

weft_status editor_write(onnx_editor *editor, FILE *out) {
  Onnx__ModelProto *model = editor->model.proto;
  Onnx__GraphProto *graph = editor->graph;
  drop_nodes(editor);
  WEFT_TRY(settle_constants(editor));
  // Before version 4, every initialiser had to be listed as an input.
  const bool upgrade = model->ir_version < 4 && json_object_size(editor->names) > 0;
  model->ir_version = upgrade ? 4 : model->ir_version;
  drop_infos(editor, graph->input, &graph->n_input, upgrade);
  drop_infos(editor, graph->value_info, &graph->n_value_info, false);
  WEFT_TRY(editor->microsoft ? import_microsoft(editor) : WEFT_OK);
  const size_t size = onnx__model_proto__get_packed_size(model);
  if (size >= INT32_MAX) {
    return WEFT_FAIL(editor->error, WEFT_ERR_LIMIT, "the model is past protobuf's limit of 2 GiB");
  }
  uint8_t *bytes = NULL;
  WEFT_TRY(editor_allocate(editor, size, 1, (void *)&bytes));
  if (out != NULL) {
    fwrite(bytes, 1, onnx__model_proto__pack(model, bytes), out);
  }
  return WEFT_OK;
}
