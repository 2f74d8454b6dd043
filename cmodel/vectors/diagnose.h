// Explains a failed comparison: where it first went wrong, and which causes fit.
#ifndef WEFT_VECTORS_DIAGNOSE_H
#define WEFT_VECTORS_DIAGNOSE_H

#include "vectors/compare.h"

enum { WEFT_MAX_CAUSES = 8 };

// The texts are weft_errors for the way these format: cut to length, control characters replaced.
typedef struct {
  weft_error problem, first, context;
  weft_error causes[WEFT_MAX_CAUSES];  // the most specific first
  size_t cause_count;
} weft_diagnosis;

// The sample of a tally, with both values of each element. Indices count from its start.
typedef struct {
  const weft_stored_case *stored;
  weft_stage stage;
  const weft_tally *tally;
  const weft_plugin *plugin;  // may be NULL
  size_t count, first;
  uint32_t mask;  // of an element's bits
  uint32_t expected[WEFT_SAMPLE], actual[WEFT_SAMPLE];
  weft_diagnosis *diagnosis;
} weft_evidence;

// Fills a diagnosis for a tally that found something. Without memory, it says less.
void weft_diagnose(const weft_stored_case *stored, weft_stage stage, const weft_tally *tally,
                   const weft_plugin *plugin, weft_diagnosis *diagnosis);

void weft_suggest(const weft_evidence *evidence, const char *format, ...) WEFT_PRINTF(2);
void weft_append(weft_error *text, const char *format, ...) WEFT_PRINTF(2);

// What a design with one particular bug would give for element `i`, or WEFT_NO_PREDICTION.
#define WEFT_NO_PREDICTION INT64_MIN
typedef int64_t (*weft_predictor)(const weft_evidence *evidence, size_t i, const void *bug);

// Whether the bug predicts the first mismatch, and every other element that it has a prediction
// for.
bool weft_fits(const weft_evidence *evidence, weft_predictor predict, const void *bug);

// Each adds its stages' context and causes.
void weft_diagnose_stream(const weft_evidence *evidence);    // deltas, empty, status
void weft_diagnose_datapath(const weft_evidence *evidence);  // accumulators, outputs

// Causes that apply to any stage, such as the order of lanes.
void weft_suggest_wiring(const weft_evidence *evidence);

#endif
