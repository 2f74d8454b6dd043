// Walks a planned layer tile by tile, and makes its commands.
#include "driver/slicer.h"
#include "driver/tiling.h"

typedef struct {
  const weft_job *job;
  const weft_plan *plan;
  weft_command_sink sink;
  void *context;
  weft_error *error;
  weft_tile tile;
  uint32_t tiles_loaded;
  weft_range filters;  // those applied to every tile before the next filters are
  bool kept;           // the store holds the depthwise weights of `filters`
  weft_slicer slicer;
} walk;

// Fetches the shortest slice that holds what `record` takes from subset `first` on.
static weft_status emit_stream(walk *w, uint32_t first, weft_stream_record record) {
  const uint32_t granule = weft_slice_granule(w->job->stream);
  record.opcode = WEFT_OPCODE_STREAM;
  record.skip = first % granule;
  first -= record.skip;
  const uint32_t wanted = record.skip + record.filters * record.taps * record.subsets;
  weft_descriptor slice;
  WEFT_TRY(
      weft_slicer_cut(&w->slicer, first, ceil_div(wanted, granule) * granule, &slice, w->error));
  w->sink(
      w->context,
      &(weft_command){
          .kind = WEFT_COMMAND_STREAM, .stream = record, .slice = &slice, .first_subset = first});
  return WEFT_OK;
}

static void emit_tap(const walk *w, uint32_t index, uint32_t offset) {
  w->sink(w->context,
          &(weft_command){.kind = WEFT_COMMAND_TAP, .tap = {WEFT_OPCODE_TAP, index, offset}});
}

static void emit_taps(const walk *w) {
  const weft_plan *plan = w->plan;
  if (plan->gathered) {
    for (uint32_t tap = 0; tap < (plan->conv.depthwise ? plan->pass_depth : 1); tap++) {
      emit_tap(w, tap, tap * plan->area);
    }
    return;
  }
  const weft_phases y = weft_phases_of(&plan->conv.y);
  const weft_phases x = weft_phases_of(&plan->conv.x);
  for (uint32_t tap = 0; tap < weft_taps(&plan->conv); tap++) {
    const uint32_t tap_y = tap / (uint32_t)plan->conv.x.kernel;
    const uint32_t tap_x = tap % (uint32_t)plan->conv.x.kernel;
    emit_tap(w, tap,
             (tap_y % y.count * x.count + tap_x % x.count) * plan->area +
                 tap_y / y.count * y.shift * plan->pitch + tap_x / x.count * x.shift);
  }
}

static void load_tile(walk *w) {
  const weft_plan *plan = w->plan;
  w->tile.slot = w->tiles_loaded++ % plan->buffers * (plan->geometry.buffer_slots / 2);
  weft_tile_loads(w->job, &w->tile, w->sink, w->context);
}

static void emit_compute(const walk *w, weft_range group, bool retire) {
  const weft_conv *conv = &w->plan->conv;
  const weft_tile *tile = &w->tile;
  const uint32_t pixel =
      (tile->image * (uint32_t)conv->y.output + tile->y) * (uint32_t)conv->x.output + tile->x;
  const weft_compute_record record = {
      .opcode = WEFT_OPCODE_COMPUTE,
      .resume = tile->depth.first > 0,
      .suspend = tile->depth.end < w->plan->depth,
      .retire = retire,
      .filters = group.end - group.first,
      .slot = tile->slot,
      .blocks = weft_blocks(w->plan, tile->rows, tile->columns),
      .rows = tile->rows,
      .columns = tile->columns,
      .address = w->job->output + pixel * (uint32_t)conv->out_channels + group.first};
  w->sink(w->context, &(weft_command){.kind = WEFT_COMMAND_COMPUTE,
                                      .compute = record,
                                      .first_filter = group.first,
                                      .first_depth = tile->depth.first});
}

static weft_range group_from(const walk *w, uint32_t filter) {
  return (weft_range){filter, min_u32(filter + w->plan->geometry.group_filters, w->filters.end)};
}

// The usual case: one stream takes every filter past the tile.
static weft_status convolve_whole(walk *w) {
  const weft_plan *plan = w->plan;
  const uint32_t taps = plan->gathered ? 1 : weft_taps(&plan->conv);
  w->tile.depth = (weft_range){0, plan->depth};
  load_tile(w);
  WEFT_TRY(
      emit_stream(w, 0,
                  (weft_stream_record){
                      .taps = taps, .subsets = plan->depth / taps, .filters = w->filters.end}));
  for (weft_range group = group_from(w, 0); group.first < group.end;
       group = group_from(w, group.end)) {
    emit_compute(w, group, group.end == w->filters.end);
  }
  return WEFT_OK;
}

// COMPUTE comes first: the streams do not fit the queues, so it must already be taking them.
static weft_status convolve_pass(walk *w, weft_range group) {
  const weft_range depth = w->tile.depth;
  load_tile(w);
  emit_compute(w, group, true);
  for (uint32_t filter = group.first; filter < group.end; filter++) {
    WEFT_TRY(emit_stream(
        w, filter * w->plan->depth + depth.first,
        (weft_stream_record){.taps = 1, .subsets = depth.end - depth.first, .filters = 1}));
    if (filter == group.first) {
      w->slicer.mark = w->slicer.here;
    }
  }
  return WEFT_OK;
}

// Puts the pass's taps of `w->filters` in the store, each `subsets` long.
static weft_status keep_weights(walk *w, uint32_t subsets) {
  const uint32_t m = w->plan->geometry.subset_size;
  const uint32_t row = ceil_div((uint32_t)w->plan->conv.out_channels, m);
  const weft_range taps = w->tile.depth;
  const uint32_t together = subsets == row ? taps.end - taps.first : 1;
  for (uint32_t tap = taps.first; tap < taps.end; tap += together) {
    const weft_stream_record record = {.keep = 1,
                                       .rewind = tap == taps.first,
                                       .taps = 1,
                                       .subsets = together * subsets,
                                       .filters = 1};
    WEFT_TRY(emit_stream(w, tap * row + w->filters.first / m, record));
  }
  w->kept = w->plan->pass_depth == w->plan->depth;
  return WEFT_OK;
}

static weft_status depthwise_pass(walk *w, weft_range group) {
  const weft_conv *conv = &w->plan->conv;
  const uint32_t m = w->plan->geometry.subset_size;
  const uint32_t multiplier = (uint32_t)(conv->out_channels / conv->in_channels);
  const uint32_t filters = group.end - group.first;
  const uint32_t step = ceil_div(w->filters.end - w->filters.first, m);
  w->tile.first_channel = group.first / multiplier;
  w->tile.channels = (group.end - 1) / multiplier + 1 - w->tile.first_channel;
  load_tile(w);
  if (!w->kept) {
    WEFT_TRY(keep_weights(w, step));
  }
  const weft_depthwise_record record = {
      .opcode = WEFT_OPCODE_DEPTHWISE,
      .taps = w->tile.depth.end - w->tile.depth.first,
      .filters = filters,
      .run = min_u32(multiplier, filters),
      .first_run = min_u32(multiplier - group.first % multiplier, filters),
      .first = (group.first - w->filters.first) / m,
      .step = step};
  w->sink(w->context, &(weft_command){.kind = WEFT_COMMAND_DEPTHWISE,
                                      .depthwise = record,
                                      .first_filter = group.first,
                                      .first_depth = w->tile.depth.first});
  emit_compute(w, group, true);
  return WEFT_OK;
}

static weft_status walk_tile(walk *w) {
  const weft_plan *plan = w->plan;
  if (!plan->conv.depthwise && plan->pass_depth == plan->depth) {
    return convolve_whole(w);
  }
  for (weft_range group = group_from(w, w->filters.first); group.first < group.end;
       group = group_from(w, group.end)) {
    for (uint32_t first = 0; first < plan->depth; first += plan->pass_depth) {
      w->tile.depth = (weft_range){first, min_u32(first + plan->pass_depth, plan->depth)};
      WEFT_TRY(plan->conv.depthwise ? depthwise_pass(w, group) : convolve_pass(w, group));
    }
  }
  return WEFT_OK;
}

static weft_status walk_images(walk *w) {
  const weft_plan *plan = w->plan;
  const uint32_t height = (uint32_t)plan->conv.y.output;
  const uint32_t width = (uint32_t)plan->conv.x.output;
  weft_tile *tile = &w->tile;
  for (tile->image = 0; tile->image < (uint32_t)plan->conv.batch; tile->image++) {
    for (tile->y = 0; tile->y < height; tile->y += plan->rows) {
      tile->rows = min_u32(plan->rows, height - tile->y);
      for (tile->x = 0; tile->x < width; tile->x += plan->columns) {
        tile->columns = min_u32(plan->columns, width - tile->x);
        WEFT_TRY(walk_tile(w));
      }
    }
  }
  return WEFT_OK;
}

// A depthwise layer takes as many groups as the store holds across all the tiles, then the next.
static uint32_t filters_at_once(const weft_plan *plan) {
  const uint32_t filters = (uint32_t)plan->conv.out_channels;
  const uint32_t group = plan->geometry.group_filters;
  if (!plan->conv.depthwise) {
    return filters;
  }
  if (plan->pass_depth < plan->depth) {
    return group;
  }
  const uint32_t room =
      weft_kept_subsets(&plan->geometry) / weft_taps(&plan->conv) * plan->geometry.subset_size;
  return filters <= room ? filters : room - room % group;
}

static weft_status check_stream(const weft_job *job, weft_error *error) {
  const weft_plan *plan = job->plan;
  const uint32_t m = plan->geometry.subset_size;
  const uint32_t filters = (uint32_t)plan->conv.out_channels;
  if (!weft_descriptor_legal(job->stream)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the weight stream's descriptor is illegal");
  }
  if (1U << job->stream->subset_log2 != m) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "the weights are in subsets of %u, but the hardware takes subsets of %u",
                     1U << job->stream->subset_log2, (unsigned)m);
  }
  if (job->stream->subsets !=
      (uint64_t)plan->depth * (plan->conv.depthwise ? ceil_div(filters, m) : filters)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the weight stream's length does not fit the layer");
  }
  return WEFT_OK;
}

weft_status weft_job_commands(const weft_job *job, weft_command_sink sink, void *context,
                              weft_error *error) {
  WEFT_TRY(check_stream(job, error));
  const weft_plan *plan = job->plan;
  walk w = {.job = job,
            .plan = plan,
            .sink = sink,
            .context = context,
            .error = error,
            .tile.channels = (uint32_t)plan->conv.in_channels,
            .slicer = {job, {*job->stream, 0}, {*job->stream, 0}}};
  const uint32_t filters = (uint32_t)plan->conv.out_channels;
  const uint32_t at_once = filters_at_once(plan);
  emit_taps(&w);
  for (uint32_t first = 0; first < filters; first += at_once) {
    w.filters = (weft_range){first, min_u32(first + at_once, filters)};
    w.kept = false;
    WEFT_TRY(walk_images(&w));
  }
  return WEFT_OK;
}
