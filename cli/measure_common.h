// What weft measure and weft sweep share: lists, users' schemes, and the files that they write.
#ifndef WEFT_CLI_MEASURE_COMMON_H
#define WEFT_CLI_MEASURE_COMMON_H

#include "options.h"
#include "print.h"
#include "weft/file.h"
#include "weft/measure.h"

// The values of an option that takes several, between commas or by being repeated.
typedef struct {
  char items[CLI_MAX_TEXTS][WEFT_CODER_NAME_BYTES];
  size_t count;
} cli_list;

weft_status cli_split(const char *text, void *target, weft_error *error);  // cli_list

enum { MEASURE_CSV, MEASURE_HTML, MEASURE_JUNIT, MEASURE_OUTPUTS };

typedef struct {
  cli_texts plugins, commands, hardware;
  const char *csv_path, *html_path, *junit_path;
  weft_output outputs[MEASURE_OUTPUTS];  // the caller writes the JUnit file
} measure_files;

// clang-format off
#define MEASURE_FILE_OPTIONS(files) \
  {"hardware", "F.json", "an accelerator of your own", cli_append, &(files)->hardware}, \
  {"plugin", "F.so", "add a scheme of your own as a plug-in", cli_append, &(files)->plugins}, \
  {"command", "NAME=PROGRAM", "or as a filter that decodes when given -d", cli_append, &(files)->commands}, \
  {"csv", "F", "write the figures as CSV", cli_text, &(files)->csv_path}, \
  {"html", "F", "write a page of charts", cli_text, &(files)->html_path}
// clang-format on

weft_status measure_add_users(const measure_files *files, uint32_t subset_size, weft_coders *coders,
                              weft_error *error);

// Opens the outputs, unless one is an input. `source` may be NULL.
weft_status measure_files_open(measure_files *files, const weft_source *source, weft_error *error);
// `rows` is an array of objects with the same keys, which become the CSV's columns. Commits every
// output.
weft_status measure_files_write(measure_files *files, const json_t *report, const json_t *rows,
                                weft_error *error);
void measure_files_close(measure_files *files);

// Sets the members that describe traffic on the platform, to null if `traffic` is NULL.
void measure_json_set_traffic(json_t *object, const weft_platform *platform,
                              const weft_traffic *traffic);

// Appends a sentence to the report's "notes".
void measure_note(json_t *report, const char *format, ...) WEFT_PRINTF(2);

// Adds a note for each way in which the model's figures are not what a reader would assume.
void measure_note_subject(json_t *report, const weft_subject *subject);
// Prints them, within 100 columns.
void measure_print_notes(const json_t *report);

// A member as a number, NAN if it is none, or as text, "" if it is none.
double json_figure(const json_t *object, const char *key);
const char *json_word(const json_t *object, const char *key);

// "12.3k", "4.56M" and so on, and "43.2%". Both give "-" for NAN.
cli_string cli_compact(double value);
cli_string cli_percent(double fraction);

#endif
