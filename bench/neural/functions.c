// The 26 functions other than ConvolutionForward, beside Simd's.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "weft/neural.h"

typedef struct {
  const char *name;
  size_t elements, width, height;
  size_t offset;  // from an aligned address
} test_size;

enum { SIZES = 3 };
static const test_size usual_sizes[SIZES] = {
    {"small", 256, 16, 16, 0}, {"odd", 1001, 27, 27, 1}, {"large", 1 << 20, 1024, 768, 0}};
static const test_size other_sizes[SIZES] = {
    {"tiny", 40, 8, 8, 0}, {"medium", 3072, 64, 48, 0}, {"uneven", 30011, 211, 97, 3}};

// Both libraries work on the same memory, so that neither is luckier in the caches.
typedef struct {
  any_function *function;
  size_t size, width, height, border;
  float *src, *dst, *state;
  size_t bytes;
} call;

static const float scalars[25] = {0.75f, 0.5f, -0.25f, 0.125f, -1,    0.3f,   -0.7f, 0.2f,  0.1f,
                                  -0.6f, 0.4f, 0.9f,   -0.8f,  0.15f, -0.35f, 0.55f, -0.1f, 0.2f,
                                  -0.3f, 0.4f, -0.5f,  0.6f,   -0.7f, 0.8f,   -0.9f};

// Defines a runner for the functions that have the type of `example`.
#define RUNNER(name, example, ...)                                 \
  static void name(void *context) {                                \
    const call *c = context;                                       \
    ((__typeof__(SimdNeural##example) *)c->function)(__VA_ARGS__); \
  }

RUNNER(convert, Convert, (const uint8_t *)c->src, c->width, c->width, c->height, c->dst, c->width,
       0)
RUNNER(with_scalar, Pow, c->src, c->size, scalars, c->dst)
RUNNER(product_sum, ProductSum, c->src, c->state, c->size, c->dst)
RUNNER(add_vector, AddVector, c->src, c->size, c->dst)
RUNNER(add_value, AddValue, scalars, c->dst, c->size)
RUNNER(update, UpdateWeights, c->src, c->size, scalars, scalars + 1, c->state, c->dst)
RUNNER(adaptive, AdaptiveGradientUpdate, c->src, c->size, 8, scalars, scalars + 1, c->state, c->dst)
RUNNER(forward, AddConvolution2x2Forward, c->src, c->width + c->border, c->width, c->height,
       scalars, c->dst, c->width)
RUNNER(backward, AddConvolution2x2Backward, c->src, c->width, c->width, c->height, scalars, c->dst,
       c->width + c->border)
RUNNER(sum, AddConvolution2x2Sum, c->src, c->width + c->border, c->state, c->width, c->width,
       c->height, c->dst)
RUNNER(pool, Pooling1x1Max3x3, c->src, c->width, c->width, c->height, c->dst, c->width)
RUNNER(halve, Pooling1x1Max3x3, c->src, c->width, c->width, c->height, c->dst, (c->width + 1) / 2)

static void copy(void *context) {
  const call *c = context;
  memcpy(c->dst, c->src, c->bytes);
}

typedef struct {
  const char *name;
  void (*run)(void *);
  bool image;
  size_t bytes;  // read and written for each element
  size_t kernel;
} function;

// clang-format off
#define OF_SIZE(k) \
  {"AddConvolution" #k "x" #k "Forward", forward, true, 12, k}, \
  {"AddConvolution" #k "x" #k "Backward", backward, true, 12, k}, \
  {"AddConvolution" #k "x" #k "Sum", sum, true, 8, k}

static const function functions[] = {
    {"Convert", convert, true, 5, 0},
    {"DerivativeSigmoid", with_scalar, false, 12, 0},
    {"DerivativeTanh", with_scalar, false, 12, 0},
    {"DerivativeRelu", with_scalar, false, 12, 0},
    {"Pow", with_scalar, false, 8, 0},
    {"ProductSum", product_sum, false, 8, 0},
    {"AddVectorMultipliedByValue", with_scalar, false, 12, 0},
    {"AddVector", add_vector, false, 12, 0},
    {"AddValue", add_value, false, 8, 0},
    {"UpdateWeights", update, false, 20, 0},
    {"AdaptiveGradientUpdate", adaptive, false, 20, 0},
    OF_SIZE(2), OF_SIZE(3), OF_SIZE(4), OF_SIZE(5),
    {"Pooling1x1Max3x3", pool, true, 8, 0},
    {"Pooling2x2Max2x2", halve, true, 5, 0},
    {"Pooling2x2Max3x3", halve, true, 5, 0},
};
// clang-format on

// `count` covers dst and state, which follows it.
static void check(const function *f, call *ours, call *theirs, size_t count) {
  float *before = bench_floats(2 * count, 0), *result = before + count;
  memcpy(ours->dst, before, count * sizeof(float));
  f->run(ours);
  memcpy(result, ours->dst, count * sizeof(float));
  memcpy(ours->dst, before, count * sizeof(float));
  f->run(theirs);
  bench_compare(f->name, result, theirs->dst, count, 1e-3);
  free(before);
}

// Prints one cell and returns its ratio to Simd, or NaN.
static double race(const bench_setup *setup, const function *f, const test_size *s) {
  const size_t elements = f->image ? s->width * s->height : s->elements;
  // Each array starts a third of a page further on, with room for Simd to read past it.
  const size_t room =
      ((f->image ? (s->width + 4) * (s->height + 4) : elements) / 1024 + 1) * 1024 + 336;
  float *memory = bench_floats(4 * room, 0.01f), *src = memory + s->offset;
  call ours = {bench_find(setup->weft, f->name),
               elements,
               s->width,
               s->height,
               f->kernel - 1,
               src,
               src + room,
               src + 2 * room,
               elements * f->bytes / 2};
  call theirs = ours, copier = ours;
  copier.dst = bench_floats(3 * room, 0);
  theirs.function = bench_find(setup->simd, f->name);
  if (setup->simd) {
    check(f, &ours, &theirs, 2 * room);
  }
  // Repeated products would otherwise sink into slow subnormals.
  memset(ours.dst, 0, room * sizeof(float));
  weft_contestant rivals[] = {{.run = f->run, .context = &ours},
                              {.run = copy, .context = &copier},
                              {.run = f->run, .context = &theirs, .seconds = NAN}};
  weft_race(rivals, setup->simd ? 3 : 2, setup->seconds);
  const double limit =
      f->kernel ? (double)(elements * f->kernel * f->kernel) / setup->limit : rivals[1].seconds;
  const double seconds = rivals[0].seconds, ratio = rivals[2].seconds / seconds;
  printf(" | %9.0f %6.2f %4.0f%%", 1e9 * seconds, ratio, 100 * limit / seconds);
  free(memory);
  free(copier.dst);
  return ratio;
}

static void table(const bench_setup *setup, const test_size *sizes) {
  bench_ratios ratios = {0};
  printf("\n%26s", "elements, image");
  for (size_t i = 0; i < SIZES; i++) {
    printf(" | %7zu, %4zu x %-4zu  ", sizes[i].elements, sizes[i].width, sizes[i].height);
  }
  printf("\n%26s", "");
  for (size_t i = 0; i < SIZES; i++) {
    printf(" | %6s ns x Simd limit", sizes[i].name);
  }
  puts("");
  for (size_t f = 0; f < sizeof functions / sizeof *functions; f++) {
    if (strstr(functions[f].name, setup->only)) {
      printf("%-26s", functions[f].name);
      for (size_t i = 0; i < SIZES; i++) {
        bench_count(&ratios, race(setup, &functions[f], &sizes[i]));
      }
      puts("");
    }
  }
  bench_summarise("Against Simd", &ratios);
}

void bench_functions(const bench_setup *setup) {
  puts("The limit is that of multiply-adds for convolutions, else memcpy moving as many bytes.");
  table(setup, usual_sizes);
  table(setup, other_sizes);
}
