// The report of weft sweep on a terminal of 100 columns.
#include <math.h>
#include <string.h>

#include "sweep_report.h"

enum { SCHEME_WIDTH = 18, MOST_ROWS = 60 };

static cli_string word(const json_t *object, const char *key, size_t width) {
  return cli_short_name(json_word(object, key), width);
}

static cli_string quality_of(const json_t *report, const json_t *point) {
  const char *quality = json_word(report, "quality");
  const double value = json_figure(point, quality);
  if (point == NULL || strcmp(quality, "top1") == 0) {
    return cli_percent(value);
  }
  cli_string text = {"exact"};
  if (!isnan(value)) {
    snprintf(text.text, sizeof text.text, "%.1fdB", value);
  }
  return text;
}

static const char *quality_title(const json_t *report) {
  return strcmp(json_word(report, "quality"), "top1") == 0 ? "top-1" : "SNR";
}

static void print_alignment(const json_t *report) {
  static const char *const KINDS[] = {"aligned", "unaligned", "unstructured"};
  const json_t *cases = json_object_get(report, "alignment");
  if (json_array_size(cases) == 0) {
    return;
  }
  printf("\nBytes saved and %-5s at equal sparsity %6s %16s %16s %16s\n", quality_title(report), "",
         KINDS[0], KINDS[1], KINDS[2]);
  printf("%-*s %4s %8s %7s %5s\n", SCHEME_WIDTH, "scheme", "bits", "sparsity", "group", "m");
  for (size_t i = 0; i < json_array_size(cases) && i < MOST_ROWS; i++) {
    const json_t *one = json_array_get(cases, i);
    printf("%-*s %4.0f %8s %7s %5.0f", SCHEME_WIDTH, word(one, "scheme", SCHEME_WIDTH).text,
           json_figure(one, "bits"), cli_percent(json_figure(one, "sparsity")).text,
           word(one, "group", 7).text, json_figure(one, "subset"));
    for (size_t k = 0; k < CLI_COUNT(KINDS); k++) {
      const json_t *point = json_object_get(one, KINDS[k]);
      printf(" %8s %7s", cli_percent(json_figure(point, "saving")).text,
             quality_of(report, point).text);
    }
    putchar('\n');
  }
  if (json_array_size(cases) > MOST_ROWS) {
    printf("and %zu more, which --json lists\n", json_array_size(cases) - MOST_ROWS);
  }
}

static void print_point(const json_t *report, const json_t *point) {
  printf("%c %-*s %4.0f %8s %7s %6.0f %2.0f %7s %7s %7s %7s %6s %7s\n",
         json_is_true(json_object_get(point, "pareto")) ? '*' : ' ', SCHEME_WIDTH,
         word(point, "scheme", SCHEME_WIDTH).text, json_figure(point, "bits"),
         cli_percent(json_figure(point, "sparsity")).text, word(point, "group", 7).text,
         json_figure(point, "offset"), json_figure(point, "subset"),
         cli_compact(json_figure(point, "bytes")).text,
         cli_percent(json_figure(point, "saving")).text,
         cli_compact(json_figure(point, "fetched_bytes")).text,
         cli_compact(json_figure(point, "cycles")).text,
         cli_compact(json_figure(point, "microjoules")).text, quality_of(report, point).text);
}

static bool same_platform(const json_t *a, const json_t *b) {
  return strcmp(json_word(a, "hardware"), json_word(b, "hardware")) == 0 &&
         strcmp(json_word(a, "memory"), json_word(b, "memory")) == 0;
}

// Prints the points on the platform of the first, and returns the others.
static json_t *print_platform(const json_t *report, const json_t *points, bool front_only) {
  const json_t *first = json_array_get(points, 0);
  if (json_word(first, "hardware")[0] != '\0') {
    printf("\nOn %s with %s memory\n", word(first, "hardware", 48).text,
           word(first, "memory", 16).text);
  } else {
    puts("\nBy stored size alone");
  }
  printf("  %-*s bits sparsity   group offset  m   bytes   saved fetched  cycles     uJ %7s\n",
         SCHEME_WIDTH, "scheme", quality_title(report));
  json_t *others = json_array();
  for (size_t i = 0; i < json_array_size(points); i++) {
    json_t *point = json_array_get(points, i);
    if (!same_platform(first, point)) {
      json_array_append(others, point);
    } else if (!front_only || json_is_true(json_object_get(point, "pareto"))) {
      print_point(report, point);
    }
  }
  return others;
}

void sweep_print(const json_t *report) {
  json_t *points = json_incref(json_object_get(report, "points"));
  const bool front_only = json_array_size(points) > MOST_ROWS;
  printf("%s: %s weights, %s points\n", word(report, "model", 48).text,
         cli_count(json_integer_value(json_object_get(report, "weights"))).text,
         cli_count(json_array_size(points)).text);
  print_alignment(report);
  while (json_array_size(points) > 0) {
    json_t *others = print_platform(report, points, front_only);
    json_decref(points);
    points = others;
  }
  json_decref(points);
  printf("\n* marks the Pareto front%s.\n",
         front_only ? ", which is all that is shown; --csv and --json have every point" : "");
  measure_print_notes(report);
}
