#include "source_report.h"

#include "common_options.h"

enum { MAX_LISTED = 20, NAME_WIDTH = 36, REASON_COLUMN = NAME_WIDTH + 16 };

static size_t count_quantised(const weft_source *source) {
  size_t count = 0;
  for (size_t i = 0; i < source->tensor_count; i++) {
    count += source->tensors[i].quantised_here;
  }
  return count;
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

static void print_left_out(const weft_left_out *entry) {
  printf("  %-*s %11s  ", NAME_WIDTH, cli_short_name(entry->name, NAME_WIDTH).text,
         cli_count(entry->elements).text);
  cli_print_wrapped(entry->reason, REASON_COLUMN);
}

void cli_print_source(const weft_source *source, const weft_quantisation *quantisation) {
  const size_t quantised = count_quantised(source);
  if (quantised > 0) {
    printf("Quantised %zu float tensor%s to %u bits, with a scale per %s", quantised,
           plural(quantised), quantisation->bits, weft_granularity_name(quantisation->per));
    if (quantisation->per == WEFT_PER_BLOCK) {
      printf(" of %u", quantisation->block);
    }
    puts(".");
  }
  size_t minor = 0;
  uint64_t minor_elements = 0;
  for (size_t i = 0; i < source->left_out_count; i++) {
    minor += source->left_out[i].minor;
    minor_elements += source->left_out[i].minor ? source->left_out[i].elements : 0;
  }
  const size_t major = source->left_out_count - minor;
  if (minor > 0) {
    printf("Left out %zu vector%s such as biases (%s values)%s", minor, plural(minor),
           cli_count(minor_elements).text, major > 0 ? ", and:\n" : ".\n");
  } else if (major > 0) {
    puts("Left out:");
  }
  for (size_t i = 0, listed = 0; i < source->left_out_count && listed < MAX_LISTED; i++) {
    if (!source->left_out[i].minor) {
      print_left_out(&source->left_out[i]);
      listed++;
    }
  }
  if (major > MAX_LISTED) {
    printf("  and %zu more, which --json lists\n", major - MAX_LISTED);
  }
}

void cli_print_kept_integers(const weft_source *source, const weft_quantisation *quantisation) {
  const size_t kept = source->tensor_count - count_quantised(source);
  if (kept > 0 && cli_changes_quantisation(quantisation)) {
    printf("Kept %zu integer tensor%s unchanged: --bits, --per and --block apply to floats.\n",
           kept, plural(kept));
  }
}

void cli_json_set_source(json_t *report, const weft_source *source,
                         const weft_quantisation *quantisation) {
  json_t *settings = json_null();
  if (count_quantised(source) > 0) {
    settings = json_pack("{s:i, s:s}", "bits", (int)quantisation->bits, "per",
                         weft_granularity_name(quantisation->per));
    if (quantisation->per == WEFT_PER_BLOCK) {
      cli_json_set_count(settings, "block", quantisation->block);
    }
  }
  json_t *left_out = json_array();
  for (size_t i = 0; i < source->left_out_count; i++) {
    const weft_left_out *entry = &source->left_out[i];
    json_array_append_new(
        left_out,
        json_pack("{s:o, s:I, s:I, s:o}", "name", weft_json_text(entry->name), "elements",
                  (json_int_t)entry->elements, "stored_bytes", (json_int_t)entry->stored_bytes,
                  "reason", weft_json_text(entry->reason)));
  }
  json_object_set_new(report, "format", json_string(source->format));
  json_object_set_new(report, "quantisation", settings);
  json_object_set_new(report, "left_out", left_out);
}
