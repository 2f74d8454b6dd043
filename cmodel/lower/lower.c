// Lowering: formats flow backwards from the file's quantise layers and the calibrated ranges, and
// then each layer is rebuilt on integers.
#include "lower/lower.h"

#include "datapath/elements.h"
#include "graph/memory.h"

static bool is_float(const lowering *state, size_t tensor) {
  return state->real->tensors[tensor].type == WEFT_FLOAT32;
}

static bool moves_elements(weft_op op) {
  return op == WEFT_OP_RESHAPE || op == WEFT_OP_TRANSPOSE || op == WEFT_OP_SLICE ||
         op == WEFT_OP_PAD || op == WEFT_OP_CONCATENATION;
}

// Whether each output is one of the inputs, so that the input may as well have the output's format.
static bool selects_elements(weft_op op) {
  return moves_elements(op) || op == WEFT_OP_MAX_POOL || op == WEFT_OP_RESIZE_NEAREST ||
         op == WEFT_OP_REDUCE_MAX || op == WEFT_OP_REDUCE_MIN;
}

static void choose_formats(lowering *state) {
  const weft_graph *real = state->real;
  for (size_t t = 0; state->ranges != NULL && t < real->tensor_count; t++) {
    state->tensors[t].wanted = lower_format_for(state->ranges[t]);
  }
  for (size_t i = real->layer_count; i-- > 0;) {
    const weft_layer *layer = &real->layers[i];
    if (layer->op == WEFT_OP_QUANTISE && layer->input_count == 1) {
      state->tensors[layer->inputs[0]].wanted = lower_format_of(&real->tensors[layer->output]);
    }
    for (size_t k = 0; selects_elements(layer->op) && k < layer->input_count; k++) {
      if (state->uses[layer->inputs[k]] == 1) {
        state->tensors[layer->inputs[k]].wanted = state->tensors[layer->output].wanted;
      }
    }
  }
}

static bool is_scalar(const weft_tensor *tensor) {
  return tensor->constant != NULL && weft_shape_elements(&tensor->shape) == 1;
}

// The one tensor, plus 1, of which a pointwise layer's output is a function; or 0.
static size_t common_root(const lowering *state, const weft_layer *layer) {
  const weft_tensor *tensors = state->real->tensors;
  size_t root = 0;
  for (size_t k = 0; k < layer->input_count; k++) {
    const size_t input = layer->inputs[k];
    if (is_scalar(&tensors[input]) && layer->input_count > 1) {
      continue;
    }
    const size_t own = state->tensors[input].root != 0 ? state->tensors[input].root : input + 1;
    if ((root != 0 && own != root) ||
        !weft_shape_equal(&tensors[input].shape, &tensors[layer->output].shape)) {
      return 0;
    }
    root = own;
  }
  return root;
}

// Adds no layer: a run of functions, such as SiLU's sigmoid and product, ends as one table.
static weft_status extend_curve(lowering *state, const weft_layer *layer, size_t root) {
  float curves[2][256];
  weft_operand_row rows[2];
  bool first = weft_op_is_table(layer->op);
  for (size_t k = 0; k < layer->input_count; k++) {
    const weft_tensor *input = &state->real->tensors[layer->inputs[k]];
    if (is_scalar(input) && layer->input_count > 1) {
      rows[k] = (weft_operand_row){input->constant, true};
    } else {
      WEFT_TRY(lower_curve(state, layer->inputs[k], curves[k]));
      rows[k] = (weft_operand_row){curves[k], false};
      first = first && state->tensors[layer->inputs[k]].root == 0;
    }
  }
  lower_tensor *output = &state->tensors[layer->output];
  weft_real_pointwise(layer, rows, 256, output->curve);
  output->root = root;
  output->op = first ? layer->op : WEFT_OP_FUNCTION;
  return WEFT_OK;
}

// The first input as integers, and the format that the output wants in that input's type.
static weft_status lower_first(lowering *state, const weft_layer *layer, size_t *input,
                               lower_format *format) {
  WEFT_TRY(lower_integer(state, layer->inputs[0], input));
  WEFT_TRY(lower_wanted(state, layer->output, format));
  *format = lower_retype(*format, lower_made(state, *input)->type);
  return WEFT_OK;
}

// Brings the inputs to the output's type, and with `exactly` to its whole format.
static weft_status match_inputs(lowering *state, const weft_layer *layer, lower_format output,
                                bool exactly, size_t *inputs) {
  for (size_t k = 0; k < layer->input_count; k++) {
    WEFT_TRY(lower_integer(state, layer->inputs[k], &inputs[k]));
    const lower_format own =
        lower_retype(lower_format_of(lower_made(state, inputs[k])), output.type);
    WEFT_TRY(lower_restate(state, layer->inputs[k], exactly ? output : own, &inputs[k]));
  }
  return WEFT_OK;
}

static weft_status lower_binary(lowering *state, const weft_layer *layer, size_t *inputs) {
  lower_format format;
  WEFT_TRY(lower_first(state, layer, inputs, &format));
  const bool compares = layer->op == WEFT_OP_MAXIMUM || layer->op == WEFT_OP_MINIMUM;
  WEFT_TRY(match_inputs(state, layer, format, compares, inputs));
  weft_node node = lower_node(state, layer->op, layer->output, format, inputs, 2);
  node.clamp = &layer->real.clamp;
  return weft_add_binary(&node, state->error);
}

static weft_status lower_pool(lowering *state, const weft_layer *layer, size_t *input) {
  WEFT_TRY(lower_integer(state, layer->inputs[0], input));
  const lower_format own = lower_format_of(lower_made(state, *input));
  const lower_format wanted = lower_retype(state->tensors[layer->output].wanted, own.type);
  const bool rescales =
      layer->op != WEFT_OP_MAX_POOL && wanted.scale > 0 && !lower_same_format(own, wanted);
  weft_node node = lower_node(state, rescales ? WEFT_OP_MEAN_POOL : layer->op, layer->output,
                              rescales ? wanted : own, input, 1);
  node.clamp = &layer->real.clamp;
  const weft_pool *pool = &layer->pool;
  return weft_add_pool(&node, pool->y.kernel, pool->x.kernel, lower_window(&pool->y),
                       lower_window(&pool->x), state->error);
}

static weft_status lower_sum(lowering *state, const weft_layer *layer, size_t *input) {
  lower_format format;
  WEFT_TRY(lower_first(state, layer, input, &format));
  const weft_node node = lower_node(state, layer->op, layer->output, format, input, 1);
  const int32_t rank = state->real->tensors[layer->output].shape.rank;
  return weft_add_reduction(&node, layer->reduction.axes,
                            rank == lower_made(state, *input)->shape.rank, state->error);
}

// Repeats the layer with its parameters as they are, on new inputs.
static weft_status repeat(lowering *state, const weft_layer *layer, lower_format format,
                          const size_t *inputs) {
  weft_layer copy = *layer;
  if (layer->op == WEFT_OP_PAD && is_float(state, layer->output)) {
    copy.pad.value = format.zero_point;
  }
  const weft_node node =
      lower_node(state, layer->op, layer->output, format, inputs, layer->input_count);
  return weft_node_finish(&node, &copy, &state->real->tensors[layer->output].shape, state->error);
}

// The tensor in the type that it has in the real graph.
static weft_status lower_as_it_is(lowering *state, size_t tensor, size_t *index) {
  return is_float(state, tensor) ? lower_floating(state, tensor, index)
                                 : lower_integer(state, tensor, index);
}

static weft_status keep_layer(lowering *state, const weft_layer *layer, size_t *inputs) {
  for (size_t k = 0; k < layer->input_count; k++) {
    WEFT_TRY(lower_as_it_is(state, layer->inputs[k], &inputs[k]));
  }
  weft_tensor output = state->real->tensors[layer->output];
  output.zero_point = output.type == WEFT_FLOAT32 ? 0 : output.zero_point;
  return repeat(state, layer, lower_format_of(&output), inputs);
}

// A movement stays in float if its input is there already, or if it has no format to move to.
static bool stays_float(const lowering *state, const weft_layer *layer) {
  const lower_tensor *input = &state->tensors[layer->inputs[0]];
  return (input->floating != 0 && input->integer == 0) ||
         (layer->op == WEFT_OP_CONCATENATION && state->tensors[layer->output].wanted.scale == 0);
}

// Interpolating integers rounds to the input's steps, which may be coarser than the file asks for.
static bool interpolates_finely(const lowering *state, const weft_layer *layer) {
  const size_t input = state->tensors[layer->inputs[0]].integer;
  const float scale = state->tensors[layer->output].wanted.scale;
  return layer->op == WEFT_OP_RESIZE_BILINEAR && state->ranges == NULL && input != 0 && scale > 0 &&
         scale < lower_made(state, input - 1)->scale;
}

static weft_status lower_selection(lowering *state, const weft_layer *layer, size_t *inputs) {
  lower_format format;
  if (layer->op == WEFT_OP_CONCATENATION) {
    WEFT_TRY(lower_first(state, layer, inputs, &format));
    WEFT_TRY(match_inputs(state, layer, format, false, inputs));
  } else {
    WEFT_TRY(lower_integer(state, layer->inputs[0], inputs));
    format = lower_format_of(is_float(state, layer->output) ? lower_made(state, inputs[0])
                                                            : &state->real->tensors[layer->output]);
  }
  return repeat(state, layer, format, inputs);
}

// Makes the layer's output the new graph's last tensor.
static weft_status rebuild(lowering *state, const weft_layer *layer, size_t *inputs) {
  const weft_op op = layer->op;
  if (weft_layer_has_filters(layer)) {
    return lower_conv(state, layer);
  }
  if (!is_float(state, layer->inputs[0]) || op == WEFT_OP_SOFTMAX || op == WEFT_OP_LOG_SOFTMAX ||
      op == WEFT_OP_QUANTISE || (moves_elements(op) && stays_float(state, layer)) ||
      interpolates_finely(state, layer)) {
    return keep_layer(state, layer, inputs);
  }
  if (weft_op_is_binary(op)) {
    return lower_binary(state, layer, inputs);
  }
  if (op == WEFT_OP_AVERAGE_POOL || op == WEFT_OP_MAX_POOL) {
    return lower_pool(state, layer, inputs);
  }
  return op == WEFT_OP_MEAN || op == WEFT_OP_SUM ? lower_sum(state, layer, inputs)
                                                 : lower_selection(state, layer, inputs);
}

static void bind(lowering *state, size_t tensor, size_t index) {
  lower_tensor *known = &state->tensors[tensor];
  *(lower_made(state, index)->type == WEFT_FLOAT32 ? &known->floating : &known->integer) =
      index + 1;
}

static weft_status lower_layer(lowering *state, const weft_layer *layer, size_t *inputs) {
  const bool pointwise = weft_op_is_table(layer->op) || weft_op_is_binary(layer->op);
  const size_t root = pointwise && is_float(state, layer->output) ? common_root(state, layer) : 0;
  if (root != 0) {
    return extend_curve(state, layer, root);
  }
  size_t output;
  if (layer->op == WEFT_OP_DEQUANTISE && layer->input_count == 1) {
    WEFT_TRY(lower_integer(state, layer->inputs[0], &output));
  } else if (layer->op == WEFT_OP_QUANTISE && layer->input_count == 1) {
    const lower_format format = lower_format_of(&state->real->tensors[layer->output]);
    WEFT_TRY(lower_restate(state, layer->inputs[0], format, &output));
  } else {
    WEFT_TRY(rebuild(state, layer, inputs));
    output = lower_last(state);
  }
  bind(state, layer->output, output);
  return WEFT_OK;
}

static weft_status lower_graph(lowering *state) {
  const weft_graph *real = state->real;
  weft_count_uses(real, state->uses);
  choose_formats(state);
  for (size_t i = 0; i < real->input_count; i++) {
    WEFT_TRY(weft_graph_add_tensor(state->graph, &real->tensors[real->inputs[i]], state->error));
    WEFT_TRY(weft_graph_add_input(state->graph, lower_last(state), state->error));
    bind(state, real->inputs[i], lower_last(state));
  }
  for (size_t i = 0; i < real->layer_count; i++) {
    const weft_layer *layer = &real->layers[i];
    size_t *inputs = weft_allocate(layer->input_count, sizeof *inputs);
    const weft_status status =
        inputs != NULL ? lower_layer(state, layer, inputs) : WEFT_OUT_OF_MEMORY(state->error);
    free(inputs);
    if (status != WEFT_OK && status != WEFT_ERR_ARGUMENT) {
      weft_error_prefix(state->error, "layer '%.200s'", weft_layer_name(real, i));
    }
    WEFT_TRY(status);
  }
  for (size_t o = 0; o < real->output_count; o++) {
    size_t output;
    WEFT_TRY(lower_as_it_is(state, real->outputs[o], &output));
    WEFT_TRY(weft_graph_add_output(state->graph, output, state->error));
  }
  return WEFT_OK;
}

weft_status weft_lower(const weft_graph *real, const weft_clamp *ranges, weft_graph *graph,
                       weft_error *error) {
  lowering state = {.real = real,
                    .ranges = ranges,
                    .graph = graph,
                    .error = error,
                    .tensors = weft_allocate(real->tensor_count, sizeof *state.tensors),
                    .uses = weft_allocate(real->tensor_count, sizeof *state.uses),
                    .weights = weft_allocate(real->weights_count, sizeof *state.weights)};
  const weft_status status = state.tensors != NULL && state.uses != NULL && state.weights != NULL
                                 ? lower_graph(&state)
                                 : WEFT_OUT_OF_MEMORY(error);
  free(state.tensors);
  free(state.uses);
  free(state.weights);
  if (status != WEFT_OK) {
    weft_graph_free(graph);
  }
  return status;
}

weft_status weft_lower_shapes(const weft_graph *real, weft_graph *graph, weft_error *error) {
  weft_clamp *ranges = weft_allocate(real->tensor_count, sizeof *ranges);
  if (ranges == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t t = 0; t < real->tensor_count; t++) {
    ranges[t] = (weft_clamp){-8, 8};
  }
  const weft_status status = weft_lower(real, ranges, graph, error);
  free(ranges);
  return status;
}
