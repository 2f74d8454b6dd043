// One case in memory: a stream, perhaps a layer around it, and the value of each stage.
#ifndef WEFT_VECTORS_CASE_H
#define WEFT_VECTORS_CASE_H

#include "weft/random.h"
#include "weft/vectors.h"

enum { WEFT_PAGE_BYTES = 4096 };

typedef struct {
  weft_array array;  // zeroed if the case lacks the stage
  uint32_t bits;     // in an element
  bool placed;       // whether it lies in memory, at `address`
  uint32_t address;
} weft_stage_data;

// One way to code a stream.
typedef struct {
  unsigned scheme;       // a weft_scheme, or WEFT_SCHEME_PLUGIN
  uint32_t subset_size;  // m
  uint32_t header_bits;  // h; it matters only to header-body
} weft_variant;

// A zeroed case is empty.
typedef struct {
  char name[24];
  char *about;
  uint32_t address;      // of the image
  uint64_t end;          // of all that the case keeps in memory
  weft_variant variant;  // before any fault
  weft_descriptor descriptor;
  unsigned status;
  size_t fault;  // 1 + its index among the design's faults, or 0
  bool depthwise;
  bool has_conv;
  weft_conv conv;  // `filters` points into the stage of that name
  weft_stage_data stages[WEFT_STAGE_COUNT];
} weft_case;

void weft_case_free(weft_case *test);

static inline void *weft_stage_values(const weft_case *test, weft_stage stage) {
  return test->stages[stage].array.data;
}

static inline size_t weft_stage_elements(const weft_case *test, weft_stage stage) {
  const weft_array *array = &test->stages[stage].array;
  return array->data != NULL ? weft_shape_elements(&array->shape) : 0;
}

static inline weft_shape weft_list_shape(size_t count) { return (weft_shape){1, {(int32_t)count}}; }

static inline weft_shape weft_matrix_shape(size_t rows, size_t columns) {
  return (weft_shape){2, {(int32_t)rows, (int32_t)columns}};
}

// Adds a stage that is a copy of `values`, or zeros if that is NULL. `bits` = 0 takes the type's.
weft_status weft_case_add(weft_case *test, weft_stage stage, weft_dtype type, weft_shape shape,
                          uint32_t bits, const void *values, weft_error *error);

// Puts a stage in memory after the others.
weft_status weft_case_locate(weft_case *test, weft_stage stage, uint32_t alignment,
                             weft_error *error);

weft_memory weft_case_memory(const weft_case *test);

// A stream whose regions are addressed from `bytes`.
typedef struct {
  uint8_t *bytes;
  weft_descriptor descriptor;
} weft_draft;

// Encodes with the design's plug-in, or with the smallest of `schemes`. The caller frees the bytes.
weft_status weft_draft_encode(const weft_vector_options *options, uint32_t schemes,
                              weft_variant variant, const weft_plugin_shape *shape,
                              const int8_t *deltas, weft_draft *draft, weft_error *error);

// Makes the image, the descriptor and the variant. Given `random`, it scatters the regions among
// noise; otherwise they follow each other.
weft_status weft_case_place(weft_case *test, const weft_vector_options *options,
                            const weft_draft *draft, weft_random *random, weft_error *error);

// Decodes the descriptor and image as they now are, and adds the stages from `descriptor` to
// `status`. The deltas have `rows` rows.
weft_status weft_case_decode(weft_case *test, const weft_vector_options *options, size_t rows,
                             weft_error *error);

// Adds the stages that hold the fields of a valid stream (fields.c).
weft_status weft_case_add_fields(weft_case *test, weft_error *error);

// b, for a header of a header-body stream.
static inline unsigned weft_body_size(const weft_descriptor *descriptor, unsigned header) {
  return header + (weft_header_bits(descriptor) == 3 && header >= weft_omitted_size(descriptor));
}

// The rest is in layer_case.c.

// All of the above for a weight tensor. `unpruned` and `mask` are NULL unless it was pruned.
weft_status weft_case_add_weights(weft_case *test, const weft_vector_options *options,
                                  uint32_t schemes, const weft_weights *weights,
                                  const uint8_t *unpruned, const uint8_t *mask, weft_random *random,
                                  weft_error *error);

// Then computes the layer, and adds the stages from `input` on.
weft_status weft_case_add_layer(weft_case *test, const weft_vector_options *options,
                                const weft_conv *conv, const uint8_t *input, weft_error *error);

#endif
