// weft shrink.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "commands.h"
#include "common_options.h"
#include "memory_cap.h"
#include "outputs.h"
#include "print.h"
#include "run_data.h"
#include "shrink_eval.h"
#include "shrink_report.h"
#include "weft/load.h"
#include "weft/real.h"
#include "weft/rewrite.h"
#include "weft/source.h"
#include "weft/tune.h"

enum { MODEL, MASKS, DEQUANTISED, OUTPUT_COUNT };
enum { DEFAULT_GROUP = 8 };
// Fitted weights balance each other finely, and large steps would undo that.
static const double DEFAULT_RATE = 0.001;

typedef struct {
  const char *model;
  char *found;  // the model in the folder that was named
  const char *paths[OUTPUT_COUNT];
  const char *mask_path, *eval;
  bool verbose;
  run_data data;
  weft_shrinking options;
  weft_tuning tuning;

  weft_output files[OUTPUT_COUNT];
  bool has_layers, lowered, quantised;
  weft_graph original, pruned, changed;
  weft_channels kept;
  uint8_t **masks;
} shrink_job;

static weft_status check_arguments(const shrink_job *job, double min_snr, weft_error *error) {
  const weft_shrinking *options = &job->options;
  const char *fault = NULL;
  if (job->paths[MODEL] == NULL) {
    fault = "give the file to write with -o OUT";
  } else if (!isnan(min_snr) && (!isnan(options->max_drop) || job->eval != NULL)) {
    fault = "--min-snr is a budget of its own: leave out --max-drop and --eval";
  } else if (options->max_drop == 0 &&
             (options->sparsity > 0 || job->mask_path != NULL || job->tuning.epochs > 0)) {
    fault = "--max-drop 0 changes no output: leave out --sparsity, --mask and --epochs";
  } else if (job->tuning.checkpoint != NULL && job->tuning.epochs == 0) {
    fault = "--checkpoint needs --epochs";
  } else if (job->data.labels_path != NULL && job->data.input_paths.count == 0) {
    fault = "--labels needs the --calibration rows that they label";
  }
  return fault != NULL ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s", fault)
                       : weft_codec_check(&options->target.codec, error);
}

static weft_status parse_arguments(cli_call *call, shrink_job *job, weft_error *error) {
  static const char *const OBJECTIVES[] = {"bytes", "cycles", NULL};
  weft_shrinking *options = &job->options;
  cli_choice objective = {OBJECTIVES, 0};
  cli_platform platform = CLI_DEFAULT_PLATFORM;
  double min_snr = NAN;
  const cli_option table[] = {
      {"output", "OUT", "the model to write, in MODEL's format", cli_text, &job->paths[MODEL]},
      {"calibration", "X.npy", "sample inputs, one a row; once per model input", cli_append,
       &job->data.input_paths},
      {"labels", "L.npy", "each row's class, to judge by top-1", cli_text, &job->data.labels_path},
      {"rows", "N", "only the first N rows", cli_positive, &job->data.row_limit},
      {"max-drop", "POINTS", "the budget (default 1); 0 changes no output bit", cli_real,
       &options->max_drop},
      {"min-snr", "DB", "a budget in SNR instead", cli_real, &min_snr},
      {"eval", "COMMAND", "judge by the last number that 'COMMAND FILE' prints; higher is better",
       cli_text, &job->eval},
      {"objective", "O", "the fewest bytes (default) or cycles", cli_choose, &objective},
      {"sparsity", "F", "empty this fraction of the groups; no budget unless one is given",
       cli_fraction, &options->sparsity},
      {"group", "N", "weights in a group (default 8)", cli_positive, &options->group},
      {"mask", "FILE", "safetensors of masks to apply; no budget unless one is given", cli_text,
       &job->mask_path},
      {"epochs", "N", "fine-tune candidates for N epochs (default 0)", cli_uint32,
       &job->tuning.epochs},
      {"rate", "R", "its step, as a fraction of a typical weight (default 0.001)", cli_fraction,
       &job->tuning.rate},
      {"checkpoint", "FILE", "save fine-tuning's state, and resume from it", cli_text,
       &job->tuning.checkpoint},
      {"threads", "N", "of fine-tuning (default 1)", cli_positive, &job->tuning.threads},
      {"export-masks", "FILE", "write the masks as safetensors", cli_text, &job->paths[MASKS]},
      {"export-weights", "FILE", "write the dequantised weights as safetensors", cli_text,
       &job->paths[DEQUANTISED]},
      CLI_CODEC_OPTIONS(&options->target.codec, "auto"),
      CLI_PLATFORM_OPTIONS(&platform),
      {"seed", "S", "of the split of the rows, and of all sampling (default 1)", cli_uint64,
       &options->seed},
      {"verbose", NULL, "list the candidates, as on a terminal", cli_flag, &job->verbose},
  };
  WEFT_TRY(cli_parse(call, table, CLI_COUNT(table), error));
  job->model = call->operands[0];
  options->for_cycles = objective.index == 1;
  WEFT_TRY(
      cli_resolve_platform(&platform, &options->target.hardware, &options->target.memory, error));
  options->target.codec.schemes &= options->target.hardware.schemes;
  WEFT_TRY(check_arguments(job, min_snr, error));
  cli_note_ignored(call, (const char *const[]){"rate", "threads", NULL}, "epochs");
  if (!isnan(min_snr)) {
    options->metric = WEFT_METRIC_OUTPUT_SNR;
    options->max_drop = 100 * pow(10, -fmin(min_snr, 200) / 10);
  } else if (isnan(options->max_drop) && isnan(options->sparsity) && job->mask_path == NULL) {
    options->max_drop = 1;
  }
  return WEFT_OK;
}

static weft_status open_output(shrink_job *job, const weft_source *source, int index,
                               weft_error *error) {
  const char *path = job->paths[index];
  WEFT_TRY(weft_source_refuse_overwrite(source, path, error));
  WEFT_TRY(run_data_protect(&job->data, job->model, path, error));
  if (job->mask_path != NULL) {
    WEFT_TRY(weft_refuse_overwrite(path, job->mask_path, error));
  }
  return cli_output_open(path, &job->files[index], error);
}

static weft_status check_extension(const char *path, const char *format, weft_error *error) {
  static const char *const FORMATS[] = {"TFLite", "ONNX", "safetensors"};
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot != NULL && i < CLI_COUNT(FORMATS); i++) {
    if (strcasecmp(dot + 1, FORMATS[i]) == 0 && strcmp(format, FORMATS[i]) != 0) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s: the output is %s, not %s", path, format,
                       FORMATS[i]);
    }
  }
  return WEFT_OK;
}

static weft_status open_files(shrink_job *job, weft_error *error) {
  weft_source source;
  WEFT_TRY(weft_source_open(job->model, &source, error));
  job->has_layers = strcmp(source.format, "TFLite") == 0 || strcmp(source.format, "ONNX") == 0;
  for (size_t i = 0; !job->has_layers && i < source.tensor_count; i++) {
    job->quantised |= source.tensors[i].quantised_here;
  }
  weft_status status =
      check_extension(job->paths[MODEL], job->has_layers ? source.format : "safetensors", error);
  for (int i = 0; status == WEFT_OK && i < OUTPUT_COUNT; i++) {
    status = job->paths[i] != NULL ? open_output(job, &source, i, error) : WEFT_OK;
  }
  job->model = job->found = strdup(source.path);
  weft_source_close(&source);
  return job->found != NULL ? status : WEFT_OUT_OF_MEMORY(error);
}

static weft_status lower(shrink_job *job, const weft_graph *real, weft_error *error) {
  const weft_status status = weft_lower(real, NULL, &job->original, error);
  job->quantised = job->data.converts = status == WEFT_ERR_ARGUMENT;
  if (!job->quantised) {
    if (status != WEFT_OK) {
      weft_error_prefix(error, "%s", job->model);
    }
    return status;
  }
  if (job->options.max_drop == 0) {
    return WEFT_OK;
  }
  WEFT_TRY(run_data_open(&job->data, job->model, real, error));
  WEFT_TRY(cli_claim_blas_memory(error));
  return weft_calibrate(real, job->data.inputs, job->data.rows, cli_progress, &job->original,
                        error);
}

static weft_status load_network(shrink_job *job, weft_error *error) {
  const bool has_rows = job->data.input_paths.count > 0;
  if (!has_rows && job->options.max_drop != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "give sample inputs with --calibration X.npy, or ask for --max-drop 0");
  }
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the job keeps `found`, and frees it
  WEFT_TRY(weft_load_model(job->model, &job->original, error));
  job->lowered = job->original.real;
  if (job->lowered) {
    weft_graph real = job->original;
    job->original = (weft_graph){0};
    const weft_status status = lower(job, &real, error);
    weft_graph_free(&real);
    WEFT_TRY(status);
  }
  return has_rows && !job->quantised ? run_data_open(&job->data, job->model, &job->original, error)
                                     : WEFT_OK;
}

static weft_status load(shrink_job *job, weft_error *error) {
  if (job->has_layers) {
    WEFT_TRY(load_network(job, error));
  } else if (job->data.input_paths.count > 0 || job->tuning.epochs > 0 || job->options.for_cycles) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "%s holds only weights: --calibration, --epochs and --objective cycles need a "
                     "TFLite or ONNX model",
                     job->model);
  } else {
    WEFT_TRY(weft_load_weights(job->model, &job->original, error));
  }
  if (job->quantised && job->options.max_drop == 0) {
    return WEFT_FAIL(
        error, WEFT_ERR_ARGUMENT,
        "%s has float weights, and quantising them is a change: give a --max-drop above 0",
        job->model);
  }
  return job->mask_path != NULL
             ? weft_read_masks(job->mask_path, job->model, &job->original, &job->masks, error)
             : WEFT_OK;
}

static weft_status score_at(const shrink_job *job, const weft_graph *graph, const char *path,
                            double *score, weft_error *error) {
  weft_output file;
  WEFT_TRY(weft_output_open(path, &file, error));
  weft_status status = weft_write_model(job->model, graph, &job->kept, file.stream, error);
  status = status == WEFT_OK ? weft_output_commit(&file, error) : status;
  weft_output_discard(&file);
  return status == WEFT_OK ? shrink_evaluate(job->eval, path, score, error) : status;
}

// A candidate has the output's name, in a folder of its own.
static weft_status score(void *context, const weft_graph *graph, double *found, weft_error *error) {
  const shrink_job *job = context;
  if (graph == &job->pruned) {
    return shrink_evaluate(job->eval, job->model, found, error);
  }
  cli_scratch_file candidate;
  WEFT_TRY(cli_scratch_create(NULL, basename(job->paths[MODEL]), &candidate, error));
  const weft_status status = score_at(job, graph, candidate.path, found, error);
  cli_scratch_remove(&candidate);
  return status;
}

// Each round has a checkpoint of its own, since each starts from other weights.
static weft_status tune(void *context, weft_graph *graph, uint8_t *const *masks,
                        const weft_samples *samples, uint32_t round, weft_error *error) {
  const shrink_job *job = context;
  weft_tuning tuning = job->tuning;
  tuning.seed = job->options.seed;
  tuning.progress = cli_progress;
  char *numbered = NULL;
  if (tuning.checkpoint != NULL && round > 0) {
    if (asprintf(&numbered, "%s.%u", tuning.checkpoint, round) < 0) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    tuning.checkpoint = numbered;
  }
  const weft_status status = weft_tune(&job->pruned, graph, masks, samples, &tuning, error);
  free(numbered);
  return status;
}

static void tried(void *context, const weft_candidate *candidate) {
  print_shrink_candidate(&((const shrink_job *)context)->options, candidate);
}

static weft_status search(shrink_job *job, weft_shrunk *result, weft_error *error) {
  weft_shrinking *options = &job->options;
  const weft_array *labels = job->data.labels_path != NULL ? &job->data.labels : NULL;
  if (job->eval != NULL) {
    options->metric = WEFT_METRIC_USER;
  } else if (options->metric != WEFT_METRIC_OUTPUT_SNR || !job->has_layers) {
    options->metric = weft_default_metric(&job->pruned, labels != NULL);
  }
  WEFT_TRY(weft_check_writable(job->model, &job->original, error));
  // Masks and exports follow the file's own order, and so do the scalings that lowering folds in.
  if (options->for_cycles && !job->lowered && job->masks == NULL && job->paths[MASKS] == NULL &&
      job->paths[DEQUANTISED] == NULL) {
    WEFT_TRY(weft_sort_channels(&job->pruned, error));
  }
  WEFT_TRY(cli_claim_blas_memory(error));
  options->masks = job->masks;
  options->context = job;
  options->score = score;
  options->tune = job->tuning.epochs > 0 ? tune : NULL;
  options->tried = job->verbose || isatty(STDERR_FILENO) ? tried : NULL;
  options->progress = cli_progress;
  const weft_status status = weft_shrink(&job->pruned, job->data.inputs, labels, job->data.rows,
                                         options, &job->changed, result, error);
  cli_progress(0, 0);
  return status;
}

static weft_status write_outputs(shrink_job *job, weft_error *error) {
  weft_status (*const writers[OUTPUT_COUNT])(const char *, const weft_graph *,
                                             const weft_channels *, FILE *, weft_error *) = {
      [MODEL] = weft_write_model,
      [MASKS] = weft_write_masks,
      [DEQUANTISED] = weft_write_dequantised};
  for (int i = 0; i < OUTPUT_COUNT; i++) {
    if (job->paths[i] != NULL) {
      WEFT_TRY(writers[i](job->model, &job->changed, &job->kept, job->files[i].stream, error));
    }
  }
  return weft_output_commit_all(job->files, OUTPUT_COUNT, error);
}

static weft_status cost_of(const shrink_job *job, const weft_graph *graph, uint64_t *cost,
                           weft_error *error) {
  weft_footprint total;
  WEFT_TRY(weft_total_footprint(graph, &job->options.target, &total, error));
  *cost = job->options.for_cycles ? total.cycles : total.bytes;
  return WEFT_OK;
}

// Fewer channels can cost more: they move weights across subsets, and change the tiling.
static weft_status prune_if_better(shrink_job *job, weft_graph *graph, weft_error *error) {
  uint64_t before = 0;
  uint64_t after = 0;
  WEFT_TRY(cost_of(job, graph, &before, error));
  weft_graph trial;
  weft_channels kept = {0};
  WEFT_TRY(weft_graph_copy(graph, &trial, error));
  weft_status status = weft_prune_channels(NULL, &trial, &kept, error);
  status = status == WEFT_OK ? cost_of(job, &trial, &after, error) : status;
  weft_channels_free(&kept);
  weft_graph_free(&trial);
  WEFT_TRY(status);
  return after <= before ? weft_prune_channels(job->model, graph, &job->kept, error) : WEFT_OK;
}

static weft_status execute(shrink_job *job, bool json, weft_error *error) {
  WEFT_TRY(open_files(job, error));
  WEFT_TRY(load(job, error));
  const bool exact = job->options.max_drop == 0;
  weft_shrunk result;
  WEFT_TRY(weft_graph_copy(&job->original, exact ? &job->changed : &job->pruned, error));
  // Masks and a fixed sparsity describe the model's own shapes.
  const bool keeps_shapes = job->masks != NULL || !isnan(job->options.sparsity);
  if (!exact && !keeps_shapes) {
    WEFT_TRY(prune_if_better(job, &job->pruned, error));
  }
  if (!exact) {
    WEFT_TRY(search(job, &result, error));
  }
  if (!keeps_shapes) {
    WEFT_TRY(prune_if_better(job, &job->changed, error));
  }
  WEFT_TRY(write_outputs(job, error));
  const shrink_report report = {.model = job->model,
                                .output = job->paths[MODEL],
                                .before = &job->original,
                                .after = &job->changed,
                                .options = &job->options,
                                .result = exact ? NULL : &result,
                                .quantised = job->quantised,
                                .epochs = job->tuning.epochs};
  return print_shrink_report(&report, json, error);
}

static weft_status run(cli_call *call, weft_error *error) {
  shrink_job job = {.data = {.calibrates = true},
                    .options = {.target = {.codec = weft_codec_default()},
                                .max_drop = NAN,
                                .sparsity = NAN,
                                .group = DEFAULT_GROUP,
                                .seed = 1},
                    .tuning = weft_tuning_default()};
  job.tuning.epochs = 0;
  job.tuning.rate = DEFAULT_RATE;
  weft_status status = parse_arguments(call, &job, error);
  if (status == WEFT_OK) {
    status = execute(&job, call->json, error);
  }
  for (int i = 0; i < OUTPUT_COUNT; i++) {
    weft_output_discard(&job.files[i]);
  }
  weft_masks_free(job.masks, job.original.weights_count);
  weft_channels_free(&job.kept);
  weft_graph_free(&job.original);
  weft_graph_free(&job.pruned);
  weft_graph_free(&job.changed);
  run_data_close(&job.data);
  free(job.found);
  return status;
}

const cli_command cli_shrink_command = {
    "shrink", "MODEL", "Write the model with the fewest compressed bytes within an accuracy budget",
    "weft shrink model.tflite -o small.tflite --calibration x.npy --labels y.npy --max-drop 1",
    run};
