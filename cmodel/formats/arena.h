// Memory that is freed all at once.
#ifndef WEFT_FORMATS_ARENA_H
#define WEFT_FORMATS_ARENA_H

#include <stddef.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// A zeroed arena is empty.
typedef struct {
  struct weft_arena_block *blocks;
} weft_arena;

// Zeroed memory; NULL if there is none.
void *weft_arena_allocate(weft_arena *arena, size_t count, size_t size);
// NULL if memory ran out.
char *weft_arena_text(weft_arena *arena, const char *format, ...) WEFT_PRINTF(2);
void weft_arena_free(weft_arena *arena);

WEFT_END_DECLS

#endif
