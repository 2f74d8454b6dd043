#include "study/blocks.h"

#include "driver/tiling.h"

// Figures of the RTL.
enum {
  BURST_BYTES = 128,  // of a list
  BURST_WORDS = BURST_BYTES / 4,
  LOAD_LIST_BURSTS = 2,
  COMPUTE_LIST_BURSTS = 4,
  LOAD_WINDOW = 128,  // words that the loader has in flight
  FETCH_SLACK = 12,   // words: a burst waits for room for all its 8, and bursts are aligned
  MAKERS_QUEUED = 9,  // commands, with the one that the dispatcher holds
  USERS_QUEUED = 5,
  LIST_CYCLES = 2,     // from a word's arrival to the list's reader
  STREAM_CYCLES = 4,   // from a descriptor's last word to its first request
  ENTRY_CYCLES = 4,    // from the picker to the MAC array
  RECORD_CYCLES = 7,   // from a filter record's first word to the MAC array
  RESULT_CYCLES = 13,  // from a group's last MAC cycle to the start of its store
};

enum { PICK, MAC };

// Totals are sums of fractions.
static const double rounding = 1e-3;

static void update_list(weft_blocks_state *s, weft_reader reader) {
  const weft_list_state *list = &s->lists[reader];
  const uint32_t bus = s->work->plan->geometry.group_filters;
  s->reads[reader].issued = WEFT_UNKNOWN;
  if (list->arrived < list->allowed && list->arrived * BURST_BYTES < list->bytes) {
    const uint64_t left = list->bytes - list->arrived * BURST_BYTES;
    const uint32_t words =
        ((left < BURST_BYTES ? (uint32_t)left : BURST_BYTES) + bus - 1) >> __builtin_ctz(bus);
    s->reads[reader] = (weft_read){list->allowed_at[list->arrived % WEFT_HISTORY], words, 1};
  }
}

static void release_burst(weft_blocks_state *s, weft_reader reader, double time) {
  weft_list_state *list = &s->lists[reader];
  list->allowed_at[list->allowed++ % WEFT_HISTORY] = time;
  update_list(s, reader);
}

// When a word of a list can be taken.
static double word_arrival(const weft_list_state *list, uint64_t word) {
  if (word / BURST_WORDS >= list->arrived) {
    return WEFT_UNKNOWN;
  }
  const weft_arrival *burst = &list->arrivals[word / BURST_WORDS % WEFT_HISTORY];
  const uint64_t left = list->bytes / 4 - word / BURST_WORDS * BURST_WORDS;
  const double place =
      (double)(word % BURST_WORDS) / (left < BURST_WORDS ? (double)left : BURST_WORDS);
  return burst->first + place * (burst->last - burst->first) + LIST_CYCLES;
}

// When the picker or the MAC array will have got through `total` of an amount. The totals asked for
// never fall.
static double time_of(weft_blocks_state *s, weft_amount amount, double total) {
  if (total <= 0) {
    return 0;
  }
  const int stage = amount == WEFT_WORDS ? PICK : MAC;
  const size_t known = stage == PICK ? s->picked : s->multiplied;
  const weft_segment *segments = s->work->segments.items;
  size_t i = s->cursors[amount];
  while (i < known && segments[i].totals[amount] < total) {
    i++;
  }
  s->cursors[amount] = i;
  if (i == known) {
    return WEFT_UNKNOWN;
  }
  const weft_segment *segment = &segments[i];
  const double before = i > 0 ? segment[-1].totals[amount] : 0;
  const double fraction = (total - before) / (segment->totals[amount] - before);
  return segment->begin[stage] + fraction * (segment->end[stage] - segment->begin[stage]);
}

static void request_load_chunk(weft_blocks_state *s) {
  const weft_loader_state *loader = &s->loader;
  const weft_load_work *load = &s->work->loads.items[loader->next];
  const uint32_t chunk = s->work->chunk;
  const uint32_t ahead = LOAD_WINDOW >> __builtin_ctz(chunk);
  const uint32_t left = load->words - loader->words;
  const double asked = loader->began_at + 1 + loader->words * loader->request_cycles;
  const double room =
      loader->chunks < ahead ? 0 : loader->chunk_at[(loader->chunks - ahead) % WEFT_HISTORY] + 1;
  weft_read *read = &s->reads[WEFT_LOADER];
  read->issued = greater(asked, room);
  read->words = left < chunk ? left : chunk;
  // The list's request comes between the loader's.
  const double until_list = s->reads[WEFT_LOAD_LIST].issued - read->issued;
  if (until_list > 0 && until_list < read->words * loader->request_cycles) {
    read->words = lesser(read->words, floor(until_list / loader->request_cycles) + 1);
  }
}

static void finish_load(weft_blocks_state *s, double time) {
  weft_loader_state *loader = &s->loader;
  if (s->work->loads.items[loader->next++].publish) {
    s->published_at[s->published++ % 2] = time;
  }
  loader->free_at = time;
  loader->reading = false;
  s->reads[WEFT_LOADER].issued = WEFT_UNKNOWN;
}

// The next command leaves the list as soon as the one before it has begun.
static void gather_load(weft_blocks_state *s) {
  weft_loader_state *loader = &s->loader;
  const uint64_t last_word = (loader->gathered + 1) * WEFT_LOAD_WORDS - 1;
  if (loader->gathered > loader->next + loader->reading ||
      loader->gathered == s->work->loads.count ||
      last_word / BURST_WORDS >= s->lists[WEFT_LOAD_LIST].arrived) {
    return;
  }
  loader->gathered++;
  loader->taken_at = greater(loader->began_at + WEFT_LOAD_WORDS,
                             word_arrival(&s->lists[WEFT_LOAD_LIST], last_word)) +
                     1;
  if ((last_word + 1) % BURST_WORDS == 0) {
    release_burst(s, WEFT_LOAD_LIST, loader->taken_at);
  }
}

static bool step_loader(weft_blocks_state *s) {
  weft_loader_state *loader = &s->loader;
  gather_load(s);
  if (loader->reading || loader->next == loader->gathered) {
    return false;
  }
  const uint32_t buffers = s->work->plan->buffers;
  if (s->published >= s->retired + buffers) {
    return false;
  }
  const double buffer_free =
      s->published < buffers ? 0 : s->retired_at[(s->published - buffers) % 2];
  const weft_load_work *load = &s->work->loads.items[loader->next];
  loader->began_at = greater(greater(loader->taken_at, loader->free_at), buffer_free);
  if (load->words == 0) {
    finish_load(s, loader->began_at + 1 + load->cycles);
  } else {
    loader->reading = true;
    loader->chunks = loader->words = 0;
    loader->request_cycles = (double)load->runs / load->words;
    gather_load(s);
    s->reads[WEFT_LOADER].hold = load->cycles / load->words;
    request_load_chunk(s);
  }
  return true;
}

// When the queue that a command goes to has room for it.
static double queue_room(const weft_blocks_state *s, const weft_command_work *command) {
  const weft_dispatcher_state *d = &s->dispatcher;
  const bool user = command->filters > 0;
  const size_t earlier = user ? d->users : d->makers;
  const size_t queued = user ? USERS_QUEUED : MAKERS_QUEUED;
  const size_t end = earlier < queued
                         ? 0
                         : (user ? d->user_ends : d->maker_ends)[(earlier - queued) % WEFT_HISTORY];
  if (end > (user ? s->multiplied : s->picked)) {
    return WEFT_UNKNOWN;
  }
  return end == 0 ? 0 : s->work->segments.items[end - 1].end[user ? MAC : PICK];
}

// Records come from `start` to `end`. No segment ends before those that it uses have, and the MAC
// cycles after them; that limit waits in its `end`.
static void take_records(weft_blocks_state *s, double records, double start, double end) {
  weft_dispatcher_state *d = &s->dispatcher;
  for (; d->segment < s->work->segments.count; d->segment++) {
    weft_segment *segment = &s->work->segments.items[d->segment];
    const double before = d->segment > 0 ? segment[-1].totals[WEFT_FILTERS] : 0;
    const double after = segment->totals[WEFT_FILTERS];
    if (after > before) {
      const double from = greater(before, d->records);
      const double arrival = start + (end - start) * (from - d->records) / (records - d->records);
      const double rest = segment->mac_cycles * (after - from) / (after - before);
      segment->end[MAC] = greater(segment->end[MAC], arrival + RECORD_CYCLES + rest);
    }
    if (after > records + rounding) {
      break;
    }
  }
  d->records = records;
}

// Takes words to the end of the command or of the burst.
static bool step_dispatcher(weft_blocks_state *s) {
  weft_dispatcher_state *d = &s->dispatcher;
  const weft_list_state *list = &s->lists[WEFT_COMPUTE_LIST];
  if (d->next == s->work->commands.count || d->position / BURST_WORDS >= list->arrived) {
    return false;
  }
  weft_command_work *command = &s->work->commands.items[d->next];
  const uint32_t in_burst = BURST_WORDS - (uint32_t)(d->position % BURST_WORDS);
  const uint32_t words = min_u32(command->list_words - d->within, in_burst);
  const uint32_t records_left =
      (command->list_words - d->within - words + WEFT_FILTER_WORDS - 1) / WEFT_FILTER_WORDS;
  const double records =
      d->earlier_records + command->filters - min_u32(records_left, command->filters);
  double start = d->within == 0 ? queue_room(s, command) : 0;
  // The sequencer's queue holds two groups of filter records, and two more are on their way.
  const double room =
      time_of(s, WEFT_FILTERS, records - 2 * s->work->plan->geometry.group_filters - 2);
  if (start == WEFT_UNKNOWN || room == WEFT_UNKNOWN) {
    return false;
  }
  start = greater(greater(start, d->at), word_arrival(list, d->position));
  d->position += words;
  d->within += words;
  const double end = greater(start + words, word_arrival(list, d->position - 1) + 1);
  d->at = greater(end, room);
  if (records > d->records) {
    take_records(s, records, start, end);
  }
  if (words == in_burst) {
    release_burst(s, WEFT_COMPUTE_LIST, d->at);
  }
  if (d->within == command->list_words) {
    command->taken_at = d->at;
    if (command->filters > 0) {
      d->user_ends[d->users++ % WEFT_HISTORY] = command->segments_end;
    } else {
      d->maker_ends[d->makers++ % WEFT_HISTORY] = command->segments_end;
    }
    d->earlier_records = records;
    d->within = 0;
    d->next++;
  }
  return true;
}

static bool step_fetch(weft_blocks_state *s) {
  weft_segment *segment = &s->work->segments.items[s->fetched];
  if (s->reads[WEFT_FETCH].issued != WEFT_UNKNOWN || s->fetched == s->work->segments.count ||
      segment->maker >= s->dispatcher.next) {
    return false;
  }
  const double dispatched = s->work->commands.items[segment->maker].taken_at;
  const double before = s->fetched > 0 ? segment[-1].totals[WEFT_WORDS] : 0;
  if (segment->bus_words <= 0) {
    segment->begin[PICK] = segment->end[PICK] = dispatched;
    s->fetched++;
    return true;
  }
  const double room = time_of(s, WEFT_WORDS, before + FETCH_SLACK - s->work->decoder.window);
  s->reads[WEFT_FETCH] =
      (weft_read){greater(dispatched + STREAM_CYCLES, room), segment->bus_words, 1};
  return false;
}

// A fetched segment holds the times at which its first and last words reach the picker.
static bool step_picker(weft_blocks_state *s) {
  if (s->picked == s->fetched) {
    return false;
  }
  weft_segment *segment = &s->work->segments.items[s->picked];
  const double room = time_of(s, WEFT_ENTRIES,
                              segment->totals[WEFT_ENTRIES] - s->work->plan->geometry.ring_subsets);
  if (room == WEFT_UNKNOWN) {
    return false;
  }
  segment->begin[PICK] = greater(segment->begin[PICK], s->picked > 0 ? segment[-1].end[PICK] : 0);
  segment->end[PICK] =
      greater(greater(segment->begin[PICK] + segment->pick_cycles, segment->end[PICK]), room);
  s->picked++;
  return true;
}

static void update_write(weft_blocks_state *s) {
  s->write = s->stores[s->stores_done % 2];
  s->write.ready = s->stores_done < s->stores_ready ? s->write.ready : WEFT_UNKNOWN;
}

static void finish_compute(weft_blocks_state *s, const weft_command_work *command, double time) {
  if (command->retire) {
    s->retired_at[s->retired++ % 2] = time;
  }
  if (command->store_words > 0) {
    s->stores[s->stores_ready++ % 2] =
        (weft_write){time + RESULT_CYCLES, command->store_words,
                     (command->store_pieces + 1.0) / command->store_words};
    if (s->stores_ready == s->stores_done + 1) {
      update_write(s);
    }
  }
}

// When a COMPUTE has its tile and a half of the output buffer.
static double compute_ready(const weft_blocks_state *s, const weft_command_work *command) {
  const bool stores = command->store_words > 0;
  if (s->published == s->retired || (stores && s->stores_ready == s->stores_done + 2)) {
    return WEFT_UNKNOWN;
  }
  return greater(s->published_at[s->retired % 2], stores ? s->stored_at[s->stores_ready % 2] : 0);
}

static bool step_macs(weft_blocks_state *s) {
  if (s->multiplied == s->picked) {
    return false;
  }
  weft_segment *segment = &s->work->segments.items[s->multiplied];
  double begin = s->multiplied > 0 ? segment[-1].end[MAC] : 0;
  double end = begin;
  if (segment->user != WEFT_NO_USER) {
    const weft_command_work *command = &s->work->commands.items[segment->user];
    begin = greater(greater(begin, segment->begin[PICK] + ENTRY_CYCLES), compute_ready(s, command));
    if (begin == WEFT_UNKNOWN || s->multiplied >= s->dispatcher.segment) {
      return false;
    }
    end = greater(begin + segment->mac_cycles,
                  segment->end[PICK] + ENTRY_CYCLES + segment->replay_cycles);
    end = greater(end, segment->end[MAC]);
    if (s->multiplied + 1 == command->segments_end) {
      finish_compute(s, command, end);
    }
  }
  segment->begin[MAC] = begin;
  segment->end[MAC] = end;
  s->multiplied++;
  return true;
}

// Returns whether a tile was published.
static bool settle_loader(weft_blocks_state *s) {
  const size_t published = s->published;
  while (step_loader(s)) {
  }
  return s->published != published;
}

// Lets the blocks go as far as they can without the memory.
static void settle(weft_blocks_state *s) {
  for (bool moved = true; moved;) {
    const size_t retired = s->retired;
    while (step_picker(s)) {
    }
    moved = false;
    while (step_macs(s)) {
      moved = s->picked < s->fetched;
    }
    while (step_dispatcher(s)) {
      moved |= s->multiplied < s->picked;
    }
    while (step_fetch(s)) {
      moved = true;
    }
    moved |= s->retired != retired && settle_loader(s);
  }
}

void weft_blocks_start(weft_blocks_state *state, weft_workload *work) {
  *state = (weft_blocks_state){
      .work = work,
      .write.ready = WEFT_UNKNOWN,
      .reads = {[WEFT_FETCH].issued = WEFT_UNKNOWN, [WEFT_LOADER].issued = WEFT_UNKNOWN},
      .lists = {{.bytes = 4 * WEFT_LOAD_WORDS * work->loads.count, .allowed = LOAD_LIST_BURSTS},
                {.bytes = 4 * work->compute_list_words, .allowed = COMPUTE_LIST_BURSTS}}};
  update_list(state, WEFT_LOAD_LIST);
  update_list(state, WEFT_COMPUTE_LIST);
}

void weft_blocks_arrive(weft_blocks_state *state, weft_reader reader, weft_arrival arrival) {
  weft_loader_state *loader = &state->loader;
  const size_t published = state->published;
  if (reader == WEFT_LOADER) {
    loader->chunk_at[loader->chunks++ % WEFT_HISTORY] = arrival.first;
    loader->words += (uint32_t)state->reads[WEFT_LOADER].words;
    if (loader->words < state->work->loads.items[loader->next].words) {
      request_load_chunk(state);
      return;
    }
    finish_load(state, arrival.last + state->reads[WEFT_LOADER].hold);
  } else if (reader == WEFT_FETCH) {
    weft_segment *segment = &state->work->segments.items[state->fetched++];
    segment->begin[PICK] = arrival.first + state->work->decoder.cycles;
    segment->end[PICK] = arrival.last + state->work->decoder.cycles;
    state->reads[WEFT_FETCH].issued = WEFT_UNKNOWN;
  } else {
    weft_list_state *list = &state->lists[reader];
    list->arrivals[list->arrived++ % WEFT_HISTORY] = arrival;
    update_list(state, reader);
  }
  if (reader == WEFT_FETCH || reader == WEFT_COMPUTE_LIST || settle_loader(state) ||
      state->published != published) {
    settle(state);
  }
}

void weft_blocks_written(weft_blocks_state *state, double time) {
  state->stored_at[state->stores_done++ % 2] = time;
  update_write(state);
  settle(state);
}
