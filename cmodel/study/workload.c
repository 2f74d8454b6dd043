// Adds up what each of the driver's commands asks of the bus and of the engine's blocks.
#include "study/workload.h"

#include "driver/tiling.h"
#include "graph/memory.h"

enum {
  RAW_DESCRIPTOR_BYTES = 16,
  LOAD_CYCLES = 5,  // the least that a load command takes: its words arrive one a cycle
};

typedef struct {
  uint64_t words;   // on the bus
  uint64_t pieces;  // the same, counting a word once for each pixel in it
} transfers;

// What a range of filters costs for each block of pixels, and what it costs once.
typedef struct {
  uint32_t entries, block_cycles, pick_cycles;
  uint32_t last_block_cycles;  // of the last filter alone
} filter_work;

typedef struct {
  const weft_plan *plan;
  const weft_profile *profile;
  uint32_t bus_log2, beat_subsets;
  weft_workload *workload;
  size_t tile_room, group_room;
  bool out_of_memory;
  filter_work *known;  // by group, for layers of one pass; `entries` is 0 until then
  weft_tile_work tile;
  weft_group_work store_filling;
  double words_per_entry;  // of the weight stream that several groups share
  uint64_t load_list_words, compute_list_words;
  uint64_t weight_words, raw_words, descriptor_bytes, streams, activation_words, written_words;
} tally;

static uint64_t words_of(const tally *t, uint64_t address, uint64_t bytes) {
  return bytes == 0 ? 0 : ((address + bytes - 1) >> t->bus_log2) - (address >> t->bus_log2) + 1;
}

// Steps until an address has the same place in a bus word again.
static uint32_t period_of(const tally *t, uint32_t step) {
  const uint32_t bus = 1U << t->bus_log2;
  return bus >> __builtin_ctz(step | bus);
}

// How many of `count` steps are `index` modulo a period that is a power of two.
static uint32_t repeats(uint32_t index, uint32_t count, uint32_t period) {
  return (count - index + period - 1) >> __builtin_ctz(period);
}

// Whether a run of bytes ends in the word where the run at `next` starts, which is then not moved
// twice.
static bool shares_word(const tally *t, uint32_t address, uint32_t bytes, uint32_t next) {
  return (address + bytes - 1) >> t->bus_log2 == next >> t->bus_log2;
}

typedef struct {
  uint32_t address, rows, columns, bytes, row_step, column_step;
} rectangle;

static transfers row_transfers(const tally *t, const rectangle *r, uint32_t address) {
  const uint32_t period = period_of(t, r->column_step);
  transfers sum = {0, 0};
  for (uint32_t x = 0; x < min_u32(period, r->columns); x++, address += r->column_step) {
    const uint64_t pieces = words_of(t, address, r->bytes) * repeats(x, r->columns, period);
    const bool shared = shares_word(t, address, r->bytes, address + r->column_step);
    sum.pieces += pieces;
    sum.words += pieces - (shared ? repeats(x, r->columns - 1, period) : 0);
  }
  return sum;
}

static transfers rectangle_transfers(const tally *t, const rectangle *r) {
  const uint32_t period = period_of(t, r->row_step);
  transfers sum = {0, 0};
  for (uint32_t y = 0; y < min_u32(period, r->rows); y++) {
    const uint32_t address = r->address + y * r->row_step;
    const uint32_t last = address + (r->columns - 1) * r->column_step;
    const transfers row = row_transfers(t, r, address);
    sum.pieces += row.pieces * repeats(y, r->rows, period);
    sum.words += row.words * repeats(y, r->rows, period);
    sum.words -=
        shares_word(t, last, r->bytes, address + r->row_step) ? repeats(y, r->rows - 1, period) : 0;
  }
  return sum;
}

// The 64 bits from `first` on, with those from `end` on cleared.
static uint64_t bits_at(const uint64_t *bits, size_t first, size_t end) {
  const uint64_t word = bits[first / 64] >> first % 64 | bits[first / 64 + 1] << 1
                                                                              << (63 - first % 64);
  return end - first < 64 ? word & ((UINT64_C(1) << (end - first)) - 1) : word;
}

static uint32_t count_busy(const uint64_t *bits, size_t first, size_t end) {
  uint32_t count = 0;
  for (; first < end; first += 64) {
    count += (uint32_t)__builtin_popcountll(bits_at(bits, first, end));
  }
  return count;
}

// The picker looks at a beat, or the part of it within one tap, at a time. Counts the looks that
// find nothing, in a filter that starts `lane` subsets into a beat.
static uint32_t count_idle_looks(const tally *t, size_t first, size_t end, uint32_t lane) {
  const weft_plan *plan = t->plan;
  const uint32_t beat = t->beat_subsets;
  const size_t tap = plan->gathered ? end - first : plan->depth / weft_taps(&plan->conv);
  uint64_t beat_ends = 1;
  for (uint32_t span = beat; span < 64; span *= 2) {
    beat_ends |= beat_ends << span;
  }
  uint32_t count = 0;
  uint64_t carry = 1;
  for (size_t tap_end = first + tap; first < end; first += 64, lane = (lane + 64) % beat) {
    uint64_t ends = beat - 1 - lane < 64 ? beat_ends << (beat - 1 - lane) : 0;
    for (; tap_end <= first + 64; tap_end += tap) {
      ends |= UINT64_C(1) << (tap_end - 1 - first);
    }
    // A one added at a look's first subset carries to its last only through empty subsets.
    const uint64_t empty = ~bits_at(t->profile->busy, first, end);
    uint64_t carried;
    const bool overflow = __builtin_add_overflow(empty & ~ends, ends << 1 | carry, &carried);
    const uint64_t inside = end - first < 64 ? (UINT64_C(1) << (end - first)) - 1 : UINT64_MAX;
    count += (uint32_t)__builtin_popcountll(carried & empty & ends & inside);
    carry = overflow || ends >> 63;
  }
  return count;
}

static filter_work work_of_filters(const tally *t, const weft_command *command) {
  const weft_plan *plan = t->plan;
  const uint32_t depth = min_u32(plan->pass_depth, plan->depth - command->first_depth);
  filter_work work = {0};
  for (uint32_t i = 0; i < command->compute.filters; i++) {
    const size_t first = (size_t)(command->first_filter + i) * plan->depth + command->first_depth;
    const uint32_t busy = count_busy(t->profile->busy, first, first + depth);
    work.entries += max_u32(busy, 1);
    work.last_block_cycles = max_u32(busy, WEFT_DRAIN_CYCLES);
    work.block_cycles += work.last_block_cycles;
    if (plan->conv.depthwise || busy == depth || t->beat_subsets == 1) {
      work.pick_cycles += depth;
    } else {
      const uint32_t lane = depth == plan->depth ? (uint32_t)first % t->beat_subsets : 0;
      work.pick_cycles += busy + count_idle_looks(t, first, first + depth, lane);
    }
  }
  return work;
}

// Makes room for one more element. Returns NULL if there is none.
static void *grow(tally *t, void *array, size_t count, size_t *room, size_t size) {
  if (count == *room) {
    *room = *room == 0 ? 16 : 2 * *room;
    array = t->out_of_memory ? NULL : realloc(array, *room * size);
    t->out_of_memory = array == NULL;
  }
  return t->out_of_memory ? NULL : array;
}

static void add_group(tally *t, const weft_group_work *group) {
  weft_workload *w = t->workload;
  weft_group_work *groups = grow(t, w->groups, w->group_count, &t->group_room, sizeof *groups);
  if (groups != NULL) {
    w->groups = groups;
    groups[w->group_count++] = *group;
  }
}

static void add_load(tally *t, const weft_load_record *load) {
  const weft_conv *conv = &t->plan->conv;
  const uint32_t channels = (uint32_t)conv->in_channels;
  uint64_t cycles = 0;
  if (load->fill) {
    cycles = (uint64_t)load->rows * load->columns * words_of(t, 0, load->bytes);
    t->tile.other_cycles += (double)(cycles < LOAD_CYCLES ? LOAD_CYCLES : cycles + 1);
  } else {
    const transfers read = rectangle_transfers(
        t, &(rectangle){load->address, load->rows, load->columns, load->bytes,
                        (uint32_t)conv->y.stride * (uint32_t)conv->x.input * channels,
                        (uint32_t)conv->x.stride * channels});
    t->activation_words += read.words;
    t->tile.commands++;
    t->tile.words += (double)read.words;
    t->tile.pieces += (double)read.pieces;
  }
  if (load->publish) {
    weft_workload *w = t->workload;
    weft_tile_work *tiles = grow(t, w->tiles, w->tile_count, &t->tile_room, sizeof *tiles);
    if (tiles != NULL) {
      w->tiles = tiles;
      tiles[w->tile_count++] = t->tile;
    }
    t->tile = (weft_tile_work){0};
  }
}

// All that the model knows of a scheme: the fetch core reads each region's words once.
static uint64_t stream_words(const tally *t, const weft_descriptor *stream) {
  uint64_t words = 0;
  for (unsigned r = 0; r < stream->region_count; r++) {
    words += words_of(t, stream->regions[r].address, stream->regions[r].bytes);
  }
  return words;
}

static void add_stream(tally *t, const weft_command *command, double list_words) {
  const weft_stream_record *stream = &command->stream;
  const uint64_t m = t->plan->geometry.subset_size;
  const uint32_t subsets = stream->filters * stream->taps * stream->subsets;
  const uint64_t words = stream_words(t, command->slice);
  t->streams++;
  t->weight_words += words;
  t->descriptor_bytes += 4 * weft_descriptor_words(command->slice);
  t->raw_words += words_of(t, t->profile->raw_address + (command->first_subset + stream->skip) * m,
                           subsets * m);
  if (!stream->keep && t->plan->pass_depth == t->plan->depth) {
    if (t->words_per_entry == 0) {
      const uint32_t busy = count_busy(t->profile->busy, 0, subsets);
      t->words_per_entry = (double)words / (busy + subsets / 16.0);
    }
    return;
  }
  if (t->out_of_memory) {
    return;
  }
  // The streams of a pass follow their COMPUTE.
  weft_group_work *group =
      stream->keep ? &t->store_filling : &t->workload->groups[t->workload->group_count - 1];
  group->streams++;
  group->weight_words += (double)words;
  group->list_words += list_words;
  group->pick_cycles += 1 + (stream->keep ? subsets : 0);
}

static void add_compute(tally *t, const weft_command *command, double list_words) {
  const weft_plan *plan = t->plan;
  const weft_compute_record *compute = &command->compute;
  filter_work *known = &t->known[command->first_filter >> t->bus_log2];
  if (known->entries == 0 || plan->pass_depth < plan->depth) {
    *known = work_of_filters(t, command);
  }
  weft_group_work group = {
      .weight_words =
          t->words_per_entry * (known->entries + compute->filters * (plan->depth / 16.0)),
      .list_words = list_words,
      .pick_cycles = known->pick_cycles,
      .entries = known->entries,
      .mac_cycles = (double)known->block_cycles * compute->blocks,
      .replay_cycles = (double)known->last_block_cycles * (compute->blocks - 1),
      .retire = compute->retire};
  if (!compute->suspend) {
    const uint32_t channels = (uint32_t)plan->conv.out_channels;
    const transfers written = rectangle_transfers(
        t, &(rectangle){compute->address, compute->rows, compute->columns, compute->filters,
                        (uint32_t)plan->conv.x.output * channels, channels});
    t->written_words += written.words;
    group.store_words = (double)written.words;
    group.store_pieces = (double)written.pieces;
  }
  if (t->store_filling.streams > 0) {
    add_group(t, &t->store_filling);
    t->store_filling = (weft_group_work){0};
  }
  add_group(t, &group);
}

static void add_command(void *context, const weft_command *command) {
  tally *t = context;
  const size_t words = weft_command_words(command);
  if (command->kind == WEFT_COMMAND_LOAD) {
    t->load_list_words += words;
    add_load(t, &command->load);
    return;
  }
  t->compute_list_words += words;
  const double list_words = (double)(4 * words) / t->plan->geometry.group_filters;
  if (command->kind == WEFT_COMMAND_STREAM) {
    add_stream(t, command, list_words);
  } else if (command->kind == WEFT_COMMAND_COMPUTE) {
    add_compute(t, command, list_words);
  } else if (command->kind == WEFT_COMMAND_TAP) {
    t->workload->taps++;
  }
}

weft_status weft_workload_of(const weft_hardware *hardware, const weft_plan *plan,
                             const weft_profile *profile, weft_workload *workload,
                             weft_layer_cost *cost, weft_error *error) {
  *workload = (weft_workload){0};
  const uint32_t bus = hardware->bus_bytes;
  tally t = {.plan = plan,
             .profile = profile,
             .bus_log2 = (uint32_t)__builtin_ctz(bus),
             .beat_subsets = hardware->lanes / hardware->subset_size,
             .workload = workload,
             .known = weft_allocate(ceil_div((uint32_t)plan->conv.out_channels, bus),
                                    sizeof(filter_work))};
  if (t.known == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const weft_job job = {plan, 0, 0, profile->stream, profile->memory, profile->restarts};
  const weft_status status = weft_job_commands(&job, add_command, &t, error);
  free(t.known);
  WEFT_TRY(status);
  if (t.out_of_memory) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const uint64_t list_words =
      words_of(&t, 0, 4 * t.load_list_words) + words_of(&t, 0, 4 * t.compute_list_words);
  *cost = (weft_layer_cost){
      .on_rtl = true,
      .weight_bytes = t.weight_words * bus + t.descriptor_bytes,
      .raw_weight_bytes = t.raw_words * bus + t.streams * RAW_DESCRIPTOR_BYTES,
      .other_read_bytes = (t.activation_words + list_words) * bus - t.descriptor_bytes,
      .written_bytes = t.written_words * bus};
  return WEFT_OK;
}
