// A list of allocations that are freed together.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "plan/planner.h"

// Also the size of the header that links an allocation to the one before.
enum { ALIGNMENT = 64 };
// Weights that come from memory arrive sooner from huge pages.
enum { HUGE_PAGE = 2 << 20 };

void *weft_arena_alloc(weft_arena *arena, size_t bytes) {
  const size_t unit = bytes < (size_t)4 * HUGE_PAGE ? ALIGNMENT : HUGE_PAGE;
  const size_t total = weft_divide_up(bytes + ALIGNMENT, unit) * unit;
  void **header = aligned_alloc(unit, total);
  if (!header) {
    return NULL;
  }
#ifdef MADV_HUGEPAGE
  if (unit == HUGE_PAGE) {
    madvise((void *)header, total, MADV_HUGEPAGE);  // only a hint
  }
#endif
  memset((void *)header, 0, total);
  *header = arena->newest;
  arena->newest = (void *)header;
  return (uint8_t *)header + ALIGNMENT;
}

void *weft_arena_copy(weft_arena *arena, const void *from, size_t bytes) {
  void *copy = weft_arena_alloc(arena, bytes);
  return copy ? memcpy(copy, from, bytes) : NULL;
}

void weft_arena_merge(weft_arena *into, weft_arena *from) {
  while (from->newest) {
    void **header = from->newest;
    from->newest = *header;
    *header = into->newest;
    into->newest = (void *)header;
  }
}

void weft_arena_release(weft_arena *arena) {
  while (arena->newest) {
    void *header = arena->newest;
    arena->newest = *(void **)header;
    free(header);
  }
}
