// The constants that a TFLite model's layers take as weights, in every subgraph.
#include "formats/source/catalogue.h"
#include "formats/tflite/access.h"
#include "graph/memory.h"

#define INPUT(slot) (UINT64_C(1) << (slot))
// Eight gates' matrices, and a projection.
#define LSTM_INPUTS (UINT64_C(0xff) << 1 | INPUT(16))

static const struct {
  const char *name;
  uint64_t inputs;
  source_layout layout;
} RULES[] = {
    {"CONV_2D", INPUT(1), SOURCE_OHWI},
    {"DEPTHWISE_CONV_2D", INPUT(1), SOURCE_1HWC},
    {"FULLY_CONNECTED", INPUT(1), SOURCE_OI},
    {"TRANSPOSE_CONV", INPUT(1), SOURCE_OHWI},
    {"CONV_3D", INPUT(1), SOURCE_HWIO},
    {"CONV_3D_TRANSPOSE", INPUT(1), SOURCE_HWOI},
    {"BATCH_MATMUL", INPUT(0), SOURCE_OI},
    {"BATCH_MATMUL", INPUT(1), SOURCE_IO},
    {"EMBEDDING_LOOKUP", INPUT(1), SOURCE_TABLE},
    {"GATHER", INPUT(0), SOURCE_TABLE},
    {"LSTM", LSTM_INPUTS, SOURCE_OI},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", LSTM_INPUTS, SOURCE_OI},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", LSTM_INPUTS | LSTM_INPUTS << 17, SOURCE_OI},
    {"RNN", INPUT(1) | INPUT(2), SOURCE_OI},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", INPUT(1) | INPUT(2), SOURCE_OI},
    {"SVDF", INPUT(1) | INPUT(2), SOURCE_OI},
};

// What is known of one of the subgraph's tensors.
typedef struct {
  size_t origin;       // 1 + the tensor that it is a widened copy of, or 0
  size_t reader;       // 1 + the first operator that reads it, or 0
  const char *reason;  // why a layer's weights could not be taken
  bool listed;
} tensor_use;

typedef struct {
  weft_source *source;
  tflite_subgraph subgraph;
  tensor_use *uses;
  weft_error *error;
} lister;

static bool find_type(const char *name, source_type *type) {
  for (*type = 0; *type <= SOURCE_UINT4; ++*type) {
    if (strcasecmp(name, source_type_name(*type)) == 0) {
      return true;
    }
  }
  return false;
}

static source_view vector_of(source_type type, const void *bytes, size_t count) {
  return source_view_of((source_array){.type = type, .bytes = bytes},
                        &(weft_shape){1, {(int32_t)count}});
}

static bool attach_scaling(source_view *view, const tflite_tensor *tensor, source_layout layout) {
  // Some exporters leave the axis at 0 whatever the operator.
  const bool misplaced = layout == SOURCE_1HWC && tensor->axis == 0;
  const int axis = misplaced ? view->rank - 1 : tensor->axis;
  const source_view scales = vector_of(SOURCE_FLOAT32, tensor->scales, tensor->scale_count);
  const source_view zero_points =
      vector_of(SOURCE_INT64, tensor->zero_points, tensor->zero_point_count);
  // As in the network's reader, only per-tensor matrices of signed type have a zero point.
  const bool symmetric =
      source_is_signed_level(view->level_type) && (view->rank != 2 || tensor->scale_count > 1);
  return source_attach_along(view, SOURCE_SCALES, scales, axis) &&
         (symmetric || tensor->zero_point_count == 0 ||
          source_attach_along(view, SOURCE_ZERO_POINTS, zero_points, axis));
}

// Returns NULL, or why there is no view.
static const char *make_view(const tflite_stored *stored, source_layout layout, source_view *view) {
  const weft_tensor *tensor = &stored->plain.tensor;
  source_array array = {.bytes = tensor->constant, .mapped = true};
  if (stored->obstacle != NULL) {
    return stored->obstacle;
  }
  if (!find_type(stored->type_name, &array.type)) {
    return "of a type that weft does not read";
  }
  *view = source_view_of(array, &tensor->shape);
  if (weft_shape_elements(&tensor->shape) > SIZE_MAX / 128 ||
      source_array_bytes(&view->parts[SOURCE_VALUES]) > stored->size) {
    return "damaged: its data does not fill its shape";
  }
  const bool scaled = source_is_level(array.type) && stored->plain.scale_count > 0;
  return scaled && !attach_scaling(view, &stored->plain, layout)
             ? "damaged: its scales or zero points do not fit its shape"
             : NULL;
}

static weft_status take_weights(const lister *list, const tflite_operator *op, size_t slot,
                                source_layout layout) {
  size_t index = (size_t)op->inputs.values[slot];
  index = list->uses[index].origin > 0 ? list->uses[index].origin - 1 : index;
  tflite_stored stored;
  WEFT_TRY(tflite_get_stored(&list->subgraph, (int32_t)index, &stored, list->error));
  const bool table_or_matrix = layout != SOURCE_TABLE || stored.plain.tensor.shape.rank >= 2;
  if (stored.size == 0 || list->uses[index].listed || !table_or_matrix) {
    return WEFT_OK;
  }
  if (slot < 2 && op->options.adjoint[slot]) {
    layout = layout == SOURCE_OI ? SOURCE_IO : SOURCE_OI;
  }
  source_view view;
  const char *reason = op->options.shuffled ? "shuffled" : make_view(&stored, layout, &view);
  if (reason != NULL) {
    list->uses[index].reason = reason;
    return WEFT_OK;
  }
  list->uses[index].listed = true;
  return source_add(list->source, stored.plain.tensor.name, &view, layout, 1, list->error);
}

static bool is_tensor(const lister *list, tflite_list tensors, size_t slot) {
  return slot < tensors.count && tensors.values[slot] >= 0 &&
         (size_t)tensors.values[slot] < list->subgraph.tensor_count;
}

static weft_status visit_operator(const lister *list, size_t index) {
  tflite_operator op;
  WEFT_TRY(tflite_get_operator(&list->subgraph, index, &op, list->error));
  const bool widens = strcmp(op.name, "DEQUANTIZE") == 0 || strcmp(op.name, "DENSIFY") == 0;
  if (widens && is_tensor(list, op.inputs, 0) && is_tensor(list, op.outputs, 0)) {
    const size_t input = (size_t)op.inputs.values[0];
    const size_t origin = list->uses[input].origin;
    list->uses[op.outputs.values[0]].origin = origin > 0 ? origin : input + 1;
    return WEFT_OK;
  }
  for (size_t slot = 0; slot < weft_min_size(op.inputs.count, 64); slot++) {
    if (!is_tensor(list, op.inputs, slot)) {
      continue;
    }
    tensor_use *use = &list->uses[op.inputs.values[slot]];
    use = use->origin > 0 ? &list->uses[use->origin - 1] : use;
    use->reader = use->reader > 0 ? use->reader : index + 1;
    for (size_t r = 0; r < sizeof RULES / sizeof *RULES; r++) {
      if ((RULES[r].inputs & INPUT(slot)) != 0 && strcmp(RULES[r].name, op.name) == 0) {
        WEFT_TRY(take_weights(list, &op, slot, RULES[r].layout));
      }
    }
  }
  return WEFT_OK;
}

static weft_status leave_out(const lister *list, size_t index) {
  const tensor_use *use = &list->uses[index];
  tflite_stored stored;
  WEFT_TRY(tflite_get_stored(&list->subgraph, (int32_t)index, &stored, list->error));
  if (stored.size == 0) {
    return WEFT_OK;
  }
  tflite_operator op = {0};
  if (use->reader > 0) {
    WEFT_TRY(tflite_get_operator(&list->subgraph, use->reader - 1, &op, list->error));
  }
  const weft_tensor *tensor = &stored.plain.tensor;
  return source_leave_out_constant(list->source, tensor->name, &tensor->shape, stored.size,
                                   use->reason, use->reader > 0 ? op.name : NULL, list->error);
}

static weft_status list_subgraph(const lister *list) {
  for (size_t i = 0; i < list->subgraph.operator_count; i++) {
    WEFT_TRY(visit_operator(list, i));
  }
  for (size_t i = 0; i < list->subgraph.tensor_count; i++) {
    WEFT_TRY(list->uses[i].listed ? WEFT_OK : leave_out(list, i));
  }
  return WEFT_OK;
}

weft_status source_list_tflite(weft_source *source, weft_file file, weft_error *error) {
  tflite_file model;
  WEFT_TRY(tflite_open(file.bytes, file.size, &model, error));
  for (size_t i = 0; i < model.subgraph_count; i++) {
    lister list = {source, tflite_get_subgraph(&model, i), NULL, error};
    list.uses = weft_allocate(list.subgraph.tensor_count, sizeof *list.uses);
    const weft_status status = list.uses != NULL ? list_subgraph(&list) : WEFT_OUT_OF_MEMORY(error);
    free(list.uses);
    WEFT_TRY(status);
  }
  return WEFT_OK;
}
