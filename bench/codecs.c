// The host codec against zstd, Arm's codec and a plain copy.
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "host.h"
#include "timing.h"

// One weight tensor in every form.
typedef struct {
  size_t positions, zstd_bytes;
  int8_t *deltas, *decoded;
  int16_t *wide;  // as Arm's codec takes them
  uint8_t *stream, *zstd, *arm;
  int arm_bytes;
  weft_descriptor descriptor;
} coded_tensor;

typedef struct {
  weft_codec codec;
  const bench_arm_codec *arm;
  ZSTD_DCtx *zstd;
  coded_tensor *tensors;
  size_t count;
} corpus;

typedef struct {
  const corpus *all;
  int kind;
} job;

static void run_on(const corpus *all, int kind, coded_tensor *t) {
  int16_t *wide = NULL;
  switch (kind) {
    case WEFT_DECODE:
      weft_host_decode(&t->descriptor,
                       (weft_memory){t->stream, weft_region_bytes(&t->descriptor), 0}, t->decoded);
      break;
    case ZSTD_DECODE:
      ZSTD_decompressDCtx(all->zstd, t->decoded, t->positions, t->zstd, t->zstd_bytes);
      break;
    case ARM_DECODE:
      all->arm->decode(t->arm, t->arm_bytes, &wide, 0);
      free(wide);
      break;
    case COPY:
      memcpy(t->decoded, t->deltas, t->positions);
      break;
    case WEFT_ENCODE:
      weft_host_encode(&all->codec, t->deltas, t->positions, t->stream, &t->descriptor);
      break;
    default:
      free(t->arm);
      t->arm = NULL;
      t->arm_bytes = all->arm->encode(t->wide, (int)t->positions, &t->arm, 0);
  }
}

static void run_job(void *context) {
  const job *work = context;
  for (size_t i = 0; i < work->all->count; i++) {
    run_on(work->all, work->kind, &work->all->tensors[i]);
  }
}

static bool restores(const corpus *all, int kind, coded_tensor *t) {
  memset(t->decoded, 0x55, t->positions);
  run_on(all, kind, t);
  return memcmp(t->decoded, t->deltas, t->positions) == 0;
}

static bool code_tensor(const corpus *all, const weft_weights *weights, coded_tensor *t) {
  const weft_layout layout = {.subset_size = all->codec.subset_size};
  t->positions = weft_positions(weights, layout);
  const size_t lines = (t->positions + 63) / 64 * 64;
  t->deltas = aligned_alloc(64, lines);
  t->decoded = aligned_alloc(64, lines);
  t->wide = malloc(t->positions * sizeof *t->wide);
  t->stream = malloc(weft_encode_bound(t->positions));
  t->zstd = malloc(ZSTD_compressBound(t->positions));
  if (!t->deltas || !t->decoded || !t->wide || !t->stream || !t->zstd) {
    return false;
  }
  weft_weights_to_deltas(weights, layout, t->deltas);
  for (size_t i = 0; i < t->positions; i++) {
    t->wide[i] = t->deltas[i];
  }
  t->zstd_bytes = ZSTD_compress(t->zstd, ZSTD_compressBound(t->positions), t->deltas, t->positions,
                                ZSTD_CLEVEL_DEFAULT);
  run_on(all, WEFT_ENCODE, t);
  run_on(all, ARM_ENCODE, t);
  return t->arm_bytes > 0 && restores(all, WEFT_DECODE, t) && restores(all, ZSTD_DECODE, t);
}

static void free_corpus(corpus *all) {
  for (size_t i = 0; all->tensors && i < all->count; i++) {
    coded_tensor *t = &all->tensors[i];
    void *buffers[] = {t->deltas, t->decoded, t->wide, t->stream, t->zstd, t->arm};
    for (size_t b = 0; b < sizeof buffers / sizeof *buffers; b++) {
      free(buffers[b]);
    }
  }
  free(all->tensors);
  ZSTD_freeDCtx(all->zstd);
}

uint32_t bench_schemes_named(const char *name) {
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    if (strcmp(name, weft_scheme_name(scheme)) == 0) {
      return WEFT_SCHEME_BIT(scheme);
    }
  }
  return strcmp(name, "auto") == 0 ? WEFT_ALL_SCHEMES : 0;
}

bool bench_race_codecs(const bench_network *network, const char *scheme, uint32_t subset_size,
                       const bench_arm_codec *arm, double budget, double rates[CODEC_JOBS]) {
  const weft_graph *graph = &network->graph;
  corpus all = {weft_codec_default(), arm, ZSTD_createDCtx(),
                calloc(graph->weights_count, sizeof *all.tensors), graph->weights_count};
  all.codec.schemes = bench_schemes_named(scheme);
  all.codec.subset_size = subset_size;
  bool ok = all.zstd && all.tensors && weft_codec_check(&all.codec, NULL) == WEFT_OK;
  size_t weights = 0;
  for (size_t i = 0; ok && i < all.count; i++) {
    ok = code_tensor(&all, &graph->weights[i], &all.tensors[i]);
    weights += weft_weights_count(&graph->weights[i]);
  }
  if (ok) {
    job jobs[CODEC_JOBS];
    weft_contestant contestants[CODEC_JOBS];
    for (int kind = 0; kind < CODEC_JOBS; kind++) {
      jobs[kind] = (job){&all, kind};
      contestants[kind] = (weft_contestant){.run = run_job, .context = &jobs[kind]};
    }
    weft_race(contestants, CODEC_JOBS, budget);
    for (int kind = 0; kind < CODEC_JOBS; kind++) {
      rates[kind] = (double)weights / contestants[kind].seconds;
    }
  }
  free_corpus(&all);
  return ok;
}
