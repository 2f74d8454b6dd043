#include "run_report.h"

#include <math.h>

#include "common_options.h"
#include "print.h"
#include "weft/host.h"

enum { NAME_WIDTH = 16 };

// The figures of one layer, or of all.
typedef struct {
  uint64_t weights, macs;
  weft_layer_cost cost;
  double host_seconds;
} figures;

static figures layer_figures(const run_report *report, size_t index) {
  const weft_layer *layer = &report->graph->layers[index];
  figures result = {
      .cost = report->costs[index],
      .host_seconds = report->host_seconds != NULL ? report->host_seconds[index] : NAN};
  if (weft_layer_has_weights(layer)) {
    result.weights = weft_weights_count(&report->graph->weights[layer->weights]);
    result.macs = weft_conv_macs(&layer->conv);
  }
  return result;
}

static figures total_figures(const run_report *report) {
  figures total = {0};
  for (size_t i = 0; i < report->graph->layer_count; i++) {
    const figures layer = layer_figures(report, i);
    total.macs += layer.macs;
    total.cost.cycles += layer.cost.cycles;
    total.cost.weight_bytes += layer.cost.weight_bytes;
    total.cost.raw_weight_bytes += layer.cost.raw_weight_bytes;
    total.cost.other_read_bytes += layer.cost.other_read_bytes;
    total.cost.written_bytes += layer.cost.written_bytes;
    total.host_seconds += layer.host_seconds;
  }
  // A tensor that layers share counts once.
  for (size_t i = 0; i < report->graph->weights_count; i++) {
    total.weights += weft_weights_count(&report->graph->weights[i]);
  }
  return total;
}

static uint64_t all_traffic(const weft_layer_cost *cost) {
  return cost->weight_bytes + cost->other_read_bytes + cost->written_bytes;
}

// Of the dense layer's multiplications, so skipping empty subsets can take it past 1.
static double utilisation(const run_report *report, const figures *row) {
  return (double)row->macs / ((double)row->cost.cycles * report->platform->hardware.macs);
}

static double microjoules(const run_report *report, const figures *row) {
  const double bytes = report->streams_only ? NAN : (double)all_traffic(&row->cost);
  return bytes * report->platform->memory.picojoules_per_byte * 1e-6;
}

static const char *layer_scheme(const run_report *report, const weft_layer *layer) {
  return weft_scheme_name(report->image->streams[layer->weights].scheme);
}

static void print_figures(const run_report *report, const char *scheme, const figures *row) {
  if (row->weights == 0) {
    printf(" %-12s %44s", scheme, "");
  } else {
    printf(" %-12s %10s %10s %6s", scheme, cli_count(row->cost.raw_weight_bytes).text,
           cli_count(row->cost.weight_bytes).text,
           cli_saving(row->cost.weight_bytes, row->cost.raw_weight_bytes).text);
    if (row->cost.cycles > 0) {
      printf(" %10s %3.0f%%", cli_count(row->cost.cycles).text, 100 * utilisation(report, row));
    } else {
      printf(" %10s %4s", "-", "-");
    }
  }
  if (isnan(row->host_seconds)) {
    printf(" %8s\n", "-");
  } else {
    printf(" %8.1f\n", row->host_seconds * 1e6);
  }
}

static void print_layers(const run_report *report, const figures *total) {
  printf("%3s %-*s %-12s %-12s %10s %10s %6s %10s %4s %8s\n", "#", NAME_WIDTH, "layer", "operator",
         "scheme", "raw bytes", "fetched", "saved", "cycles", "MACs", "host us");
  for (size_t i = 0; i < report->graph->layer_count; i++) {
    const weft_layer *layer = &report->graph->layers[i];
    const figures row = layer_figures(report, i);
    printf("%3zu %-*s %-12.12s", i, NAME_WIDTH,
           cli_short_name(weft_layer_name(report->graph, i), NAME_WIDTH).text,
           weft_op_name(layer->op));
    print_figures(report, weft_layer_has_weights(layer) ? layer_scheme(report, layer) : "(on host)",
                  &row);
  }
  printf("%3s %-*s %-12s", "", NAME_WIDTH, "total", "");
  print_figures(report, "", total);
}

static void print_drift(const weft_drift *drift) {
  if (drift->largest_change == 0) {
    puts("the outputs did not move");
    return;
  }
  printf("outputs moved by up to %.3g (SNR %.1f dB)", drift->largest_change, drift->snr_db);
  printf(isnan(drift->top1_agreement) ? "\n" : ", top class kept in %.1f%%\n",
         100 * drift->top1_agreement);
}

static void print_quantisation(const run_quantisation *result) {
  printf(
      "Quantised by weft to int8 from %s calibration rows. Against the float model on %s %s:\n%10s",
      cli_count(result->calibration_rows).text, cli_count(result->compared_rows).text,
      result->compared_on_inputs ? "inputs" : "of them", "");
  print_drift(&result->drift);
}

static void print_pruning(const run_report *report) {
  printf("Pruning   %g%% of the %ux%u groups, rounded down, masks %s weights:\n%10s",
         100 * report->pruning->sparsity, report->pruning->group.rows,
         report->pruning->group.columns, cli_count(report->masked_weights).text, "");
  print_drift(report->drift);
}

static void print_traffic(const run_report *report, const figures *total) {
  if (report->streams_only) {
    printf(
        "Traffic   and cycles are unknown: the accelerator takes subsets of %u, not %u\n"
        "Figures   per inference; each stream counts once",
        report->platform->hardware.subset_size, report->codec->subset_size);
    return;
  }
  const weft_layer_cost *cost = &total->cost;
  const uint64_t others = all_traffic(cost) - cost->weight_bytes;
  printf("Traffic   %s bytes with activations and tables: %s saved; about %.3g uJ in memory\n",
         cli_count(all_traffic(cost)).text,
         cli_saving(all_traffic(cost), cost->raw_weight_bytes + others).text,
         microjoules(report, total));
  printf("Figures   per inference; bytes and cycles %s, energy estimated",
         report->on_rtl ? "counted in RTL" : "computed");
}

static void print_summary(const run_report *report, const figures *total) {
  const weft_layer_cost *cost = &total->cost;
  printf("\nWeights   %s, fetched in %s bytes instead of %s: %s saved\n",
         cli_count(total->weights).text, cli_count(cost->weight_bytes).text,
         cli_count(cost->raw_weight_bytes).text,
         cli_saving(cost->weight_bytes, cost->raw_weight_bytes).text);
  print_traffic(report, total);
  printf(report->host_seconds != NULL ? ", host timed with %s\n" : "\n", weft_host_tier());
  if (report->quantised != NULL) {
    print_quantisation(report->quantised);
  }
  if (report->drift != NULL) {
    print_pruning(report);
  }
  if (!isnan(report->top1)) {
    printf("Top-1     %.2f%%", 100 * report->top1);
    if (report->quantised != NULL) {
      printf(", against %.2f%% in float", 100 * report->quantised->float_top1);
    }
    printf(isnan(report->unpruned_top1) ? "\n" : ", against %.2f%% unpruned\n",
           100 * report->unpruned_top1);
  }
  printf("%s %s %sinput%s", report->on_rtl ? "Checked  " : "Ran      ",
         cli_count(report->rows).text, report->seeded ? "seeded " : "",
         report->rows == 1 ? "" : "s");
  if (report->on_rtl) {
    printf(", RTL and host against the golden model: %s mismatch%s\n",
           cli_count(report->mismatches).text, report->mismatches == 1 ? "" : "es");
  } else {
    printf(" on the %s engine alone, with nothing to compare\n", report->engine);
  }
}

void print_run_table(const run_report *report) {
  const weft_rtl_options *platform = report->platform;
  printf("%s on %s (%u weights a cycle, %u MACs) with %s (latency %u, %g bytes a cycle)\n\n",
         cli_short_name(report->model, 100).text, platform->hardware.name, platform->hardware.lanes,
         platform->hardware.macs, platform->memory.name, platform->memory.latency,
         platform->memory.bytes_per_cycle);
  const figures total = total_figures(report);
  print_layers(report, &total);
  print_summary(report, &total);
}

static json_t *accelerator_count(const run_report *report, uint64_t count) {
  return report->streams_only ? json_null() : json_integer((json_int_t)count);
}

static void set_figures(json_t *object, const run_report *report, const figures *row) {
  cli_json_set_count(object, "weights", row->weights);
  cli_json_set_count(object, "macs", row->macs);
  cli_json_set_count(object, "fetched_bytes", row->cost.weight_bytes);
  cli_json_set_count(object, "raw_bytes", row->cost.raw_weight_bytes);
  json_object_set_new(object, "other_read_bytes",
                      accelerator_count(report, row->cost.other_read_bytes));
  json_object_set_new(object, "written_bytes", accelerator_count(report, row->cost.written_bytes));
  json_object_set_new(object, "total_bytes", accelerator_count(report, all_traffic(&row->cost)));
  json_object_set_new(object, "cycles", accelerator_count(report, row->cost.cycles));
  json_object_set_new(object, "utilisation", cli_json_real(utilisation(report, row)));
  json_object_set_new(object, "memory_microjoules", cli_json_real(microjoules(report, row)));
  json_object_set_new(object, "host_seconds", cli_json_real(row->host_seconds));
}

static json_t *layer_json(const run_report *report, size_t index) {
  const weft_graph *graph = report->graph;
  const weft_layer *layer = &graph->layers[index];
  const bool weighted = weft_layer_has_weights(layer);
  json_t *object =
      json_pack("{s:I, s:o, s:s, s:o, s:s, s:s?}", "index", (json_int_t)index, "name",
                weft_json_text(weft_layer_name(graph, index)), "operator", weft_op_name(layer->op),
                "shape", weft_json_shape(&graph->tensors[layer->output].shape), "engine",
                report->on_rtl && !weighted ? "host" : report->engine, "scheme",
                weighted ? layer_scheme(report, layer) : NULL);
  const figures row = layer_figures(report, index);
  set_figures(object, report, &row);
  return object;
}

static json_t *pruning_json(const run_report *report) {
  const weft_pruning *pruning = report->pruning;
  return json_pack("{s:f, s:[II], s:I, s:f, s:o, s:o, s:o}", "sparsity", pruning->sparsity, "group",
                   (json_int_t)pruning->group.rows, (json_int_t)pruning->group.columns,
                   "masked_weights", (json_int_t)report->masked_weights, "largest_output_change",
                   report->drift->largest_change, "output_snr_db",
                   cli_json_real(report->drift->snr_db), "top1_agreement",
                   cli_json_real(report->drift->top1_agreement), "unpruned_top1",
                   cli_json_real(report->unpruned_top1));
}

static json_t *quantisation_json(const run_quantisation *result) {
  return json_pack(
      "{s:I, s:I, s:s, s:o, s:o, s:o, s:o}", "calibration_rows",
      (json_int_t)result->calibration_rows, "compared_rows", (json_int_t)result->compared_rows,
      "compared_on", result->compared_on_inputs ? "input" : "calibration", "largest_output_change",
      cli_json_real(result->drift.largest_change), "output_snr_db",
      cli_json_real(result->drift.snr_db), "top1_agreement",
      cli_json_real(result->drift.top1_agreement), "float_top1", cli_json_real(result->float_top1));
}

weft_status print_run_json(const run_report *report, weft_error *error) {
  json_t *object =
      json_pack("{s:o, s:s, s:s, s:s, s:s, s:s, s:s, s:b}", "model", weft_json_text(report->model),
                "engine", report->engine, "config", report->platform->hardware.name, "memory",
                report->platform->memory.name, "scheme", cli_schemes_name(report->codec->schemes),
                "host_isa", weft_host_tier(), "figures", report->on_rtl ? "counted" : "computed",
                "checked", report->on_rtl);
  const figures total = total_figures(report);
  set_figures(object, report, &total);
  cli_json_set_count(object, "rows", report->rows);
  cli_json_set_count(object, "mismatches", report->mismatches);
  if (report->failure != NULL) {
    json_object_set_new(object, "first_mismatch", weft_json_text(report->failure));
  }
  if (!isnan(report->top1)) {
    json_object_set_new(object, "top1", json_real(report->top1));
  }
  if (report->quantised != NULL) {
    json_object_set_new(object, "quantisation", quantisation_json(report->quantised));
  }
  if (report->drift != NULL) {
    json_object_set_new(object, "pruning", pruning_json(report));
  }
  json_t *layers = json_array();
  for (size_t i = 0; i < report->graph->layer_count; i++) {
    json_array_append_new(layers, layer_json(report, i));
  }
  json_object_set_new(object, "layers", layers);
  return cli_print_json(object, error);
}
