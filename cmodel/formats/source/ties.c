// Tensors are tied if they share their storage, or if one is a copy of an embedding. Equal layers
// that are stored apart are fetched apart, so they are not.
#include <zlib.h>

#include "formats/source/catalogue.h"
#include "graph/memory.h"

enum { SAMPLED_WEIGHTS = 8 };

// Sorting brings tied tensors together, with the one to keep first.
typedef struct {
  uint64_t key[2];
  bool embedding;
  size_t index;
} candidate;

static int compare_candidates(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  const int keys = memcmp(a->key, b->key, sizeof a->key);
  if (keys != 0 || a->embedding != b->embedding) {
    return keys != 0 ? keys : b->embedding - a->embedding;
  }
  return (a->index > b->index) - (a->index < b->index);
}

typedef struct {
  // False if the tensor cannot be tied this way.
  bool (*describe)(const source_matrix *matrix, uint64_t key[2]);
  bool (*tied)(const weft_source *source, size_t kept, size_t other);
} tie_rule;

static bool describe_storage(const source_matrix *matrix, uint64_t key[2]) {
  const source_array *values = &matrix->view.parts[SOURCE_VALUES];
  key[0] = (uintptr_t)values->bytes;
  key[1] = source_view_elements(&matrix->view) << 8 | values->type;
  return values->bytes != NULL;
}

// Converters also share one buffer between layers that scale it differently.
static bool same_companions(const weft_source *source, size_t kept, size_t other) {
  bool same = true;
  for (source_part part = SOURCE_MASK; part < SOURCE_PARTS && same; part++) {
    const source_array *a = &source->state->matrices[kept].view.parts[part];
    const source_array *b = &source->state->matrices[other].view.parts[part];
    same = source_array_bytes(a) == source_array_bytes(b) &&
           (a->bytes == b->bytes || memcmp(a->bytes, b->bytes, source_array_bytes(a)) == 0);
  }
  return same;
}

static bool describe_contents(const source_matrix *matrix, uint64_t key[2]) {
  const source_array *values = &matrix->view.parts[SOURCE_VALUES];
  if (matrix->view.rank != 2 || matrix->row_axes != 1) {
    return false;
  }
  key[0] = source_rows(matrix) << 32 | source_columns(matrix);
  key[1] = values->checksum;
  if (values->bytes != NULL) {
    source_matrix corner = *matrix;
    corner.view.dims[1] = weft_min_size(corner.view.dims[1], SAMPLED_WEIGHTS);
    float sample[SAMPLED_WEIGHTS] = {0};
    source_gather(&corner, SOURCE_VALUES, source_rows(matrix) / 2, 1, sample);
    key[1] = crc32_z(0, (const Bytef *)sample, sizeof sample);
    if (values->mapped) {
      source_drop_pages(values->bytes, source_array_bytes(values));
    }
  }
  return true;
}

static bool same_weights(const weft_weights *a, const weft_weights *b) {
  return a->type == b->type && a->block == b->block &&
         memcmp(a->values, b->values, weft_weights_count(a)) == 0 &&
         memcmp(a->scales, b->scales, a->rows * sizeof *a->scales) == 0 &&
         memcmp(a->zero_points, b->zero_points, a->rows * sizeof *a->zero_points) == 0 &&
         (a->block == 0 || memcmp(a->block_scales, b->block_scales,
                                  a->rows * weft_row_blocks(a) * sizeof *a->block_scales) == 0);
}

// One that cannot be read is not tied, and fails later with its message.
static bool copies_embedding(const weft_source *source, size_t kept, size_t other) {
  const weft_quantisation finest = weft_quantisation_default();
  weft_weights a = {0}, b = {0};
  const bool same = source->tensors[kept].role == WEFT_ROLE_EMBEDDING &&
                    weft_source_read(source, kept, &finest, &a, NULL) == WEFT_OK &&
                    weft_source_read(source, other, &finest, &b, NULL) == WEFT_OK &&
                    same_weights(&a, &b);
  weft_weights_free(&a);
  weft_weights_free(&b);
  return same;
}

// Marks it by a NULL name. A tensor that several layers use is no loss, so it is not listed.
static weft_status untie(weft_source *source, size_t kept, size_t other, weft_error *error) {
  const char *name = source->tensors[other].name;
  source->tensors[other].name = NULL;
  if (strcmp(name, source->tensors[kept].name) == 0) {
    return WEFT_OK;
  }
  const weft_source_tensor *tensor = &source->tensors[other];
  const weft_left_out entry = {name,
                               source_text(source, "tied to %.300s", source->tensors[kept].name),
                               weft_shape_elements(&tensor->shape), tensor->stored_bytes, false};
  return source_leave_out(source, entry, error);
}

static weft_status apply(weft_source *source, tie_rule rule, candidate *list, weft_error *error) {
  size_t count = 0;
  for (size_t i = 0; i < source->tensor_count; i++) {
    list[count] = (candidate){{0}, source->tensors[i].role == WEFT_ROLE_EMBEDDING, i};
    count += rule.describe(&source->state->matrices[i], list[count].key);
  }
  qsort(list, count, sizeof *list, compare_candidates);
  for (size_t i = 1, first = 0; i < count; i++) {
    if (memcmp(list[i].key, list[first].key, sizeof list->key) != 0) {
      first = i;
    } else if (rule.tied(source, list[first].index, list[i].index)) {
      WEFT_TRY(untie(source, list[first].index, list[i].index, error));
    }
  }
  count = 0;
  for (size_t i = 0; i < source->tensor_count; i++) {
    source->tensors[count] = source->tensors[i];
    source->state->matrices[count] = source->state->matrices[i];
    count += source->tensors[i].name != NULL;
  }
  source->tensor_count = count;
  return WEFT_OK;
}

weft_status source_merge_ties(weft_source *source, weft_error *error) {
  candidate *list = weft_allocate(source->tensor_count, sizeof *list);
  if (list == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_status status = apply(source, (tie_rule){describe_storage, same_companions}, list, error);
  if (status == WEFT_OK) {
    status = apply(source, (tie_rule){describe_contents, copies_embedding}, list, error);
  }
  free(list);
  return status;
}
