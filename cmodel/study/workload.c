// Adds up what each of the driver's commands asks of the bus and of the engine's blocks.
#include "study/workload.h"

#include "driver/tiling.h"
#include "graph/memory.h"
#include "study/counts.h"

enum {
  RAW_DESCRIPTOR_BYTES = 16,
  SMALLEST_CHUNK = 8,  // the fetch core's burst
  LARGEST_CHUNK = 64,
  SHORT_LATENCY = 16,  // beyond it, what is in flight must be followed more closely
  CHUNK_CYCLES = 64,   // a chunk keeps the memory for about this long
};

typedef struct {
  const weft_plan *plan;
  const weft_profile *profile;
  uint32_t bus_log2, beat_subsets;
  weft_workload *work;
  bool out_of_memory;
  weft_filter_work *known;  // by group, for layers of one pass; `entries` is 0 until then
  size_t maker, user;       // the latest commands of each kind
  uint32_t user_blocks;
  double totals[WEFT_AMOUNTS];
  weft_stream_words stream;         // the latest
  double stream_used, stream_read;  // a fraction of it, and words after its lead
  double shares;                    // of a stream that several groups use
  uint64_t weight_words, raw_words, descriptor_bytes, streams, activation_words, written_words;
} tally;

static uint64_t words_of(const tally *t, uint64_t address, uint64_t bytes) {
  return weft_words_of(t->bus_log2, address, bytes);
}

static void *grown(tally *t, void *items, size_t *room, size_t size) {
  void *larger = realloc(items, (2 * *room + 64) * size);
  t->out_of_memory |= larger == NULL;
  *room = larger != NULL ? 2 * *room + 64 : *room;
  return larger != NULL ? larger : items;
}

#define APPEND(t, array, item)                                                       \
  do {                                                                               \
    if ((array).count == (array).room) {                                             \
      (array).items = grown(t, (array).items, &(array).room, sizeof *(array).items); \
    }                                                                                \
    if ((array).count < (array).room) {                                              \
      (array).items[(array).count++] = (item);                                       \
    }                                                                                \
  } while (0)

// Cuts a stretch of work into segments small enough for the queues to hold several.
static void add_segments(tally *t, const double *amounts, weft_segment whole) {
  weft_workload *work = t->work;
  const double by_words = whole.bus_words / work->chunk;
  const double by_entries = amounts[WEFT_ENTRIES] * 2 / t->plan->geometry.ring_subsets;
  const size_t count = 1 + (size_t)(0.999 * (by_words > by_entries ? by_words : by_entries));
  const double part = 1 / (double)count;
  weft_segment segment = {.bus_words = whole.bus_words * part,
                          .pick_cycles = whole.pick_cycles * part,
                          .mac_cycles = whole.mac_cycles * part,
                          .maker = t->maker,
                          .user = whole.user};
  for (size_t i = 0; i < count; i++) {
    for (int a = 0; a < WEFT_AMOUNTS; a++) {
      segment.totals[a] = t->totals[a] += amounts[a] * part;
    }
    segment.replay_cycles = i + 1 == count ? whole.replay_cycles : 0;
    APPEND(t, work->segments, segment);
  }
  work->commands.items[t->maker].segments_end = work->segments.count;
  if (whole.user != WEFT_NO_USER) {
    work->commands.items[whole.user].segments_end = work->segments.count;
  }
}

// Takes the next `fraction` of the latest stream.
static void add_stretch(tally *t, double fraction, double entries, double filters,
                        weft_segment segment) {
  const weft_decoder_timing *decoder = &t->work->decoder;
  if (fraction > 0) {
    segment.bus_words =
        weft_words_until(decoder, t->stream, t->stream_used + fraction) - t->stream_read;
    t->stream_used += fraction;
    t->stream_read += segment.bus_words;
  }
  add_segments(t, (const double[]){fraction * (double)t->stream.all, entries, filters}, segment);
}

static void add_filters(tally *t, double fraction, uint32_t filters, const weft_filter_work *work) {
  add_stretch(
      t, fraction, work->entries, filters,
      (weft_segment){.pick_cycles = work->pick_cycles,
                     .mac_cycles = (double)work->block_cycles * t->user_blocks,
                     .replay_cycles = (double)work->last_block_cycles * (t->user_blocks - 1),
                     .user = t->user});
}

static bool is_one_stream(const weft_plan *plan) {
  return !plan->conv.depthwise && plan->pass_depth == plan->depth;
}

// An empty subset still has a header or so, about this much of what another takes.
static double share_of(uint32_t busy, uint32_t subsets) { return busy + subsets / 16.0; }

static void add_stream(tally *t, const weft_command *command) {
  const weft_stream_record *stream = &command->stream;
  const uint64_t m = t->plan->geometry.subset_size;
  const uint32_t first = command->first_subset + stream->skip;
  const uint32_t subsets = stream->filters * stream->taps * stream->subsets;
  t->stream = weft_stream_words_of(&t->work->decoder, t->bus_log2, command->slice);
  t->stream_used = t->stream_read = 0;
  t->streams++;
  t->weight_words += t->stream.all;
  t->descriptor_bytes += 4 * weft_descriptor_words(command->slice);
  t->raw_words += words_of(t, t->profile->raw_address + first * m, subsets * m);
  if (t->stream.lead > 0) {
    add_stretch(t, 0, 0, 0,
                (weft_segment){.bus_words = (double)t->stream.lead, .user = WEFT_NO_USER});
  }
  if (stream->keep) {
    add_stretch(t, 1, 0, 0, (weft_segment){.pick_cycles = subsets + 1, .user = WEFT_NO_USER});
  } else if (!is_one_stream(t->plan)) {
    weft_filter_work work =
        weft_count_filter_work(t->plan, t->profile->busy, t->beat_subsets, first, subsets, 1);
    work.pick_cycles++;
    add_filters(t, 1, 1, &work);
  } else if (t->streams == 1) {
    t->shares = share_of(weft_count_bits(t->profile->busy, 0, subsets), subsets);
  }
}

static void add_compute(tally *t, const weft_command *command) {
  const weft_plan *plan = t->plan;
  const weft_compute_record *compute = &command->compute;
  weft_command_work *work = &t->work->commands.items[t->user];
  work->filters = compute->filters;
  work->retire = compute->retire;
  t->user_blocks = compute->blocks;
  if (!compute->suspend) {
    const uint32_t channels = (uint32_t)plan->conv.out_channels;
    const weft_transfers written = weft_count_transfers(
        t->bus_log2,
        &(weft_rectangle){compute->address, compute->rows, compute->columns, compute->filters,
                          (uint32_t)plan->conv.x.output * channels, channels});
    t->written_words += written.words;
    work->store_words = (uint32_t)written.words;
    work->store_pieces = (uint32_t)written.pieces;
  }
  if (is_one_stream(plan) || plan->conv.depthwise) {
    weft_filter_work *known = &t->known[command->first_filter >> t->bus_log2];
    const uint32_t depth = min_u32(plan->pass_depth, plan->depth - command->first_depth);
    if (known->entries == 0 || depth < plan->depth) {
      *known = weft_count_filter_work(plan, t->profile->busy, t->beat_subsets,
                                      command->first_filter * plan->depth + command->first_depth,
                                      depth, compute->filters);
    }
    add_filters(
        t, plan->conv.depthwise ? 0 : share_of(known->busy, compute->filters * depth) / t->shares,
        compute->filters, known);
  }
}

// Overlapping pixels read some words again for a single piece, and then wait for the memory.
static double repeat_cycles(const tally *t, const weft_load_record *load, uint32_t step,
                            uint64_t words) {
  if (load->bytes <= step || t->work->word_cycles <= 1) {
    return 0;
  }
  const uint64_t once = load->rows * (1 + words_of(t, 0, (uint64_t)(load->columns - 1) * step));
  return words > once ? (double)(words - once) * (t->work->word_cycles - 1) : 0;
}

static void add_load(tally *t, const weft_load_record *load) {
  const weft_conv *conv = &t->plan->conv;
  const uint32_t channels = (uint32_t)conv->in_channels;
  weft_transfers read = {0, (uint64_t)load->rows * load->columns * words_of(t, 0, load->bytes)};
  if (!load->fill) {
    read = weft_count_transfers(
        t->bus_log2,
        &(weft_rectangle){load->address, load->rows, load->columns, load->bytes,
                          (uint32_t)conv->y.stride * (uint32_t)conv->x.input * channels,
                          (uint32_t)conv->x.stride * channels});
  }
  t->activation_words += read.words;
  const uint32_t step = (uint32_t)conv->x.stride * channels;
  const weft_load_work work = {
      .cycles = (double)read.pieces + repeat_cycles(t, load, step, read.words),
      .words = (uint32_t)read.words,
      .runs = load->rows * (load->bytes == step ? 1 : load->columns),
      .publish = load->publish};
  APPEND(t, t->work->loads, work);
}

static void add_command(void *context, const weft_command *command) {
  tally *t = context;
  weft_workload *work = t->work;
  if (command->kind == WEFT_COMMAND_LOAD) {
    add_load(t, &command->load);
    return;
  }
  const uint32_t words = (uint32_t)weft_command_words(command);
  work->compute_list_words += words;
  if (command->kind != WEFT_COMMAND_TAP || work->commands.count == 0) {
    APPEND(t, work->commands, (weft_command_work){0});
  }
  if (t->out_of_memory) {
    return;
  }
  const size_t index = work->commands.count - 1;
  work->commands.items[index].list_words += words;
  if (command->kind == WEFT_COMMAND_COMPUTE) {
    t->user = index;
    add_compute(t, command);
    return;
  }
  t->maker = index;
  if (command->kind == WEFT_COMMAND_STREAM) {
    add_stream(t, command);
  }
}

weft_status weft_workload_of(const weft_hardware *hardware, const weft_memory_timing *memory,
                             const weft_plan *plan, const weft_profile *profile,
                             weft_workload *workload, weft_layer_cost *cost, weft_error *error) {
  const uint32_t bus = hardware->bus_bytes;
  *workload = (weft_workload){
      .decoder = weft_decoder_timing_of(hardware, profile->stream),
      .plan = plan,
      .latency = memory->latency,
      .word_cycles = bus / memory->bytes_per_cycle,
      .chunk = memory->latency <= SHORT_LATENCY ? LARGEST_CHUNK : LARGEST_CHUNK / 2};
  while (workload->chunk > SMALLEST_CHUNK &&
         workload->chunk * workload->word_cycles > CHUNK_CYCLES) {
    workload->chunk /= 2;
  }
  tally t = {.plan = plan,
             .profile = profile,
             .bus_log2 = (uint32_t)__builtin_ctz(bus),
             .beat_subsets = hardware->lanes / hardware->subset_size,
             .work = workload,
             .known = weft_allocate(ceil_div((uint32_t)plan->conv.out_channels, bus),
                                    sizeof(weft_filter_work))};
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
  const uint64_t list_words = words_of(&t, 0, 4 * WEFT_LOAD_WORDS * workload->loads.count) +
                              words_of(&t, 0, 4 * workload->compute_list_words);
  *cost = (weft_layer_cost){
      .on_rtl = true,
      .weight_bytes = t.weight_words * bus + t.descriptor_bytes,
      .raw_weight_bytes = t.raw_words * bus + t.streams * RAW_DESCRIPTOR_BYTES,
      .other_read_bytes = (t.activation_words + list_words) * bus - t.descriptor_bytes,
      .written_bytes = t.written_words * bus};
  return WEFT_OK;
}

void weft_workload_free(weft_workload *workload) {
  free(workload->loads.items);
  free(workload->commands.items);
  free(workload->segments.items);
}
