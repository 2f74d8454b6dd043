// The accelerator's blocks as recurrences: each works out when its next step happens, once it is
// known when the things that it waits for do. Times are cycles since the start.
#ifndef WEFT_STUDY_BLOCKS_H
#define WEFT_STUDY_BLOCKS_H

#include <math.h>

#include "study/workload.h"

#define WEFT_UNKNOWN HUGE_VAL

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }

// In the order of their priority.
typedef enum {
  WEFT_LOAD_LIST,
  WEFT_COMPUTE_LIST,
  WEFT_FETCH,
  WEFT_LOADER,
  WEFT_READERS
} weft_reader;

// A reader's next request.
typedef struct {
  double issued;  // WEFT_UNKNOWN if there is none yet
  double words;
  double hold;  // cycles for which each word keeps the read channel
} weft_read;

// When the first and the last word of a request came.
typedef struct {
  double first, last;
} weft_arrival;

// The next rectangle of results to write.
typedef struct {
  double ready;  // WEFT_UNKNOWN if there is none yet
  double words;
  double hold;  // cycles that the writer takes per word
} weft_write;

enum { WEFT_HISTORY = 16 };  // of times that are looked up by an index modulo this

typedef struct {
  uint64_t bytes;
  uint64_t arrived, allowed;  // bursts
  double allowed_at[WEFT_HISTORY];
  weft_arrival arrivals[WEFT_HISTORY];
} weft_list_state;

typedef struct {
  size_t next, gathered;  // commands
  bool reading;
  double free_at;   // from the command before, or its latest word
  double taken_at;  // when the latest command left the list
  double began_at;
  uint32_t chunks, words;  // of this command that have arrived
  double request_cycles;   // per word
  double chunk_at[WEFT_HISTORY];
} weft_loader_state;

typedef struct {
  size_t next;        // command
  uint32_t within;    // words of it that are taken
  uint64_t position;  // in the list
  double at;
  double records, earlier_records;  // of filters: all that are taken, and before this command
  size_t segment;                   // the first that lacks some of its records
  size_t makers, users;             // commands so far
  size_t maker_ends[WEFT_HISTORY], user_ends[WEFT_HISTORY];
} weft_dispatcher_state;

typedef struct {
  weft_workload *work;
  weft_read reads[WEFT_READERS];
  weft_write write;
  weft_list_state lists[2];
  weft_loader_state loader;
  weft_dispatcher_state dispatcher;
  size_t fetched, picked, multiplied;  // segments
  size_t cursors[WEFT_AMOUNTS];        // the segments that the queues last waited for
  size_t published, retired;           // tiles
  double published_at[2], retired_at[2];
  size_t stores_ready, stores_done;
  weft_write stores[2];
  double stored_at[2];
} weft_blocks_state;

// Each of these leaves `reads` and `write` up to date.
void weft_blocks_start(weft_blocks_state *state, weft_workload *work);
void weft_blocks_arrive(weft_blocks_state *state, weft_reader reader, weft_arrival arrival);
void weft_blocks_written(weft_blocks_state *state, double time);

#endif
