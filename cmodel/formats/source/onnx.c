// The constants that an ONNX model's layers take as weights, in every subgraph.
#include "formats/source/catalogue.h"
#include "formats/source/onnx_trace.h"
#include "graph/memory.h"

// One operand of an operator, of ONNX or of ONNX Runtime's com.microsoft.
typedef struct {
  const char *op;
  int input;
  source_layout layout;
  int scales, zero_points;  // inputs; 0 if there is none
  const char *transposed;   // the attribute that swaps the last two axes
} rule;

static const rule RULES[] = {
    {"Conv", 1, SOURCE_OIHW, 0, 0, NULL},
    {"FusedConv", 1, SOURCE_OIHW, 0, 0, NULL},
    {"DeformConv", 1, SOURCE_OIHW, 0, 0, NULL},
    {"ConvInteger", 1, SOURCE_OIHW, 0, 3, NULL},
    {"QLinearConv", 3, SOURCE_OIHW, 4, 5, NULL},
    {"ConvTranspose", 1, SOURCE_IOHW, 0, 0, NULL},
    {"QLinearConvTranspose", 3, SOURCE_IOHW, 4, 5, NULL},
    {"Gemm", 0, SOURCE_OI, 0, 0, "transA"},
    {"Gemm", 1, SOURCE_IO, 0, 0, "transB"},
    {"FusedGemm", 1, SOURCE_IO, 0, 0, "transB"},
    {"QGemm", 3, SOURCE_IO, 4, 5, "transB"},
    {"MatMul", 0, SOURCE_OI, 0, 0, NULL},
    {"MatMul", 1, SOURCE_IO, 0, 0, NULL},
    {"FusedMatMul", 1, SOURCE_IO, 0, 0, "transB"},
    {"MatMulInteger", 1, SOURCE_IO, 0, 3, NULL},
    {"QLinearMatMul", 3, SOURCE_IO, 4, 5, NULL},
    {"MatMulIntegerToFloat", 1, SOURCE_IO, 3, 5, NULL},
    {"DynamicQuantizeMatMul", 1, SOURCE_IO, 2, 3, NULL},
    {"MatMulNBits", 1, SOURCE_OI, 0, 0, NULL},
    {"Attention", 1, SOURCE_IO, 0, 0, NULL},
    {"QAttention", 1, SOURCE_IO, 4, 7, NULL},
    {"LSTM", 1, SOURCE_OI, 0, 0, NULL},
    {"LSTM", 2, SOURCE_OI, 0, 0, NULL},
    {"GRU", 1, SOURCE_OI, 0, 0, NULL},
    {"GRU", 2, SOURCE_OI, 0, 0, NULL},
    {"RNN", 1, SOURCE_OI, 0, 0, NULL},
    {"RNN", 2, SOURCE_OI, 0, 0, NULL},
    {"DynamicQuantizeLSTM", 1, SOURCE_IO, 8, 9, NULL},
    {"DynamicQuantizeLSTM", 2, SOURCE_IO, 10, 11, NULL},
    {"Gather", 0, SOURCE_TABLE, 0, 0, NULL},
    {"GatherBlockQuantized", 0, SOURCE_TABLE, 2, 3, NULL},
    {"EmbedLayerNormalization", 2, SOURCE_TABLE, 0, 0, NULL},
    {"EmbedLayerNormalization", 3, SOURCE_TABLE, 0, 0, NULL},
    {"EmbedLayerNormalization", 4, SOURCE_TABLE, 0, 0, NULL},
};

// The first node that reads the first output of `node`; NULL if there is none.
static const Onnx__NodeProto *next_node(const onnx_scope *scope, const Onnx__NodeProto *node) {
  const weft_onnx_value *value =
      node != NULL && node->n_output > 0 ? weft_onnx_find(&scope->index, node->output[0]) : NULL;
  return value != NULL ? value->consumer : NULL;
}

// Dynamic quantisation scales the result: Mul(Cast(sums), Mul(input's scale, weights' scale)).
static const Onnx__NodeProto *find_scale_product(const onnx_scope *scope,
                                                 const Onnx__NodeProto *node) {
  const Onnx__NodeProto *cast = next_node(scope, node);
  const Onnx__NodeProto *product = onnx_is_op(cast, "Cast") ? next_node(scope, cast) : NULL;
  const weft_onnx_value *factor = onnx_is_op(product, "Mul")
                                      ? weft_onnx_find(&scope->index, weft_onnx_input(product, 1))
                                      : NULL;
  return factor != NULL && onnx_is_op(factor->producer, "Mul") ? factor->producer : NULL;
}

// Where `next` takes the output of `node`, followed by its scale and zero point; or -1.
static int quantised_input(const Onnx__NodeProto *next, const Onnx__NodeProto *node) {
  if (onnx_is_op(next, "DequantizeLinear")) {
    return 0;
  }
  for (int input = 0; next != NULL && strncmp(next->op_type, "QLinear", 7) == 0 && input <= 3;
       input++) {
    if (strcmp(weft_onnx_input(next, (size_t)input), node->output[0]) == 0) {
      return input;
    }
  }
  return -1;
}

// Scales that only a later node applies. Without them the integers are still right.
static weft_status add_later_scaling(const onnx_scope *scope, const Onnx__NodeProto *node, int axis,
                                     onnx_trace *trace) {
  onnx_trace scaled = *trace;
  const Onnx__NodeProto *product = find_scale_product(scope, node);
  const Onnx__NodeProto *next = next_node(scope, node);
  const int input = onnx_is_op(node, "Gather") ? quantised_input(next, node) : -1;
  if (input >= 0) {
    const onnx_scaling per_tensor = {input + 1, input + 2, SOURCE_RANK, 0};
    WEFT_TRY(onnx_trace_scaling(scope, next, per_tensor, &scaled));
  } else if (product != NULL &&
             (onnx_is_op(node, "MatMulInteger") || onnx_is_op(node, "ConvInteger"))) {
    WEFT_TRY(onnx_trace_scaling(scope, product, (onnx_scaling){1, 0, axis, 0}, &scaled));
  }
  *trace = scaled.reason == NULL ? scaled : *trace;
  if (onnx_is_op(node, "Gather") && trace->uses[SOURCE_SCALES] == NULL) {
    trace->view.zero = SOURCE_ZERO_IS_COMMONEST;
  }
  return WEFT_OK;
}

static weft_status add_scaling(const onnx_scope *scope, const Onnx__NodeProto *node,
                               const rule *operand, source_layout layout, onnx_trace *trace) {
  if (onnx_is_op(node, "MatMulNBits")) {
    return onnx_trace_packed(scope, node, trace);
  }
  const int axis = layout == SOURCE_IO ? -1 : layout == SOURCE_IOHW ? 1 : 0;
  onnx_scaling scaling = {operand->scales, operand->zero_points, axis, 0};
  if (onnx_is_op(node, "GatherBlockQuantized")) {
    if (trace->view.level_type == SOURCE_UINT8) {
      trace->reason = "a GatherBlockQuantized table that is packed into bytes";
      return WEFT_OK;
    }
    scaling.axis = (int8_t)weft_onnx_int(node, "quantize_axis", 1);
    scaling.block = (size_t)weft_onnx_int(node, "block_size", 128);
  }
  if (source_is_level(trace->view.level_type) && trace->uses[SOURCE_SCALES] == NULL) {
    WEFT_TRY(add_later_scaling(scope, node, axis, trace));
  }
  return onnx_trace_scaling(scope, node, scaling, trace);
}

static weft_status take_weights(weft_source *source, const onnx_scope *scope,
                                const Onnx__NodeProto *node, const rule *operand) {
  onnx_trace trace;
  WEFT_TRY(onnx_trace_value(scope, weft_onnx_input(node, (size_t)operand->input), &trace));
  source_layout layout = operand->layout;
  if (trace.name == NULL ||
      (layout == SOURCE_TABLE && trace.reason == NULL &&
       (source_view_is_vector(&trace.view) || weft_onnx_int(node, "axis", 0) != 0))) {
    return WEFT_OK;
  }
  if (operand->transposed != NULL && weft_onnx_int(node, operand->transposed, 0) != 0) {
    layout = layout == SOURCE_OI ? SOURCE_IO : SOURCE_OI;
  }
  if (trace.reason == NULL) {
    WEFT_TRY(add_scaling(scope, node, operand, layout, &trace));
  }
  if (trace.reason != NULL) {
    trace.uses[SOURCE_VALUES]->reason = trace.reason;
    return WEFT_OK;
  }
  for (source_part part = 0; part < SOURCE_PARTS; part++) {
    if (trace.uses[part] != NULL) {
      trace.uses[part]->taken = true;
    }
  }
  const size_t groups = (size_t)weft_onnx_int(node, "group", 1);
  return source_add(source, trace.name, &trace.view, layout, groups, scope->error);
}

static weft_status leave_out(weft_source *source, const onnx_scope *scope, size_t index) {
  const weft_onnx_value *value = &scope->index.values[index];
  weft_onnx_tensor tensor;
  const weft_status status =
      weft_onnx_read_tensor(scope->model, value->constant, &tensor, scope->error);
  const char *reason = scope->uses[index].reason;
  if (status == WEFT_ERR_UNSUPPORTED) {
    reason = source_text(source, "of a type (%s) or rank that weft does not read",
                         weft_onnx_type_name(tensor.type));
    tensor.size = value->constant->raw_data.len;
    tensor.shape = (weft_shape){1, {1}};
    for (size_t axis = 0; axis < value->constant->n_dims; axis++) {
      int32_t *count = tensor.shape.dims;
      *count = __builtin_mul_overflow(*count, value->constant->dims[axis], count) ? 0 : *count;
    }
  } else {
    WEFT_TRY(status);
  }
  const char *reader = value->consumer != NULL ? value->consumer->op_type : NULL;
  return source_leave_out_constant(source, value->name, &tensor.shape, tensor.size, reason, reader,
                                   scope->error);
}

static weft_status leave_out_rest(weft_source *source, const onnx_scope *scope,
                                  const Onnx__GraphProto *graph) {
  for (size_t i = 0; i < scope->index.count; i++) {
    if (scope->index.values[i].constant != NULL && !scope->uses[i].taken) {
      WEFT_TRY(leave_out(source, scope, i));
    }
  }
  for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
    const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;
    const weft_left_out entry = {values != NULL ? values->name : "", "a sparse initialiser", 0,
                                 values != NULL ? values->raw_data.len : 0, false};
    WEFT_TRY(source_leave_out(source, entry, scope->error));
  }
  return WEFT_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the nesting
static weft_status list_graph(weft_source *source, onnx_scope scope,
                              const Onnx__GraphProto *graph) {
  WEFT_TRY(weft_onnx_index_graph(scope.model, graph, &scope.index, scope.error));
  scope.uses = weft_onnx_allocate(scope.model, scope.index.count, sizeof *scope.uses);
  if (scope.uses == NULL) {
    return WEFT_OUT_OF_MEMORY(scope.error);
  }
  const onnx_scope inner = {.outer = &scope, .model = scope.model, .error = scope.error};
  for (size_t i = 0; i < graph->n_node; i++) {
    const Onnx__NodeProto *node = graph->node[i];
    for (size_t r = 0; r < sizeof RULES / sizeof *RULES; r++) {
      WEFT_TRY(onnx_is_op(node, RULES[r].op) ? take_weights(source, &scope, node, &RULES[r])
                                             : WEFT_OK);
    }
    for (size_t a = 0; a < node->n_attribute; a++) {
      const Onnx__GraphProto *body = node->attribute[a]->g;
      WEFT_TRY(body != NULL ? list_graph(source, inner, body) : WEFT_OK);
    }
  }
  return leave_out_rest(source, &scope, graph);
}

static void release_model(void *model) {
  weft_onnx_close(model);
  free(model);
}

weft_status source_list_onnx(weft_source *source, weft_file file, weft_error *error) {
  weft_onnx_model parsed;
  WEFT_TRY(weft_onnx_open(file.bytes, file.size, source->path, &parsed, error));
  weft_onnx_model *model = weft_duplicate(&parsed, sizeof parsed);
  if (model == NULL) {
    weft_onnx_close(&parsed);
  }
  WEFT_TRY(source_keep(source, model, release_model, error));
  WEFT_TRY(list_graph(source, (onnx_scope){.model = model, .error = error}, model->proto->graph));
  for (const weft_onnx_external *data = model->externals; data != NULL; data = data->next) {
    WEFT_TRY(source_note_file(source, data->location, error));
  }
  return WEFT_OK;
}
