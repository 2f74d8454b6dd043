// Convolution and fully connected layers that skip empty subsets. Each lane computes a run of
// pixels, so one filter's step serves a whole tile and no filter waits for another's work.
#include "body/requantise.h"

enum { STEP_DOTS = WEFT_STEP_WEIGHTS / DOT_DEPTH, SUBSETS = LANES / 2 };

// One chunk of one tile.
typedef struct {
  const weft_sparse_filter *filters;
  const uint32_t *steps, *starts;
  vu8 *staged;
  vu32 *partial;  // sums over the chunks before, a run for each filter
  bool first;
  weft_rescale_form form;
  weft_byte_clamp clamp;
} tile_chunk;

// Stages four channels of each lane.
INLINE void store_channels(vu8 *to, vu8 bytes) {
  if (DOT_DEPTH == 4) {
    v_store_elements((dot_element *)to, bytes);
  } else {
    to[0] = (vu8)((vu32)bytes & 0x00ff00ff);
    to[1] = (vu8)((vu32)bytes >> 8 & 0x00ff00ff);
  }
}

// Stages a vector of channels from `channel`. Those past a pixel's last meet weights of 0.
INLINE void stage_slots(bool may_overrun, const weft_sparse_plan *plan, const uint32_t *sources,
                        const uint8_t *input, size_t channel, vu8 *to) {
  const vu8 padding = v_bytes(plan->padding), flip = v_bytes(plan->flip);
  const size_t slots = plan->slots, room = plan->input_bytes - channel;
  for (size_t slot = 0; slot < slots; slot++, sources += LANES, to += STEP_DOTS) {
    vu8 rows[LANES];
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
      const size_t at = sources[lane];
      const uint8_t *from = at == WEFT_NO_PIXEL ? (const uint8_t *)&padding : input + channel + at;
      rows[lane] = may_overrun && at != WEFT_NO_PIXEL && room - at < VECTOR_BYTES
                       ? v_load_part(from, room - at)
                       : v_load(from);
    }
    v_transpose(rows);
    UNROLLED for (size_t i = 0; i < LANES; i++) {
      store_channels(to + i / 2 * slots * STEP_DOTS + i % 2 * (STEP_DOTS / 2), rows[i] ^ flip);
    }
  }
}

static void stage_chunk(const weft_sparse_plan *plan, const uint8_t *input, size_t tile,
                        size_t chunk, vu8 *staged) {
  const uint32_t *sources = plan->sources + tile * plan->slots * LANES;
  const size_t end = min_size((chunk + 1) * plan->chunk, plan->in_channels);
  for (size_t channel = chunk * plan->chunk; channel < end; channel += VECTOR_BYTES) {
    if (channel + VECTOR_BYTES <= end) {
      stage_slots(false, plan, sources, input, channel, staged);
    } else {
      stage_slots(true, plan, sources, input, channel, staged);
    }
    staged += SUBSETS * plan->slots * STEP_DOTS;
  }
}

// A short run keeps two sets of sums, to hide the latency of its dot products.
INLINE void sum_filter(size_t run, tile_chunk job, size_t filter, vu32 sums[WEFT_MAX_RUN]) {
  const bool two_sets = run < 7 && 2 * run <= ACCUMULATORS;
  vu32 others[WEFT_MAX_RUN];
  UNROLLED for (size_t p = 0; p < run; p++) {
    sums[p] = job.first ? (vu32){0} + job.filters[filter].bias : job.partial[filter * run + p];
    others[p] = (vu32){0};
  }
  const uint32_t *end = job.steps + job.starts[filter + 1];
  for (const uint32_t *step = job.steps + job.starts[filter]; step < end; step += 1 + STEP_DOTS) {
    const vu8 *inputs = (const vu8 *)((const uint8_t *)job.staged + step[0]);
    UNROLLED for (size_t d = 0; d < STEP_DOTS; d++) {
      const vu8 weights = v_broadcast(step + 1 + d);
      vu32 *set = two_sets && d % 2 ? others : sums;
      UNROLLED for (size_t p = 0; p < run; p++) {
        set[p] = v_dot(set[p], inputs[p * STEP_DOTS + d], weights);
      }
    }
  }
  UNROLLED for (size_t p = 0; p < run; p++) { sums[p] += others[p]; }
}

INLINE void keep_sums(size_t run, tile_chunk job, size_t first, size_t end) {
  for (size_t filter = first; filter < end; filter++) {
    vu32 sums[WEFT_MAX_RUN];
    sum_filter(run, job, filter, sums);
    UNROLLED for (size_t p = 0; p < run; p++) { job.partial[filter * run + p] = sums[p]; }
  }
}

INLINE void rescale_run(weft_rescale_form form, size_t run, const weft_sparse_filter *filter,
                        const vu32 *sums, vi32 *results) {
  const vu64 mantissa = (vu64){0} + filter->mantissa, addend = (vu64){0} + filter->addend;
  const vu64 twice = (vu64){0} + filter->twice;
  const vector_rescale r = {{mantissa, mantissa},
                            {addend, addend},
                            {twice, twice},
                            (vi32){0} + filter->right,
                            (vu32){0} + filter->left};
  UNROLLED for (size_t p = 0; p < run; p++) { results[4 * p] = rescale(sums[p], &r, form); }
}

// Finishes up to four filters. Each lane of `bytes[p * LANES]` gets their outputs.
INLINE void finish_four(size_t run, tile_chunk job, size_t first, size_t count, vu8 *bytes) {
  vi32 results[4 * WEFT_MAX_RUN];
  for (size_t i = 0; i < 4; i++) {
    const size_t filter = first + (i < count ? i : 0);
    vi32 *to = results + i;
    vu32 sums[WEFT_MAX_RUN];
    sum_filter(run, job, filter, sums);
    RELOAD(to);
    if (job.form == WEFT_RESCALE_PLAIN) {
      rescale_run(WEFT_RESCALE_PLAIN, run, &job.filters[filter], sums, to);
    } else {
      rescale_run(WEFT_RESCALE_SIGNED, run, &job.filters[filter], sums, to);
    }
  }
  UNROLLED for (size_t p = 0; p < run; p++) {
    bytes[p * LANES] = v_transpose_bytes(clamp_quad(results + 4 * p, job.clamp));
  }
}

INLINE void finish_sums(size_t run, tile_chunk job, size_t first, size_t end, vu8 *bytes) {
  for (; first < end; first += 4) {
    finish_four(run, job, first, end - first, bytes++);
  }
}

static void scatter(const uint32_t *targets, const vu8 bytes[LANES], size_t count,
                    uint8_t *output) {
  vu8 rows[LANES];
  UNROLLED for (size_t i = 0; i < LANES; i++) { rows[i] = bytes[i]; }
  v_transpose(rows);
  UNROLLED for (size_t lane = 0; lane < LANES; lane++) {
    if (targets[lane] != WEFT_NO_PIXEL) {
      v_store_part(output + targets[lane], rows[lane], count);
    }
  }
}

// Calls an INLINE function with the length of a run as a constant.
#define FOR_RUN(run, function, ...)        \
  ((run) == 8   ? function(8, __VA_ARGS__) \
   : (run) == 7 ? function(7, __VA_ARGS__) \
   : (run) == 6 ? function(6, __VA_ARGS__) \
   : (run) == 5 ? function(5, __VA_ARGS__) \
                : function(4, __VA_ARGS__))

__attribute__((noinline)) static void keep_chunk(size_t run, const tile_chunk *job,
                                                 weft_range filters) {
  FOR_RUN(run, keep_sums, *job, filters.first, filters.end);
}

__attribute__((noinline)) static void finish_block(size_t run, const tile_chunk *job,
                                                   weft_range filters, vu8 *bytes) {
  FOR_RUN(run, finish_sums, *job, filters.first, filters.end, bytes);
}

static void finish_tile(size_t run, const tile_chunk *job, const uint32_t *targets,
                        weft_range filters, vu8 bytes[WEFT_MAX_RUN][LANES], uint8_t *output) {
  for (size_t first = filters.first; first < filters.end; first += VECTOR_BYTES) {
    const size_t count = min_size(VECTOR_BYTES, filters.end - first);
    finish_block(run, job, (weft_range){first, first + count}, bytes[0]);
    for (size_t p = 0; p < run; p++) {
      scatter(targets + p * LANES, bytes[p], count, output + first);
    }
  }
}

void TIER(sparse)(const weft_plan *whole, const uint8_t *const *inputs, uint8_t *output,
                  weft_worker worker) {
  const weft_sparse_plan plan = whole->sparse;
  weft_range tiles = {0, plan.tiles}, filters = {0, plan.out_channels};
  if (plan.tiles * VECTOR_BYTES >= plan.out_channels) {
    tiles = weft_share(worker, plan.tiles, 1);
  } else {
    filters = weft_share(worker, plan.out_channels, VECTOR_BYTES);
  }
  vu8 *staged = worker.scratch, bytes[WEFT_MAX_RUN][LANES] = {{{0}}};
  for (size_t tile = tiles.first; tile < tiles.end; tile++) {
    for (size_t chunk = 0; chunk < plan.chunks; chunk++) {
      const tile_chunk job = {plan.filters,
                              plan.steps,
                              plan.starts + chunk * plan.out_channels,
                              staged,
                              (vu32 *)staged + plan.staged_bytes / VECTOR_BYTES,
                              chunk == 0,
                              plan.form,
                              plan.clamp};
      stage_chunk(&plan, inputs[0], tile, chunk, staged);
      if (chunk + 1 < plan.chunks) {
        keep_chunk(plan.run, &job, filters);
      } else {
        finish_tile(plan.run, &job, plan.targets + tile * plan.run * LANES, filters, bytes, output);
      }
    }
  }
}
