#include "firmware.h"

#include <string.h>

// Takes the next `bytes` of memory, aligned for a command list.
static uint32_t take(uint64_t *used, uint64_t bytes) {
  const uint64_t address =
      (*used + WEFT_LIST_ALIGNMENT - 1) / WEFT_LIST_ALIGNMENT * WEFT_LIST_ALIGNMENT;
  *used = address + bytes;
  return (uint32_t)address;
}

weft_status firmware_run_layer(const firmware_board *board, const weft_conv *conv,
                               const weft_image *image, size_t stream, const uint8_t *input,
                               uint8_t *output, weft_error *error) {
  weft_geometry geometry;
  WEFT_TRY(weft_device_geometry(&board->device, &geometry, error));
  weft_plan plan;
  weft_plan_layer(&geometry, conv, &plan);

  uint64_t used = image->size;
  weft_job job = {
      .plan = &plan, .stream = &image->streams[stream], .weights = weft_image_memory(image)};
  job.input = take(&used, weft_conv_inputs(conv));
  job.output = take(&used, weft_conv_outputs(conv));

  // The first pass only counts the lists' words.
  weft_list lists[2] = {{0}, {0}};
  weft_job_record registers;
  WEFT_TRY(weft_job_write(&job, &lists[0], &lists[1], &registers, error));
  for (int i = 0; i < 2; i++) {
    lists[i].capacity = lists[i].count;
    lists[i].address = take(&used, lists[i].count * sizeof(uint32_t));
    if (used > board->memory_bytes) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the layer does not fit in the board's memory");
    }
    lists[i].words = (uint32_t *)(void *)(board->memory + lists[i].address);
  }
  WEFT_TRY(weft_job_write(&job, &lists[0], &lists[1], &registers, error));

  memcpy(board->memory + job.input, input, weft_conv_inputs(conv));
  weft_device_start(&board->device, &registers);
  board->wait_for_interrupt(board->device.context);
  const uint32_t result = weft_device_finish(&board->device);
  if (result != WEFT_RESULT_OK) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the job ended in %s", weft_result_name(result));
  }
  memcpy(output, board->memory + job.output, weft_conv_outputs(conv));
  return WEFT_OK;
}
