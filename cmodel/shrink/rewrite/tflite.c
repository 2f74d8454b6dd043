// Putting edits into a TFLite file. A layer on floats gets int8 weights, and so becomes hybrid.
#include "datapath/elements.h"
#include "formats/tflite/access.h"
#include "graph/memory.h"
#include "shrink/rewrite/edits.h"
#include "shrink/rewrite/tflite_tree.h"

enum { TYPE_FLOAT32 = 0, TYPE_INT32 = 2, TYPE_UINT8 = 3, TYPE_INT8 = 9, RESHAPE_OPTIONS = 17 };
enum { WEIGHTS = 1, BIAS = 2 };

// What is known of one of the file's tensors.
typedef struct {
  size_t uses;
  bool rigid;
  size_t from, to;  // so many channels have become so many; 0 if none were pruned
} tensor_note;

typedef struct {
  rewriting *job;
  tflite_file file;
  tflite_subgraph subgraph;
  tensor_note *notes;
  tflite_tree tree;
  tree_node *tensors, *buffers;
  size_t *buffer_uses, buffer_count;
  tflite_operator op;  // the one being changed
  tree_node *table;    // and its table
} writer;

static bool has_filters(const tflite_operator *op) {
  return is_among(op->name, " CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED ");
}

static int32_t operand(const writer *w, size_t slot) {
  return slot < w->op.inputs.count ? w->op.inputs.values[slot] : -1;
}

// NULL for an operand that is left out.
static tensor_note *note(const writer *w, int32_t tensor) {
  return tensor >= 0 && (size_t)tensor < w->subgraph.tensor_count ? &w->notes[tensor] : NULL;
}

// Zeroed unless the file stores its elements.
static weft_tensor constant(const writer *w, size_t slot) {
  tflite_tensor found;
  const bool stored = tflite_get_tensor(&w->subgraph, operand(w, slot), &found, NULL) == WEFT_OK &&
                      found.tensor.constant != NULL;
  return stored ? found.tensor : (weft_tensor){0};
}

// Whether the operator still works if its inputs and output have fewer channels.
static bool passes_channels(const writer *w) {
  if (strcmp(w->op.name, "RESHAPE") == 0) {
    return operand(w, 1) < 0 || constant(w, 1).type == WEFT_INT32;
  }
  if (is_among(w->op.name, " ADD SUB MUL SQUARED_DIFFERENCE PRELU MAXIMUM MINIMUM ")) {
    const weft_tensor a = constant(w, 0), b = constant(w, 1);
    return weft_row_length(&a.shape) == 1 && weft_row_length(&b.shape) == 1;
  }
  return is_among(w->op.name,
                  " AVERAGE_POOL_2D MAX_POOL_2D MEAN SUM REDUCE_MAX REDUCE_MIN RELU RELU6 "
                  "RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU HARD_SWISH GELU EXP LOGISTIC TANH QUANTIZE "
                  "DEQUANTIZE RESIZE_NEAREST_NEIGHBOR RESIZE_BILINEAR SQUEEZE EXPAND_DIMS PAD "
                  "PADV2 ");
}

static bool has_stored_operands(const writer *w) {
  return constant(w, WEIGHTS).constant != NULL &&
         (operand(w, BIAS) < 0 || constant(w, BIAS).constant != NULL);
}

static weft_status open_writer(rewriting *job, writer *w) {
  *w = (writer){.job = job};
  WEFT_TRY(tflite_open(job->file.bytes, job->file.size, &w->file, job->error));
  w->subgraph = tflite_get_subgraph(&w->file, 0);
  w->notes = weft_arena_allocate(&job->arena, w->subgraph.tensor_count, sizeof *w->notes);
  return w->notes != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(job->error);
}

static weft_status visit(writer *w, size_t index) {
  tflite_operator op;
  WEFT_TRY(tflite_get_operator(&w->subgraph, index, &op, w->job->error));
  w->op = op;
  return WEFT_OK;
}

weft_status tflite_find_rigid(rewriting *job) {
  writer w;
  WEFT_TRY(open_writer(job, &w));
  layer_edit *edit = job->edits + job->count;
  for (size_t i = w.subgraph.operator_count; i-- > 0;) {
    WEFT_TRY(visit(&w, i));
    const bool rigid = w.notes[w.op.outputs.values[0]].rigid;
    if (has_filters(&w.op)) {
      edit--;
      edit->rigid_input = !has_stored_operands(&w);
      edit->rigid_output = rigid || edit->rigid_input;
      continue;
    }
    for (size_t k = 0; (rigid || !passes_channels(&w)) && k < w.op.inputs.count; k++) {
      if (note(&w, operand(&w, k)) != NULL) {
        note(&w, operand(&w, k))->rigid = true;
      }
    }
  }
  return WEFT_OK;
}

static void count_tensors(const writer *w, tflite_list list) {
  for (size_t i = 0; i < list.count; i++) {
    if (note(w, list.values[i]) != NULL) {
      note(w, list.values[i])->uses++;
    }
  }
}

static void count_buffers(const writer *w, const tree_node *tables, size_t field) {
  for (size_t i = 0; i < tree_count(tables); i++) {
    const uint64_t buffer = tree_number(tree_child(tables, i), field, sizeof(uint32_t));
    w->buffer_uses[buffer < w->buffer_count ? buffer : 0]++;
  }
}

// Converters store equal constants once.
static weft_status count_uses(writer *w) {
  w->buffer_count = tree_count(w->buffers);
  w->buffer_uses = tree_allocate(&w->tree, w->buffer_count + 1, sizeof *w->buffer_uses);
  if (w->buffer_uses == NULL) {
    return WEFT_OUT_OF_MEMORY(w->job->error);
  }
  const tree_node *subgraphs = tree_child(w->tree.root, MODEL_SUBGRAPHS);
  for (size_t i = 0; i < tree_count(subgraphs); i++) {
    count_buffers(w, tree_child(tree_child(subgraphs, i), SUBGRAPH_TENSORS), TENSOR_BUFFER);
  }
  count_buffers(w, tree_child(w->tree.root, MODEL_METADATA), METADATA_BUFFER);
  count_tensors(w, w->subgraph.outputs);
  for (size_t i = 0; i < w->subgraph.operator_count; i++) {
    WEFT_TRY(visit(w, i));
    count_tensors(w, w->op.inputs);
  }
  return WEFT_OK;
}

// An array of `count` int32 that starts as `old` does, and has `value` at `index`.
static tree_node *with_integer(writer *w, const tree_node *old, size_t count, size_t index,
                               int32_t value) {
  int32_t *values = tree_allocate(&w->tree, count, sizeof *values);
  if (values == NULL) {
    return NULL;
  }
  memcpy(values, old->bytes, weft_min_size(old->size, count * sizeof *values));
  values[index] = value;
  return tree_array(&w->tree, values, count, sizeof *values);
}

// Gives the operator a constant with this data that no other reads. Returns its tensor.
static tree_node *replace_operand(writer *w, size_t slot, const void *data, size_t size) {
  tflite_tree *tree = &w->tree;
  tensor_note *old = note(w, operand(w, slot));
  tree_node *tensor = old != NULL ? tree_child(w->tensors, (size_t)operand(w, slot)) : NULL;
  const uint64_t buffer = tree_number(tensor, TENSOR_BUFFER, sizeof(uint32_t));
  const bool sole_reader = old != NULL && old->uses-- == 1;
  if (!sole_reader) {
    tensor = tree_copy_table(tree, tensor);
    const tree_node *inputs = tree_child(w->table, OPERATOR_INPUTS);
    tree_set_child(tree, w->table, OPERATOR_INPUTS,
                   with_integer(w, inputs, slot < inputs->count ? inputs->count : slot + 1, slot,
                                (int32_t)tree_append(tree, w->tensors, tensor)));
  }
  tree_node *storage = tree_child(w->buffers, buffer);
  if (!sole_reader || buffer == 0 || w->buffer_uses[buffer]-- > 1) {
    storage = tree_copy_table(tree, NULL);
    tree_set_number(tree, tensor, TENSOR_BUFFER, tree_append(tree, w->buffers, storage));
  }
  tree_set_child(tree, storage, BUFFER_DATA, tree_data(tree, data, size));
  return tensor;
}

static void describe(writer *w, tree_node *tensor, uint32_t type, const int32_t *dims,
                     size_t rank) {
  tflite_tree *tree = &w->tree;
  if (tree_number(tensor, TENSOR_TYPE, 1) != type) {
    tree_set_number(tree, tensor, TENSOR_TYPE, type);
  }
  tree_node *shape = tree_array(tree, dims, rank, sizeof *dims);
  tree_set_child(tree, tensor, TENSOR_SHAPE, shape);
  if (tree_child(tensor, TENSOR_SIGNATURE) != NULL) {
    tree_set_child(tree, tensor, TENSOR_SIGNATURE, shape);
  }
}

// A bias has the weights' scales times the input's, and no zero point.
static void set_scaling(writer *w, tree_node *tensor, const layer_edit *edit, size_t count,
                        bool bias) {
  tflite_tree *tree = &w->tree;
  float *scales = tree_allocate(tree, count, sizeof *scales);
  int64_t *zero_points = tree_allocate(tree, count, sizeof *zero_points);
  for (size_t f = 0; !tree->out_of_memory && f < count; f++) {
    scales[f] = edit->weights.scales[f] * (bias ? edit->input_scale : 1);
    zero_points[f] = bias ? 0 : edit->weights.zero_points[f];
  }
  tree_node *scaling = tree_copy_table(tree, NULL);
  tree_set_child(tree, scaling, SCALING_SCALES, tree_array(tree, scales, count, sizeof *scales));
  tree_set_child(tree, scaling, SCALING_ZERO_POINTS,
                 tree_array(tree, zero_points, count, sizeof *zero_points));
  if (!bias && edit->weights.depthwise) {
    tree_set_number(tree, scaling, SCALING_AXIS, 3);
  }
  tree_set_child(tree, tensor, TENSOR_SCALING, scaling);
}

static const float *real_biases(writer *w, const layer_edit *edit, size_t filters) {
  const uint8_t *old = constant(w, BIAS).constant;
  float *biases = tree_allocate(&w->tree, filters, sizeof *biases);
  for (size_t f = 0; biases != NULL && f < filters; f++) {
    if (old != NULL) {
      memcpy(&biases[f], old + kept_index(edit->filters, f) * sizeof *biases, sizeof *biases);
    }
    biases[f] = (float)(biases[f] + edit->bias_changes[f]);
  }
  return biases;
}

static void write_bias(writer *w, const layer_edit *edit, size_t scales, bool real) {
  const weft_weights *weights = &edit->weights;
  const size_t filters = weft_weights_filters(weights);
  const void *data = real ? (const void *)real_biases(w, edit, filters) : edit->biases;
  tree_node *tensor = replace_operand(w, BIAS, data, filters * sizeof(int32_t));
  describe(w, tensor, real ? TYPE_FLOAT32 : TYPE_INT32,
           &weights->shape.dims[weights->depthwise ? 3 : 0], 1);
  if (!real) {
    set_scaling(w, tensor, edit, scales, true);
  }
  if (operand(w, BIAS) < 0) {
    const char *name = weft_arena_text(w->tree.arena, "%s/bias", weights->name);
    w->tree.out_of_memory |= name == NULL;
    tree_set_child(&w->tree, tensor, TENSOR_NAME,
                   tree_array(&w->tree, name, name != NULL ? strlen(name) : 0, 1));
  }
}

// So that a runtime too old for the new weights refuses them. A fully connected hybrid with scales
// per filter is version 12, but the reference kernels, which run it, are registered only up to 11.
static void raise_version(writer *w, const layer_edit *edit, bool real) {
  const weft_op op = edit->layer->op;
  const uint32_t needed = !real || op == WEFT_OP_FULLY_CONNECTED ? 3 : op == WEFT_OP_CONV ? 5 : 6;
  tree_node *code = tree_child(tree_child(w->tree.root, MODEL_CODES),
                               tree_number(w->table, OPERATOR_CODE, sizeof(uint32_t)));
  if (tree_number(code, CODE_VERSION, sizeof(uint32_t)) < needed) {
    tree_set_number(&w->tree, code, CODE_VERSION, needed);
  }
}

static weft_status write_filters(writer *w, const layer_edit *edit) {
  const weft_weights *weights = &edit->weights;
  const size_t filters = weft_weights_filters(weights);
  const bool real = w->job->original.tensors[edit->layer->output].type == WEFT_FLOAT32;
  tflite_tensor old;
  WEFT_TRY(tflite_get_tensor(&w->subgraph, operand(w, WEIGHTS), &old, w->job->error));
  if (!has_stored_operands(w)) {
    return rewriting_refuse(w->job, edit,
                            "they or their bias are computed, as in a float16 model: convert it "
                            "to float32 or int8");
  }
  // The hybrid depthwise kernel takes no single scale.
  const bool several = old.scale_count > 1 || weft_words_vary(weights->scales, filters) ||
                       (real && weights->depthwise);
  const bool offset = weights->zero_points[0] != 0;
  if (weft_words_vary(weights->zero_points, filters) ||
      (several && old.scale_count <= 1 && (offset || weights->type == WEFT_UINT8))) {
    return rewriting_refuse(w->job, edit, "TFLite has scales per filter only for symmetric int8");
  }
  if (old.scale_count < (several ? 2 : 1)) {
    raise_version(w, edit, real);
  }
  tree_node *tensor = replace_operand(w, WEIGHTS, weights->values, weft_weights_count(weights));
  describe(w, tensor, weights->type == WEFT_INT8 ? TYPE_INT8 : TYPE_UINT8, weights->shape.dims,
           (size_t)weights->shape.rank);
  set_scaling(w, tensor, edit, several ? filters : 1, false);
  if (operand(w, BIAS) >= 0 || edit->biases_differ) {
    write_bias(w, edit, several ? filters : 1, real);
  }
  return WEFT_OK;
}

// The shape with fewer channels. A last dimension of -1 stays open.
static tree_node *narrowed(writer *w, tree_node *shape, const tensor_note *change) {
  int32_t last = 0;
  if (tree_count(shape) > 0) {
    memcpy(&last, shape->bytes + shape->size - sizeof last, sizeof last);
  }
  return last > 0 ? with_integer(w, shape, shape->count, shape->count - 1,
                                 (int32_t)((size_t)last / change->from * change->to))
                  : shape;
}

static void narrow_field(writer *w, tree_node *table, size_t field, const tensor_note *change) {
  tree_set_child(&w->tree, table, field, narrowed(w, tree_child(table, field), change));
}

static void narrow_output(writer *w, size_t from, size_t to) {
  tensor_note *change = &w->notes[w->op.outputs.values[0]];
  tree_node *tensor = tree_child(w->tensors, (size_t)w->op.outputs.values[0]);
  change->from = from;
  change->to = to;
  narrow_field(w, tensor, TENSOR_SHAPE, change);
  narrow_field(w, tensor, TENSOR_SIGNATURE, change);
  if (strcmp(w->op.name, "RESHAPE") != 0) {
    return;
  }
  if (tree_number(w->table, OPERATOR_OPTIONS_TYPE, 1) == RESHAPE_OPTIONS) {
    narrow_field(w, tree_child(w->table, OPERATOR_OPTIONS), RESHAPE_SHAPE, change);
  }
  const weft_tensor given = constant(w, 1);
  const size_t rank = given.shape.rank == 1 ? (size_t)given.shape.dims[0] : 0;
  const tree_node *shape =
      narrowed(w, tree_array(&w->tree, given.constant, rank, sizeof(int32_t)), change);
  if (tree_count(shape) > 0) {
    replace_operand(w, 1, shape->bytes, shape->size);
  }
}

static weft_status write_operator(writer *w, const layer_edit **next) {
  if (has_filters(&w->op)) {
    const layer_edit *edit = (*next)++;
    if (edit->filters.indices != NULL) {
      narrow_output(w, weft_weights_filters(edit->old), edit->filters.count);
    }
    return edit->differs ? write_filters(w, edit) : WEFT_OK;
  }
  for (size_t k = 0; k < w->op.inputs.count; k++) {
    const tensor_note *input = note(w, operand(w, k));
    if (input != NULL && input->from != 0) {
      if (!passes_channels(w)) {
        return WEFT_FAIL(w->job->error, WEFT_ERR_UNSUPPORTED, "cannot give %s fewer channels",
                         w->op.name);
      }
      narrow_output(w, input->from, input->to);
      break;
    }
  }
  return WEFT_OK;
}

weft_status tflite_rewrite(rewriting *job, FILE *out) {
  writer w;
  WEFT_TRY(open_writer(job, &w));
  WEFT_TRY(tree_read(job->file, &job->arena, &w.tree, job->error));
  const tree_node *subgraph = tree_child(tree_child(w.tree.root, MODEL_SUBGRAPHS), 0);
  w.tensors = tree_child(subgraph, SUBGRAPH_TENSORS);
  w.buffers = tree_child(w.tree.root, MODEL_BUFFERS);
  WEFT_TRY(count_uses(&w));
  const layer_edit *next = job->edits;
  for (size_t i = 0; i < w.subgraph.operator_count && !w.tree.out_of_memory; i++) {
    WEFT_TRY(visit(&w, i));
    w.table = tree_child(tree_child(subgraph, SUBGRAPH_OPERATORS), i);
    WEFT_TRY(write_operator(&w, &next));
  }
  return tree_write(&w.tree, out, job->error);
}
