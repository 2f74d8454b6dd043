#include "shrink/rewrite/stored.h"

#include <jansson.h>

#include "datapath/elements.h"

static weft_status list_weights(const weft_graph *graph, stored_model *model) {
  rewriting *job = &model->job;
  job->edits = weft_arena_allocate(&job->arena, graph->weights_count, sizeof *job->edits);
  if (job->edits == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (; job->count < graph->weights_count; job->count++) {
    const weft_weights *weights = &graph->weights[job->count];
    job->edits[job->count] = (layer_edit){.old = weights, .weights = *weights};
  }
  return WEFT_OK;
}

weft_status stored_open(const char *path, const weft_graph *graph, const weft_channels *kept,
                        stored_model *model, weft_error *error) {
  *model = (stored_model){.job = {.path = path, .error = error}, .positions = json_object()};
  WEFT_TRY(graph->layer_count > 0 ? rewriting_open(path, graph, kept, &model->job, error)
                                  : list_weights(graph, model));
  WEFT_TRY(weft_source_open(path, &model->source, error));
  for (size_t i = 0; i < model->source.tensor_count; i++) {
    if (json_object_set_new_nocheck(model->positions, model->source.tensors[i].name,
                                    json_integer((json_int_t)i)) != 0) {
      return WEFT_OUT_OF_MEMORY(error);
    }
  }
  return WEFT_OK;
}

void stored_close(stored_model *model) {
  if (model->job.original.layer_count == 0) {
    model->job.count = 0;  // the weights are the caller's
  }
  rewriting_close(&model->job);
  weft_source_close(&model->source);
  json_decref(model->positions);
}

const source_matrix *stored_matrix(const stored_model *model, const layer_edit *edit) {
  const json_t *position = json_object_get(model->positions, edit->old->name);
  if (position == NULL) {
    return NULL;
  }
  const source_matrix *matrix = &model->source.state->matrices[json_integer_value(position)];
  const size_t count = weft_weights_count(edit->old);
  const bool whole = source_view_elements(&matrix->view) == count &&
                     matrix->view.parts[SOURCE_VALUES].count == count;
  return whole ? matrix : NULL;
}

weft_shape stored_shape(const source_matrix *matrix, const layer_edit *edit) {
  return matrix != NULL ? matrix->view.parts[SOURCE_VALUES].shape : edit->old->shape;
}

size_t stored_place(const source_matrix *matrix, size_t index) {
  if (matrix == NULL) {
    return index;
  }
  const source_view *view = &matrix->view;
  const source_array *array = &view->parts[SOURCE_VALUES];
  size_t place = 0;
  for (int axis = view->rank - 1; index != 0; index /= view->dims[axis--]) {
    place += index % view->dims[axis] * array->strides[axis];
  }
  if (!array->fortran) {
    return place;
  }
  size_t row_major = 0;
  for (int32_t axis = 0; axis < array->shape.rank; axis++) {
    const size_t length = (size_t)array->shape.dims[axis];
    row_major = row_major * length + place % length;
    place /= length;
  }
  return row_major;
}
