#include "shrink_report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common_options.h"
#include "print.h"

enum { NAME_WIDTH = 22, BEFORE = 0, AFTER = 1 };

static const char *const METRICS[] = {[WEFT_METRIC_TOP1] = "top1",
                                      [WEFT_METRIC_AGREEMENT] = "agreement",
                                      [WEFT_METRIC_OUTPUT_SNR] = "output-snr",
                                      [WEFT_METRIC_WEIGHT_SNR] = "weight-snr",
                                      [WEFT_METRIC_USER] = "eval"};

// One weight tensor, or all of them.
typedef struct {
  const char *name;
  weft_footprint footprints[2];
  uint64_t weights[2], filters[2];
  double step;  // the geometric mean of the scales, over what it was
  bool same;
} change;

static double mean_log_scale(const weft_weights *weights) {
  double sum = 0;
  for (size_t f = 0; f < weft_weights_filters(weights); f++) {
    sum += log((double)weights->scales[f]);
  }
  return sum / (double)weft_weights_filters(weights);
}

static weft_status find_changes(const shrink_report *report, change *rows, weft_error *error) {
  const size_t count = report->before->weights_count;
  change *total = &rows[count];
  *total = (change){.name = "total"};
  for (int side = BEFORE; side <= AFTER; side++) {
    const weft_graph *graph = side == BEFORE ? report->before : report->after;
    const weft_target *target = &report->options->target;
    WEFT_TRY(weft_total_footprint(graph, target, &total->footprints[side], error));
    for (size_t w = 0; w < count; w++) {
      WEFT_TRY(weft_footprint_of(graph, w, target, &rows[w].footprints[side], error));
      total->weights[side] += rows[w].weights[side] = weft_weights_count(&graph->weights[w]);
      total->filters[side] += rows[w].filters[side] = weft_weights_filters(&graph->weights[w]);
    }
  }
  for (size_t w = 0; w < count; w++) {
    const weft_weights *before = &report->before->weights[w];
    const weft_weights *after = &report->after->weights[w];
    const bool comparable = rows[w].filters[BEFORE] == rows[w].filters[AFTER];
    rows[w].name = before->name;
    rows[w].same = weft_weights_equal(before, after);
    rows[w].step = comparable ? exp(mean_log_scale(after) - mean_log_scale(before)) : NAN;
  }
  return WEFT_OK;
}

static double empty_fraction(const weft_footprint *footprint) {
  return (double)footprint->empty_subsets / fmax((double)footprint->subsets, 1);
}

static void print_done(const change *row) {
  const weft_footprint *after = &row->footprints[AFTER];
  if (row->same) {
    puts("unchanged");
    return;
  }
  printf("%u levels", after->levels);
  if (row->step > 1.05) {
    printf(", steps x%.1f", row->step);
  }
  if (empty_fraction(after) >= 0.005) {
    printf(", %.0f%% empty", 100 * empty_fraction(after));
  }
  if (row->filters[AFTER] < row->filters[BEFORE]) {
    printf(", %s of %s filters", cli_count(row->filters[AFTER]).text,
           cli_count(row->filters[BEFORE]).text);
  } else if (row->weights[AFTER] < row->weights[BEFORE]) {
    fputs(", fewer inputs", stdout);
  }
  putchar('\n');
}

static void print_figures(const change *row) {
  const weft_footprint *before = &row->footprints[BEFORE];
  const weft_footprint *after = &row->footprints[AFTER];
  printf("%-*s %11s %11s %5.2f %11s %11s", NAME_WIDTH, cli_short_name(row->name, NAME_WIDTH).text,
         cli_count(before->bytes).text, cli_count(after->bytes).text,
         8 * (double)after->bytes / fmax((double)row->weights[BEFORE], 1),
         before->cycles > 0 ? cli_count(before->cycles).text : "-",
         after->cycles > 0 ? cli_count(after->cycles).text : "-");
}

static void print_measure(const weft_shrinking *options, const weft_verdict *verdict) {
  switch (options->metric) {
    case WEFT_METRIC_TOP1:
      printf("top-1 %.2f%% -> %.2f%%: a drop of %.2f +- %.2f points, same class in %.1f%%\n",
             verdict->before, verdict->after, verdict->drop, verdict->error, verdict->agreement);
      break;
    case WEFT_METRIC_AGREEMENT:
      printf("same class as the original in %.2f%% +- %.2f\n", verdict->after, verdict->error);
      break;
    case WEFT_METRIC_OUTPUT_SNR:
      printf("output SNR %.1f dB: noise is %.2f%% +- %.2f of the variance\n", verdict->after,
             verdict->drop, verdict->error);
      break;
    case WEFT_METRIC_WEIGHT_SNR:
      printf("not measured, for there is no network; the worst tensor's SNR is %.1f dB\n",
             verdict->after);
      break;
    case WEFT_METRIC_USER:
      printf("--eval gives %g -> %g: a drop of %g\n", verdict->before, verdict->after,
             verdict->drop);
      break;
  }
}

static void print_verdict(const shrink_report *report) {
  const weft_shrunk *result = report->result;
  const weft_verdict *verdict = &result->verdict;
  fputs("Accuracy  ", stdout);
  print_measure(report->options, verdict);
  if (verdict->rows > 0) {
    printf("Rows      %s for fitting, and %s others for judging; +- is one standard error\n",
           cli_count(result->fitted_rows).text, cli_count(verdict->rows).text);
  }
  if (!isnan(report->options->max_drop)) {
    printf("Budget    %g; the cautious estimate is %.2f; %u candidates tried%s\n",
           report->options->max_drop, verdict->bound, result->candidates,
           result->changed ? "" : ", and none did better within it");
  }
  if (!result->changed && report->options->metric == WEFT_METRIC_AGREEMENT) {
    puts("Hint      without --labels, every row that changes class counts as lost");
  }
  if (report->epochs > 0) {
    printf("Tuning    %u epochs%s\n", report->epochs,
           result->tuned ? "" : " did no better, and were left out");
  }
  if (verdict->too_few_rows) {
    printf("Warning   too few rows to judge a drop of %g: check the result on more data\n",
           report->options->max_drop);
  }
}

static void print_table(const shrink_report *report, const change *rows) {
  const weft_target *target = &report->options->target;
  const change *total = &rows[report->before->weights_count];
  printf("%s -> %s\n\n%-*s %11s %11s %5s %11s %11s  %s\n", report->model, report->output,
         NAME_WIDTH, "weights", "bytes", "after", "bits", "cycles", "after", "what was done");
  for (const change *row = rows; row < total; row++) {
    print_figures(row);
    fputs("  ", stdout);
    print_done(row);
  }
  print_figures(total);
  const weft_footprint *before = &total->footprints[BEFORE];
  const weft_footprint *after = &total->footprints[AFTER];
  printf("\n\nBytes     %.2fx fewer under %s, descriptors included\n",
         (double)before->bytes / fmax((double)after->bytes, 1),
         cli_schemes_name(target->codec.schemes));
  if (after->cycles > 0) {
    printf("Cycles    %.2fx fewer on %s with %s, computed\n",
           (double)before->cycles / (double)after->cycles, target->hardware.name,
           target->memory.name);
  }
  if (report->quantised) {
    puts("Baseline  the float weights as weft quantises them to int8");
  }
  if (report->result != NULL) {
    print_verdict(report);
  } else {
    puts("Accuracy  only changes that leave every output bit as it was");
  }
}

static json_t *side_json(const change *row, int side) {
  const weft_footprint *footprint = &row->footprints[side];
  json_t *object = json_pack("{s:f}", "empty", empty_fraction(footprint));
  cli_json_set_count(object, "bytes", footprint->bytes);
  cli_json_set_count(object, "cycles", footprint->cycles);
  cli_json_set_count(object, "weights", row->weights[side]);
  cli_json_set_count(object, "filters", row->filters[side]);
  cli_json_set_count(object, "levels", footprint->levels);
  return object;
}

static json_t *verdict_json(const shrink_report *report) {
  if (report->result == NULL) {
    return json_pack("{s:s, s:f}", "metric", "exact", "drop", 0.0);
  }
  const weft_verdict *verdict = &report->result->verdict;
  json_t *object = json_pack(
      "{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "metric",
      METRICS[report->options->metric], "before", cli_json_real(verdict->before), "after",
      cli_json_real(verdict->after), "drop", cli_json_real(verdict->drop), "standard_error",
      cli_json_real(verdict->error), "cautious_drop", cli_json_real(verdict->bound), "max_drop",
      cli_json_real(report->options->max_drop), "agreement", cli_json_real(verdict->agreement),
      "snr_db", cli_json_real(verdict->snr_db), "too_few_rows", verdict->too_few_rows);
  cli_json_set_count(object, "fitted_rows", report->result->fitted_rows);
  cli_json_set_count(object, "held_out_rows", verdict->rows);
  cli_json_set_count(object, "candidates", report->result->candidates);
  cli_json_set_count(object, "epochs", report->result->tuned ? report->epochs : 0);
  return object;
}

static weft_status print_json(const shrink_report *report, const change *rows, weft_error *error) {
  const change *total = &rows[report->before->weights_count];
  json_t *layers = json_array();
  for (const change *row = rows; row < total; row++) {
    json_array_append_new(
        layers, json_pack("{s:o, s:b, s:o, s:o, s:o}", "name", weft_json_text(row->name), "changed",
                          !row->same, "step_ratio", cli_json_real(row->step), "before",
                          side_json(row, BEFORE), "after", side_json(row, AFTER)));
  }
  return cli_print_json(
      json_pack("{s:o, s:o, s:s, s:b, s:o, s:o, s:o, s:o}", "model", weft_json_text(report->model),
                "output", weft_json_text(report->output), "objective",
                report->options->for_cycles ? "cycles" : "bytes", "quantised", report->quantised,
                "before", side_json(total, BEFORE), "after", side_json(total, AFTER), "accuracy",
                verdict_json(report), "layers", layers),
      error);
}

weft_status print_shrink_report(const shrink_report *report, bool json, weft_error *error) {
  change *rows = calloc(report->before->weights_count + 1, sizeof *rows);
  weft_status status = rows != NULL ? find_changes(report, rows, error) : WEFT_OUT_OF_MEMORY(error);
  if (status == WEFT_OK && json) {
    status = print_json(report, rows, error);
  } else if (status == WEFT_OK) {
    print_table(report, rows);
  }
  free(rows);
  return status;
}

void print_shrink_candidate(const weft_shrinking *options, const weft_candidate *candidate) {
  const weft_footprint *total = &candidate->total;
  cli_progress(0, 0);
  fprintf(stderr, "weft: %s %s%s: drop %.2f, cautiously %.2f%s\n",
          cli_count(options->for_cycles ? total->cycles : total->bytes).text,
          options->for_cycles ? "cycles" : "bytes", candidate->tuned ? ", fine-tuned" : "",
          candidate->verdict.drop, candidate->verdict.bound,
          candidate->within_budget ? "" : ": past the budget");
}
