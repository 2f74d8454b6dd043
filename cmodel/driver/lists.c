// Packs a job into its two command lists and its registers.
#include "weft/driver.h"

typedef struct {
  const weft_conv *conv;
  weft_list *loads, *computes;
} writer;

// The hardware works on unsigned bytes.
static uint32_t to_unsigned(int32_t value, weft_dtype type) {
  return (uint32_t)(type == WEFT_INT8 ? value + 128 : value);
}

size_t weft_command_words(const weft_command *command) {
  switch (command->kind) {
    case WEFT_COMMAND_LOAD:
      return WEFT_LOAD_WORDS;
    case WEFT_COMMAND_TAP:
      return WEFT_TAP_WORDS;
    case WEFT_COMMAND_STREAM:
      return WEFT_STREAM_WORDS + weft_descriptor_words(command->slice);
    case WEFT_COMMAND_DEPTHWISE:
      return WEFT_DEPTHWISE_WORDS;
    default:
      return WEFT_COMPUTE_WORDS + (size_t)command->compute.filters * WEFT_FILTER_WORDS;
  }
}

static void pack_filters(const weft_conv *conv, const weft_command *command, uint32_t *words) {
  for (uint32_t i = 0; i < command->compute.filters; i++) {
    const weft_filter *filter = &conv->filters[command->first_filter + i];
    const weft_filter_record record = {
        .bias = (uint32_t)filter->bias,
        .mantissa = (uint32_t)filter->multiplier.mantissa,
        .shift = (uint32_t)filter->multiplier.shift,
        .zero_point = to_unsigned(filter->zero_point, conv->weight_type)};
    weft_pack_filter(&record, words + i * WEFT_FILTER_WORDS);
  }
}

static void pack(const weft_conv *conv, const weft_command *command, uint32_t *words) {
  switch (command->kind) {
    case WEFT_COMMAND_LOAD:
      weft_pack_load(&command->load, words);
      break;
    case WEFT_COMMAND_TAP:
      weft_pack_tap(&command->tap, words);
      break;
    case WEFT_COMMAND_STREAM:
      weft_pack_stream(&command->stream, words);
      weft_descriptor_pack(command->slice, words + WEFT_STREAM_WORDS);
      break;
    case WEFT_COMMAND_DEPTHWISE:
      weft_pack_depthwise(&command->depthwise, words);
      break;
    default:
      weft_pack_compute(&command->compute, words);
      pack_filters(conv, command, words + WEFT_COMPUTE_WORDS);
  }
}

static void append(void *context, const weft_command *command) {
  const writer *w = context;
  weft_list *list = command->kind == WEFT_COMMAND_LOAD ? w->loads : w->computes;
  const size_t end = list->count + weft_command_words(command);
  if (list->words != NULL && end <= list->capacity) {
    pack(w->conv, command, list->words + list->count);
  }
  list->count = end;
}

static weft_status check_list(const weft_list *list, weft_error *error) {
  if (list->address % WEFT_LIST_ALIGNMENT != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "a command list must start at a multiple of %u bytes", WEFT_LIST_ALIGNMENT);
  }
  const size_t addressable = (UINT32_MAX - list->address) / sizeof(uint32_t) + 1;
  const size_t room =
      list->words != NULL && list->capacity < addressable ? list->capacity : addressable;
  if (list->count > room) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a command list needs %zu words, but has room for %zu",
                     list->count, room);
  }
  return WEFT_OK;
}

weft_status weft_job_write(const weft_job *job, weft_list *loads, weft_list *computes,
                           weft_job_record *registers, weft_error *error) {
  const weft_plan *plan = job->plan;
  const weft_conv *conv = &plan->conv;
  loads->count = computes->count = 0;
  WEFT_TRY(weft_job_commands(job, append, &(writer){conv, loads, computes}, error));
  WEFT_TRY(check_list(loads, error));
  WEFT_TRY(check_list(computes, error));
  const uint32_t in_channels = (uint32_t)conv->in_channels;
  *registers = (weft_job_record){
      .load_list = loads->address,
      .load_words = (uint32_t)loads->count,
      .compute_list = computes->address,
      .compute_words = (uint32_t)computes->count,
      .in_column_step = (uint32_t)conv->x.stride * in_channels,
      .in_row_step = (uint32_t)conv->y.stride * (uint32_t)conv->x.input * in_channels,
      .out_column_step = (uint32_t)conv->out_channels,
      .out_row_step = (uint32_t)conv->x.output * (uint32_t)conv->out_channels,
      .pitch = plan->pitch,
      .plane = plan->plane,
      .in_zero_point = to_unsigned(conv->in_zero_point, conv->activation_type),
      .out_zero_point = to_unsigned(conv->out_zero_point, conv->activation_type),
      .out_min = to_unsigned(conv->out_min, conv->activation_type),
      .out_max = to_unsigned(conv->out_max, conv->activation_type),
      .rounding = conv->rounding,
      .is_signed = conv->activation_type == WEFT_INT8,
      .double_buffered = plan->buffers == 2};
  return WEFT_OK;
}
