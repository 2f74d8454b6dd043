// Chooses a layer's layout and tile size: tries a few dozen and keeps the cheapest by a rough cost.
#include <math.h>

#include "driver/tiling.h"

enum {
  COLUMN_CHOICES = 4,  // the widest tile and its halvings
  LOAD_OVERHEAD = 16,  // cycles around a load command
  PASS_OVERHEAD = 8,   // bus words that a slice costs beyond its bytes
};

// A cycle on the bus counts for this much time even when it is hidden: it costs energy, and the
// memory may be slower than the bus.
static const double traffic_weight = 1.5;

typedef struct {
  weft_plan trial, best;
  double best_cost;
  weft_phases y, x;
  uint32_t halo_y, halo_x;  // 0 if gathered
  uint32_t shared_padding;  // columns that can pad both a row and the next, in a full-width tile
  uint32_t channels;        // of the input, in a tile
  bool split;               // filters take several passes
} search;

static bool is_pointwise(const weft_axis *axis) {
  return axis->kernel == 1 && axis->stride == 1 && axis->pad == 0 && axis->input == axis->output;
}

static weft_conv flatten(weft_conv conv) {
  if (is_pointwise(&conv.y) && is_pointwise(&conv.x)) {
    conv.x.input = conv.x.output = conv.batch * conv.y.input * conv.x.input;
    conv.y.input = conv.y.output = conv.batch = 1;
  }
  return conv;
}

// The most input channels that a group of filters reads.
static uint32_t tile_channels(const weft_plan *plan) {
  const uint32_t channels = (uint32_t)plan->conv.in_channels;
  if (!plan->conv.depthwise) {
    return channels;
  }
  const uint32_t multiplier = (uint32_t)plan->conv.out_channels / channels;
  return min_u32(channels, ceil_div(plan->geometry.group_filters - 1, multiplier) + 1);
}

// Copies of a tile's area that one plane holds, and the planes in a tile.
static uint32_t areas_per_plane(const search *s, uint32_t pass_depth) {
  if (!s->trial.gathered) {
    return s->y.count * s->x.count;
  }
  return s->trial.conv.depthwise ? pass_depth : 1;
}

static uint32_t planes(const search *s, uint32_t pass_depth) {
  const weft_plan *plan = &s->trial;
  return plan->gathered && !plan->conv.depthwise
             ? pass_depth
             : ceil_div(s->channels, plan->geometry.subset_size);
}

// A plane is odd, so that a bus word's slots fall in different banks.
static uint32_t largest_plane(const search *s, uint32_t pass_depth) {
  const uint32_t room = s->trial.geometry.buffer_slots / s->trial.buffers / planes(s, pass_depth);
  return room == 0 ? 0 : (room - 1) | 1;
}

// The deepest pass that fits beside the trial's area.
static uint32_t deepest_pass(const search *s) {
  const weft_plan *plan = &s->trial;
  const uint32_t most = plan->conv.depthwise
                            ? min_u32(WEFT_MAX_TAPS, largest_plane(s, 1) / plan->area)
                            : plan->geometry.buffer_slots / plan->buffers / (plan->area | 1);
  return ceil_div(plan->depth, ceil_div(plan->depth, most));
}

// Sums that outlive a pass, and filters too long for the ring to replay, allow only one block.
static uint32_t most_pixels(const search *s) {
  const weft_geometry *geometry = &s->trial.geometry;
  const bool once = s->split || s->trial.depth > geometry->ring_subsets;
  return once ? geometry->block_pixels : geometry->tile_pixels;
}

static double blocks_in_image(const weft_plan *plan) {
  const uint32_t height = (uint32_t)plan->conv.y.output;
  const uint32_t width = (uint32_t)plan->conv.x.output;
  const uint32_t rows[2] = {plan->rows, height % plan->rows};
  const uint32_t columns[2] = {plan->columns, width % plan->columns};
  const uint32_t down[2] = {height / plan->rows, rows[1] != 0};
  const uint32_t across[2] = {width / plan->columns, columns[1] != 0};
  double blocks = 0;
  for (int y = 0; y < 2; y++) {
    for (int x = 0; x < 2; x++) {
      if (down[y] != 0 && across[x] != 0) {
        blocks += (double)down[y] * across[x] * weft_blocks(plan, rows[y], columns[x]);
      }
    }
  }
  return blocks;
}

// Cycles to load one whole tile, over all its passes.
static double load_cycles(const search *s) {
  const weft_plan *plan = &s->trial;
  const weft_conv *conv = &plan->conv;
  const bool merged = plan->gathered && !conv->depthwise && conv->x.dilation == 1;
  const uint32_t run = merged ? (uint32_t)conv->x.kernel : 1;
  const uint32_t loads = plan->gathered ? weft_taps(conv) / run : s->y.count * s->x.count;
  const double pixels = (double)(plan->rows + s->halo_y) * (plan->columns + s->halo_x);
  return loads *
         (pixels * ceil_div(run * s->channels, plan->geometry.group_filters) + LOAD_OVERHEAD);
}

static double trial_cost(const search *s) {
  const weft_plan *plan = &s->trial;
  const weft_conv *conv = &plan->conv;
  const uint32_t bus = plan->geometry.group_filters;
  const double filters = conv->out_channels;
  const double groups = ceil_div((uint32_t)conv->out_channels, bus);
  const double passes = ceil_div(plan->depth, plan->pass_depth);
  const double tiles = (double)ceil_div((uint32_t)conv->y.output, plan->rows) *
                       ceil_div((uint32_t)conv->x.output, plan->columns);
  const double pixels = (double)conv->y.output * conv->x.output;
  const double tile_pixels = plan->rows * plan->columns;

  const double compute = blocks_in_image(plan) * filters * max_u32(plan->depth, WEFT_DRAIN_CYCLES);
  const double tile_load = load_cycles(s);
  const double load = tile_load * tiles * (conv->depthwise || s->split ? groups : 1);
  const double busy = fmax(compute, pixels * groups);
  const double time =
      (plan->buffers == 2 ? fmax(busy, load) + tile_load / passes : busy + load) + tile_pixels;

  const double weights =
      conv->depthwise && !s->split ? 0 : (double)plan->depth * plan->geometry.subset_size;
  const double per_filter =
      (weights + 4 * WEFT_FILTER_WORDS * passes) / bus + (s->split ? passes * PASS_OVERHEAD : 0);
  return time + traffic_weight * (load + tiles * filters * per_filter);
}

static void try_rows(search *s, uint32_t rows, uint32_t shared) {
  weft_plan *plan = &s->trial;
  plan->rows = rows;
  plan->area = (rows + s->halo_y) * plan->pitch + shared;
  plan->pass_depth = s->split ? deepest_pass(s) : plan->depth;
  plan->plane = areas_per_plane(s, plan->pass_depth) * plan->area | 1;
  const double cost = trial_cost(s);
  if (cost < s->best_cost) {
    s->best_cost = cost;
    s->best = *plan;
  }
}

static void try_columns(search *s, uint32_t columns, uint32_t largest_area) {
  weft_plan *plan = &s->trial;
  const uint32_t shared = columns == (uint32_t)plan->conv.x.output ? s->shared_padding : 0;
  plan->columns = columns;
  plan->pitch = columns + s->halo_x - shared;
  const uint32_t rows = min_u32(min_u32((largest_area - shared) / plan->pitch - s->halo_y,
                                        (most_pixels(s) - columns) / plan->pitch + 1),
                                (uint32_t)plan->conv.y.output);
  // A slightly shorter tile may fill its last block better, and a much shorter one starts sooner.
  for (uint32_t fewer = 0; fewer < 3 && fewer < rows; fewer++) {
    try_rows(s, rows - fewer, shared);
  }
  if (rows > 4) {
    try_rows(s, ceil_div(rows, 2), shared);
  }
}

static void try_tiles(search *s) {
  const uint32_t width = (uint32_t)s->trial.conv.x.output;
  const uint32_t block = s->trial.geometry.block_pixels;
  const uint32_t least_depth = s->split ? 1 : s->trial.depth;
  for (s->trial.buffers = 2; s->trial.buffers > 0; s->trial.buffers--) {
    const uint32_t area = largest_plane(s, least_depth) / areas_per_plane(s, least_depth);
    if (area / (1 + s->halo_y) <= s->halo_x) {
      continue;
    }
    uint32_t columns = min_u32(min_u32(area / (1 + s->halo_y) - s->halo_x, most_pixels(s)), width);
    for (int choice = 0; choice < COLUMN_CHOICES; choice++) {
      if (s->trial.conv.y.output > 1) {
        columns = ceil_div(width, ceil_div(width, columns));
      } else if (columns < width && columns > block) {
        columns -= columns % block;
      }
      try_columns(s, columns, area);
      if (columns == 1) {
        break;
      }
      columns = ceil_div(columns, 2);
    }
  }
}

static uint32_t shared_padding(const search *s) {
  const weft_axis *x = &s->trial.conv.x;
  const uint32_t columns = (uint32_t)x->output + s->halo_x;
  const weft_range inside = weft_inside(x, -(int64_t)x->pad, columns);
  return s->x.count > 1 ? 0 : min_u32(s->halo_x, min_u32(inside.first, columns - inside.end));
}

// Windows can share their pixels if every subset lies within one tap.
static void try_shared_windows(search *s) {
  const weft_conv *conv = &s->trial.conv;
  const weft_geometry *geometry = &s->trial.geometry;
  const uint64_t halo_y = weft_halo(&conv->y, s->y, 0);
  const uint64_t halo_x = weft_halo(&conv->x, s->x, 0);
  const bool aligned = conv->depthwise || (uint32_t)conv->in_channels % geometry->subset_size == 0;
  if ((aligned || weft_taps(conv) == 1) && weft_taps(conv) <= WEFT_MAX_TAPS &&
      halo_y < geometry->buffer_slots && halo_x < geometry->buffer_slots) {
    s->halo_y = (uint32_t)halo_y;
    s->halo_x = (uint32_t)halo_x;
    s->shared_padding = shared_padding(s);
    try_tiles(s);
  }
}

void weft_plan_layer(const weft_geometry *geometry, const weft_conv *conv, weft_plan *plan) {
  search s = {.trial = {.geometry = *geometry, .conv = flatten(*conv)},
              .best_cost = INFINITY,
              .y = weft_phases_of(&conv->y),
              .x = weft_phases_of(&conv->x)};
  s.trial.depth = conv->depthwise ? weft_taps(conv)
                                  : ceil_div(weft_taps(conv) * (uint32_t)conv->in_channels,
                                             geometry->subset_size);
  s.channels = tile_channels(&s.trial);
  try_shared_windows(&s);

  s.trial.gathered = true;
  s.halo_y = s.halo_x = s.shared_padding = 0;
  const bool sparse_window = conv->y.dilation > 1 || conv->x.dilation > 1;
  if ((isinf(s.best_cost) || sparse_window) &&
      (!conv->depthwise || s.trial.depth <= WEFT_MAX_TAPS)) {
    try_tiles(&s);
  }
  // Several passes pay only if whole filters leave room for less than a block of pixels.
  const uint64_t pixels = (uint64_t)s.trial.conv.y.output * (uint64_t)s.trial.conv.x.output;
  const uint32_t best_pixels = s.best.rows * s.best.columns;
  if (best_pixels < pixels && best_pixels < geometry->block_pixels) {
    s.split = true;
    try_tiles(&s);
  }
  *plan = s.best;
}
