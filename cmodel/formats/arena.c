#include "formats/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct weft_arena_block {
  struct weft_arena_block *next;
  max_align_t data[];
};

void *weft_arena_allocate(weft_arena *arena, size_t count, size_t size) {
  if (size != 0 && count > (SIZE_MAX / 2) / size) {
    return NULL;
  }
  struct weft_arena_block *block = calloc(1, sizeof *block + count * size);
  if (block == NULL) {
    return NULL;
  }
  block->next = arena->blocks;
  arena->blocks = block;
  return block->data;
}

char *weft_arena_text(weft_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = weft_arena_allocate(arena, size, 1);
  va_start(arguments, format);
  vsnprintf(text, text != NULL ? size : 0, format, arguments);
  va_end(arguments);
  return text;
}

void weft_arena_free(weft_arena *arena) {
  while (arena->blocks != NULL) {
    struct weft_arena_block *next = arena->blocks->next;
    free(arena->blocks);
    arena->blocks = next;
  }
}
