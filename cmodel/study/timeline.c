// Plays a workload as a fluid. Five activities advance at steady rates from one event to the next:
// an event is the end of a tile, group or store, or a queue between two activities becoming full or
// empty. The rates follow from each activity's own limit, the queues, and the shared memory.
#include <math.h>

#include "study/workload.h"

// Figures of the RTL.
enum {
  PAYLOAD_WORDS = 128,  // the fetch core's main FIFO
  LIST_BYTES = 512,     // the compute list's FIFO
  LOAD_WORDS_IN_FLIGHT = 128,
  STREAMS_IN_FLIGHT = 9,  // the weight unit's queue, and one in the dispatcher
  READ_CYCLES = 5,        // around the memory's latency, from wanting a word to using it
  STREAM_CYCLES = 14,     // the same from a descriptor to its first entry
  RESULT_CYCLES = 13,     // from a group's last MAC cycle to the start of its store
  START_CYCLES = 10,      // around the latency of the lists' first words
  END_CYCLES = 6,         // around the latency of the last write
};

static const double tiny = 1e-9;

// An activity's place in its sequence of items.
typedef struct {
  size_t item;
  double done;  // the fraction of that item
  double rate;  // fraction per cycle
} progress;

typedef struct {
  const weft_workload *work;
  const weft_plan *plan;
  double latency;
  double word_cycles;  // of the memory, per bus word
  progress load, fetch, pick, mac, store;
  size_t retired;         // tiles
  size_t stores_waiting;  // halves of the output buffer that are full
  double store_delay;     // until the results have come through the pipeline
  double fetch_delay;     // until the first weights come
  double queued_words;    // between fetch and pick
  double queued_entries;  // between pick and MAC
} timeline;

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

static bool level_with(const progress *a, const progress *b) {
  return a->item == b->item && a->done - b->done < tiny;
}

static const weft_group_work *group_at(const timeline *t, const progress *p) {
  static const weft_group_work none = {0};
  return p->item < t->work->group_count ? &t->work->groups[p->item] : &none;
}

static double group_words(const weft_group_work *group) {
  return group->weight_words + group->list_words;
}

// Words that the fetch core and the list reader have in flight when they are in a hurry.
static double fetch_window(const timeline *t, const weft_group_work *group) {
  const double list_window = 0.875 * LIST_BYTES / t->plan->geometry.group_filters;
  const double trips =
      greater(greater(group->weight_words / PAYLOAD_WORDS, group->list_words / list_window),
              group->streams / STREAMS_IN_FLIGHT);
  return group_words(group) / greater(trips, tiny);
}

static void set_own_limits(timeline *t) {
  const weft_workload *work = t->work;
  const double trip = t->latency + READ_CYCLES;
  t->load.rate = t->fetch.rate = t->pick.rate = t->mac.rate = t->store.rate = 0;
  if (t->load.item < work->tile_count && t->load.item < t->retired + t->plan->buffers) {
    const weft_tile_work *tile = &work->tiles[t->load.item];
    const double flow = greater(greater(tile->pieces, tile->words * t->word_cycles),
                                (tile->words / LOAD_WORDS_IN_FLIGHT - tile->commands) * trip);
    t->load.rate = 1 / (tile->commands * trip + flow + tile->other_cycles);
  }
  if (t->fetch.item < work->group_count && t->fetch_delay <= 0) {
    const weft_group_work *group = group_at(t, &t->fetch);
    t->fetch.rate = fetch_window(t, group) / (group_words(group) * trip);
  }
  if (t->pick.item < work->group_count) {
    t->pick.rate = 1 / group_at(t, &t->pick)->pick_cycles;
  }
  const weft_group_work *group = group_at(t, &t->mac);
  if (t->mac.item < work->group_count && t->load.item > t->retired &&
      (group->store_words == 0 || t->stores_waiting < 2)) {
    t->mac.rate = 1 / greater(group->mac_cycles, 1);
  }
  if (t->stores_waiting > 0 && t->store_delay <= 0) {
    t->store.rate = 1 / (group_at(t, &t->store)->store_pieces + 1);
  }
}

// An empty queue holds back the activity after it.
static void limit_by_supply(timeline *t) {
  if (level_with(&t->fetch, &t->pick)) {
    t->pick.rate = lesser(t->pick.rate, t->fetch.rate);
  }
  if (level_with(&t->pick, &t->mac)) {
    t->mac.rate = lesser(t->mac.rate, t->pick.rate);
  }
}

static double word_room(const timeline *t) { return PAYLOAD_WORDS - t->queued_words; }
static double entry_room(const timeline *t) {
  return t->plan->geometry.ring_subsets - t->queued_entries;
}

// A full one holds back the activity before it.
static void limit_by_room(timeline *t) {
  const weft_group_work *picked = group_at(t, &t->pick);
  if (entry_room(t) < 1e-3 && picked->entries > 0) {
    t->pick.rate =
        lesser(t->pick.rate, t->mac.rate * group_at(t, &t->mac)->entries / picked->entries);
  }
  if (word_room(t) < 1e-3 && t->fetch.rate > 0) {
    t->fetch.rate = lesser(
        t->fetch.rate, t->pick.rate * group_words(picked) / group_words(group_at(t, &t->fetch)));
  }
}

// Scales two demands down to a capacity. Each gets its share, or what the other leaves.
static void share(double *a, double *b, double share_of_a, double capacity) {
  if (*a + *b > capacity) {
    *a = lesser(*a, greater(capacity * share_of_a, capacity - *b));
    *b = lesser(*b, capacity - *a);
  }
}

// Reads and writes take turns at the memory. Readers are served in the order they asked, so each
// gets a share in proportion to the words that it has in flight.
static void limit_by_memory(timeline *t) {
  static const weft_tile_work no_tile = {0};
  const weft_tile_work *tile = t->load.rate > 0 ? &t->work->tiles[t->load.item] : &no_tile;
  const weft_group_work *fetched = group_at(t, &t->fetch);
  const double store_words = group_at(t, &t->store)->store_words;
  double loads = t->load.rate * tile->words;
  double fetches = t->fetch.rate * group_words(fetched);
  double writes = t->store.rate * store_words;
  double reads = loads + fetches;
  // The loader keeps a word on the read channel until it has taken every piece.
  const double hold = loads > 0 ? tile->pieces / tile->words : 1;
  if (loads * hold + fetches <= 1 && (reads + writes) * t->word_cycles <= 1) {
    return;
  }
  const double load_window =
      loads > 0 ? lesser(LOAD_WORDS_IN_FLIGHT, tile->words / tile->commands) : 0;
  const double window = fetches > 0 ? fetch_window(t, fetched) : 1;
  double held = loads * hold;
  share(&held, &fetches, load_window * hold / (load_window * hold + window), 1);
  loads = held / hold;
  reads = loads + fetches;
  share(&reads, &writes, 0.5, 1 / t->word_cycles);
  share(&loads, &fetches, load_window / (load_window + window), reads);
  t->load.rate = tile->words > 0 ? loads / tile->words : t->load.rate;
  t->fetch.rate = t->fetch.rate > 0 ? fetches / group_words(fetched) : 0;
  t->store.rate = t->store.rate > 0 ? writes / store_words : 0;
}

static double sooner(double time, double amount, double rate) {
  return rate > 0 && amount < time * rate ? amount / rate : time;
}

static double until_caught(double time, const progress *ahead, const progress *behind) {
  return ahead->item == behind->item && !level_with(ahead, behind)
             ? sooner(time, ahead->done - behind->done, behind->rate - ahead->rate)
             : time;
}

static bool advance(progress *p, double time) {
  p->done += p->rate * time;
  if (p->done < 1 - tiny) {
    return false;
  }
  *p = (progress){p->item + 1, 0, 0};
  return true;
}

static void finish_group(timeline *t) {
  const weft_group_work *group = &t->work->groups[t->mac.item - 1];
  t->retired += group->retire;
  if (group->store_words > 0 && t->stores_waiting++ == 0) {
    t->store.item = t->mac.item - 1;
    t->store_delay = RESULT_CYCLES;
  }
}

static void finish_store(timeline *t) {
  t->stores_waiting--;
  while (t->stores_waiting > 0 && group_at(t, &t->store)->store_words == 0) {
    t->store.item++;
  }
}

// Returns the time to the next event.
static double step(timeline *t) {
  set_own_limits(t);
  limit_by_supply(t);
  limit_by_room(t);
  limit_by_memory(t);
  limit_by_supply(t);
  limit_by_room(t);

  const weft_group_work *picked = group_at(t, &t->pick);
  const double word_flow =
      t->fetch.rate * group_words(group_at(t, &t->fetch)) - t->pick.rate * group_words(picked);
  const double entry_flow =
      t->pick.rate * picked->entries - t->mac.rate * group_at(t, &t->mac)->entries;
  double time = t->store_delay > 0 ? t->store_delay : HUGE_VAL;
  time = t->fetch_delay > 0 ? lesser(time, t->fetch_delay) : time;
  const progress *all[] = {&t->load, &t->fetch, &t->pick, &t->mac, &t->store};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
    time = sooner(time, 1 - all[i]->done, all[i]->rate);
  }
  time = until_caught(until_caught(time, &t->fetch, &t->pick), &t->pick, &t->mac);
  time = word_room(t) < 1e-3 ? time : sooner(time, word_room(t), word_flow);
  time = entry_room(t) < 1e-3 ? time : sooner(time, entry_room(t), entry_flow);

  t->queued_words += word_flow * time;
  t->queued_entries += entry_flow * time;
  t->store_delay -= time;
  t->fetch_delay -= time;
  advance(&t->load, time);
  advance(&t->fetch, time);
  advance(&t->pick, time);
  if (advance(&t->store, time)) {
    finish_store(t);
  }
  if (advance(&t->mac, time)) {
    finish_group(t);
  }
  return time;
}

double weft_workload_cycles(const weft_workload *workload, const weft_plan *plan,
                            const weft_memory_timing *memory) {
  timeline t = {.work = workload,
                .plan = plan,
                .latency = memory->latency,
                .word_cycles = plan->geometry.group_filters / memory->bytes_per_cycle,
                .fetch_delay = (double)workload->taps + memory->latency + STREAM_CYCLES};
  double cycles = START_CYCLES + END_CYCLES + 2 * t.latency;
  while ((t.mac.item < workload->group_count || t.stores_waiting > 0) && cycles < HUGE_VAL) {
    cycles += step(&t);
  }
  return cycles;
}
