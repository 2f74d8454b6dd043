#define _POSIX_C_SOURCE 200809L  // NOLINT(bugprone-reserved-identifier)

#include "timing.h"

#include <math.h>
#include <time.h>

enum { MIN_ROUNDS = 3 };
static const double turn_seconds = 1e-3;

double weft_thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void take_turn(weft_contestant *contestant) {
  // An untimed call takes the caches back from the contestant before.
  if (contestant->seconds < 10 * turn_seconds) {
    contestant->run(contestant->context);
  }
  const double start = weft_thread_seconds();
  for (size_t call = 0; call < contestant->calls; call++) {
    contestant->run(contestant->context);
  }
  const double seconds = (weft_thread_seconds() - start) / (double)contestant->calls;
  contestant->seconds = fmin(contestant->seconds, seconds);
  contestant->calls = (size_t)ceil(turn_seconds / fmax(contestant->seconds, 1e-9));
}

void weft_race(weft_contestant *contestants, size_t count, double budget) {
  for (size_t i = 0; i < count; i++) {
    contestants[i].seconds = INFINITY;
    contestants[i].calls = 1;
  }
  const double end = weft_thread_seconds() + budget;
  for (int round = 0; round < MIN_ROUNDS || weft_thread_seconds() < end; round++) {
    for (size_t i = 0; i < count; i++) {
      take_turn(&contestants[i]);
    }
  }
}
