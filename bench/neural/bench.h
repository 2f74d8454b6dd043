// The parts of the benchmark of the float functions.
#ifndef WEFT_BENCH_NEURAL_BENCH_H
#define WEFT_BENCH_NEURAL_BENCH_H

#include <stdbool.h>

#include "timing.h"

typedef void any_function(void);

typedef struct {
  void *weft, *simd;  // from dlopen; simd may be NULL
  const char *only;   // leaves out the rows whose names lack this
  double seconds;     // for each row
  double limit;       // multiply-adds a second
} bench_setup;

// SimdNeural<name>, or NULL without a library.
any_function *bench_find(void *library, const char *name);

// Seeded numbers from `low` to 1, aligned to a page. Exits if memory runs out.
float *bench_floats(size_t count, float low);

// Exits unless the results agree to `tolerance` of the largest of them.
void bench_compare(const char *name, const float *ours, const float *theirs, size_t count,
                   double tolerance);

typedef struct {
  double log_sum, least;
  size_t count;
} bench_ratios;

void bench_count(bench_ratios *ratios, double ratio);
void bench_summarise(const char *title, const bench_ratios *ratios);

void bench_functions(const bench_setup *setup);
void bench_layers(const bench_setup *setup);

// A square image with padding that keeps its size at a stride of 1. Simd's interface has no groups,
// so they take a call each; `channels` and `filters` are those of one group.
typedef struct {
  int size, channels, filters, kernel, stride, dilation, groups;
} bench_layer;

static inline int bench_pad(const bench_layer *l) { return l->dilation * (l->kernel - 1) / 2; }
static inline int bench_outputs(const bench_layer *l) { return (l->size - 1) / l->stride + 1; }

// The layer on oneDNN in the layouts it prefers. Each run reorders all three tensors.
typedef struct bench_dnnl bench_dnnl;
bench_dnnl *bench_dnnl_open(const bench_layer *layer, float *src, float *weights, float *dst);
void bench_dnnl_run(void *peer);
void bench_dnnl_close(bench_dnnl *peer);

#endif
