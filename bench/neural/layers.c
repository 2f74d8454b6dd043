// ConvolutionForward, beside Simd's and oneDNN's.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "weft/neural.h"

// Size, channels, filters, kernel, stride, dilation, groups.
static const bench_layer usual_layers[] = {
    {56, 64, 64, 3, 1, 1, 1},   {28, 128, 128, 3, 1, 1, 1},
    {14, 256, 256, 3, 1, 1, 1}, {7, 512, 512, 3, 1, 1, 1},
    {224, 3, 64, 7, 2, 1, 1},   {56, 64, 256, 1, 1, 1, 1},
    {56, 1, 1, 3, 1, 1, 128},   {0},
};
static const bench_layer other_layers[] = {
    {32, 3, 16, 3, 1, 1, 1},
    {32, 16, 16, 3, 1, 1, 1},
    {16, 32, 32, 3, 1, 1, 1},
    {8, 64, 64, 3, 1, 1, 1},
    {37, 50, 75, 3, 1, 1, 1},
    {13, 192, 384, 3, 1, 1, 1},
    {150, 32, 32, 3, 1, 1, 1},
    {56, 256, 256, 3, 1, 1, 1},
    {5, 8, 8, 3, 1, 1, 1},
    {3, 256, 256, 3, 1, 1, 1},
    {64, 32, 1, 3, 1, 1, 1},
    {32, 16, 32, 3, 2, 1, 1},
    {14, 256, 512, 3, 2, 1, 1},
    {33, 64, 64, 3, 1, 2, 1},
    {27, 48, 128, 5, 1, 1, 1},
    {28, 1, 6, 5, 1, 1, 1},
    {227, 3, 96, 11, 4, 1, 1},
    {200, 1, 1, 7, 1, 1, 1},
    {56, 1, 1, 3, 2, 1, 32},
    {14, 1024, 256, 1, 1, 1, 1},
    {7, 160, 960, 1, 1, 1, 1},
    {112, 32, 16, 1, 1, 1, 1},
    {16, 32, 64, 1, 2, 1, 1},
    {1, 1024, 1000, 1, 1, 1, 1},
    {0},
};

typedef struct {
  __typeof__(SimdNeuralConvolutionForward) *function;
  const bench_layer *layer;
  const float *src, *weights;
  float *dst;
  void *buffer;
  size_t size;
} call;

static void run(void *context) {
  call *c = context;
  const bench_layer l = *c->layer;
  const size_t pad = bench_pad(&l), outputs = bench_outputs(&l);
  for (size_t g = 0; g < (size_t)l.groups; g++) {
    c->function(c->src + g * l.channels * l.size * l.size, l.size, l.size, l.channels,
                c->weights + g * l.filters * l.channels * l.kernel * l.kernel, l.kernel, l.kernel,
                pad, pad, l.stride, l.stride, l.dilation, l.dilation, c->buffer, &c->size,
                c->dst + g * l.filters * outputs * outputs, outputs, outputs, l.filters, 0);
  }
}

// Gives the call the scratch memory that it asks for, and checks its result.
static void prepare(call *c, void *library, const char *name, const float *expected, size_t count) {
  c->function = (__typeof__(c->function))bench_find(library, "ConvolutionForward");
  run(c);
  c->buffer = bench_floats(c->size / sizeof(float) + 1, 0);
  memset(c->dst, 0, count * sizeof(float));
  run(c);
  bench_compare(name, c->dst, expected, count, 2e-5);
}

typedef struct {
  bench_ratios simd, dnnl, dnnl_3x3;
} summary;

static void race(const bench_setup *setup, const bench_layer *l, const char *name, summary *s) {
  const size_t filters = (size_t)l->groups * l->filters,
               length = (size_t)l->channels * l->kernel * l->kernel;
  const size_t count = filters * bench_outputs(l) * bench_outputs(l);
  float *src = bench_floats((size_t)l->groups * l->channels * l->size * l->size + 64, -1);
  float *weights = bench_floats(filters * length + 64, -1);
  float *dst = bench_floats(count + 64, 0), *expected = bench_floats(count, 0);
  bench_dnnl *dnnl = bench_dnnl_open(l, src, weights, expected);
  bench_dnnl_run(dnnl);
  call ours = {.layer = l, .src = src, .weights = weights, .dst = dst}, theirs = ours;
  prepare(&ours, setup->weft, name, expected, count);
  if (setup->simd) {
    prepare(&theirs, setup->simd, "Simd against oneDNN", expected, count);
  }
  weft_contestant rivals[] = {{.run = run, .context = &ours},
                              {.run = bench_dnnl_run, .context = dnnl},
                              {.run = run, .context = &theirs, .seconds = NAN}};
  weft_race(rivals, setup->simd ? 3 : 2, 3 * setup->seconds);
  const double seconds = rivals[0].seconds;
  const double over_dnnl = rivals[1].seconds / seconds, over_simd = rivals[2].seconds / seconds;
  printf("%-48s %9.1f %7.2f %9.2f %5.0f%%\n", name, 1e6 * seconds, over_simd, over_dnnl,
         100 * (double)(count * length) / setup->limit / seconds);
  bench_count(&s->simd, over_simd);
  bench_count(&s->dnnl, over_dnnl);
  if (l->kernel == 3 && l->stride == 1 && l->dilation == 1 && l->groups == 1) {
    bench_count(&s->dnnl_3x3, over_dnnl);
  }
  bench_dnnl_close(dnnl);
  void *all[] = {src, weights, dst, expected, ours.buffer, theirs.buffer};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    free(all[i]);
  }
}

static void table(const bench_setup *setup, const char *title, const bench_layer *layers) {
  summary s = {0};
  printf("\n%-48s %9s %7s %9s %6s\n", title, "us", "x Simd", "x oneDNN", "limit");
  for (const bench_layer *l = layers; l->size; l++) {
    char name[128];
    snprintf(name, sizeof name, "%dx%d stride %d%s, %d -> %d%s, size %d", l->kernel, l->kernel,
             l->stride, l->dilation > 1 ? " dilated" : "", l->groups * l->channels,
             l->groups * l->filters, l->groups > 1 ? " depthwise" : "", l->size);
    if (strstr(name, setup->only)) {
      race(setup, l, name, &s);
    }
  }
  bench_summarise("Against Simd", &s.simd);
  bench_summarise("Against oneDNN", &s.dnnl);
  bench_summarise("Against oneDNN, 3x3 stride 1", &s.dnnl_3x3);
}

void bench_layers(const bench_setup *setup) {
  table(setup, "ConvolutionForward", usual_layers);
  table(setup, "ConvolutionForward, other shapes", other_layers);
}
