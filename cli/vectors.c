// weft vectors.
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common_options.h"
#include "print.h"
#include "run_calibration.h"
#include "source_report.h"
#include "vectors_options.h"
#include "weft/host.h"
#include "weft/json.h"

enum { MISSED_BINS_SHOWN = 5 };

typedef struct {
  const char *folder, *plugin, *config;
  weft_vector_options options;
  weft_design design;
  cli_subset stages, forms;
  cli_choice byte_order;
  bool list_bins;

  weft_random_cases random;
  cli_subset kinds, roundings, types;
  cli_choice errors;
  bool no_slices;

  cli_texts layers;
  run_data data;
  run_calibration calibration;
  weft_pruning pruning;
  weft_quantisation quantisation;
  weft_graph graph;
  weft_source source;
  weft_error not_a_network;  // why only the weights are used, if the source is open
  bool *chosen;

  weft_set_summary summary;
} vectors_job;

static bool go_on(size_t done, size_t total) {
  cli_progress(done, total);
  return true;
}

static weft_status write_set(vectors_job *job, const weft_model_cases *model, weft_error *error) {
  const weft_status status =
      model != NULL
          ? weft_vectors_model(job->folder, model, &job->options, &job->summary, error)
          : weft_vectors_random(job->folder, &job->random, &job->options, &job->summary, error);
  cli_progress(0, 0);
  return status;
}

// A number, a range such as 3-7, or a name. Returns whether it chose anything.
static bool choose(const weft_model_cases *model, const char *text, bool *chosen) {
  const size_t count = weft_model_candidates(model);
  bool named = false;
  for (size_t i = 0; i < count; i++) {
    if (strcmp(weft_model_candidate_name(model, i), text) == 0) {
      chosen[i] = named = true;
    }
  }
  if (named || text[strspn(text, "0123456789-,")] != '\0') {
    return named;
  }
  for (char *end = NULL; end == NULL || *end != '\0'; text = end + 1) {
    const size_t first = strtoul(text, &end, 10);
    const size_t last = end != text && *end == '-' ? strtoul(end + 1, &end, 10) : first;
    if (end == text || first > last || last >= count || *end == '-') {
      return false;
    }
    memset(chosen + first, true, last - first + 1);
  }
  return true;
}

static weft_status choose_layers(vectors_job *job, weft_model_cases *model, weft_error *error) {
  const size_t count = weft_model_candidates(model);
  model->chosen = job->chosen = calloc(count + 1, sizeof *job->chosen);
  if (job->chosen == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < job->layers.count; i++) {
    if (!choose(model, job->layers.items[i], job->chosen)) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                       "--layer: '%s' is not the name of a %s, nor numbers from 0 to %zu",
                       job->layers.items[i], job->graph.layer_count > 0 ? "layer" : "weight tensor",
                       count - 1);
    }
  }
  return WEFT_OK;
}

static bool has_arrays(const vectors_job *job) {
  return job->data.input_paths.count > 0 || job->calibration.samples.input_paths.count > 0;
}

static weft_status refuse_quantisation(const vectors_job *job, const char *reason,
                                       weft_error *error) {
  return cli_changes_quantisation(&job->quantisation)
             ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s; leave out --bits, --per and --block",
                         reason)
             : WEFT_OK;
}

static weft_status refuse_random_options(const vectors_job *job, weft_error *error) {
  const weft_random_cases usual = weft_random_defaults(0);
  if (job->kinds.set != 0 || job->types.set != 0 || job->random.max_subsets != usual.max_subsets ||
      job->random.max_size != usual.max_size || job->random.max_channels != usual.max_channels) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "--kind, --type, --max-subsets, --max-size and --max-channels are for "
                     "--random, not for a model");
  }
  return __builtin_popcount(job->roundings.set) > 1
             ? WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a model takes one rounding mode")
             : WEFT_OK;
}

// A model that cannot run still has weights, and they are all that the decoder's stages need.
static weft_status open_model(vectors_job *job, const char *path, weft_model_cases *model,
                              weft_error *error) {
  if (job->calibration.samples.input_paths.count > 0) {
    WEFT_TRY(refuse_quantisation(job, "--calibration quantises to 8 bits per channel", error));
  }
  const weft_status status =
      run_calibration_load(&job->calibration, path, &job->data, &job->graph, &job->not_a_network);
  if (status == WEFT_OK) {
    return refuse_quantisation(job, "the model is quantised already", error);
  }
  if ((job->stages.set & WEFT_DATAPATH_STAGES) != 0 || has_arrays(job)) {
    return WEFT_FAIL(error, status, "%s", job->not_a_network.message);
  }
  run_calibration_close(&job->calibration);
  WEFT_TRY(weft_source_open(path, &job->source, error));
  model->quantisation = &job->quantisation;
  if (job->pruning.global) {
    return weft_source_read_all(&job->source, &job->quantisation, &job->graph, error);
  }
  model->source = &job->source;
  return WEFT_OK;
}

static weft_status write_model(vectors_job *job, const char *path, weft_error *error) {
  weft_model_cases model = {.name = basename(path), .graph = &job->graph, .pruning = &job->pruning};
  WEFT_TRY(refuse_random_options(job, error));
  WEFT_TRY(open_model(job, path, &model, error));
  if (job->roundings.set != 0) {
    cli_set_rounding(&job->graph, (weft_rounding)__builtin_ctz(job->roundings.set));
  }
  if (job->layers.count > 0) {
    WEFT_TRY(choose_layers(job, &model, error));
  }
  model.inputs = job->data.input_paths.count > 0 ? job->data.inputs : NULL;
  return write_set(job, &model, error);
}

static weft_status write_random(vectors_job *job, weft_error *error) {
  weft_random_cases *random = &job->random;
  if (job->layers.count > 0 || has_arrays(job) || job->pruning.sparsity > 0) {
    return WEFT_FAIL(
        error, WEFT_ERR_ARGUMENT,
        "--layer, --input, --calibration and --sparsity are for a model, not for --random");
  }
  WEFT_TRY(refuse_quantisation(job, "random cases have no floats", error));
  // Without --kind, layers come only if a stage of theirs is written.
  random->streams = job->kinds.set == 0 || (job->kinds.set & 1U) != 0;
  random->layers = job->kinds.set == 0 ? (job->options.stages & WEFT_DATAPATH_STAGES) != 0
                                       : (job->kinds.set & 2U) != 0;
  random->errors = (weft_error_level)job->errors.index;
  random->slices = !job->no_slices;
  random->roundings = job->roundings.set != 0 ? job->roundings.set : random->roundings;
  random->types = job->types.set != 0 ? job->types.set : random->types;
  return write_set(job, NULL, error);
}

static weft_status report_json(const vectors_job *job, weft_error *error) {
  const weft_set_summary *summary = &job->summary;
  json_t *bins[2] = {json_array(), json_array()};
  for (size_t i = 0; i < summary->bin_count; i++) {
    json_array_append_new(bins[summary->bins[i].hit], json_string(summary->bins[i].name));
  }
  json_t *report = json_pack(
      "{s:o, s:I, s:I, s:I, s:o, s:{s:I, s:o, s:o}}", "directory", weft_json_text(job->folder),
      "cases", (json_int_t)summary->cases, "files", (json_int_t)summary->files, "bytes",
      (json_int_t)summary->bytes, "stages", weft_json_set(summary->stages, weft_stage_names),
      "coverage", "bins", (json_int_t)summary->bin_count, "hit", bins[1], "missed", bins[0]);
  if (job->source.tensor_count > 0) {
    json_object_set_new(report, "weights_only", weft_json_text(job->not_a_network.message));
    cli_json_set_source(report, &job->source, &job->quantisation);
  }
  return cli_print_json(report, error);
}

static void print_coverage(const vectors_job *job) {
  const weft_set_summary *summary = &job->summary;
  const size_t missed = summary->bin_count - summary->bins_hit;
  printf("Coverage: %zu of %zu bins%s\n", summary->bins_hit, summary->bin_count,
         missed > MISSED_BINS_SHOWN && !job->list_bins ? " (--bins lists them)." : ".");
  for (size_t i = 0; i < summary->bin_count; i++) {
    if (job->list_bins || (!summary->bins[i].hit && missed <= MISSED_BINS_SHOWN)) {
      printf("  %-6s %s\n", summary->bins[i].hit ? "hit" : "missed", summary->bins[i].name);
    }
  }
}

static void report_text(const vectors_job *job) {
  const weft_set_summary *summary = &job->summary;
  if (job->source.tensor_count > 0) {
    printf("Only the weights are used, so there are no accumulators or outputs: %s\n",
           job->not_a_network.message);
    cli_print_source(&job->source, &job->quantisation);
    cli_print_kept_integers(&job->source, &job->quantisation);
  }
  printf("Wrote %s case%s to %s: %s files, %s bytes.\nStages: ", cli_count(summary->cases).text,
         summary->cases == 1 ? "" : "s", job->folder, cli_count(summary->files).text,
         cli_count(summary->bytes).text);
  cli_print_stages(summary->stages);
  puts(".");
  print_coverage(job);
}

static weft_status parse(cli_call *call, vectors_job *job, weft_error *error) {
  weft_vector_options *options = &job->options;
  weft_random_cases *random = &job->random;
  const cli_option table[] = {
      {"output", "DIR", "the directory to write", cli_text, &job->folder},
      {"random", "N", "write N random cases instead of a model's", cli_positive, &random->count},
      {"seed", "S", "of random cases and of a model's input (default 1)", cli_uint64,
       &options->seed},
      {"stage", "NAME,...", "write only these stages (default all)", cli_choose_some, &job->stages},
      {"form", "F,...", "hex (default), bin, npy, c, coe, mif", cli_choose_some, &job->forms},
      {"width", "[STAGE=]BITS,...", "bits in a word of a stage, or of all byte stages",
       cli_word_bits, options->word_bits},
      {"byte-order", "little|big", "where a word's first element lies (default little)", cli_choose,
       &job->byte_order},
      {"scheme", "S,...", "raw, header-body (default), class-offset, or auto for all",
       cli_design_schemes, &job->design.schemes},
      {"subset", "M,...", "weights in a subset: 4, 8 (default), 16", cli_design_subsets,
       &job->design.subset_sizes},
      {"header-bits", "H,...", "bits in a header: 3 (default), 4", cli_design_headers,
       &job->design.header_bits},
      {"plugin", "F.so", "a format of your own, instead of --scheme", cli_text, &job->plugin},
      {"base", "ADDRESS", "of each image, a multiple of 64 (default 0)", cli_uint32,
       &options->base},
      {"align", "BYTES", "the alignment of each region (default 1)", cli_positive,
       &options->alignment},
      {"stack", NULL, "put each case after the one before, not at the base", cli_flag,
       &options->stacked},
      {"config", "C", "the accelerator of the job stages: small, base (default), wide", cli_text,
       &job->config},
      {"minimal", NULL, "keep only enough cases to hit the same bins", cli_flag, &options->minimal},
      {"bins", NULL, "list every coverage bin", cli_flag, &job->list_bins},
      {"layer", "N|A-B|NAME", "model: only these layers; may be repeated", cli_append,
       &job->layers},
      {"input", "X.npy", "model: its input is the first row (default seeded)", cli_append,
       &job->data.input_paths},
      {"calibration", "X.npy", "model: sample inputs from which to quantise a float one",
       cli_append, &job->calibration.samples.input_paths},
      CLI_PRUNING_OPTIONS(&job->pruning),
      CLI_QUANTISATION_OPTIONS(&job->quantisation),
      {"kind", "K,...", "random: stream, layer (default both)", cli_choose_some, &job->kinds},
      {"errors", "LEVEL", "random: none, format, or all (default) with bus errors", cli_choose,
       &job->errors},
      {"no-slices", NULL, "random: every region starts at bit 0 of a byte", cli_flag,
       &job->no_slices},
      {"max-subsets", "N", "random: in a stream (default 300)", cli_positive, &random->max_subsets},
      {"max-size", "N", "random: a layer's input height and width (default 8)", cli_positive,
       &random->max_size},
      {"max-channels", "N", "random: a layer's channels (default 16)", cli_positive,
       &random->max_channels},
      {"rounding", "R,...", "double, single, even (default: the model's, or all at random)",
       cli_choose_some, &job->roundings},
      {"type", "T,...", "random: int8, uint8 (default both)", cli_choose_some, &job->types},
  };
  WEFT_TRY(cli_parse(call, table, CLI_COUNT(table), error));
  cli_note_idle_pruning(call);
  if (job->folder == NULL || (call->operands[0] != NULL) == (random->count > 0)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "expected -o DIR and either MODEL or --random N, as in: %s",
                     call->command->example);
  }
  options->stages = job->stages.set != 0 ? job->stages.set : options->stages;
  options->forms = job->forms.set != 0 ? job->forms.set : options->forms;
  options->big_endian = job->byte_order.index == 1;
  options->encode = weft_host_encode;
  options->progress = go_on;
  WEFT_TRY(weft_hardware_named(job->config, &options->hardware, error));
  return cli_resolve_design(&job->design, job->plugin, &options->design, error);
}

static weft_status work(cli_call *call, vectors_job *job, weft_error *error) {
  WEFT_TRY(parse(call, job, error));
  WEFT_TRY(call->operands[0] != NULL ? write_model(job, call->operands[0], error)
                                     : write_random(job, error));
  if (call->json) {
    return report_json(job, error);
  }
  report_text(job);
  return WEFT_OK;
}

static weft_status run_vectors(cli_call *call, weft_error *error) {
  vectors_job job = {
      .config = "base",
      .options = weft_vector_defaults(),
      .stages = {weft_stage_names, 0},
      .forms = {weft_form_names, 0},
      .byte_order = {weft_byte_order_names, 0},
      .random = weft_random_defaults(0),
      .kinds = {(const char *const[]){"stream", "layer", NULL}, 0},
      .roundings = {weft_rounding_names, 0},
      .types = {(const char *const[]){[WEFT_INT8] = "int8", [WEFT_UINT8] = "uint8", NULL}, 0},
      .errors = {weft_error_level_names, WEFT_ERRORS_ALL},
      .pruning = CLI_DEFAULT_PRUNING,
      .quantisation = weft_quantisation_default()};
  const weft_status status = work(call, &job, error);
  run_data_close(&job.data);
  run_calibration_close(&job.calibration);
  free(job.chosen);
  free(job.summary.bins);
  weft_source_close(&job.source);
  weft_graph_free(&job.graph);
  return status;
}

const cli_command cli_vectors_command = {
    "vectors", "[MODEL]", "Write test vectors for a model, or for seeded random cases",
    "weft vectors model.tflite -o vectors, or weft vectors --random 500 --seed 7 -o vectors",
    run_vectors};
