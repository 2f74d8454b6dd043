// The geometry of a convolution's plan: what is staged, and in bands of how many rows.
#include "plan/planner.h"

enum {
  BAND_BYTES = 16 << 10,       // a staged band should stay in the first-level cache
  MAX_BAND_BYTES = 256 << 10,  // or, if there is reason to grow it, in the second
  POINTWISE_ROWS = 24,         // a whole number of tiles
  MAX_SPAN = 512,
};

static int64_t extent(weft_axis axis) { return (int64_t)(axis.kernel - 1) * axis.dilation + 1; }

static int64_t padded_size(weft_axis axis) {
  return (int64_t)(axis.output - 1) * axis.stride + extent(axis);
}

static bool is_identity(weft_axis axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output;
}

// The same layer in the form that is cheapest to compute.
static weft_conv simplify(weft_conv conv) {
  conv.y.stride = conv.y.output == 1 ? 1 : conv.y.stride;
  conv.x.stride = conv.x.output == 1 ? 1 : conv.x.stride;
  if (!conv.depthwise && is_identity(conv.y) && is_identity(conv.x)) {
    conv.y.input = conv.y.output = conv.batch * conv.y.input * conv.x.input;
    conv.batch = conv.x.input = conv.x.output = 1;
  }
  return conv;
}

// Only absurd strides, dilations and padding make a padded image dwarf the layer's tensors.
static bool worth_staging(const weft_conv *conv) {
  const double staged = (double)padded_size(conv->y) *
                        (double)(padded_size(conv->x) + conv->x.stride) *
                        (conv->depthwise ? conv->out_channels : conv->in_channels);
  const double tensors = (double)weft_conv_inputs(conv) + (double)weft_conv_outputs(conv);
  return staged < 16 * tensors + 0x1p22 && staged < 0x1p31;
}

static weft_staging plan_staging(const weft_conv *conv) {
  weft_staging staging = {
      .height = (size_t)conv->y.input,
      .width = (size_t)conv->x.input,
      .top = conv->y.pad,

      .channels = (size_t)conv->in_channels,
      .copies = conv->depthwise ? (size_t)(conv->out_channels / conv->in_channels) : 1,
      // A depthwise tap then reads consecutive elements for a whole row of outputs.
      .phases = conv->depthwise ? (size_t)conv->x.stride : 1,
      .stride = (size_t)conv->y.stride,
      .extent = (size_t)extent(conv->y),
      .flip = weft_flip(conv->activation_type),
      .padding = weft_unsigned(conv->activation_type, conv->in_zero_point),
      .verbatim = !conv->depthwise && is_identity(conv->y) && is_identity(conv->x),
  };
  staging.columns = weft_divide_up((size_t)padded_size(conv->x), staging.phases);
  staging.pitch = staging.phases * staging.columns * staging.channels * staging.copies;
  if (conv->depthwise && staging.pitch > WEFT_MAX_QUAD) {
    staging.pitch = weft_divide_up(staging.pitch, WEFT_MAX_QUAD) * WEFT_MAX_QUAD;
  }
  return staging;
}

// How many pixels of a run lie left of padded column `x`.
static size_t pixels_before(const weft_staging *staging, size_t phase, int64_t x) {
  const size_t pixels =
      x <= (int64_t)phase ? 0 : weft_divide_up((size_t)x - phase, staging->phases);
  return pixels < staging->columns ? pixels : staging->columns;
}

static const weft_run *plan_runs(weft_arena *arena, const weft_staging *staging, weft_axis x) {
  const size_t pixel = staging->channels * staging->copies;
  weft_run *runs = weft_arena_alloc(arena, staging->phases * sizeof *runs);
  for (size_t phase = 0; runs && phase < staging->phases; phase++) {
    const size_t first = pixels_before(staging, phase, x.pad);
    const size_t last = pixels_before(staging, phase, (int64_t)x.pad + x.input);
    runs[phase] = (weft_run){
        .before = first * pixel,
        .after = (staging->columns - last) * pixel,
        .source = first < last ? (first * staging->phases + phase - x.pad) * staging->channels : 0,
        .pixels = last - first,
    };
  }
  return runs;
}

// Every band reads all the weights and stages again the rows that it shares with the band before,
// so it grows until those costs are small.
static size_t plan_band_rows(const weft_staging *staging, size_t element_bytes, size_t weight_count,
                             size_t out_height) {
  const size_t row_bytes = staging->pitch * element_bytes;
  size_t bytes = 6 * (staging->extent - 1) * row_bytes + weight_count * element_bytes / 2;
  bytes = bytes < BAND_BYTES ? BAND_BYTES : bytes > MAX_BAND_BYTES ? MAX_BAND_BYTES : bytes;
  const size_t bands =
      weft_divide_up(out_height, weft_divide_up(bytes, staging->stride * row_bytes));
  size_t rows = weft_divide_up(out_height, bands);
  if (staging->verbatim) {
    rows = weft_divide_up(rows, POINTWISE_ROWS) * POINTWISE_ROWS;
  }
  return rows < out_height ? rows : out_height;
}

// As many pixels as fill whole quads, if that is not too many.
static size_t depthwise_span(size_t quad, size_t channels, size_t width) {
  size_t pixels = 1;
  while (pixels * channels % quad != 0 && pixels < width && (pixels + 1) * channels <= MAX_SPAN) {
    pixels++;
  }
  return pixels * channels;
}

// Requantising counts as five steps, and fetching the weights as three pixels.
static double estimate_work(weft_simd_shape shape, const weft_conv_plan *plan) {
  const size_t quad = 4 * shape.lanes;
  const size_t spans = plan->batch * plan->out_height *
                       weft_divide_up(plan->out_width * plan->out_channels, plan->span);
  double dots = 0;
  for (size_t b = 0; b < plan->block_count; b++) {
    const size_t outputs = plan->span - b * quad < quad ? plan->span - b * quad : quad;
    dots += (double)(weft_divide_up(outputs, shape.lanes) * (plan->blocks[b].steps + 5));
  }
  return dots * (double)(spans + 3);
}

// Replaces a dense plan, which `trial` owns, by a sparse one if that is less work.
static bool try_sparse(weft_planner planner, weft_arena *trial, const weft_conv *conv,
                       const uint8_t *weights, weft_plan *plan) {
  weft_plan sparse = {0};
  const bool ok = weft_plan_sparse(planner, conv, weights, plan, &sparse);
  if (sparse.kernel == WEFT_KERNEL_SPARSE) {
    *plan = sparse;
    weft_arena_release(trial);
  }
  return ok;
}

// Chooses the kernel, and packs the weights for it in `trial` or the planner's arena.
static bool pack_weights(weft_planner planner, weft_arena *trial, const weft_conv *conv,
                         const uint8_t *weights, weft_plan *plan) {
  const weft_planner trying = {planner.shape, trial, planner.uncached};
  if (weft_suits_streaming(planner, conv)) {
    if (!weft_pack_streamed(trying, conv, weights, &plan->conv)) {
      return false;
    }
    if (plan->conv.blocks) {
      plan->kernel = WEFT_KERNEL_STREAMED;
      plan->work = (double)weft_conv_macs(conv) / (double)planner.shape.lanes;
      return true;
    }
    weft_arena_release(trial);
  }
  plan->kernel = conv->depthwise ? WEFT_KERNEL_DEPTHWISE : WEFT_KERNEL_DENSE;
  if (!(conv->depthwise ? weft_pack_channelwise : weft_pack_dense)(trying, conv, weights,
                                                                   &plan->conv)) {
    return false;
  }
  plan->work = estimate_work(planner.shape, &plan->conv) * (conv->depthwise ? 1.5 : 1);
  return conv->depthwise || try_sparse(planner, trial, conv, weights, plan);
}

bool weft_plan_conv(weft_planner planner, const weft_conv *conv, const uint8_t *weights,
                    weft_plan *plan) {
  const weft_conv layer = simplify(*conv);
  const size_t weight_count = (size_t)layer.y.kernel * layer.x.kernel * layer.out_channels *
                              (layer.depthwise ? 1 : layer.in_channels);
  if (!worth_staging(&layer)) {
    plan->golden_weights = weft_arena_copy(planner.arena, weights, weight_count);
    return plan->golden_weights != NULL;
  }
  const size_t quad = 4 * planner.shape.lanes, channels = (size_t)layer.out_channels;
  weft_conv_plan *out = &plan->conv;
  *out = (weft_conv_plan){
      .staging = plan_staging(&layer),
      .clamp = weft_conv_clamp(&layer),
      .batch = (size_t)layer.batch,
      .out_height = (size_t)layer.y.output,
      .out_width = (size_t)layer.x.output,
      .out_channels = channels,
      .span = layer.depthwise ? depthwise_span(quad, channels, (size_t)layer.x.output) : channels,
  };
  out->block_count = weft_divide_up(out->span, quad);
  out->band_rows =
      plan_band_rows(&out->staging, planner.shape.element_bytes, weight_count, out->out_height);
  // Whole vectors are staged and read, so the last may reach past the band.
  const size_t staged_rows = (out->band_rows - 1) * out->staging.stride + out->staging.extent;
  plan->scratch_bytes =
      (staged_rows * out->staging.pitch + (size_t)2 * WEFT_MAX_QUAD) * planner.shape.element_bytes;
  out->staging.runs = plan_runs(planner.arena, &out->staging, layer.x);
  weft_arena trial = {0};
  const bool ok = out->staging.runs && pack_weights(planner, &trial, &layer, weights, plan);
  weft_arena_merge(planner.arena, &trial);
  return ok;
}
