// Timing rivals against each other on a machine that may be busy.
#ifndef WEFT_BENCH_TIMING_H
#define WEFT_BENCH_TIMING_H

#include <stddef.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// Processor time that the calling thread has used.
double weft_thread_seconds(void);

typedef struct {
  void (*run)(void *context);
  void *context;
  double seconds;  // the result: the best time of one call
  size_t calls;    // how many calls were timed together
} weft_contestant;

// Gives the contestants turns of a millisecond or one call, in rotation, until `budget` seconds of
// processor time are used and each has had three.
void weft_race(weft_contestant *contestants, size_t count, double budget);

WEFT_END_DECLS

#endif
