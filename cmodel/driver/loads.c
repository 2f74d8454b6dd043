// The load commands that bring one tile of the input, with its padding, into the activation buffer.
#include "driver/tiling.h"

typedef struct {
  const weft_job *job;
  const weft_tile *tile;
  weft_command_sink sink;
  void *context;
  weft_command held;  // one command waits here, since the last must publish the tile
} loader;

// For each of some pixels of a tile, the bytes that start at one tap and channel.
typedef struct {
  uint32_t tap_y, tap_x, channel, bytes;
  uint32_t rows;
  weft_range columns;
  uint32_t slot, first_byte;  // where they go for the tile's first pixel
} patch;

static void emit(loader *l, const patch *p, weft_range rows, weft_range columns, bool fill) {
  if (rows.first >= rows.end || columns.first >= columns.end) {
    return;
  }
  if (l->held.load.rows != 0) {
    l->sink(l->context, &l->held);
  }
  const weft_plan *plan = l->job->plan;
  const weft_conv *conv = &plan->conv;
  const uint32_t y = (uint32_t)weft_input_of(&conv->y, l->tile->y + rows.first, p->tap_y);
  const uint32_t x = (uint32_t)weft_input_of(&conv->x, l->tile->x + columns.first, p->tap_x);
  const uint32_t pixel =
      (l->tile->image * (uint32_t)conv->y.input + y) * (uint32_t)conv->x.input + x;
  l->held.load = (weft_load_record){
      .slot = p->slot + rows.first * plan->pitch + columns.first,
      .first_byte = p->first_byte,
      .fill = fill,
      .rows = rows.end - rows.first,
      .columns = columns.end - columns.first,
      .bytes = p->bytes,
      .address = fill ? 0 : l->job->input + pixel * (uint32_t)conv->in_channels + p->channel};
}

// Those of `columns` for which `tap` reads the image.
static weft_range columns_inside(const loader *l, uint32_t tap, weft_range columns) {
  const weft_axis *x = &l->job->plan->conv.x;
  const weft_range inside = weft_inside(x, weft_input_of(x, l->tile->x + columns.first, tap),
                                        columns.end - columns.first);
  return (weft_range){columns.first + inside.first, columns.first + inside.end};
}

// Reads the part that lies in the image, and fills the frame around it.
static void load_patch(loader *l, const patch *p) {
  if (p->columns.first >= p->columns.end) {
    return;
  }
  const weft_axis *y = &l->job->plan->conv.y;
  const weft_range rows = weft_inside(y, weft_input_of(y, l->tile->y, p->tap_y), p->rows);
  const weft_range columns = columns_inside(l, p->tap_x, p->columns);
  emit(l, p, rows, columns, false);
  emit(l, p, (weft_range){0, rows.first}, p->columns, true);
  emit(l, p, rows, (weft_range){p->columns.first, columns.first}, true);
  emit(l, p, rows, (weft_range){columns.end, p->columns.end}, true);
  emit(l, p, (weft_range){rows.end, p->rows}, p->columns, true);
}

static void load_phases(loader *l) {
  const weft_plan *plan = l->job->plan;
  const weft_tile *tile = l->tile;
  const weft_phases y = weft_phases_of(&plan->conv.y);
  const weft_phases x = weft_phases_of(&plan->conv.x);
  patch p = {.channel = tile->first_channel, .bytes = tile->channels, .slot = tile->slot};
  for (p.tap_y = 0; p.tap_y < y.count; p.tap_y++) {
    p.rows = tile->rows + (uint32_t)weft_halo(&plan->conv.y, y, p.tap_y);
    for (p.tap_x = 0; p.tap_x < x.count; p.tap_x++) {
      p.columns.end = tile->columns + (uint32_t)weft_halo(&plan->conv.x, x, p.tap_x);
      load_patch(l, &p);
      p.slot += plan->area;
    }
  }
}

static void gather_taps(loader *l) {
  const weft_plan *plan = l->job->plan;
  const weft_tile *tile = l->tile;
  for (uint32_t tap = tile->depth.first; tap < tile->depth.end; tap++) {
    load_patch(l, &(patch){.tap_y = tap / (uint32_t)plan->conv.x.kernel,
                           .tap_x = tap % (uint32_t)plan->conv.x.kernel,
                           .channel = tile->first_channel,
                           .bytes = tile->channels,
                           .rows = tile->rows,
                           .columns = {0, tile->columns},
                           .slot = tile->slot + (tap - tile->depth.first) * plan->area});
  }
}

// Gathers bytes `first` to `end` of the flattened window, which are adjacent in memory.
static void gather_run(loader *l, uint32_t first, uint32_t end, weft_range columns) {
  const weft_plan *plan = l->job->plan;
  const uint32_t m = plan->geometry.subset_size;
  const uint32_t tap = first / (uint32_t)plan->conv.in_channels;
  load_patch(l, &(patch){.tap_y = tap / (uint32_t)plan->conv.x.kernel,
                         .tap_x = tap % (uint32_t)plan->conv.x.kernel,
                         .channel = first % (uint32_t)plan->conv.in_channels,
                         .bytes = end - first,
                         .rows = l->tile->rows,
                         .columns = columns,
                         .slot = l->tile->slot + (first / m - l->tile->depth.first) * plan->plane,
                         .first_byte = first % m});
}

// Gathers a part of one row of the window: in one piece for the pixels whose taps all lie in the
// image, tap by tap for the others.
static void gather_row(loader *l, uint32_t first, uint32_t end) {
  const weft_conv *conv = &l->job->plan->conv;
  const uint32_t channels = (uint32_t)conv->in_channels;
  const uint32_t kernel = (uint32_t)conv->x.kernel;
  const weft_range all = {0, l->tile->columns};
  weft_range whole = {columns_inside(l, first / channels % kernel, all).first,
                      columns_inside(l, (end - 1) / channels % kernel, all).end};
  if (conv->x.dilation != 1 || whole.first >= whole.end) {
    whole = (weft_range){0, 0};
  }
  gather_run(l, first, end, whole);
  while (first < end && whole.end - whole.first < all.end) {
    const uint32_t tap_end = min_u32(end, (first / channels + 1) * channels);
    gather_run(l, first, tap_end, (weft_range){0, whole.first});
    gather_run(l, first, tap_end, (weft_range){whole.end, all.end});
    first = tap_end;
  }
}

// A load spoils the rest of its last slot, so the window is gathered from its start.
static void gather_window(loader *l) {
  const weft_plan *plan = l->job->plan;
  const uint32_t m = plan->geometry.subset_size;
  const uint32_t row = (uint32_t)plan->conv.x.kernel * (uint32_t)plan->conv.in_channels;
  const uint32_t end = min_u32(l->tile->depth.end * m, row * (uint32_t)plan->conv.y.kernel);
  for (uint32_t first = l->tile->depth.first * m; first < end;) {
    const uint32_t row_end = min_u32(end, (first / row + 1) * row);
    gather_row(l, first, row_end);
    first = row_end;
  }
}

void weft_tile_loads(const weft_job *job, const weft_tile *tile, weft_command_sink sink,
                     void *context) {
  loader l = {job, tile, sink, context, {.kind = WEFT_COMMAND_LOAD}};
  if (!job->plan->gathered) {
    load_phases(&l);
  } else if (job->plan->conv.depthwise) {
    gather_taps(&l);
  } else {
    gather_window(&l);
  }
  l.held.load.publish = 1;
  sink(context, &l.held);
}
