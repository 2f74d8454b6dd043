// Allocation helpers for the library's own sources.
#ifndef WEFT_GRAPH_MEMORY_H
#define WEFT_GRAPH_MEMORY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Never asks for 0 bytes, so NULL always means that memory ran out.
static inline void *weft_allocate(size_t count, size_t size) {
  return calloc(count > 0 ? count : 1, size);
}

static inline void *weft_duplicate(const void *source, size_t bytes) {
  void *copy = malloc(bytes > 0 ? bytes : 1);
  if (copy != NULL && bytes > 0) {
    memcpy(copy, source, bytes);
  }
  return copy;
}

// NULL copies as "".
static inline char *weft_duplicate_text(const char *text) {
  const char *source = text != NULL ? text : "";
  return (char *)weft_duplicate(source, strlen(source) + 1);
}

// Whether any of `count` four-byte words differ.
static inline bool weft_words_vary(const void *words, size_t count) {
  return memcmp(words, (const char *)words + 4, 4 * (count - 1)) != 0;
}

static inline size_t weft_ceil_div(size_t value, size_t divisor) {
  return value / divisor + (value % divisor != 0);
}

static inline size_t weft_round_up(size_t value, size_t multiple) {
  return weft_ceil_div(value, multiple) * multiple;
}

static inline size_t weft_min_size(size_t a, size_t b) { return a < b ? a : b; }

#endif
