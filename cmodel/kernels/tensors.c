// Tensor buffers that are used again once their last reader has run.
#include <stdlib.h>
#include <string.h>

#include "graph/memory.h"
#include "weft/host.h"

enum { ALIGNMENT = 64 };

// A tensor's place. Those that are alive form a list, in the order of their offsets.
typedef struct buffer {
  size_t offset, bytes;
  size_t last_layer;
  struct buffer *next;
} buffer;

// Takes the first gap that is wide enough at `layer`, and returns where the buffer ends.
static size_t place(buffer **alive, buffer *added, size_t layer) {
  buffer **link = alive;
  while (*link) {
    buffer *other = *link;
    if (other->last_layer < layer) {
      *link = other->next;
    } else if (other->offset - added->offset < added->bytes) {
      added->offset = other->offset + other->bytes;
      link = &other->next;
    } else {
      break;
    }
  }
  added->next = *link;
  *link = added;
  return added->offset + added->bytes;
}

// A tensor that no layer writes, and an output, stays for ever.
static void find_lives(const weft_graph *graph, buffer *buffers) {
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const weft_tensor *tensor = &graph->tensors[i];
    buffers[i].bytes = tensor->constant ? 0 : weft_round_up(weft_tensor_bytes(tensor), ALIGNMENT);
    buffers[i].last_layer = SIZE_MAX;
  }
  for (size_t l = 0; l < graph->layer_count; l++) {
    const weft_layer *layer = &graph->layers[l];
    for (size_t i = 0; i < layer->input_count; i++) {
      size_t *last = &buffers[layer->inputs[i]].last_layer;
      *last = *last == SIZE_MAX ? SIZE_MAX : l;
    }
    buffers[layer->output].last_layer = l;
  }
  for (size_t i = 0; i < graph->output_count; i++) {
    buffers[graph->outputs[i]].last_layer = SIZE_MAX;
  }
}

// Returns the bytes of all the buffers. Those that stay come last.
static size_t lay_out(const weft_graph *graph, buffer *buffers) {
  find_lives(graph, buffers);
  buffer *alive = NULL;
  size_t total = 0;
  for (size_t l = 0; l < graph->layer_count; l++) {
    buffer *output = &buffers[graph->layers[l].output];
    const size_t end = output->last_layer == SIZE_MAX ? 0 : place(&alive, output, l);
    total = end > total ? end : total;
  }
  for (size_t i = 0; i < graph->tensor_count; i++) {
    if (buffers[i].last_layer == SIZE_MAX) {
      buffers[i].offset = total;
      total += buffers[i].bytes;
    }
  }
  return total;
}

// One block: the table of pointers, then the buffers.
static weft_status allocate(const weft_graph *graph, buffer *buffers, void ***tensors,
                            weft_error *error) {
  const size_t table = weft_round_up((graph->tensor_count + 1) * sizeof(void *), ALIGNMENT);
  const size_t total = lay_out(graph, buffers);
  if (total > WEFT_MAX_ACTIVATION_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "%zu MiB of activations are alive at once, past %d MiB",
                     total >> 20, (int)(WEFT_MAX_ACTIVATION_BYTES >> 20));
  }
  void **block = aligned_alloc(ALIGNMENT, table + total);
  if (!block) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  uint8_t *memory = memset((uint8_t *)block + table, 0, total);
  for (size_t i = 0; i < graph->tensor_count; i++) {
    block[i] = graph->tensors[i].constant ? graph->tensors[i].constant : memory + buffers[i].offset;
  }
  *tensors = block;
  return WEFT_OK;
}

weft_status weft_host_tensors_create(const weft_graph *graph, void ***tensors, weft_error *error) {
  buffer *buffers = calloc(graph->tensor_count + 1, sizeof *buffers);
  const weft_status status =
      buffers ? allocate(graph, buffers, tensors, error) : WEFT_OUT_OF_MEMORY(error);
  free(buffers);
  return status;
}
