// weft measure.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common_options.h"
#include "measure_report.h"
#include "source_report.h"

enum { REUSED_BYTES = 16 << 20 };

typedef struct {
  cli_list schemes;
  weft_codec codec;
  weft_quantisation quantisation;
  cli_platform named;
  bool sizes_only;
  measure_files files;
  weft_measure_options options;

  weft_coders coders;
  weft_platform platform;
  weft_source source;
  weft_subject subject;
  weft_measurement measurement;
  weft_traffic *traffic;
  weft_array *outputs[2];  // before and after the recipe
  json_t *report, *rows;
} measure_job;

static weft_status parse_arguments(cli_call *call, measure_job *job, weft_error *error) {
  const cli_option options[] = {
      {"schemes", "LIST", "names, or hardware, default or all (which adds zstd-19)", cli_split,
       &job->schemes},
      {"subset", "M", "weights in a subset: 4, 8 (default) or 16", cli_uint32,
       &job->codec.subset_size},
      {"header-bits", "H", "bits in a header: 3 (default) or 4", cli_uint32,
       &job->codec.header_bits},
      CLI_PRUNING_OPTIONS(&job->options.recipe.pruning),
      CLI_QUANTISATION_OPTIONS(&job->quantisation),
      CLI_PLATFORM_OPTIONS(&job->named),
      MEASURE_FILE_OPTIONS(&job->files),
      {"sizes-only", NULL, "do not read the graph for traffic and cycles", cli_flag,
       &job->sizes_only},
      {"verify", NULL, "encode and decode every tensor under every scheme", cli_flag,
       &job->options.verify},
  };
  WEFT_TRY(cli_parse(call, options, CLI_COUNT(options), error));
  cli_note_idle_pruning(call);
  job->options.recipe.bits = job->quantisation.bits;
  return weft_codec_check(&job->codec, error);
}

static weft_status choose_platform(measure_job *job, const weft_coders *users, weft_error *error) {
  const cli_texts *files = &job->files.hardware;
  cli_platform named = job->named;
  if (files->count + (named.config != NULL) > 1) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "give one --config or --hardware; weft sweep compares several");
  }
  const bool keeps_memory = files->count > 0 && named.memory == NULL;
  if (keeps_memory && (named.latency || named.bandwidth || named.energy)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "with --hardware, --latency, --bandwidth and --energy need a --memory");
  }
  const cli_platform usual = CLI_DEFAULT_PLATFORM;
  named.config = named.config != NULL ? named.config : usual.config;
  named.memory = named.memory != NULL ? named.memory : usual.memory;
  weft_hardware hardware;
  weft_memory_timing memory;
  WEFT_TRY(cli_resolve_platform(&named, &hardware, &memory, error));
  if (files->count == 0) {
    hardware.subset_size = job->codec.subset_size;
    hardware.header_bits = job->codec.header_bits;
    return weft_platform_own(&hardware, &memory, &job->platform, error);
  }
  WEFT_TRY(weft_platform_read(files->items[0], users, &job->platform, error));
  job->platform.memory = keeps_memory ? job->platform.memory : memory;
  return WEFT_OK;
}

static weft_status add_scheme(measure_job *job, const char *name, weft_error *error) {
  return weft_coders_find(&job->coders, name) < job->coders.count
             ? WEFT_OK
             : weft_coders_add_named(&job->coders, name, &job->codec, error);
}

static weft_status choose_schemes(measure_job *job, weft_error *error) {
  WEFT_TRY(add_scheme(job, "raw", error));
  WEFT_TRY(add_scheme(job, "auto", error));
  WEFT_TRY(measure_add_users(&job->files, job->codec.subset_size, &job->coders, error));
  WEFT_TRY(choose_platform(job, &job->coders, error));
  job->coders.items[MEASURE_AUTO].codec.schemes = weft_platform_schemes(&job->platform);
  for (size_t i = 0; i < job->schemes.count; i++) {
    WEFT_TRY(add_scheme(job, job->schemes.items[i], error));
  }
  for (size_t i = 0; job->schemes.count == 0 && i <= job->platform.rate_count; i++) {
    WEFT_TRY(add_scheme(job, i == 0 ? "default" : job->platform.rates[i - 1].scheme, error));
  }
  job->options.coders = job->coders.items;
  job->options.coder_count = job->coders.count;
  return WEFT_OK;
}

static weft_status find_drift(measure_job *job, weft_drift *drift, weft_error *error) {
  WEFT_TRY(weft_outputs_create(&job->subject.graph, NULL, 1, &job->outputs[0], error));
  WEFT_TRY(weft_outputs_create(&job->measurement.graph, NULL, 1, &job->outputs[1], error));
  *drift = weft_output_drift(&job->subject.graph, 1, job->outputs[0], job->outputs[1]);
  return WEFT_OK;
}

static weft_status write_files(measure_job *job, weft_error *error) {
  const json_t *layers = json_object_get(job->report, "layers");
  for (size_t t = 0; job->files.html_path != NULL && t < json_array_size(layers); t++) {
    json_object_set_new(json_array_get(layers, t), "picture",
                        measure_json_picture(&job->measurement.tensors[t]));
  }
  job->rows = job->files.csv_path != NULL ? measure_csv_rows(job->report) : NULL;
  WEFT_TRY(measure_files_write(&job->files, job->report, job->rows, error));
  for (size_t t = 0; t < json_array_size(layers); t++) {
    json_object_del(json_array_get(layers, t), "picture");
  }
  return WEFT_OK;
}

static weft_status execute(cli_call *call, measure_job *job, weft_error *error) {
  WEFT_TRY(parse_arguments(call, job, error));
  WEFT_TRY(choose_schemes(job, error));
  const char *model = call->operands[0];
  WEFT_TRY(weft_source_open(model, &job->source, error));
  WEFT_TRY(measure_files_open(&job->files, &job->source, error));
  const weft_subject_options wanted = {.layers = !job->sizes_only,
                                       .resident = job->options.recipe.pruning.global};
  WEFT_TRY(weft_subject_open(&job->source, &job->quantisation, &wanted, &job->subject, error));
  WEFT_TRY(weft_measure(&job->subject, &job->options, &job->measurement, error));
  job->traffic = calloc(job->coders.count * job->measurement.tensor_count, sizeof *job->traffic);
  if (job->traffic == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  WEFT_TRY(weft_traffic_of(&job->measurement, &job->platform, 1, job->traffic, error));
  weft_drift drift;
  const bool drifts = job->measurement.changed && job->subject.runnable;
  if (drifts) {
    WEFT_TRY(find_drift(job, &drift, error));
  }
  job->report =
      measure_json(&(measure_report){model, &job->subject, &job->options, &job->measurement,
                                     &job->platform, job->traffic, drifts ? &drift : NULL});
  WEFT_TRY(write_files(job, error));
  if (call->json) {
    return cli_print_json(json_incref(job->report), error);
  }
  measure_print(job->report);
  cli_print_source(&job->source, &job->quantisation);
  return WEFT_OK;
}

static weft_status run(cli_call *call, weft_error *error) {
  measure_job job = {.codec = weft_codec_default(),
                     .quantisation = weft_quantisation_default(),
                     .options = {.recipe.pruning = CLI_DEFAULT_PRUNING, .progress = cli_progress}};
  // Each tensor then reuses the pages of the one before it.
  mallopt(M_MMAP_THRESHOLD, REUSED_BYTES);
  mallopt(M_TRIM_THRESHOLD, REUSED_BYTES);
  const weft_status status = execute(call, &job, error);
  json_decref(job.rows);
  json_decref(job.report);
  weft_outputs_free(&job.subject.graph, job.outputs[0]);
  weft_outputs_free(&job.subject.graph, job.outputs[1]);
  free(job.traffic);
  weft_measurement_free(&job.measurement);
  weft_subject_free(&job.subject);
  weft_source_close(&job.source);
  measure_files_close(&job.files);
  return status;
}

const cli_command cli_measure_command = {
    "measure", "MODEL", "Compare what each scheme saves on a model, in bytes, cycles and energy",
    "weft measure model.onnx --sparsity 0.5 --group 16 --html report.html", run};
