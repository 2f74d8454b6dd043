// Packs a layer whose filters have empty subsets: a pixel to a lane, and one filter at a time.
#include <string.h>

#include "plan/planner.h"

enum { CHUNK_BYTES = 28 << 10 };  // the staged inputs stay in the first-level cache

// What a lane reads under each kernel row: `phases` runs of `columns` pixels, as in weft_staging.
typedef struct {
  size_t phases, columns, runs_per_row, runs;
} slot_grid;

static slot_grid find_grid(const weft_conv *conv, size_t run) {
  const size_t reach = (size_t)(conv->x.kernel - 1) * conv->x.dilation;
  const size_t stride = (size_t)conv->x.stride;
  const size_t runs_per_row = weft_divide_up((size_t)conv->x.output, run);
  return (slot_grid){reach < stride ? reach + 1 : stride, run + reach / stride, runs_per_row,
                     runs_per_row * conv->y.output * conv->batch};
}

// A pointwise layer comes as one column, and runs lie along rows.
static weft_conv lay_flat(weft_conv conv) {
  if (conv.x.output == 1 && conv.x.input == 1 && conv.x.kernel == 1 && conv.x.pad == 0) {
    const weft_axis x = conv.x;
    conv.x = conv.y;
    conv.y = x;
  }
  return conv;
}

// Bytes of one slot of one subset.
static size_t slot_bytes(weft_simd_shape shape) {
  return shape.lanes * WEFT_STEP_WEIGHTS * shape.element_bytes;
}

static weft_sparse_plan plan_geometry(weft_simd_shape shape, const weft_conv *conv, size_t run) {
  const slot_grid grid = find_grid(conv, run);
  const size_t quad = 4 * shape.lanes, channels = (size_t)conv->in_channels;
  const size_t slots = conv->y.kernel * grid.phases * grid.columns;
  const size_t quads = CHUNK_BYTES / (slots * slot_bytes(shape) * (quad / WEFT_STEP_WEIGHTS));
  const size_t chunk = (quads > 0 ? quads : 1) * quad;
  return (weft_sparse_plan){
      .run = run,
      .slots = slots,
      .tiles = weft_divide_up(grid.runs, shape.lanes),
      .chunk = chunk,
      .chunks = weft_divide_up(channels, chunk),
      .in_channels = channels,
      .out_channels = (size_t)conv->out_channels,
      .input_bytes = weft_conv_inputs(conv),
      .flip = weft_flip(conv->activation_type),
      .padding = (uint8_t)conv->in_zero_point,
      .clamp = weft_conv_clamp(conv),
  };
}

// In dot products of the dense kernel; the weights were fitted to measured times.
static double estimate_work(weft_simd_shape shape, const weft_sparse_plan *plan, size_t steps) {
  const double lanes = (double)shape.lanes, run = (double)plan->run;
  const double dots = (double)(steps * 2 * shape.element_bytes) * (run + 2.5);
  const double transposed =
      (double)(plan->slots * weft_divide_up(plan->in_channels, 4 * shape.lanes) +
               plan->run * weft_divide_up(plan->out_channels, 4 * shape.lanes));
  const double per_filter = (double)plan->chunks * (10 + 2 * run) + 3 * run;
  return (double)plan->tiles *
         (dots + 6 * lanes * transposed + (double)plan->out_channels * per_filter);
}

static size_t subset_length(size_t channels, size_t first) {
  return channels - first < WEFT_STEP_WEIGHTS ? channels - first : WEFT_STEP_WEIGHTS;
}

// Appends the steps of up to 8 operands, and clears them. Only counts if `words` is NULL.
static size_t append_steps(weft_simd_shape shape, int16_t *operands, size_t count, uint32_t offset,
                           uint32_t *words) {
  const size_t step_words = weft_step_words(shape);
  for (size_t steps = 0;; steps++) {
    union {
      int16_t elements[WEFT_STEP_WEIGHTS];
      uint8_t bytes[2 * WEFT_STEP_WEIGHTS];
    } weights = {{0}};
    int moved = 0;
    for (size_t i = 0; i < count; i++) {
      // Four staged bytes widen to their even and their odd pair.
      const size_t place = shape.element_bytes == 1 ? i : i / 4 * 4 + i % 2 * 2 + i / 2 % 2;
      moved |= weft_move_weight(shape, &operands[i], weights.bytes, place);
    }
    if (!moved) {
      return steps;
    }
    if (words) {
      words[steps * step_words] = offset;
      memcpy(words + steps * step_words + 1, weights.bytes, 4 * (step_words - 1));
    }
  }
}

// The steps of one filter in one chunk, in the order of their staged inputs.
static size_t pack_chunk(weft_simd_shape shape, const weft_conv *conv, const weft_sparse_plan *plan,
                         const uint8_t *weights, size_t filter, size_t chunk, uint32_t *words) {
  const slot_grid grid = find_grid(conv, plan->run);
  const size_t channels = plan->in_channels, taps = (size_t)conv->y.kernel * conv->x.kernel;
  size_t steps = 0;
  for (size_t c = chunk * plan->chunk; c < channels && c < (chunk + 1) * plan->chunk;
       c += WEFT_STEP_WEIGHTS) {
    for (size_t tap = 0; tap < taps; tap++) {
      int16_t operands[WEFT_STEP_WEIGHTS];
      const size_t count = subset_length(channels, c), x = tap % conv->x.kernel * conv->x.dilation;
      for (size_t i = 0; i < count; i++) {
        operands[i] = weft_operand(conv, filter, weights[(filter * taps + tap) * channels + c + i]);
      }
      const size_t slot = (tap / conv->x.kernel * grid.phases + x % conv->x.stride) * grid.columns +
                          x / conv->x.stride;
      const size_t offset =
          (c % plan->chunk / WEFT_STEP_WEIGHTS * plan->slots + slot) * slot_bytes(shape);
      steps += append_steps(shape, operands, count, (uint32_t)offset,
                            words ? words + steps * weft_step_words(shape) : NULL);
    }
  }
  return steps;
}

// Returns the number of steps. Only counts if `starts` and `words` are NULL.
static size_t pack_steps(weft_simd_shape shape, const weft_conv *conv, const weft_sparse_plan *plan,
                         const uint8_t *weights, uint32_t *starts, uint32_t *words) {
  size_t steps = 0;
  for (size_t chunk = 0; chunk < plan->chunks; chunk++) {
    for (size_t filter = 0; filter < plan->out_channels; filter++) {
      steps += pack_chunk(shape, conv, plan, weights, filter, chunk,
                          words ? words + steps * weft_step_words(shape) : NULL);
      if (starts) {
        *++starts = (uint32_t)(steps * weft_step_words(shape));
      }
    }
  }
  return steps;
}

static uint32_t pixel_offset(size_t image, int64_t y, int64_t x, int64_t height, int64_t width,
                             size_t channels) {
  return y < 0 || y >= height || x < 0 || x >= width
             ? WEFT_NO_PIXEL
             : (uint32_t)(((image * height + y) * width + x) * channels);
}

// Fills the entries of run `index`, which are `lanes` apart.
static void locate_run(const weft_conv *conv, const weft_sparse_plan *plan, size_t index,
                       size_t lanes, uint32_t *sources, uint32_t *targets) {
  const slot_grid grid = find_grid(conv, plan->run);
  const size_t row = index / grid.runs_per_row, image = row / conv->y.output;
  const int64_t y = (int64_t)(row % conv->y.output);
  const int64_t x = (int64_t)(index % grid.runs_per_row * plan->run);
  const int64_t exists = index < grid.runs;  // else the images have no rows
  for (size_t slot = 0; slot < plan->slots; slot++) {
    const int64_t column = (int64_t)(slot % grid.columns);
    const int64_t phase = (int64_t)(slot / grid.columns % grid.phases);
    const int64_t tap = (int64_t)(slot / grid.columns / grid.phases);
    sources[slot * lanes] =
        pixel_offset(image, y * conv->y.stride + tap * conv->y.dilation - conv->y.pad,
                     (x + column) * conv->x.stride + phase - conv->x.pad, exists * conv->y.input,
                     conv->x.input, plan->in_channels);
  }
  for (size_t p = 0; p < plan->run; p++) {
    targets[p * lanes] = pixel_offset(image, y, x + (int64_t)p, exists * conv->y.output,
                                      conv->x.output, plan->out_channels);
  }
}

static bool locate_pixels(weft_planner planner, const weft_conv *conv, weft_sparse_plan *plan) {
  const size_t lanes = planner.shape.lanes, runs = plan->tiles * lanes;
  uint32_t *sources = weft_arena_alloc(planner.arena, runs * plan->slots * sizeof *sources);
  uint32_t *targets = weft_arena_alloc(planner.arena, runs * plan->run * sizeof *targets);
  for (size_t i = 0; sources && targets && i < runs; i++) {
    locate_run(conv, plan, i, lanes, sources + i / lanes * lanes * plan->slots + i % lanes,
               targets + i / lanes * lanes * plan->run + i % lanes);
  }
  plan->sources = sources;
  plan->targets = targets;
  return sources && targets;
}

// Takes each filter's bias and multiplier from its lane of a dense plan.
static bool copy_outputs(weft_planner planner, const weft_block *blocks, weft_sparse_plan *plan) {
  const size_t quad = 4 * planner.shape.lanes;
  weft_sparse_filter *filters =
      weft_arena_alloc(planner.arena, plan->out_channels * sizeof *filters);
  for (size_t f = 0; filters && f < plan->out_channels; f++) {
    const weft_rescales *r = &blocks[f / quad].rescales;
    const size_t lane = f % quad;
    filters[f] = (weft_sparse_filter){
        .mantissa = r->mantissa[lane],
        .addend = (UINT64_C(1) << (31 + r->right[lane])) + r->twice[lane] / 2,
        .twice = r->twice[lane],
        .bias = blocks[f / quad].bias[lane],
        .left = r->left[lane],
        .right = r->right[lane],
    };
    plan->form = r->form > plan->form ? r->form : plan->form;
  }
  plan->filters = filters;
  return filters != NULL;
}

static bool pack(weft_planner planner, const weft_conv *conv, const uint8_t *weights, size_t steps,
                 weft_sparse_plan *plan) {
  uint32_t *starts =
      weft_arena_alloc(planner.arena, (plan->chunks * plan->out_channels + 1) * sizeof *starts);
  uint32_t *words =
      weft_arena_alloc(planner.arena, steps * weft_step_words(planner.shape) * sizeof *words);
  if (!starts || !words) {
    return false;
  }
  pack_steps(planner.shape, conv, plan, weights, starts, words);
  plan->starts = starts;
  plan->steps = words;
  return locate_pixels(planner, conv, plan);
}

// Offsets have 32 bits, and the kernel rescales only in registers.
static bool is_possible(const weft_conv *conv, const weft_conv_plan *dense) {
  const double slots = conv->y.kernel * ((double)conv->x.kernel * conv->x.dilation +
                                         (double)WEFT_MAX_RUN * conv->x.stride);
  bool possible = weft_conv_inputs(conv) < WEFT_NO_PIXEL &&
                  weft_conv_outputs(conv) < WEFT_NO_PIXEL && slots < 1 << 10;
  for (size_t b = 0; possible && b < dense->block_count; b++) {
    possible = dense->blocks[b].rescales.form != WEFT_RESCALE_ANY;
  }
  return possible;
}

// The geometry with the least work for that many steps.
static weft_plan choose_run(weft_simd_shape shape, const weft_conv *conv, size_t steps) {
  weft_plan best = {.kernel = WEFT_KERNEL_SPARSE};
  for (size_t run = WEFT_MIN_RUN; run <= WEFT_MAX_RUN; run++) {
    const weft_sparse_plan geometry = plan_geometry(shape, conv, run);
    const double work = estimate_work(shape, &geometry, steps);
    if (run == WEFT_MIN_RUN || work < best.work) {
      best.sparse = geometry;
      best.work = work;
    }
  }
  return best;
}

bool weft_plan_sparse(weft_planner planner, const weft_conv *layer, const uint8_t *weights,
                      const weft_plan *dense, weft_plan *plan) {
  const weft_simd_shape shape = planner.shape;
  const weft_conv conv = lay_flat(*layer);
  if (!is_possible(&conv, &dense->conv)) {
    return true;
  }
  const weft_plan empty = choose_run(shape, &conv, 0);
  if (empty.work >= dense->work) {
    return true;
  }
  const size_t steps = pack_steps(shape, &conv, &empty.sparse, weights, NULL, NULL);
  weft_plan best = choose_run(shape, &conv, steps);
  if (best.work >= dense->work || steps * weft_step_words(shape) > UINT32_MAX) {
    return true;
  }
  weft_sparse_plan *sparse = &best.sparse;
  sparse->staged_bytes = sparse->chunk / WEFT_STEP_WEIGHTS * sparse->slots * slot_bytes(shape);
  best.scratch_bytes =
      sparse->staged_bytes +
      (sparse->chunks > 1 ? sparse->out_channels * sparse->run * 4 * shape.lanes : 0);
  *plan = best;
  return copy_outputs(planner, dense->conv.blocks, &plan->sparse) &&
         pack(planner, &conv, weights, steps, &plan->sparse);
}
