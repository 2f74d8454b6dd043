// LOAD and COMPUTE: the commands that move and multiply activations.
#include "graph/memory.h"
#include "twin/job.h"

enum { LOAD_CHUNK = 1024 };

static uint8_t *slot_at(const twin_job *job, uint32_t slot) {
  return job->buffer + (size_t)(slot & (job->geometry->buffer_slots - 1)) * SLOT_BYTES;
}

static uint8_t sign_flip(const twin_job *job) { return job->registers.is_signed ? 0x80 : 0; }

static twin_result load_pixel(twin_job *job, const weft_load_record *load, uint32_t slot,
                              uint32_t address) {
  for (uint32_t first = 0; first < load->bytes; first += LOAD_CHUNK) {
    uint8_t chunk[LOAD_CHUNK];
    const uint32_t count = (uint32_t)weft_min_size(LOAD_CHUNK, load->bytes - first);
    if (!load->fill && !weft_twin_read(job, address + first, chunk, count)) {
      return WEFT_RESULT_READ_ERROR;
    }
    for (uint32_t i = 0; i < count; i++) {
      const uint32_t k = load->first_byte + first + i;
      slot_at(job, slot + k / SLOT_BYTES * job->registers.plane)[k % SLOT_BYTES] =
          (uint8_t)(load->fill ? job->registers.in_zero_point : chunk[i] ^ sign_flip(job));
    }
  }
  return WEFT_RESULT_OK;
}

twin_result weft_twin_load(twin_job *job) {
  const weft_job_record *registers = &job->registers;
  if (job->loads.count - job->loads.next < WEFT_LOAD_WORDS ||
      job->tiles > registers->double_buffered) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  const weft_load_record load = weft_unpack_load(job->loads.words + job->loads.next);
  job->loads.next += WEFT_LOAD_WORDS;
  if (load.rows == 0 || load.columns == 0 || load.bytes == 0) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  for (uint32_t y = 0; y < load.rows; y++) {
    for (uint32_t x = 0; x < load.columns; x++) {
      TWIN_TRY(
          load_pixel(job, &load, load.slot + y * registers->pitch + x,
                     load.address + y * registers->in_row_step + x * registers->in_column_step));
    }
  }
  job->tiles += load.publish;
  return WEFT_RESULT_OK;
}

static uint32_t sum_products(const twin_job *job, const twin_subset *subset, uint32_t slot,
                             int32_t zero_point) {
  uint32_t sum = 0;
  for (; !subset->ends_filter; subset++) {
    const uint8_t *activations = slot_at(job, slot + subset->offset);
    for (int i = 0; i < SLOT_BYTES; i++) {
      const int32_t weight = (uint8_t)(subset->deltas[i] + zero_point) - zero_point;
      sum += (uint32_t)((activations[i] - (int32_t)job->registers.in_zero_point) * weight);
    }
  }
  return sum;
}

static uint8_t requantise(const twin_job *job, const weft_filter_record *record, uint32_t sum) {
  const int32_t shift = (int32_t)(record->shift ^ 32) - 32;
  // The field also holds -32 and 31, which no multiplier has.
  weft_filter filter = {
      .multiplier = {(int32_t)record->mantissa, shift < -31 || shift > 30 ? 0 : shift}};
  const weft_conv conv = {.out_zero_point = (int32_t)job->registers.out_zero_point,
                          .out_min = (int32_t)job->registers.out_min,
                          .out_max = (int32_t)job->registers.out_max,
                          .rounding = (weft_rounding)job->registers.rounding,
                          .filters = &filter};
  return (uint8_t)(weft_conv_requantise(&conv, 0, (int32_t)sum) ^ sign_flip(job));
}

// Uses up the oldest filter, as number `f` of the command's group.
static void apply_filter(twin_job *job, const weft_compute_record *command, uint32_t f,
                         const weft_filter_record *record) {
  twin_filters *filters = &job->filters;
  const twin_subset *subsets = filters->subsets + filters->first;
  const uint32_t block = job->geometry->block_pixels;
  for (uint32_t y = 0; y < command->rows; y++) {
    for (uint32_t x = 0; x < command->columns; x++) {
      const uint32_t p = y * job->registers.pitch + x;
      int32_t *suspended = &job->sums[f * block + p % block];
      const uint32_t sum =
          (command->resume ? (uint32_t)*suspended : record->bias) +
          sum_products(job, subsets, command->slot + p, (int32_t)record->zero_point);
      if (command->suspend) {
        *suspended = (int32_t)sum;
      } else {
        job->results[(y * command->columns + x) * command->filters + f] =
            requantise(job, record, sum);
      }
    }
  }
  size_t length = 0;
  while (!subsets[length].ends_filter) {
    length++;
  }
  job->counters.mac_cycles += length * command->blocks;
  job->counters.compute_cycles +=
      (length > WEFT_DRAIN_CYCLES ? length : WEFT_DRAIN_CYCLES) * command->blocks;
  filters->first += length + 1;
  if (--filters->count == 0) {
    filters->first = filters->end = 0;
  }
}

static twin_result write_results(twin_job *job, const weft_compute_record *command) {
  const uint8_t *results = job->results;
  for (uint32_t y = 0; y < command->rows; y++) {
    for (uint32_t x = 0; x < command->columns; x++, results += command->filters) {
      const uint32_t address =
          command->address + y * job->registers.out_row_step + x * job->registers.out_column_step;
      job->counters.write_beats += weft_twin_beats(job, address, command->filters);
      if (!job->bus.write(job->bus.context, address, results, command->filters)) {
        return WEFT_RESULT_WRITE_ERROR;
      }
    }
  }
  return WEFT_RESULT_OK;
}

twin_result weft_twin_compute(twin_job *job, const uint32_t *words) {
  const weft_compute_record command = weft_unpack_compute(words);
  const uint32_t pixels = command.rows * command.columns;
  if (command.filters == 0 || command.filters > job->geometry->group_filters ||
      command.blocks == 0 || pixels == 0 || pixels > job->geometry->tile_pixels) {
    return WEFT_RESULT_BAD_COMMAND;
  }
  for (uint32_t f = 0; f < command.filters; f++) {
    const weft_filter_record record =
        weft_unpack_filter(words + WEFT_COMPUTE_WORDS + f * WEFT_FILTER_WORDS);
    apply_filter(job, &command, f, &record);
  }
  job->tiles -= command.retire;
  return command.suspend ? WEFT_RESULT_OK : write_results(job, &command);
}
