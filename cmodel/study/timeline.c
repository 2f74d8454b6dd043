// The memory, which is what ties the blocks together. It answers reads in the order they were
// asked, and reads and writes take turns.
#include "study/blocks.h"

enum {
  READ_CYCLES = 2,  // around the memory's latency
  END_CYCLES = 7,   // the same, from the last result to the interrupt
  WRITES_IN_FLIGHT = 256,
};

typedef struct {
  weft_blocks_state blocks;
  double word_cycles, trip;
  double now;
  weft_reader reader;  // that is being answered, or WEFT_READERS
  double read_left;    // words
  double first_word;
  double last_write;
} timeline;

// Returns when the oldest request can be answered, and begins if that is now.
static double next_read(timeline *t) {
  const weft_read *reads = t->blocks.reads;
  weft_reader oldest = WEFT_LOAD_LIST;
  for (weft_reader r = WEFT_COMPUTE_LIST; r < WEFT_READERS; r++) {
    oldest = reads[r].issued < reads[oldest].issued ? r : oldest;
  }
  const double due = reads[oldest].issued + t->trip;
  if (due <= t->now || (due < t->blocks.write.ready)) {
    t->first_word = t->now = greater(t->now, due);
    t->reader = oldest;
    t->read_left = reads[oldest].words;
  }
  return due;
}

// Goes to the next moment at which a read or a store begins or ends. Returns false at the end.
static bool step(timeline *t) {
  const double due = t->reader == WEFT_READERS ? next_read(t) : WEFT_UNKNOWN;
  const bool reading = t->reader != WEFT_READERS;
  weft_write *write = &t->blocks.write;
  if (!reading) {
    if (write->ready == WEFT_UNKNOWN) {
      return false;
    }
    t->now = greater(t->now, write->ready);
  }
  const bool writing = write->ready <= t->now;
  const double word = t->word_cycles;
  const double hold = reading ? t->blocks.reads[t->reader].hold : 0;
  double per_read = greater(hold, word);
  double per_write = greater(greater(write->hold, word), t->trip / WRITES_IN_FLIGHT);
  if (reading && writing && word / per_read + word / per_write > 1) {
    per_read = greater(per_read, word / (1 - lesser(word / per_write, 0.5)));
    per_write = word / (1 - word / per_read);
  }
  const double read_end = reading ? t->now + t->read_left * per_read : due;
  const double write_end = writing ? t->now + write->words * per_write : write->ready;
  const double elapsed = lesser(read_end, write_end) - t->now;
  t->now = lesser(read_end, write_end);
  // A word crosses the bus at the start of the time that the memory takes for it.
  if (read_end <= write_end) {
    write->words -= writing ? elapsed / per_write : 0;
    if (reading) {
      const weft_reader reader = t->reader;
      t->reader = WEFT_READERS;
      weft_blocks_arrive(&t->blocks, reader,
                         (weft_arrival){t->first_word, greater(t->now - per_read, t->first_word)});
    }
  } else {
    t->read_left -= elapsed / per_read;
    if (writing) {
      t->last_write = t->now - per_write + write->hold;
      weft_blocks_written(&t->blocks, t->last_write);
    }
  }
  return true;
}

double weft_workload_cycles(weft_workload *workload) {
  timeline t = {.word_cycles = workload->word_cycles,
                .trip = workload->latency + READ_CYCLES,
                .reader = WEFT_READERS};
  weft_blocks_start(&t.blocks, workload);
  while (step(&t)) {
  }
  return t.blocks.multiplied == workload->segments.count
             ? t.last_write + workload->latency + END_CYCLES
             : WEFT_UNKNOWN;
}
