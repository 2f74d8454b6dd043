// Putting edits into an ONNX file. A float operator gets integer weights through DequantizeLinear.
#include "datapath/elements.h"
#include "graph/memory.h"
#include "shrink/rewrite/edits.h"
#include "shrink/rewrite/onnx_editor.h"

enum { ADDITIONS_PER_LAYER = 6, QLINEAR_WEIGHTS = 3 };

// A constant as a node sees it: stored elements, perhaps through DequantizeLinear.
typedef struct {
  const Onnx__NodeProto *dequantise;
  weft_onnx_tensor parts[3];  // elements, scales and zero points; `count` is 0 for those absent
} operand;

// A node with filters.
typedef struct {
  onnx_editor *editor;
  const layer_edit *edit;
  Onnx__NodeProto *node;
  bool qlinear;
  int32_t rank;           // of its weights
  Onnx__NodeProto *adds;  // the node that has the bias, or would; NULL if there is none
  size_t bias_position;
  operand bias;
} site;

static bool has_type(const Onnx__NodeProto *node, const char *types) {
  return node != NULL && is_among(node->op_type, types);
}

static bool has_filters(const Onnx__NodeProto *node) {
  return has_type(node,
                  " Conv Gemm MatMul QLinearConv QGemm QLinearMatMul ConvInteger MatMulInteger ");
}

// Follows the first input of nodes of these types back. NULL if the value does not exist.
static const weft_onnx_value *trace(const onnx_editor *editor, const char *name,
                                    const char *types) {
  const weft_onnx_value *value = weft_onnx_find(&editor->index, name);
  while (value != NULL && has_type(value->producer, types)) {
    value = weft_onnx_find(&editor->index, weft_onnx_input(value->producer, 0));
  }
  return value;
}

static const Onnx__NodeProto *dequantiser(const onnx_editor *editor, const char *name) {
  const weft_onnx_value *value = trace(editor, name, " Identity ");
  return value != NULL && has_type(value->producer, " DequantizeLinear ") ? value->producer : NULL;
}

// False if it is computed in another way. An absent one is all zeros.
static bool read_operand(onnx_editor *editor, const char *name, operand *result) {
  *result = (operand){.dequantise = dequantiser(editor, name)};
  for (size_t k = 0; k < (result->dequantise != NULL ? 3 : 1); k++) {
    const char *part = result->dequantise != NULL ? weft_onnx_input(result->dequantise, k) : name;
    const weft_onnx_value *value = trace(editor, part, " Identity ");
    if (value != NULL &&
        (value->constant == NULL || weft_onnx_read_tensor(&editor->model, value->constant,
                                                          &result->parts[k], NULL) != WEFT_OK)) {
      return false;
    }
  }
  return true;
}

static double operand_element(const operand *vector, size_t index) {
  double parts[] = {0, 1, 0};
  for (size_t k = 0; k < 3; k++) {
    const weft_onnx_tensor *part = &vector->parts[k];
    parts[k] = part->count > 0 ? weft_onnx_element(part, index % part->count) : parts[k];
  }
  return (parts[0] - parts[2]) * parts[1];
}

// A MatMul's bias is a vector that the next node adds.
static void find_addition(site *at) {
  const weft_onnx_value *product = weft_onnx_find(&at->editor->index, at->node->output[0]);
  if (product == NULL || product->uses != 1 || !has_type(product->consumer, " Add ")) {
    return;
  }
  const size_t position = strcmp(product->consumer->input[0], product->name) == 0;
  operand bias;
  if (read_operand(at->editor, product->consumer->input[position], &bias) &&
      bias.parts[0].shape.rank == 1 && bias.parts[0].count == at->edit->old->rows) {
    at->adds = (Onnx__NodeProto *)product->consumer;
    at->bias_position = position;
    at->bias = bias;
  }
}

static const char *find_bias(site *at) {
  Onnx__NodeProto *node = at->node;
  if (has_type(node, " MatMul ")) {
    find_addition(at);
  }
  if (has_type(node, " MatMul QLinearMatMul ")) {
    return NULL;
  }
  at->adds = node;
  at->bias_position = !at->qlinear ? 2 : has_type(node, " QGemm ") ? 6 : 8;
  const weft_onnx_tensor *bias = at->bias.parts;
  if (!read_operand(at->editor, weft_onnx_input(node, at->bias_position), &at->bias) ||
      bias->count > weft_weights_filters(at->edit->old) ||
      (bias->count > 1 && bias->count != weft_row_length(&bias->shape)) ||
      weft_onnx_float(node, "beta", 1) == 0) {
    return "their bias is computed, or is not one number for each filter";
  }
  return NULL;
}

// Returns NULL, or why the node cannot be changed.
static const char *survey(onnx_editor *editor, const layer_edit *edit, Onnx__NodeProto *node,
                          site *at) {
  *at = (site){editor, edit, node, .qlinear = node->op_type[0] == 'Q', .rank = 2};
  if (has_type(node, " ConvInteger MatMulInteger ")) {
    return "ConvInteger and MatMulInteger have no scales: use the float or QDQ model";
  }
  const weft_onnx_value *root =
      trace(editor, weft_onnx_input(node, at->qlinear ? QLINEAR_WEIGHTS : 1),
            " Identity QuantizeLinear DequantizeLinear Transpose Reshape ");
  const Onnx__TensorProto *stored = root != NULL ? root->constant : NULL;
  if (stored == NULL) {
    return "they are computed: fold the model's constants";
  }
  if (stored->data_type == WEFT_ONNX_FLOAT16 || stored->data_type == WEFT_ONNX_DOUBLE) {
    return "they are not float32 or integers: export the model in float32";
  }
  if (edit->old->shape.rank == 4) {
    const Onnx__AttributeProto *kernel = weft_onnx_attribute(node, "kernel_shape");
    at->rank = (kernel != NULL ? kernel->n_ints == 1 : stored->n_dims == 3) ? 3 : 4;
  }
  return find_bias(at);
}

// Whether the node still works if its inputs and output have fewer channels.
static bool passes_channels(onnx_editor *editor, const Onnx__NodeProto *node, const bool *varies) {
  for (size_t k = 0; k < node->n_input; k++) {
    const weft_onnx_value *value = weft_onnx_find(&editor->index, node->input[k]);
    operand constant;
    if (value != NULL && !varies[value - editor->index.values] && !has_type(node, " ReduceMean ") &&
        !(read_operand(editor, value->name, &constant) && constant.parts[0].count == 1)) {
      return false;
    }
  }
  return has_type(node,
                  " Identity Dropout Flatten QuantizeLinear DequantizeLinear Relu Clip LeakyRelu "
                  "Sigmoid Tanh HardSigmoid HardSwish Add Sub Mul MaxPool AveragePool ReduceMean "
                  "GlobalAveragePool GlobalMaxPool QLinearAdd QLinearMul QLinearSigmoid "
                  "QLinearLeakyRelu QLinearAveragePool QLinearGlobalAveragePool ");
}

// Whether the value is marked, after marking it if `set`.
static bool mark(const onnx_editor *editor, bool *marks, const char *name, bool set) {
  const weft_onnx_value *value = weft_onnx_find(&editor->index, name);
  return value != NULL && (marks[value - editor->index.values] |= set);
}

// Marks the values that depend on the output of a node with filters.
static void mark_varying(const onnx_editor *editor, bool *varies) {
  for (size_t i = 0; i < editor->graph->n_node; i++) {
    const Onnx__NodeProto *node = editor->graph->node[i];
    bool any = has_filters(node);
    for (size_t k = 0; k < node->n_input; k++) {
      any |= mark(editor, varies, node->input[k], false);
    }
    mark(editor, varies, node->output[0], any);
  }
}

// A MatMul with a stack of matrices is several layers.
static bool one_node_per_layer(const rewriting *job, const onnx_editor *editor) {
  size_t count = 0;
  for (size_t i = 0; i < editor->graph->n_node; i++) {
    count += has_filters(editor->graph->node[i]);
  }
  return count == job->count;
}

static weft_status find_rigid(rewriting *job, onnx_editor *editor) {
  bool *varies = NULL, *rigid = NULL;
  WEFT_TRY(editor_allocate(editor, editor->index.count, sizeof *varies, (void *)&varies));
  WEFT_TRY(editor_allocate(editor, editor->index.count, sizeof *rigid, (void *)&rigid));
  mark_varying(editor, varies);
  const bool matched = one_node_per_layer(job, editor);
  layer_edit *edit = job->edits + job->count;
  while (!matched && edit > job->edits) {
    (--edit)->rigid_output = true;
  }
  for (size_t i = matched ? editor->graph->n_node : 0; i-- > 0;) {
    Onnx__NodeProto *node = editor->graph->node[i];
    if (has_filters(node)) {
      site at;
      edit--;
      edit->rigid_input = survey(editor, edit, node, &at) != NULL;
      const char *output = (at.adds != NULL ? at.adds : node)->output[0];
      edit->rigid_output = edit->rigid_input || mark(editor, rigid, output, false);
      continue;
    }
    const bool spreads =
        mark(editor, rigid, node->output[0], false) || !passes_channels(editor, node, varies);
    for (size_t k = 0; k < node->n_input; k++) {
      mark(editor, rigid, node->input[k], spreads);
    }
  }
  return WEFT_OK;
}

// Integers, with a scale and a zero point for each filter.
typedef struct {
  const char *name;
  int32_t type;
  weft_shape shape;
  int32_t axis;
  const void *elements, *zero_points;
  const float *scales;
  bool several;  // false if the first scale and zero point will do for all
} quantised;

// Adds the three constants, under the names that `old` gave them if there is one.
static weft_status add_parts(const site *at, const quantised *q, char *const *old, size_t count,
                             char *names[3]) {
  static const char *const SUFFIXES[] = {"", "_scale", "_zero_point"};
  const weft_shape list = {q->several, {q->shape.dims[q->axis]}};
  const void *const elements[] = {q->elements, q->scales, q->zero_points};
  for (size_t f = 0; f < weft_shape_elements(&list); f++) {
    if (!(q->scales[f] <= WEFT_ONNX_MAX_SCALE)) {
      return WEFT_FAIL(at->editor->error, WEFT_ERR_UNSUPPORTED,
                       "'%.200s' would have a scale of %g, which is past the limit of 2^30",
                       q->name, q->scales[f]);
    }
  }
  for (size_t k = 0; k < 3; k++) {
    const bool named = k > 0 && k < count && *old[k] != '\0';
    WEFT_TRY(
        editor_name(at->editor, named ? old[k] : q->name, named ? "" : SUFFIXES[k], &names[k]));
    WEFT_TRY(editor_add_constant(at->editor, names[k], k == 1 ? WEFT_ONNX_FLOAT : q->type,
                                 k == 0 ? q->shape : list, elements[k]));
  }
  return WEFT_OK;
}

// Replaces a node's float input with the integers and a DequantizeLinear.
static weft_status dequantise_into(const site *at, const quantised *q, Onnx__NodeProto *node,
                                   size_t position) {
  onnx_editor *editor = at->editor;
  const char *was = weft_onnx_input(node, position);
  const Onnx__NodeProto *old = dequantiser(editor, was);
  editor_release(editor, was);
  char *names[3], *output = NULL;
  WEFT_TRY(
      add_parts(at, q, old != NULL ? old->input : NULL, old != NULL ? old->n_input : 0, names));
  WEFT_TRY(old != NULL ? editor_name(editor, was, "", &output)
                       : editor_name(editor, q->name, "_dequantised", &output));
  Onnx__NodeProto *added = NULL;
  WEFT_TRY(editor_node(editor, "DequantizeLinear", names, 3, output, &added));
  WEFT_TRY(editor_set_axis(editor, added, q->several ? q->axis : -1));
  editor_put(editor, added);
  return editor_set_input(editor, node, position, output);
}

// Gives the shape that the node wants, and where its elements lie in stream order.
static weft_view node_order(const site *at, int32_t *filter_axis) {
  const weft_weights *weights = &at->edit->weights;
  const bool transposed = at->rank == 2 && weft_onnx_int(at->node, "transB", 0) == 0;
  const int32_t outer = weights->depthwise ? 3 : 0;
  const int32_t matrix[] = {transposed, !transposed};
  const int32_t kernel[] = {outer, 3 - outer, at->rank == 3 ? 2 : 1, 2};
  const weft_view whole = weft_whole_view(&weights->shape);
  weft_view view = {.shape.rank = at->rank};
  for (int32_t axis = 0; axis < at->rank; axis++) {
    const int32_t from = at->rank == 2 ? matrix[axis] : kernel[axis];
    view.shape.dims[axis] = whole.shape.dims[from];
    view.strides[axis] = whole.strides[from];
  }
  *filter_axis = transposed;
  return view;
}

static bool has_several_scales(const weft_weights *weights) {
  const size_t filters = weft_weights_filters(weights);
  return weft_words_vary(weights->scales, filters) ||
         weft_words_vary(weights->zero_points, filters);
}

static weft_status write_weights(const site *at) {
  const weft_weights *weights = &at->edit->weights;
  const size_t count = weft_weights_count(weights), filters = weft_weights_filters(weights);
  uint8_t *bytes = NULL;
  WEFT_TRY(editor_allocate(at->editor, count + filters, 1, (void *)&bytes));
  quantised q = {.name = weights->name,
                 .type = weights->type == WEFT_INT8 ? WEFT_ONNX_INT8 : WEFT_ONNX_UINT8,
                 .elements = bytes,
                 .zero_points = bytes + count,
                 .scales = weights->scales,
                 .several = has_several_scales(weights)};
  const weft_view view = node_order(at, &q.axis);
  q.shape = view.shape;
  for (size_t i = 0; i < count; i++) {
    bytes[i] = weights->values[weft_locate(&view, i)];
  }
  for (size_t f = 0; f < filters; f++) {
    bytes[count + f] = (uint8_t)weights->zero_points[f];
  }
  if (!at->qlinear) {
    return dequantise_into(at, &q, at->node, 1);
  }
  char **inputs = at->node->input + QLINEAR_WEIGHTS, *names[3];
  const size_t given = weft_min_size(at->node->n_input - QLINEAR_WEIGHTS, 3);
  for (size_t k = 0; k < given; k++) {
    editor_release(at->editor, inputs[k]);
  }
  WEFT_TRY(add_parts(at, &q, inputs, given, names));
  for (size_t k = 0; k < 3; k++) {
    WEFT_TRY(editor_set_input(at->editor, at->node, QLINEAR_WEIGHTS + k, names[k]));
  }
  return WEFT_OK;
}

static double real_bias(const site *at, size_t filter) {
  const layer_edit *edit = at->edit;
  const size_t was = kept_index(edit->filters, filter);
  const double old = operand_element(&at->bias, was), change = edit->bias_changes[filter];
  if (at->qlinear) {
    return old * edit->input_scale * edit->old->scales[was] + change;
  }
  return old +
         change * weft_onnx_float(at->node, "alpha", 1) / weft_onnx_float(at->node, "beta", 1);
}

// An int32 bias stays one, so that a runtime can still use its integer kernel.
static weft_status write_bias(const site *at) {
  onnx_editor *editor = at->editor;
  const weft_weights *weights = &at->edit->weights;
  const size_t filters = weft_weights_filters(weights);
  float *reals = NULL;
  int32_t *steps = NULL;
  WEFT_TRY(editor_allocate(editor, 2 * filters, sizeof *reals, (void *)&reals));
  WEFT_TRY(editor_allocate(editor, 2 * filters, sizeof *steps, (void *)&steps));
  float *scales = reals + filters;
  for (size_t f = 0; f < filters; f++) {
    const double bias = real_bias(at, f);
    reals[f] = (float)bias;
    scales[f] = at->edit->input_scale * weights->scales[f];
    steps[f] = (int32_t)rint(fmin(fmax(bias / scales[f], INT32_MIN), INT32_MAX));
  }
  const weft_onnx_tensor *old = at->bias.parts;
  const weft_shape shape = {1, {(int32_t)filters}};
  if (at->bias.dequantise != NULL && old->type == WEFT_ONNX_INT32) {
    const quantised q = {old->name, WEFT_ONNX_INT32, shape,  0,
                         steps,     steps + filters, scales, has_several_scales(weights)};
    return dequantise_into(at, &q, at->adds, at->bias_position);
  }
  char *name = NULL;
  editor_release(editor, weft_onnx_input(at->adds, at->bias_position));
  WEFT_TRY(old->count > 0 ? editor_name(editor, old->name, "", &name)
                          : editor_name(editor, weights->name, "_bias", &name));
  WEFT_TRY(at->qlinear ? editor_add_constant(editor, name, WEFT_ONNX_INT32, shape, steps)
                       : editor_add_constant(editor, name, WEFT_ONNX_FLOAT, shape, reals));
  return editor_set_input(editor, at->adds, at->bias_position, name);
}

// Makes a node to follow the site's, which takes over its output. Its first input is filled in.
static weft_status follow_with(const site *at, const char *type, char **inputs, size_t count,
                               Onnx__NodeProto **added) {
  char **output = at->node->output;
  WEFT_TRY(editor_name(at->editor, *output, "_product", &inputs[0]));
  WEFT_TRY(editor_node(at->editor, type, inputs, count, *output, added));
  *output = inputs[0];
  return WEFT_OK;
}

// QLinearMatMul has no bias, so it becomes the MatMul that defines it.
static weft_status spell_out(site *at, Onnx__NodeProto **quantise) {
  onnx_editor *editor = at->editor;
  Onnx__NodeProto *node = at->node, *dequantise = NULL;
  char *input = NULL;
  WEFT_TRY(editor_name(editor, node->input[0], "_dequantised", &input));
  WEFT_TRY(editor_node(editor, "DequantizeLinear", node->input, 3, input, &dequantise));
  editor_put(editor, dequantise);
  char *inputs[] = {NULL, (char *)weft_onnx_input(node, 6), (char *)weft_onnx_input(node, 7)};
  WEFT_TRY(follow_with(at, "QuantizeLinear", inputs, 3, quantise));
  editor_release(editor, weft_onnx_input(node, QLINEAR_WEIGHTS + 1));
  editor_release(editor, weft_onnx_input(node, QLINEAR_WEIGHTS + 2));
  node->op_type = "MatMul";
  node->input[0] = input;
  node->input[1] = node->input[QLINEAR_WEIGHTS];
  node->n_input = 2;
  at->qlinear = false;
  return WEFT_OK;
}

static weft_status write_site(site *at) {
  const layer_edit *edit = at->edit;
  Onnx__NodeProto *after[2] = {NULL, NULL};
  if (at->adds == NULL && edit->biases_differ) {
    WEFT_TRY(at->qlinear ? spell_out(at, &after[1]) : WEFT_OK);
    WEFT_TRY(follow_with(at, "Add", (char *[]){NULL}, 1, &after[0]));
    at->adds = after[0];
    at->bias_position = 1;
  }
  WEFT_TRY(write_weights(at));
  if (at->adds != NULL && (at->bias.parts[0].count > 0 || edit->biases_differ)) {
    WEFT_TRY(write_bias(at));
  }
  if (edit->weights.depthwise && edit->channels.indices != NULL) {
    ((Onnx__AttributeProto *)weft_onnx_attribute(at->node, "group"))->i =
        (int64_t)edit->channels.count;
  }
  if (edit->filters.indices != NULL) {
    at->editor->graph->n_value_info = 0;  // a runtime works the shapes out again
  }
  editor_put(at->editor, at->node);
  for (size_t i = 0; i < 2 && after[i] != NULL; i++) {
    editor_put(at->editor, after[i]);
  }
  return WEFT_OK;
}

static weft_status rewrite(const rewriting *job, onnx_editor *editor, FILE *out) {
  if (!one_node_per_layer(job, editor)) {
    return WEFT_FAIL(job->error, WEFT_ERR_UNSUPPORTED,
                     "cannot write a MatMul whose weights are a stack of matrices");
  }
  const layer_edit *next = job->edits;
  for (size_t i = 0; i < editor->graph->n_node; i++) {
    Onnx__NodeProto *node = editor->graph->node[i];
    const layer_edit *edit = has_filters(node) ? next++ : NULL;
    if (edit == NULL || !edit->differs) {
      editor_put(editor, node);
      continue;
    }
    site at;
    const char *obstacle = survey(editor, edit, node, &at);
    WEFT_TRY(obstacle == NULL ? write_site(&at) : rewriting_refuse(job, edit, obstacle));
  }
  return editor_write(editor, out);
}

weft_status onnx_find_rigid(rewriting *job) {
  onnx_editor editor;
  weft_status status = editor_open(job->file, job->path, 0, &editor, job->error);
  status = status == WEFT_OK ? find_rigid(job, &editor) : status;
  editor_close(&editor);
  return status;
}

weft_status onnx_rewrite(rewriting *job, FILE *out) {
  onnx_editor editor;
  weft_status status =
      editor_open(job->file, job->path, job->count * ADDITIONS_PER_LAYER, &editor, job->error);
  status = status == WEFT_OK ? rewrite(job, &editor, out) : status;
  editor_close(&editor);
  return status;
}
