// Compares the cycle model with the RTL on seeded random layers, weights and memories.
//
// Usage: weft_accelerator_accuracy FIRST_SEED COUNT [WORST_PERCENT_NOT_LISTED]
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "weft/cycles.h"
#include "weft/driver.h"
#include "weft/host.h"
#include "weft/sparsity.h"
#include "weft/synthetic.h"

enum { SHORTEST = 10000, LONGEST = 150000 };  // cycles in a layer that counts
static const char *const CONFIGURATIONS[] = {"small", "base", "wide"};
static const char *const MEMORIES[] = {"sram", "lpddr4", "flash", "random"};
enum { MEMORY_COUNT = sizeof MEMORIES / sizeof *MEMORIES };

typedef struct {
  uint64_t seed;
  weft_rtl_options options;
  weft_pruning pruning;
  weft_graph graph;
  weft_image image;
  weft_layer_cost predicted, counted;
} trial;

static void clear(trial *t) {
  weft_image_free(&t->image);
  weft_graph_free(&t->graph);
}

static weft_status choose_platform(trial *t, weft_random *random, weft_error *error) {
  weft_memory_timing *memory = &t->options.memory;
  WEFT_TRY(weft_hardware_named(CONFIGURATIONS[t->seed % 3], &t->options.hardware, error));
  if (t->seed % MEMORY_COUNT < MEMORY_COUNT - 1) {
    return weft_memory_named(MEMORIES[t->seed % MEMORY_COUNT], memory, error);
  }
  memory->name = "random";
  memory->latency = (uint32_t)weft_random_range(random, 1, 200);
  memory->bytes_per_cycle = exp2(weft_random_range(random, -10, 70) / 10.0);
  return WEFT_OK;
}

static weft_status choose_layer(trial *t, weft_random *random, weft_error *error) {
  const int32_t size = 2 << weft_random_range(random, 1, 5);
  const weft_conv conv = weft_random_conv(random, size, 8 << weft_random_range(random, 0, 6));
  weft_codec codec = weft_codec_default();
  codec.schemes = t->options.hardware.schemes & (weft_random_percent(random, 50) ? ~0U : 3U);
  t->pruning.sparsity = fmax(weft_random_range(random, -7, 9), 0) / 10;
  t->pruning.group = (weft_group){1, 8U << weft_random_range(random, 0, 2)};
  t->predicted.cycles = 0;
  if (weft_conv_macs(&conv) > (uint64_t)LONGEST * t->options.hardware.macs ||
      conv.y.kernel * conv.x.kernel * conv.in_channels * (conv.depthwise ? 1 : conv.out_channels) >
          1 << 20) {
    return WEFT_OK;
  }
  weft_graph *graph = &t->graph;
  WEFT_TRY(weft_synthetic_graph(&conv, random, graph, error));
  WEFT_TRY(weft_prune(graph->weights, 1, &t->pruning, NULL, NULL, error));
  WEFT_TRY(weft_image_build(graph->weights, 1, &codec, 1, weft_host_encode, &t->image, error));
  weft_profile *profiles = NULL;
  WEFT_TRY(weft_profiles_create(graph, &t->image, weft_host_decode, &profiles, error));
  const weft_status status = weft_predict_graph(&t->options.hardware, &t->options.memory, graph,
                                                profiles, &t->predicted, error);
  weft_profiles_free(graph, profiles);
  return status;
}

static weft_status simulate(trial *t, weft_error *error) {
  weft_engine *engine = NULL;
  void **tensors = NULL;
  weft_status status = weft_rtl_create(&t->graph, &t->image, &t->options, &engine, error);
  if (status == WEFT_OK) {
    status = weft_tensors_create(&t->graph, &tensors, error);
  }
  if (status == WEFT_OK) {
    status = weft_walk(&t->graph, engine, tensors, error);
    t->counted = weft_rtl_cost(engine, 0);
  }
  weft_tensors_free(tensors);
  weft_engine_free(engine);
  return status;
}

// Draws layers until one is of a length that counts.
static weft_status run_trial(trial *t, weft_error *error) {
  weft_random random = {t->seed};
  WEFT_TRY(choose_platform(t, &random, error));
  while (t->counted.cycles <= SHORTEST) {
    clear(t);
    WEFT_TRY(choose_layer(t, &random, error));
    if (t->predicted.cycles > SHORTEST * 3 / 4 && t->predicted.cycles < LONGEST) {
      WEFT_TRY(simulate(t, error));
    }
  }
  if (t->predicted.weight_bytes != t->counted.weight_bytes ||
      t->predicted.other_read_bytes != t->counted.other_read_bytes ||
      t->predicted.written_bytes != t->counted.written_bytes) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the predicted bytes are wrong");
  }
  return WEFT_OK;
}

static void describe(const trial *t, double percent) {
  const weft_conv *conv = &t->graph.layers[0].conv;
  const weft_memory_timing *memory = &t->options.memory;
  printf("%+6.1f%% of %6" PRIu64 ", seed %" PRIu64
         ": %s, latency %u, %.1f B/cycle; %s%d>%d, %dx%dx%d out, %dx%d kernel, %.0f%% pruned\n",
         percent, t->counted.cycles, t->seed, t->options.hardware.name, memory->latency,
         memory->bytes_per_cycle, conv->depthwise ? "depthwise " : "", conv->in_channels,
         conv->out_channels, conv->batch, conv->y.output, conv->x.output, conv->y.kernel,
         conv->x.kernel, 100 * t->pruning.sparsity);
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: %s FIRST_SEED COUNT [WORST_PERCENT_NOT_LISTED]\n", argv[0]);
    return 2;
  }
  const uint64_t first = strtoull(argv[1], NULL, 10);
  const double listed = argc > 3 ? strtod(argv[3], NULL) : 5;
  struct {
    unsigned layers, beyond;
    double sum, worst;
  } errors[MEMORY_COUNT] = {0};
  for (uint64_t seed = first; seed < first + strtoull(argv[2], NULL, 10); seed++) {
    trial t = {.seed = seed};
    weft_error error;
    if (run_trial(&t, &error) != WEFT_OK) {
      fprintf(stderr, "seed %" PRIu64 ": %s\n", seed, error.message);
      clear(&t);
      return 1;
    }
    const double percent = 100 * ((double)t.predicted.cycles / (double)t.counted.cycles - 1);
    if (fabs(percent) > listed) {
      describe(&t, percent);
    }
    const size_t m = seed % MEMORY_COUNT;
    errors[m].layers++;
    errors[m].beyond += fabs(percent) > 5;
    errors[m].sum += fabs(percent);
    errors[m].worst = fmax(errors[m].worst, fabs(percent));
    clear(&t);
  }
  printf("memory  layers  mean error  worst  beyond 5%%\n");
  for (size_t m = 0; m < MEMORY_COUNT; m++) {
    printf("%-7s %6u %10.2f%% %5.1f%% %10u\n", MEMORIES[m], errors[m].layers,
           errors[m].sum / fmax(errors[m].layers, 1), errors[m].worst, errors[m].beyond);
  }
  return 0;
}
