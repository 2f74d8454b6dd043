// Walks a job's two lists. Where hardware runs them side by side, the twin does each thing as late
// as it may: a COMPUTE once its filters are made, and a LOAD when a COMPUTE needs its tile.
#include "twin/job.h"

#include "graph/memory.h"

enum { WAITING_COMPUTES = 4 };

uint64_t weft_twin_beats(const twin_job *job, uint32_t address, uint32_t bytes) {
  const uint32_t bus = job->hardware->bus_bytes;
  return bytes == 0 ? 0 : weft_ceil_div((size_t)(address % bus) + bytes, bus);
}

bool weft_twin_read(twin_job *job, uint32_t address, void *bytes, uint32_t count) {
  job->counters.read_beats += weft_twin_beats(job, address, count);
  return count == 0 || job->bus.read(job->bus.context, address, bytes, count);
}

static twin_result read_list(twin_job *job, uint32_t address, uint32_t count, twin_list *list) {
  if (count > (UINT32_MAX - address) / sizeof(uint32_t)) {
    return WEFT_RESULT_READ_ERROR;
  }
  *list = (twin_list){weft_allocate(count, sizeof(uint32_t)), count, 0};
  if (list->words == NULL) {
    return WEFT_RESULT_OUT_OF_MEMORY;
  }
  const bool read = weft_twin_read(job, address, list->words, count * (uint32_t)sizeof(uint32_t));
  return read ? WEFT_RESULT_OK : WEFT_RESULT_READ_ERROR;
}

// NULL if the list ends first.
static const uint32_t *take_words(twin_list *list, size_t count) {
  if (list->count - list->next < count) {
    return NULL;
  }
  list->next += count;
  return list->words + list->next - count;
}

typedef struct {
  const uint32_t *commands[WAITING_COMPUTES];
  size_t head, tail;
} compute_queue;

static twin_result queue_compute(twin_list *list, compute_queue *queue) {
  const uint32_t *words = take_words(list, WEFT_COMPUTE_WORDS);
  if (words == NULL || queue->tail - queue->head == WAITING_COMPUTES ||
      take_words(list, weft_unpack_compute(words).filters * WEFT_FILTER_WORDS) == NULL) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  queue->commands[queue->tail++ % WAITING_COMPUTES] = words;
  return WEFT_RESULT_OK;
}

static twin_result run_ready_computes(twin_job *job, compute_queue *queue) {
  for (; queue->head != queue->tail; queue->head++) {
    const uint32_t *words = queue->commands[queue->head % WAITING_COMPUTES];
    if (weft_unpack_compute(words).filters > job->filters.count) {
      break;
    }
    while (job->tiles == 0) {
      TWIN_TRY(weft_twin_load(job));
    }
    TWIN_TRY(weft_twin_compute(job, words));
  }
  return WEFT_RESULT_OK;
}

static twin_result run_stream(twin_job *job, twin_list *list) {
  const uint32_t *words = take_words(list, WEFT_STREAM_WORDS);
  weft_descriptor stream;
  const size_t length =
      weft_descriptor_unpack(list->words + list->next, list->count - list->next, &stream);
  if (words == NULL || length == 0) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  list->next += length;
  return weft_twin_stream(job, weft_unpack_stream(words), stream);
}

static twin_result run_command(twin_job *job, twin_list *list, compute_queue *queue) {
  // Every command has its opcode where TAP has.
  const weft_tap_record tap = weft_unpack_tap(list->words + list->next);
  switch (tap.opcode) {
    case WEFT_OPCODE_TAP:
      list->next += WEFT_TAP_WORDS;
      job->taps[tap.index] = tap.offset;
      return WEFT_RESULT_OK;
    case WEFT_OPCODE_STREAM:
      return run_stream(job, list);
    case WEFT_OPCODE_DEPTHWISE: {
      const uint32_t *words = take_words(list, WEFT_DEPTHWISE_WORDS);
      return words != NULL ? weft_twin_depthwise(job, weft_unpack_depthwise(words))
                           : WEFT_RESULT_BAD_COMMAND;
    }
    case WEFT_OPCODE_COMPUTE:
      return queue_compute(list, queue);
    default:
      return WEFT_RESULT_BAD_COMMAND;
  }
}

static twin_result run_lists(twin_job *job, twin_list *computes) {
  const weft_job_record *registers = &job->registers;
  TWIN_TRY(read_list(job, registers->load_list, registers->load_words, &job->loads));
  TWIN_TRY(read_list(job, registers->compute_list, registers->compute_words, computes));
  compute_queue queue = {0};
  while (computes->next < computes->count) {
    TWIN_TRY(run_command(job, computes, &queue));
    TWIN_TRY(run_ready_computes(job, &queue));
  }
  while (job->loads.next < job->loads.count) {
    TWIN_TRY(weft_twin_load(job));
  }
  return queue.head == queue.tail ? WEFT_RESULT_OK : WEFT_RESULT_BAD_COMMAND;
}

twin_result weft_twin_run(twin_job *job) {
  const weft_geometry *geometry = job->geometry;
  job->buffer = weft_allocate(geometry->buffer_slots, SLOT_BYTES);
  job->sums =
      weft_allocate((size_t)geometry->group_filters * geometry->block_pixels, sizeof(int32_t));
  job->results = weft_allocate(geometry->tile_pixels, geometry->group_filters);
  job->store = weft_allocate(weft_kept_subsets(geometry), SLOT_BYTES);
  twin_list computes = {0};
  const bool allocated = job->buffer && job->sums && job->results && job->store;
  const twin_result result = allocated ? run_lists(job, &computes) : WEFT_RESULT_OUT_OF_MEMORY;
  free(computes.words);
  free(job->loads.words);
  free(job->filters.subsets);
  free(job->store);
  free(job->results);
  free(job->sums);
  free(job->buffer);
  return result;
}
