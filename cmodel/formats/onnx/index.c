// Looking up a graph's values and a node's attributes by name.
#include <stdlib.h>
#include <string.h>

#include "formats/onnx/model.h"

bool weft_onnx_default_domain(const char *domain) {
  return *domain == '\0' || strcmp(domain, "ai.onnx") == 0;
}

const Onnx__AttributeProto *weft_onnx_attribute(const Onnx__NodeProto *node, const char *name) {
  for (size_t i = 0; i < node->n_attribute; i++) {
    if (strcmp(node->attribute[i]->name, name) == 0) {
      return node->attribute[i];
    }
  }
  return NULL;
}

int64_t weft_onnx_int(const Onnx__NodeProto *node, const char *name, int64_t absent) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(node, name);
  return attribute != NULL ? attribute->i : absent;
}

float weft_onnx_float(const Onnx__NodeProto *node, const char *name, float absent) {
  const Onnx__AttributeProto *attribute = weft_onnx_attribute(node, name);
  return attribute != NULL ? attribute->f : absent;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const weft_onnx_value *)a)->name, ((const weft_onnx_value *)b)->name);
}

weft_onnx_value *weft_onnx_find(const weft_onnx_index *index, const char *name) {
  const weft_onnx_value key = {.name = name};
  return bsearch(&key, index->values, index->count, sizeof key, compare_names);
}

static void define(weft_onnx_index *index, weft_onnx_value value) {
  if (*value.name != '\0') {
    index->values[index->count++] = value;
  }
}

static void list_definitions(const Onnx__GraphProto *graph, weft_onnx_index *index) {
  for (size_t i = 0; i < graph->n_input; i++) {
    define(index, (weft_onnx_value){.name = graph->input[i]->name});
  }
  for (size_t i = 0; i < graph->n_initializer; i++) {
    const Onnx__TensorProto *tensor = graph->initializer[i];
    define(index, (weft_onnx_value){.name = tensor->name, .constant = tensor});
  }
  for (size_t i = 0; i < graph->n_node; i++) {
    const Onnx__NodeProto *node = graph->node[i];
    const Onnx__AttributeProto *value =
        strcmp(node->op_type, "Constant") == 0 ? weft_onnx_attribute(node, "value") : NULL;
    for (size_t o = 0; o < node->n_output; o++) {
      define(index, (weft_onnx_value){.name = node->output[o],
                                      .constant = value != NULL ? value->t : NULL,
                                      .producer = node});
    }
  }
}

// An initialiser may be listed as an input too.
static weft_status merge_repeats(weft_onnx_index *index, weft_error *error) {
  size_t kept = 0;
  for (size_t i = 0; i < index->count; i++) {
    const weft_onnx_value value = index->values[i];
    weft_onnx_value *last = kept > 0 ? &index->values[kept - 1] : NULL;
    if (last == NULL || compare_names(last, &value) != 0) {
      index->values[kept++] = value;
    } else if (last->producer != NULL || value.producer != NULL ||
               (last->constant == NULL) == (value.constant == NULL)) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the value '%.200s' is defined twice", value.name);
    } else if (value.constant != NULL) {
      *last = value;
    }
  }
  index->count = kept;
  return WEFT_OK;
}

static void use(const weft_onnx_index *index, const char *name, const Onnx__NodeProto *node) {
  weft_onnx_value *value = weft_onnx_find(index, name);
  if (value != NULL && value->uses++ == 0) {
    value->consumer = node;
  }
}

weft_status weft_onnx_index_graph(weft_onnx_model *model, const Onnx__GraphProto *graph,
                                  weft_onnx_index *index, weft_error *error) {
  size_t count = graph->n_input + graph->n_initializer;
  for (size_t i = 0; i < graph->n_node; i++) {
    count += graph->node[i]->n_output;
  }
  *index = (weft_onnx_index){.values = weft_onnx_allocate(model, count, sizeof *index->values)};
  if (index->values == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  list_definitions(graph, index);
  qsort(index->values, index->count, sizeof *index->values, compare_names);
  WEFT_TRY(merge_repeats(index, error));
  for (size_t i = 0; i < graph->n_node; i++) {
    for (size_t k = 0; k < graph->node[i]->n_input; k++) {
      use(index, graph->node[i]->input[k], graph->node[i]);
    }
  }
  for (size_t i = 0; i < graph->n_output; i++) {
    use(index, graph->output[i]->name, NULL);
  }
  return WEFT_OK;
}
