// The stages of a weight tensor, and of the layer that uses it.
#include "graph/memory.h"
#include "vectors/case.h"
#include "weft/driver.h"

_Static_assert(sizeof(weft_filter) == 4 * sizeof(int32_t), "the filters stage is a copy of these");

static weft_status add_stream(weft_case *test, const weft_vector_options *options, uint32_t schemes,
                              const weft_weights *weights, weft_random *random, weft_error *error) {
  const weft_layout layout = {test->variant.subset_size, 1};
  const weft_plugin_shape shape = {weights->rows, weft_row_positions(weights, layout),
                                   layout.subset_size};
  int8_t *deltas = malloc(weft_positions(weights, layout));
  if (deltas == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_weights_to_deltas(weights, layout, deltas);
  weft_draft draft = {0};
  weft_status status =
      weft_draft_encode(options, schemes, test->variant, &shape, deltas, &draft, error);
  free(deltas);
  if (status == WEFT_OK) {
    status = weft_case_place(test, options, &draft, random, error);
  }
  free(draft.bytes);
  return status == WEFT_OK ? weft_case_decode(test, options, weights->rows, error) : status;
}

weft_status weft_case_add_weights(weft_case *test, const weft_vector_options *options,
                                  uint32_t schemes, const weft_weights *weights,
                                  const uint8_t *unpruned, const uint8_t *mask, weft_random *random,
                                  weft_error *error) {
  const size_t count = weft_weights_count(weights);
  const weft_shape shape = weights->shape.rank > 0 ? weights->shape : weft_list_shape(1);
  test->depthwise = weights->depthwise;
  WEFT_TRY(add_stream(test, options, schemes, weights, random, error));
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_WEIGHTS, weights->type, shape, 0, NULL, error));
  uint8_t *restored = weft_stage_values(test, WEFT_STAGE_WEIGHTS);
  if (test->status == WEFT_STREAM_OK) {
    weft_weights_from_deltas(weights, (weft_layout){test->variant.subset_size, 1},
                             weft_stage_values(test, WEFT_STAGE_DELTAS), restored);
  }
  if (test->status != WEFT_STREAM_OK || memcmp(restored, weights->values, count) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "its stream does not decode to its weights");
  }
  if (unpruned != NULL) {
    WEFT_TRY(weft_case_add(test, WEFT_STAGE_UNPRUNED, weights->type, shape, 0, unpruned, error));
  }
  if (mask != NULL || (options->stages & WEFT_BIT(WEFT_STAGE_MASK)) != 0) {
    WEFT_TRY(weft_case_add(test, WEFT_STAGE_MASK, WEFT_UINT8, shape, 1, mask, error));
    if (mask == NULL) {
      memset(weft_stage_values(test, WEFT_STAGE_MASK), 1, count);
    }
  }
  return WEFT_OK;
}

// The job's registers, then the one that starts it.
typedef struct {
  uint32_t writes[WEFT_JOB_WORDS + 1][2];
  size_t count;
} write_log;

static void log_write(void *context, uint32_t offset, uint32_t value) {
  write_log *log = context;
  if (log->count < sizeof log->writes / sizeof *log->writes) {
    log->writes[log->count][0] = offset;
    log->writes[log->count++][1] = value;
  }
}

// Gives a list that has been counted its place and its room.
static weft_status add_list(weft_case *test, weft_stage stage, weft_list *list, weft_error *error) {
  if (list->count > WEFT_MAX_TENSOR_BYTES / 4) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "its %s are past the limit of 1 GiB",
                     weft_stage_names[stage]);
  }
  WEFT_TRY(weft_case_add(test, stage, WEFT_UINT32, weft_list_shape(list->count), 0, NULL, error));
  WEFT_TRY(weft_case_locate(test, stage, WEFT_LIST_ALIGNMENT, error));
  *list = (weft_list){weft_stage_values(test, stage), list->count, test->stages[stage].address, 0};
  return WEFT_OK;
}

static weft_status add_job(weft_case *test, const weft_hardware *hardware, weft_error *error) {
  weft_geometry geometry;
  WEFT_TRY(weft_geometry_of(hardware, &geometry, error));
  weft_plan plan;
  weft_plan_layer(&geometry, &test->conv, &plan);
  const weft_job job = {&plan,
                        test->stages[WEFT_STAGE_INPUT].address,
                        test->stages[WEFT_STAGE_OUTPUTS].address,
                        &test->descriptor,
                        weft_case_memory(test),
                        NULL};
  weft_list loads = {0};
  weft_list commands = {0};
  weft_job_record registers;
  WEFT_TRY(weft_job_write(&job, &loads, &commands, &registers, error));
  WEFT_TRY(add_list(test, WEFT_STAGE_LOADS, &loads, error));
  WEFT_TRY(add_list(test, WEFT_STAGE_COMMANDS, &commands, error));
  WEFT_TRY(weft_job_write(&job, &loads, &commands, &registers, error));
  write_log log = {0};
  weft_device_start(&(weft_device){.write = log_write, .context = &log}, &registers);
  return weft_case_add(test, WEFT_STAGE_JOB, WEFT_UINT32, weft_matrix_shape(log.count, 2), 0,
                       log.writes, error);
}

weft_status weft_case_add_layer(weft_case *test, const weft_vector_options *options,
                                const weft_conv *conv, const uint8_t *input, weft_error *error) {
  const weft_shape in = {4, {conv->batch, conv->y.input, conv->x.input, conv->in_channels}};
  const weft_shape out = {4, {conv->batch, conv->y.output, conv->x.output, conv->out_channels}};
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_INPUT, conv->activation_type, in, 0, input, error));
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_FILTERS, WEFT_INT32,
                         weft_matrix_shape((size_t)conv->out_channels, 4), 0, conv->filters,
                         error));
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_ACCUMULATORS, WEFT_INT32, out, 0, NULL, error));
  WEFT_TRY(weft_case_add(test, WEFT_STAGE_OUTPUTS, conv->activation_type, out, 0, NULL, error));
  test->has_conv = true;
  test->conv = *conv;
  test->conv.filters = weft_stage_values(test, WEFT_STAGE_FILTERS);
  weft_conv_golden(conv, weft_stage_values(test, WEFT_STAGE_WEIGHTS), input,
                   weft_stage_values(test, WEFT_STAGE_OUTPUTS),
                   weft_stage_values(test, WEFT_STAGE_ACCUMULATORS));
  WEFT_TRY(weft_case_locate(test, WEFT_STAGE_INPUT, WEFT_IMAGE_ALIGNMENT, error));
  WEFT_TRY(weft_case_locate(test, WEFT_STAGE_OUTPUTS, WEFT_IMAGE_ALIGNMENT, error));

  const uint32_t job_stages =
      WEFT_BIT(WEFT_STAGE_JOB) | WEFT_BIT(WEFT_STAGE_LOADS) | WEFT_BIT(WEFT_STAGE_COMMANDS);
  const bool accelerator_runs_it =
      options->design.plugin == NULL && test->variant.subset_size == options->hardware.subset_size;
  return (options->stages & job_stages) != 0 && accelerator_runs_it
             ? add_job(test, &options->hardware, error)
             : WEFT_OK;
}
