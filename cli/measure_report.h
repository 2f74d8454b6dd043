// The report of weft measure. The table, the CSV and the page are all made from its JSON.
#ifndef WEFT_CLI_MEASURE_REPORT_H
#define WEFT_CLI_MEASURE_REPORT_H

#include "measure_common.h"

// The first two coders.
enum { MEASURE_RAW, MEASURE_AUTO };

typedef struct {
  const char *model;
  const weft_subject *subject;
  const weft_measure_options *options;
  const weft_measurement *measurement;
  const weft_platform *platform;
  const weft_traffic *traffic;  // by coder, then by tensor
  const weft_drift *drift;      // NULL unless weights changed in a network that runs
} measure_report;

json_t *measure_json(const measure_report *report);
void measure_add_notes(const measure_report *report, json_t *json);

// Up to WEFT_PICTURE_ROWS strings, with a digit for each weight.
json_t *measure_json_picture(const weft_measured *tensor);

// One for each layer and scheme, then the totals.
json_t *measure_csv_rows(const json_t *report);

void measure_print(const json_t *report);

#endif
