// What a reader must know to trust the figures.
#include <math.h>

#include "measure_report.h"

static void note_changes(const measure_report *report, json_t *json) {
  const weft_recipe *recipe = &report->options->recipe;
  const weft_pruning *pruning = &recipe->pruning;
  size_t narrowed = 0;
  for (size_t t = 0; t < report->measurement->tensor_count; t++) {
    narrowed += report->measurement->tensors[t].narrowed;
  }
  if (narrowed > 0) {
    measure_note(json, "Rounded the integers of %zu tensor%s to %u bits, with a scale per filter.",
                 narrowed, narrowed == 1 ? "" : "s", recipe->bits);
  }
  if (pruning->sparsity > 0) {
    measure_note(json, "Pruned %g%% of the %ux%u groups %s.", 100 * pruning->sparsity,
                 pruning->group.rows, pruning->group.columns,
                 pruning->global ? "with one threshold for all layers" : "of each layer");
  }
  if (report->drift != NULL && isfinite(report->drift->snr_db)) {
    measure_note(json,
                 "On a seeded input that moves the outputs by up to %.3g (SNR %.1f dB). "
                 "weft sweep gives accuracy on your inputs.",
                 report->drift->largest_change, report->drift->snr_db);
  } else if (report->drift != NULL) {
    measure_note(json, "On a seeded input that leaves the outputs as they were.");
  } else if (narrowed > 0 || pruning->sparsity > 0) {
    measure_note(json, "What that does to the outputs is not known: the network was not run.");
  }
}

static void note_traffic(const measure_report *report, json_t *json) {
  const weft_measurement *found = report->measurement;
  const weft_platform *platform = report->platform;
  if (!weft_traffic_known(found, platform, MEASURE_RAW)) {
    measure_note(json, "No traffic or cycles: %s.", report->subject->no_layers.message);
    return;
  }
  measure_note(json, "Traffic and cycles cover the layers with weights.");
  if (!platform->own) {
    measure_note(json,
                 "Traffic, cycles and energy are estimated from the description of the hardware, "
                 "for each input of a batch of %u, with repeats and restart points.%s",
                 platform->batch,
                 found->graph.layer_count > 0
                     ? ""
                     : " The file has no graph, so each matrix multiplies one vector an input, and "
                       "embeddings are not fetched.");
    return;
  }
  bool narrow = false;
  for (size_t t = 0; t < found->tensor_count; t++) {
    narrow = narrow || found->tensors[t].bits < 8;
  }
  measure_note(json,
               "Traffic is computed from the driver's commands, with repeats and restart points. "
               "Cycles and energy are estimated by the cycle model; weft run counts them in RTL.%s",
               narrow ? " This hardware fetches a raw weight as a whole byte." : "");
}

static void note_refusals(const measure_report *report, json_t *json) {
  const json_t *ranking = json_object_get(json, "ranking");
  const size_t count = report->measurement->tensor_count;
  for (size_t i = 0; i < json_array_size(ranking); i++) {
    const json_t *rank = json_array_get(ranking, i);
    const size_t held = (size_t)json_figure(rank, "tensors_held");
    if (held < count) {
      measure_note(json, "%s cannot hold %zu of the %zu tensors without loss; those count as raw.",
                   json_word(rank, "scheme"), count - held, count);
    }
  }
}

void measure_add_notes(const measure_report *report, json_t *json) {
  note_changes(report, json);
  measure_note(json,
               "Sizes are computed exactly%s, with descriptors, padding and %s bytes of scales.",
               report->options->verify ? " and were decoded back" : "",
               cli_count((uint64_t)json_figure(json, "scale_bytes")).text);
  note_refusals(report, json);
  note_traffic(report, json);
  measure_note_subject(json, report->subject);
}
