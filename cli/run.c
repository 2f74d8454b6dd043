// weft run.
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "common_options.h"
#include "print.h"
#include "run_calibration.h"
#include "run_data.h"
#include "run_report.h"
#include "waves.h"
#include "weft/cycles.h"
#include "weft/host.h"
#include "weft/vectors.h"

// In the order that they run under --engine rtl: the reference first, the RTL last.
enum { GOLDEN, HOST, RTL, ENGINE_COUNT };
static const char *const ENGINE_NAMES[] = {"golden", "host", "rtl", NULL};

enum { MAX_STALL_PERCENT = 95 };

typedef struct {
  const cli_call *call;
  int engine;
  uint32_t threads;
  weft_codec codec;
  weft_pruning pruning;
  int rounding;  // a weft_rounding, or -1 for each layer's own
  weft_rtl_options platform;
  run_data data;
  run_calibration calibration;
  cli_waves waves;

  weft_graph graph;
  weft_image image;
  weft_engine *engines[ENGINE_COUNT];
  weft_array *outputs, *unpruned_outputs;
  uint64_t masked_weights;
  weft_layer_cost *costs;
  double *host_seconds;
} run_job;

static weft_status check_rtl_decodes(const run_job *job, weft_error *error) {
  const weft_hardware *hardware = &job->platform.hardware;
  const bool has_headers = (job->codec.schemes & WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY)) != 0;
  if (job->codec.subset_size != hardware->subset_size ||
      (has_headers && job->codec.header_bits != hardware->header_bits)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "the RTL is built for --subset %u and --header-bits %u; for others, use "
                     "--engine host or golden",
                     hardware->subset_size, hardware->header_bits);
  }
  return WEFT_OK;
}

static weft_status parse_arguments(cli_call *call, run_job *job, weft_error *error) {
  cli_choice engine = {ENGINE_NAMES, RTL};
  cli_choice rounding = {weft_rounding_names, -1};
  cli_platform platform = CLI_DEFAULT_PLATFORM;
  const cli_option options[] = {
      {"input", "X.npy", "inputs in the model's type, one a row; once per model input", cli_append,
       &job->data.input_paths},
      {"output", "Y.npy", "write the outputs, one a row; once per model output", cli_append,
       &job->data.output_paths},
      {"labels", "L.npy", "each row's class, for top-1 accuracy", cli_text, &job->data.labels_path},
      {"calibration", "X.npy", "sample inputs from which to quantise a float model", cli_append,
       &job->calibration.samples.input_paths},
      {"rows", "N", "only the first N rows; without --input, N seeded ones (default 1)",
       cli_positive, &job->data.row_limit},
      {"engine", "E", "rtl (default) checks RTL and host against golden; golden; host", cli_choose,
       &engine},
      {"threads", "N", "of the host engine (default 1)", cli_positive, &job->threads},
      {"rounding", "R", "double, single or even in layers with weights (default: the model's)",
       cli_choose, &rounding},
      CLI_CODEC_OPTIONS(&job->codec, "auto"),
      CLI_PRUNING_OPTIONS(&job->pruning),
      CLI_PLATFORM_OPTIONS(&platform),
      {"stalls", "PERCENT", "stall the bus channels at random (default 0)", cli_uint32,
       &job->platform.stall_percent},
      {"seed", "S", "of the inputs, stalls and initial registers (default 1)", cli_uint64,
       &job->platform.seed},
      {"waves", "F.fst", "write the RTL's waveforms", cli_text, &job->platform.waves},
  };
  job->threads = 1;
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  cli_note_idle_pruning(call);
  job->engine = engine.index;
  job->rounding = rounding.index;
  WEFT_TRY(cli_resolve_platform(&platform, &job->platform.hardware, &job->platform.memory, error));
  if (job->platform.stall_percent > MAX_STALL_PERCENT) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--stalls: expected 0 to %d, not %u",
                     MAX_STALL_PERCENT, job->platform.stall_percent);
  }
  if (job->engine != RTL && (job->platform.waves != NULL || job->platform.stall_percent > 0)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--waves and --stalls need --engine rtl");
  }
  if (job->threads > WEFT_HOST_MAX_THREADS) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--threads: expected 1 to %d, not %u",
                     WEFT_HOST_MAX_THREADS, job->threads);
  }
  if (job->platform.waves != NULL) {
    WEFT_TRY(run_data_protect(&job->data, call->operands[0], job->platform.waves, error));
    WEFT_TRY(
        run_data_protect(&job->calibration.samples, call->operands[0], job->platform.waves, error));
    WEFT_TRY(cli_waves_open(job->platform.waves, &job->waves, error));
    job->platform.waves = job->waves.scratch.path;
  }
  job->codec.schemes &= job->platform.hardware.schemes;
  WEFT_TRY(weft_codec_check(&job->codec, error));
  return job->engine == RTL ? check_rtl_decodes(job, error) : WEFT_OK;
}

static void stop_engines(run_job *job) {
  for (int e = 0; e < ENGINE_COUNT; e++) {
    weft_engine_free(job->engines[e]);
    job->engines[e] = NULL;
  }
  weft_image_free(&job->image);
}

static weft_status create_engine(run_job *job, int engine, weft_error *error) {
  weft_engine **created = &job->engines[engine];
  if (engine == GOLDEN) {
    return weft_golden_create(&job->graph, &job->image, created, error);
  }
  if (engine == HOST) {
    WEFT_TRY(weft_host_create(&job->graph, &job->image, created, error));
    return weft_host_set_threads(*created, job->threads, error);
  }
#ifdef WEFT_WITH_RTL
  return weft_rtl_create(&job->graph, &job->image, &job->platform, created, error);
#else
  return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                   "this weft was built without the RTL: use --engine host or golden");
#endif
}

// Compresses the graph's weights as they are now, and runs every row on the engines `first` to
// `last`.
static weft_status run_engines(run_job *job, int first, int last, weft_array **outputs,
                               weft_run *run, weft_error *error) {
  const weft_graph *graph = &job->graph;
  WEFT_TRY(run_allocate_outputs(graph, job->data.rows, outputs, error));
  stop_engines(job);
  WEFT_TRY(weft_image_build(graph->weights, graph->weights_count, &job->codec, 1, weft_host_encode,
                            &job->image, error));
  for (int e = first; e <= last; e++) {
    WEFT_TRY(create_engine(job, e, error));
  }
  *run = (weft_run){.graph = graph,
                    .engines = &job->engines[first],
                    .engine_count = (size_t)last - first + 1,
                    .rows = job->data.rows,
                    .inputs = job->data.input_paths.count > 0 ? job->data.inputs : NULL,
                    .seed = job->platform.seed,
                    .outputs = *outputs,
                    .progress = cli_progress};
  const weft_status status = weft_run_rows(run, error);
  cli_progress(0, 0);
  return status;
}

static bool fits_accelerator(const run_job *job) {
  return job->codec.subset_size == job->platform.hardware.subset_size;
}

// For weights that the accelerator does not take: each stream is read once, and no cycles are
// known.
static void size_streams(run_job *job) {
  for (size_t i = 0; i < job->graph.layer_count; i++) {
    if (weft_layer_has_weights(&job->graph.layers[i])) {
      const weft_descriptor *stream = &job->image.streams[job->graph.layers[i].weights];
      job->costs[i] = (weft_layer_cost){.weight_bytes = weft_stream_bytes(stream),
                                        .raw_weight_bytes = weft_descriptor_positions(stream)};
    }
  }
}

static weft_status find_costs(run_job *job, weft_error *error) {
#ifdef WEFT_WITH_RTL
  if (job->engine == RTL) {
    for (size_t i = 0; i < job->graph.layer_count; i++) {
      job->costs[i] = weft_rtl_cost(job->engines[RTL], i);
    }
    return WEFT_OK;
  }
#endif
  if (!fits_accelerator(job)) {
    size_streams(job);
    return WEFT_OK;
  }
  weft_profile *profiles = NULL;
  WEFT_TRY(weft_profiles_create(&job->graph, &job->image, weft_host_decode, &profiles, error));
  const weft_status status = weft_predict_graph(&job->platform.hardware, &job->platform.memory,
                                                &job->graph, profiles, job->costs, error);
  weft_profiles_free(&job->graph, profiles);
  return status;
}

static weft_status measure_layers(run_job *job, weft_error *error) {
  const size_t count = job->graph.layer_count;
  job->costs = calloc(count + 1, sizeof *job->costs);
  job->host_seconds = calloc(count + 1, sizeof *job->host_seconds);
  if (job->costs == NULL || job->host_seconds == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  WEFT_TRY(find_costs(job, error));
  return job->engines[HOST] != NULL
             ? weft_time_layers(&job->graph, job->engines[HOST], job->host_seconds, error)
             : WEFT_OK;
}

static double top1(const run_job *job, const weft_array *outputs) {
  if (job->data.labels_path == NULL || outputs == NULL) {
    return NAN;
  }
  return weft_top1(&job->graph.tensors[job->graph.outputs[0]], job->data.rows, outputs,
                   &job->data.labels);
}

// `stopped` if an engine failed its own checks, which leaves the outputs incomplete.
static weft_status report(run_job *job, const weft_run *run, bool stopped, const char *failure,
                          weft_error *error) {
  if (stopped && !job->call->json) {
    return WEFT_OK;
  }
  WEFT_TRY(measure_layers(job, error));
  const bool pruned = job->unpruned_outputs != NULL && !stopped;
  const weft_drift drift =
      pruned ? weft_output_drift(&job->graph, run->rows, job->unpruned_outputs, job->outputs)
             : (weft_drift){0};
  const run_report found = {
      .model = job->call->operands[0],
      .engine = ENGINE_NAMES[job->engine],
      .on_rtl = job->engine == RTL,
      .graph = &job->graph,
      .image = &job->image,
      .codec = &job->codec,
      .pruning = &job->pruning,
      .platform = &job->platform,
      .costs = job->costs,
      .streams_only = !fits_accelerator(job),
      .host_seconds = job->engines[HOST] != NULL ? job->host_seconds : NULL,
      .seeded = run->inputs == NULL,
      .rows = run->rows_done,
      .mismatches = run->mismatches + stopped,
      .failure = failure,
      .quantised = job->calibration.quantised ? &job->calibration.result : NULL,
      .drift = pruned ? &drift : NULL,
      .masked_weights = job->masked_weights,
      .top1 = top1(job, stopped ? NULL : job->outputs),
      .unpruned_top1 = top1(job, job->unpruned_outputs)};
  if (job->call->json) {
    return print_run_json(&found, error);
  }
  print_run_table(&found);
  return WEFT_OK;
}

// The stalls of a row depend on the rows before it, so the command repeats those too.
static void print_repeat_command(const run_job *job, size_t row) {
  fputs("weft: repeat it with waveforms:\n ", stderr);
  for (int i = 0; i < job->call->argc; i++) {
    fputc(' ', stderr);
    cli_print_shell_word(stderr, job->call->argv[i]);
  }
  fprintf(stderr, " --rows %zu%s\n", row + 1,
          job->platform.waves == NULL ? " --waves weft.fst" : "");
}

// `error` holds the engine's message if `stopped`.
static weft_status report_mismatch(run_job *job, const weft_run *run, bool stopped,
                                   weft_error *error) {
  weft_error failure = *error;
  size_t row = run->rows_done;
  if (run->mismatches > 0) {
    const weft_difference *first = &run->first_mismatch;
    row = first->row;
    weft_error_set(&failure, "layer %zu '%.300s': %s output %zu: expected %g, actual %g",
                   first->layer, weft_layer_name(&job->graph, first->layer), first->engine,
                   first->index, first->expected, first->actual);
  }
  weft_error_prefix(&failure, "mismatch in row %zu", row);
  WEFT_TRY(report(job, run, stopped, failure.message, error));
  fflush(stdout);
  fprintf(stderr, "weft: %s\n", failure.message);
  print_repeat_command(job, row);
  error->message[0] = '\0';
  return WEFT_ERR_MISMATCH;
}

static void count_masked(void *context, size_t index, const uint8_t *mask) {
  run_job *job = context;
  const size_t count = weft_weights_count(&job->graph.weights[index]);
  for (size_t i = 0; i < count; i++) {
    job->masked_weights += mask[i] == 0;
  }
}

static weft_status execute(run_job *job, weft_error *error) {
  const char *model = job->call->operands[0];
  weft_graph *graph = &job->graph;
  WEFT_TRY(run_calibration_load(&job->calibration, model, &job->data, graph, error));
  if (job->rounding >= 0) {
    cli_set_rounding(graph, (weft_rounding)job->rounding);
  }
  WEFT_TRY(run_calibration_compare(&job->calibration, &job->data, graph, error));
  weft_run run = {0};
  if (job->pruning.sparsity > 0) {
    const int baseline = job->engine == GOLDEN ? GOLDEN : HOST;
    WEFT_TRY(run_engines(job, baseline, baseline, &job->unpruned_outputs, &run, error));
    WEFT_TRY(
        weft_prune(graph->weights, graph->weights_count, &job->pruning, count_masked, job, error));
  }
  const weft_status status = run_engines(job, job->engine == RTL ? GOLDEN : job->engine,
                                         job->engine, &job->outputs, &run, error);
  if (status == WEFT_ERR_MISMATCH || (status == WEFT_OK && run.mismatches > 0)) {
    return report_mismatch(job, &run, status != WEFT_OK, error);
  }
  WEFT_TRY(status);
  WEFT_TRY(run_data_write(&job->data, job->outputs, error));
  return report(job, &run, false, NULL, error);
}

static weft_status run(cli_call *call, weft_error *error) {
  run_job job = {.call = call,
                 .codec = weft_codec_default(),
                 .pruning = CLI_DEFAULT_PRUNING,
                 .platform = {.seed = 1}};
  weft_status status = parse_arguments(call, &job, error);
  if (status == WEFT_OK) {
    status = execute(&job, error);
  }
  stop_engines(&job);
  // Waves are most wanted after a mismatch.
  if ((status == WEFT_OK || status == WEFT_ERR_MISMATCH) &&
      cli_waves_commit(&job.waves, error) != WEFT_OK) {
    status = status == WEFT_OK ? WEFT_ERR_IO : status;
  }
  cli_waves_close(&job.waves);
  run_data_close(&job.data);
  run_calibration_close(&job.calibration);
  run_free_outputs(job.outputs, job.graph.output_count);
  run_free_outputs(job.unpruned_outputs, job.graph.output_count);
  free(job.costs);
  free(job.host_seconds);
  weft_graph_free(&job.graph);
  return status;
}

const cli_command cli_run_command = {
    "run", "MODEL",
    "Run a quantised network from compressed weights, and check the RTL against the golden model",
    "weft run model.tflite --input x.npy --output y.npy --sparsity 0.5 --group 16", run};
