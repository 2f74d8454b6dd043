#include "measure_common.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "outputs.h"
#include "weft/json.h"
#include "weft/page.h"

static void add_once(cli_list *list, const char *item, size_t length) {
  for (size_t i = 0; i < list->count; i++) {
    if (strncmp(list->items[i], item, length) == 0 && list->items[i][length] == '\0') {
      return;
    }
  }
  snprintf(list->items[list->count++], sizeof *list->items, "%.*s", (int)length, item);
}

weft_status cli_split(const char *text, void *target, weft_error *error) {
  cli_list *list = target;
  for (const char *item = text;; item++) {
    item += strspn(item, " ");
    const size_t length = strcspn(item, ",");
    if (length == 0 || length >= sizeof *list->items) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected values between commas, not '%s'", text);
    }
    if (list->count == CLI_MAX_TEXTS) {
      return WEFT_FAIL(error, WEFT_ERR_LIMIT, "more than %d values", CLI_MAX_TEXTS);
    }
    add_once(list, item, length);
    item += length;
    if (*item == '\0') {
      return WEFT_OK;
    }
  }
}

weft_status measure_add_users(const measure_files *files, uint32_t subset_size, weft_coders *coders,
                              weft_error *error) {
  for (size_t i = 0; i < files->plugins.count; i++) {
    WEFT_TRY(weft_coders_add_plugin(coders, files->plugins.items[i], subset_size, error));
  }
  for (size_t i = 0; i < files->commands.count; i++) {
    WEFT_TRY(weft_coders_add_command(coders, files->commands.items[i], error));
  }
  return WEFT_OK;
}

static weft_status open_output(const measure_files *files, const weft_source *source,
                               const char *path, weft_output *output, weft_error *error) {
  if (path == NULL) {
    return WEFT_OK;
  }
  if (source != NULL) {
    WEFT_TRY(weft_source_refuse_overwrite(source, path, error));
  }
  for (size_t i = 0; i < files->hardware.count; i++) {
    WEFT_TRY(weft_refuse_overwrite(path, files->hardware.items[i], error));
  }
  for (size_t i = 0; i < files->plugins.count; i++) {
    WEFT_TRY(weft_refuse_overwrite(path, files->plugins.items[i], error));
  }
  return cli_output_open(path, output, error);
}

weft_status measure_files_open(measure_files *files, const weft_source *source, weft_error *error) {
  WEFT_TRY(open_output(files, source, files->csv_path, &files->outputs[MEASURE_CSV], error));
  WEFT_TRY(open_output(files, source, files->junit_path, &files->outputs[MEASURE_JUNIT], error));
  return open_output(files, source, files->html_path, &files->outputs[MEASURE_HTML], error);
}

// A spreadsheet would run a cell that starts like a formula, even after spaces.
static void write_csv_text(FILE *file, const char *text) {
  const char first = text[strspn(text, " \t\r\n")];
  fputs((first != '\0' && strchr("=+-@", first)) || (*text != '\0' && iscntrl((uint8_t)*text))
            ? "\"'"
            : "\"",
        file);
  for (; *text != '\0'; text++) {
    if (*text == '"') {
      putc('"', file);
    }
    putc(*text, file);
  }
  putc('"', file);
}

static void write_csv_row(FILE *file, json_t *row, bool heading) {
  for (void *at = json_object_iter(row); at != NULL;) {
    const json_t *value = json_object_iter_value(at);
    if (heading) {
      fputs(json_object_iter_key(at), file);
    } else if (json_is_string(value)) {
      write_csv_text(file, json_string_value(value));
    } else if (!json_is_null(value)) {
      json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    }
    at = json_object_iter_next(row, at);
    putc(at != NULL ? ',' : '\n', file);
  }
}

weft_status measure_files_write(measure_files *files, const json_t *report, const json_t *rows,
                                weft_error *error) {
  if (files->html_path != NULL) {
    char *text = json_dumps(report, JSON_COMPACT | JSON_REAL_PRECISION(6));
    if (text == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    weft_page_write(files->outputs[MEASURE_HTML].stream, text);
    free(text);
  }
  if (files->csv_path != NULL) {
    write_csv_row(files->outputs[MEASURE_CSV].stream, json_array_get(rows, 0), true);
    for (size_t i = 0; i < json_array_size(rows); i++) {
      write_csv_row(files->outputs[MEASURE_CSV].stream, json_array_get(rows, i), false);
    }
  }
  return weft_output_commit_all(files->outputs, MEASURE_OUTPUTS, error);
}

void measure_files_close(measure_files *files) {
  for (size_t i = 0; i < MEASURE_OUTPUTS; i++) {
    weft_output_discard(&files->outputs[i]);
  }
}

static json_t *whole(double value) {
  return isfinite(value) ? json_integer(llround(fmin(value, 0x1p62))) : json_null();
}

void measure_json_set_traffic(json_t *object, const weft_platform *platform,
                              const weft_traffic *traffic) {
  static const weft_traffic UNKNOWN = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const weft_traffic *known = traffic != NULL ? traffic : &UNKNOWN;
  const double bytes = round(known->fetched_bytes) + round(known->other_bytes);
  const double energy = platform->memory.picojoules_per_byte;
  json_object_update_new(
      object,
      json_pack("{s:o, s:o, s:o, s:o, s:o, s:s?, s:o}", "fetched_bytes",
                whole(known->fetched_bytes), "activation_bytes", whole(known->other_bytes),
                "traffic_bytes", whole(bytes), "cycles", whole(known->cycles), "milliseconds",
                cli_json_real(platform->own ? NAN : known->cycles / platform->clock_mhz / 1000),
                "bound", traffic != NULL ? weft_traffic_bound(traffic) : NULL, "microjoules",
                cli_json_real(energy > 0 ? bytes * energy * 1e-6 : NAN)));
}

void measure_note(json_t *report, const char *format, ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  json_array_append_new(json_object_get(report, "notes"), weft_json_text(text));
}

void measure_note_subject(json_t *report, const weft_subject *subject) {
  const weft_graph *graph = &subject->graph;
  if (!subject->has_floats && subject->quantisation.per != WEFT_PER_CHANNEL) {
    measure_note(report, "--per and --block change nothing: the weights are integers already.");
  }
  if (graph->weights_count > subject->source->tensor_count) {
    measure_note(report,
                 "Each group of a grouped convolution counts as a tensor, as the accelerator runs "
                 "it. weft pack and weft measure --sizes-only keep the groups together.");
  }
  const weft_shape *input = graph->input_count > 0 ? &graph->tensors[graph->inputs[0]].shape : NULL;
  if (input != NULL && input->rank > 1 && input->dims[0] > 1) {
    measure_note(report,
                 "One input is all of %s, as the file fixes it. If %d is a batch, export the model "
                 "with a batch of 1 for figures per sample.",
                 weft_shape_format(input).text, input->dims[0]);
  }
}

void measure_print_notes(const json_t *report) {
  const json_t *notes = json_object_get(report, "notes");
  for (size_t i = 0; i < json_array_size(notes); i++) {
    const char *note = json_string_value(json_array_get(notes, i));
    cli_print_wrapped(note != NULL ? note : "", 0);
  }
}

double json_figure(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_word(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text != NULL ? text : "";
}

cli_string cli_compact(double value) {
  cli_string result = {"-"};
  const char *prefix = " kMGTPE";
  for (; value >= 999.5 && prefix[1] != '\0'; prefix++) {
    value /= 1000;
  }
  const bool plain = *prefix == ' ';
  int decimals = 0;
  if (!plain || value != floor(value)) {
    decimals = (value < 99.95) + (value < 9.995) + (value < 0.9995) + (value < 0.09995);
  }
  if (!isnan(value)) {
    snprintf(result.text, sizeof result.text, "%.*f%.*s", decimals, value, !plain, prefix);
  }
  return result;
}

cli_string cli_percent(double fraction) {
  cli_string result = {"-"};
  if (!isnan(fraction)) {
    const double shown = fabs(fraction) < 0.0005 ? 0 : 100 * fraction;
    snprintf(result.text, sizeof result.text, "%.*f%%", fabs(shown) < 99.95, shown);
  }
  return result;
}
