#include "graph/node.h"

#include <stdlib.h>

#include "datapath/elements.h"
#include "weft/engine.h"

weft_status weft_check_size(const weft_tensor *tensor, weft_error *error) {
  for (int32_t axis = 0; axis < tensor->shape.rank; axis++) {
    if (tensor->shape.dims[axis] <= 0) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                       "tensor '%.200s' has no elements: its shape is %s", tensor->name,
                       weft_shape_format(&tensor->shape).text);
    }
  }
  if (weft_tensor_bytes(tensor) > WEFT_MAX_TENSOR_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT,
                     "tensor '%.200s' of shape %s is past the limit of %d MiB", tensor->name,
                     weft_shape_format(&tensor->shape).text, (int)(WEFT_MAX_TENSOR_BYTES >> 20));
  }
  return WEFT_OK;
}

weft_status weft_resolve_axis(int32_t rank, int32_t *axis, weft_error *error) {
  if (*axis < -rank || *axis >= rank) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "a tensor of rank %d has no axis %d", rank, *axis);
  }
  *axis += *axis < 0 ? rank : 0;
  return WEFT_OK;
}

weft_status weft_insert_axis(weft_shape *shape, int32_t *axis, weft_error *error) {
  if (shape->rank == WEFT_MAX_RANK) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the output is past the limit of %d axes",
                     WEFT_MAX_RANK);
  }
  WEFT_TRY(weft_resolve_axis(shape->rank + 1, axis, error));
  for (int32_t i = shape->rank++; i > *axis; i--) {
    shape->dims[i] = shape->dims[i - 1];
  }
  shape->dims[*axis] = 1;
  return WEFT_OK;
}

weft_status weft_check_8bit(const weft_tensor *tensor, weft_error *error) {
  if (!weft_is_8bit(tensor->type)) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "tensor '%.200s' is %s; this operator runs on int8 and uint8", tensor->name,
                     weft_dtype_name(tensor->type));
  }
  return WEFT_OK;
}

weft_status weft_node_8bit(const weft_node *node, weft_error *error) {
  return weft_node_is_real(node) ? WEFT_OK : weft_check_8bit(weft_node_input(node, 0), error);
}

weft_status weft_check_quantised(const weft_tensor *tensor, weft_error *error) {
  WEFT_TRY(weft_check_8bit(tensor, error));
  // Within these bounds every product and quotient of scales that a layer needs is a finite float.
  if (!(tensor->scale >= 0x1p-64F && tensor->scale <= 0x1p30F)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%.200s' has no usable scale (%g)",
                     tensor->name, tensor->scale);
  }
  if (weft_saturate(tensor->type, tensor->zero_point) != tensor->zero_point) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%.200s' has zero point %d, outside %s",
                     tensor->name, tensor->zero_point, weft_dtype_name(tensor->type));
  }
  return WEFT_OK;
}

weft_status weft_check_image(const weft_tensor *tensor, weft_error *error) {
  if (tensor->shape.rank != 4) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%.200s' of shape %s is not an NHWC image",
                     tensor->name, weft_shape_format(&tensor->shape).text);
  }
  return WEFT_OK;
}

weft_status weft_node_arity(const weft_node *node, size_t count, weft_error *error) {
  if (node->input_count != count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "%zu inputs where %zu belong", node->input_count,
                     count);
  }
  return WEFT_OK;
}

weft_status weft_node_uniform(const weft_node *node, size_t count, weft_error *error) {
  WEFT_TRY(weft_node_arity(node, count, error));
  for (size_t i = 0; i < count; i++) {
    const weft_tensor *input = weft_node_input(node, i);
    if (input->type != node->output.type) {
      return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "input '%.200s' is %s but the output is %s",
                       input->name, weft_dtype_name(input->type),
                       weft_dtype_name(node->output.type));
    }
  }
  return WEFT_OK;
}

weft_status weft_node_quantised(const weft_node *node, size_t count, weft_error *error) {
  WEFT_TRY(weft_node_uniform(node, count, error));
  if (weft_node_is_real(node)) {
    return WEFT_OK;
  }
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(weft_check_quantised(weft_node_input(node, i), error));
  }
  return weft_check_quantised(&node->output, error);
}

weft_status weft_node_limits(const weft_node *node, int32_t *low, int32_t *high,
                             weft_error *error) {
  *low = weft_lowest(node->output.type);
  *high = *low + 255;
  if (node->clamp != NULL && !weft_node_is_real(node)) {
    WEFT_TRY(weft_check_quantised(&node->output, error));
    *low = weft_quantise_element(&node->output, node->clamp->low);
    *high = weft_quantise_element(&node->output, node->clamp->high);
  }
  return WEFT_OK;
}

weft_status weft_node_finish(const weft_node *node, weft_layer *layer, const weft_shape *shape,
                             weft_error *error) {
  weft_tensor output = node->output;
  output.shape = *shape;
  output.constant = NULL;
  WEFT_TRY(weft_check_size(&output, error));
  layer->op = node->op;
  layer->real = node->real;
  layer->real.clamp = node->clamp != NULL ? *node->clamp : (weft_clamp){-INFINITY, INFINITY};
  layer->input_count = node->input_count;
  layer->inputs = (size_t *)node->inputs;
  layer->output = node->graph->tensor_count;
  WEFT_TRY(weft_graph_add_tensor(node->graph, &output, error));
  return weft_graph_add_layer(node->graph, layer, error);
}

// Runs the layer in a graph of its own, so that the cost does not grow with the real graph.
static weft_status evaluate(const weft_node *node, const weft_layer *layer,
                            const weft_tensor *output, weft_error *error) {
  const size_t count = node->input_count;
  const weft_graph alone = {.tensors = calloc(count + 1, sizeof(weft_tensor))};
  void **buffers = calloc(count + 1, sizeof *buffers);
  size_t *inputs = calloc(count + 1, sizeof *inputs);
  const bool allocated = alone.tensors && buffers && inputs && output->constant;
  if (allocated) {
    for (size_t i = 0; i <= count; i++) {
      alone.tensors[i] = i < count ? *weft_node_input(node, i) : *output;
      buffers[i] = alone.tensors[i].constant;
      inputs[i] = i;
    }
    weft_layer local = *layer;
    local.op = node->op;
    local.input_count = local.output = count;
    local.inputs = inputs;
    weft_golden_operator(&alone, &local, buffers);
  }
  free(alone.tensors);
  free(buffers);
  free(inputs);
  return allocated ? weft_graph_add_tensor(node->graph, output, error) : WEFT_OUT_OF_MEMORY(error);
}

weft_status weft_node_fold(const weft_node *node, weft_layer *layer, const weft_shape *shape,
                           weft_error *error) {
  for (size_t i = 0; i < node->input_count; i++) {
    if (weft_node_input(node, i)->constant == NULL) {
      return weft_node_finish(node, layer, shape, error);
    }
  }
  weft_tensor output = node->output;
  output.shape = *shape;
  WEFT_TRY(weft_check_size(&output, error));
  output.constant = malloc(weft_tensor_bytes(&output));
  const weft_status status = evaluate(node, layer, &output, error);
  free(output.constant);
  return status;
}
