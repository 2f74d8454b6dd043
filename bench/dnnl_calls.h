// What both benchmarks against oneDNN need.
#ifndef WEFT_BENCH_DNNL_CALLS_H
#define WEFT_BENCH_DNNL_CALLS_H

#include <dnnl.h>
#include <stdio.h>
#include <stdlib.h>

// Without the peer there is nothing to compare.
static inline void must(dnnl_status_t status) {
  if (status != dnnl_success) {
    fprintf(stderr, "oneDNN failed with status %d\n", (int)status);
    exit(EXIT_FAILURE);
  }
}

static inline dnnl_memory_desc_t describe(int rank, const dnnl_dim_t *dims, dnnl_data_type_t type,
                                          dnnl_format_tag_t order) {
  dnnl_memory_desc_t description;
  must(dnnl_memory_desc_create_with_tag(&description, rank, dims, type, order));
  return description;
}

#endif
