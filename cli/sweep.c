// weft sweep.
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "commands.h"
#include "common_options.h"
#include "junit.h"
#include "run_data.h"
#include "shards.h"
#include "source_report.h"
#include "sweep_report.h"
#include "weft/json.h"

enum { FULL_BITS = 8 };

static const cli_work SWEEP = {"sweep", "variants",
                               "a sweep of another model, other inputs or other options",
                               SWEEP_MAX_POINTS};

typedef struct {
  const char *model;
  sweep_axes axes;
  measure_files files;
  run_data data, samples;
  cli_farm farm;

  weft_source source;
  weft_subject subjects[FULL_BITS + 1];  // by bits; the last is the reference
  sweep_plan plan;
  weft_sweep sweep;
  weft_variant baseline;
  json_t *report, *variants, *shards;
} sweep_job;

static weft_status parse_arguments(cli_call *call, sweep_job *job, weft_error *error) {
  sweep_axes *axes = &job->axes;
  const cli_option options[] = {
      {"sparsity", "LIST", "fractions of the groups to prune (default 0,0.25,0.5,0.75)", cli_split,
       &axes->sparsities},
      {"group", "LIST", "groups, as N or RxN; 1 is unstructured (default 16,1)", cli_split,
       &axes->groups},
      {"offset", "LIST", "where groups start in a row (default 0 and half a subset)", cli_split,
       &axes->offsets},
      {"bits", "LIST", "weight widths from 2 to 8 (default 8)", cli_split, &axes->bits},
      {"subset", "LIST", "subset sizes: 4, 8 (default) or 16", cli_split, &axes->subsets},
      {"schemes", "LIST", "as in weft measure (default header-body,class-offset)", cli_split,
       &axes->schemes},
      {"config", "LIST", "small, base (default) or wide", cli_split, &axes->configs},
      {"memory", "LIST", "sram (default), flash or lpddr4", cli_split, &axes->memories},
      {"saliency", "max|mean", "what ranks the groups (default max)", cli_saliency,
       &axes->pruning.saliency},
      {"global", NULL, "one threshold across all layers", cli_flag, &axes->pruning.global},
      {"per", "WHAT", "floats get a scale per tensor, channel (default) or block", cli_per,
       &axes->quantisation},
      {"block", "N", "weights in a block (default 32); implies --per block", cli_block,
       &axes->quantisation},
      {"input", "X.npy", "inputs, one a row, for the error of the outputs", cli_append,
       &job->data.input_paths},
      {"labels", "L.npy", "each row's class, for top-1 accuracy", cli_text, &job->data.labels_path},
      {"rows", "N", "only the first N rows", cli_positive, &job->data.row_limit},
      {"calibration", "X.npy", "sample inputs that give a float model its scales", cli_append,
       &job->samples.input_paths},
      MEASURE_FILE_OPTIONS(&job->files),
      CLI_JUNIT_OPTION(&job->files.junit_path),
      CLI_FARM_OPTIONS(&job->farm),
  };
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  job->model = call->operands[0];
  const bool sharded = job->farm.part.count > 0;
  if ((job->model == NULL) == (job->farm.merge == NULL) || (job->farm.merge != NULL && sharded)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected either MODEL or --merge DIR, as in: %s",
                     call->command->example);
  }
  if (sharded != (job->farm.results != NULL)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--shard I/N and --results DIR go together");
  }
  if (sharded && (job->files.csv_path != NULL || job->files.html_path != NULL ||
                  job->files.junit_path != NULL)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "give --junit, --csv and --html to --merge, not to a shard");
  }
  return WEFT_OK;
}

static weft_status open_subject(sweep_job *job, uint32_t bits, weft_error *error) {
  weft_quantisation quantisation = job->axes.quantisation;
  quantisation.bits = bits;
  const weft_subject_options wanted = {true, job->axes.pruning.global,
                                       job->samples.rows > 0 ? job->samples.inputs : NULL,
                                       job->samples.rows};
  weft_subject_free(&job->subjects[bits]);
  return weft_subject_open(&job->source, &quantisation, &wanted, &job->subjects[bits], error);
}

static weft_status open_data(sweep_job *job, run_data *data, weft_error *error) {
  const char *outputs[] = {job->files.csv_path, job->files.html_path, job->files.junit_path};
  for (size_t i = 0; i < CLI_COUNT(outputs); i++) {
    WEFT_TRY(outputs[i] != NULL ? run_data_protect(data, job->model, outputs[i], error) : WEFT_OK);
  }
  data->converts = !job->subjects[FULL_BITS].runnable;
  return run_data_open(data, job->model, &job->subjects[FULL_BITS].graph, error);
}

static weft_status open_inputs(sweep_job *job, weft_error *error) {
  const weft_subject *reference = &job->subjects[FULL_BITS];
  const bool calibrates = job->samples.input_paths.count > 0;
  if (job->data.input_paths.count == 0 && job->data.labels_path == NULL && !calibrates) {
    return WEFT_OK;
  }
  if (reference->graph.layer_count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "%s cannot run, so leave out the inputs: %.500s",
                     job->model, reference->no_layers.message);
  }
  if (reference->runnable == calibrates) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s %s", job->model,
                     calibrates ? "is quantised already: leave out --calibration"
                                : "is a float model: give sample inputs with --calibration X.npy");
  }
  WEFT_TRY(open_data(job, &job->data, error));
  job->sweep.inputs = job->data.input_paths.count > 0 ? job->data.inputs : NULL;
  job->sweep.labels = job->data.labels_path != NULL ? &job->data.labels : NULL;
  job->sweep.rows = job->data.rows;
  job->samples.calibrates = true;
  WEFT_TRY(calibrates ? open_data(job, &job->samples, error) : WEFT_OK);
  return calibrates ? open_subject(job, FULL_BITS, error) : WEFT_OK;
}

static uLong digest_array(uLong crc, const weft_array *array) {
  const size_t bytes = weft_shape_elements(&array->shape) * weft_dtype_size(array->type);
  return array->data != NULL ? crc32_z(crc, array->data, bytes) : crc;
}

static uLong digest_files(uLong crc, const cli_texts *paths) {
  for (size_t i = 0; i < paths->count; i++) {
    weft_file file = {0};
    if (weft_file_map(paths->items[i], &file, NULL) == WEFT_OK) {
      crc = crc32_z(crc, file.bytes, file.size);
    }
    weft_file_unmap(&file);
  }
  return crc;
}

// Tells one sweep's shards from another's. The baseline's figures stand for the model.
static json_t *digest(const sweep_job *job) {
  const weft_variant *baseline = &job->baseline;
  const double figures[] = {(double)job->data.rows, (double)baseline->weights,
                            (double)baseline->zeros, baseline->largest.signal};
  uLong crc = crc32_z(0, (const Bytef *)figures, sizeof figures);
  crc = crc32_z(crc, (const Bytef *)&job->axes, sizeof job->axes);
  crc = digest_files(digest_files(crc, &job->files.hardware), &job->files.plugins);
  for (size_t i = 0; i < job->files.commands.count; i++) {
    const char *command = job->files.commands.items[i];
    crc = crc32_z(crc, (const Bytef *)command, strlen(command));
  }
  for (size_t i = 0; i < CLI_MAX_TEXTS; i++) {
    crc = digest_array(digest_array(crc, &job->data.inputs[i]), &job->samples.inputs[i]);
  }
  return json_sprintf("%08lx", digest_array(crc, &job->data.labels));
}

static void add_notes(const sweep_job *job, json_t *heading) {
  const weft_subject *reference = job->sweep.reference;
  measure_note(heading, "Savings are against the model before any change, raw: %s bytes.",
               cli_count(job->baseline.costs[0].bytes).text);
  if (reference->has_floats) {
    measure_note(heading, "Floats are quantised to each width, with a scale per %s.",
                 weft_granularity_name(reference->quantisation.per));
  }
  size_t left_out = 0;
  for (size_t i = 0; i < job->source.left_out_count; i++) {
    left_out += !job->source.left_out[i].minor;
  }
  if (left_out > 0) {
    measure_note(heading, "Tensors left out, besides vectors: %zu. --json lists them.", left_out);
  }
  if (job->sweep.inputs != NULL) {
    measure_note(heading, "%s comes from running %zu inputs bit-exactly, with no retraining.",
                 job->sweep.labels != NULL ? "Accuracy" : "The outputs' SNR", job->sweep.rows);
  } else {
    measure_note(heading, "The SNR is that of the weights. For the outputs, give --input.");
  }
  measure_note(heading,
               "Sizes are computed exactly, and so is traffic on weft's own hardware. Traffic on "
               "other hardware, cycles and energy are estimated.");
  if (reference->graph.layer_count == 0) {
    measure_note(heading, "The layers are not known: %s.", reference->no_layers.message);
  }
  measure_note_subject(heading, reference);
}

// Measures the model as it is, which savings refer to.
static weft_status make_heading(sweep_job *job, weft_error *error) {
  weft_sweep raw = job->sweep;
  raw.coder_count = 1;
  job->baseline = (weft_variant){.subject = job->sweep.reference, .recipe.bits = FULL_BITS};
  WEFT_TRY(weft_sweep_run(&raw, &job->baseline, 1, error));
  const char *quality = job->sweep.labels != NULL   ? "top1"
                        : job->sweep.inputs != NULL ? "output_snr_db"
                                                    : "weight_snr_db";
  job->report =
      json_pack("{s:o, s:o, s:I, s:I, s:o, s:s, s:I, s:[]}", "model", weft_json_text(job->model),
                "digest", digest(job), "weights", (json_int_t)job->baseline.weights, "raw_bytes",
                (json_int_t)job->baseline.costs[0].bytes, "top1", cli_json_real(job->baseline.top1),
                "quality", quality, "variants", (json_int_t)job->plan.variant_count, "notes");
  cli_json_set_source(job->report, &job->source, &job->axes.quantisation);
  add_notes(job, job->report);
  return WEFT_OK;
}

// Runs every `step`-th variant from `first`.
static weft_status run_variants(sweep_job *job, size_t first, size_t step, weft_error *error) {
  bool floats = false;
  for (size_t i = 0; i < job->source.tensor_count; i++) {
    floats = floats || job->source.tensors[i].quantised_here;
  }
  weft_variant *variants = job->plan.variants;
  size_t count = 0;
  for (size_t i = first; i < job->plan.variant_count; i += step, count++) {
    const uint32_t bits = floats ? variants[i].recipe.bits : FULL_BITS;
    WEFT_TRY(job->subjects[bits].source == NULL ? open_subject(job, bits, error) : WEFT_OK);
    variants[count] = (weft_variant){.subject = &job->subjects[bits], .recipe = variants[i].recipe};
  }
  job->sweep.progress = cli_progress;
  WEFT_TRY(weft_sweep_run(&job->sweep, variants, count, error));
  job->variants = json_array();
  for (size_t i = 0; i < count; i++) {
    json_array_append_new(
        job->variants, sweep_variant_json(&job->plan, &variants[i], job->baseline.costs[0].bytes));
  }
  return WEFT_OK;
}

static weft_status run_shard(sweep_job *job, bool json, weft_error *error) {
  const cli_part part = job->farm.part;
  WEFT_TRY(cli_shard_find(&job->farm, job->report, &job->shards, error));
  const bool finished = job->shards != NULL;
  if (!finished) {
    WEFT_TRY(run_variants(job, part.index - 1, part.count, error));
    job->shards = json_pack("{s:O}", "variants", job->variants);
    WEFT_TRY(cli_shard_write(&job->farm, job->report, job->shards, error));
  }
  if (!json) {
    cli_shard_print(part, finished);
    return WEFT_OK;
  }
  json_t *report = json_object();
  cli_shard_describe(report, part, finished);
  return cli_print_json(report, error);
}

static weft_status prepare(sweep_job *job, weft_error *error) {
  sweep_plan *plan = &job->plan;
  WEFT_TRY(weft_source_open(job->model, &job->source, error));
  WEFT_TRY(measure_files_open(&job->files, &job->source, error));
  WEFT_TRY(open_subject(job, FULL_BITS, error));
  const weft_subject *reference = &job->subjects[FULL_BITS];
  WEFT_TRY(
      sweep_plan_create(&job->axes, &job->files, reference->graph.layer_count > 0, plan, error));
  job->sweep = (weft_sweep){.reference = reference,
                            .coders = plan->coders.items,
                            .coder_count = plan->coders.count,
                            .platforms = plan->platforms,
                            .platform_count = plan->platform_count};
  WEFT_TRY(open_inputs(job, error));
  return make_heading(job, error);
}

static weft_status execute(cli_call *call, sweep_job *job, weft_error *error) {
  WEFT_TRY(parse_arguments(call, job, error));
  if (job->farm.merge != NULL) {
    WEFT_TRY(
        cli_shards_merge(&job->farm, job->files.junit_path, &job->shards, &job->variants, error));
    job->report = json_incref(json_object_get(json_array_get(job->shards, 0), "heading"));
    WEFT_TRY(measure_files_open(&job->files, NULL, error));
  } else {
    WEFT_TRY(prepare(job, error));
    if (job->farm.part.count > 0) {
      return run_shard(job, call->json, error);
    }
    WEFT_TRY(run_variants(job, 0, 1, error));
  }
  WEFT_TRY(sweep_finish(job->report, job->variants, error));
  sweep_write_junit(job->variants, job->files.outputs[MEASURE_JUNIT].stream);
  WEFT_TRY(
      measure_files_write(&job->files, job->report, json_object_get(job->report, "points"), error));
  json_object_del(job->report, "masks");
  if (call->json) {
    return cli_print_json(json_incref(job->report), error);
  }
  sweep_print(job->report);
  return WEFT_OK;
}

static weft_status run(cli_call *call, weft_error *error) {
  // Zeroed to the last byte, since the digest reads the axes whole.
  sweep_job *job = calloc(1, sizeof *job);
  if (job == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  job->farm.work = &SWEEP;
  job->axes.quantisation = weft_quantisation_default();
  const weft_status status = execute(call, job, error);
  json_decref(job->shards);
  json_decref(job->variants);
  json_decref(job->report);
  free(job->baseline.costs);
  sweep_plan_free(&job->plan);
  for (size_t bits = 0; bits <= FULL_BITS; bits++) {
    weft_subject_free(&job->subjects[bits]);
  }
  weft_source_close(&job->source);
  run_data_close(&job->data);
  run_data_close(&job->samples);
  measure_files_close(&job->files);
  free(job);
  return status;
}

const cli_command cli_sweep_command = {
    "sweep", "[MODEL]",
    "Explore sparsity, groups, widths, schemes and hardware for the Pareto front",
    "weft sweep model.tflite --sparsity 0,0.25,0.5 --bits 8,4 --input x.npy --labels y.npy", run};
