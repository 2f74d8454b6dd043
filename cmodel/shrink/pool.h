// Zeroed allocations that are checked once and freed together.
#ifndef WEFT_SHRINK_POOL_H
#define WEFT_SHRINK_POOL_H

#include "formats/arena.h"
#include "graph/memory.h"
#include "weft/status.h"

typedef struct {
  weft_arena arena;
  bool failed;
} shrink_pool;

static inline void *pool_take(shrink_pool *pool, size_t count, size_t size) {
  void *memory = weft_arena_allocate(&pool->arena, count, size);
  pool->failed |= memory == NULL;
  return memory;
}

#define POOL_NEW(pool, type, count) ((type *)pool_take(pool, count, sizeof(type)))

static inline weft_status pool_check(const shrink_pool *pool, weft_error *error) {
  return pool->failed ? WEFT_OUT_OF_MEMORY(error) : WEFT_OK;
}

// Frees the pool and passes `status` on.
static inline weft_status pool_close(shrink_pool *pool, weft_status status) {
  weft_arena_free(&pool->arena);
  return status;
}

#endif
