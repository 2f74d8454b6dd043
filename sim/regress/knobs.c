#include "regress/knobs.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const weft_unit_names[WEFT_UNIT_COUNT + 1] = {"fetch", "accelerator", NULL};

#define KNOB_RANGE(NAME, name, unit, least, most) {name, WEFT_UNIT_##unit, least, most},
const weft_knob_range weft_knobs[WEFT_KNOB_COUNT] = {WEFT_KNOBS(KNOB_RANGE)};

#define MISHAP_NAME(NAME, name) name,
static const char *const MISHAP_NAMES[WEFT_MISHAP_COUNT] = {WEFT_MISHAPS(MISHAP_NAME)};

weft_regress_case weft_regress_simplest(weft_unit unit, uint64_t seed) {
  weft_regress_case test = {.unit = unit, .seed = seed};
  for (size_t k = 0; k < WEFT_KNOB_COUNT; k++) {
    test.knobs[k] = weft_knobs[k].least;
  }
  return test;
}

weft_regress_text weft_regress_describe(const weft_regress_case *test) {
  weft_regress_text out;
  snprintf(out.text, sizeof out.text, "%s", weft_unit_names[test->unit]);
  for (size_t k = 0; k < WEFT_KNOB_COUNT; k++) {
    const size_t used = strlen(out.text);
    const uint32_t value = test->knobs[k];
    if (value == weft_knobs[k].least) {
      continue;
    }
    if (k == WEFT_KNOB_MISHAP) {
      snprintf(out.text + used, sizeof out.text - used, ",mishap=%s", MISHAP_NAMES[value]);
    } else {
      snprintf(out.text + used, sizeof out.text - used, ",%s=%u", weft_knobs[k].name, value);
    }
  }
  return out;
}

// Whether the text starts with the name, and one of `ends` or nothing follows.
static bool starts_with(const char *text, const char *name, const char *ends) {
  return strcspn(text, ends) == strlen(name) && strncmp(text, name, strlen(name)) == 0;
}

static weft_status parse_value(const char *text, weft_knob knob, uint32_t *value,
                               weft_error *error) {
  const weft_knob_range *range = &weft_knobs[knob];
  const int length = (int)strcspn(text, ",");
  if (knob == WEFT_KNOB_MISHAP) {
    for (*value = 0; *value < WEFT_MISHAP_COUNT; ++*value) {
      if (starts_with(text, MISHAP_NAMES[*value], ",")) {
        return WEFT_OK;
      }
    }
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unknown mishap '%.*s'", length, text);
  }
  const unsigned long long number = strtoull(text, NULL, 10);
  if (length == 0 || strspn(text, "0123456789") != (size_t)length || number < range->least ||
      number > range->most) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s must be from %u to %u, not '%.*s'", range->name,
                     range->least, range->most, length, text);
  }
  *value = (uint32_t)number;
  return WEFT_OK;
}

static weft_status parse_knob(const char *text, weft_regress_case *test, weft_error *error) {
  const size_t length = strcspn(text, "=,");
  for (weft_knob k = 0; k < WEFT_KNOB_COUNT; k++) {
    const bool applies = weft_knobs[k].unit == test->unit || weft_knobs[k].unit == WEFT_UNIT_COUNT;
    if (applies && starts_with(text, weft_knobs[k].name, "=,")) {
      return parse_value(text + length + (text[length] == '='), k, &test->knobs[k], error);
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the unit '%s' has no knob '%.*s'",
                   weft_unit_names[test->unit], (int)length, text);
}

weft_status weft_regress_parse(const char *text, uint64_t seed, weft_regress_case *test,
                               weft_error *error) {
  weft_unit unit = 0;
  while (unit < WEFT_UNIT_COUNT && !starts_with(text, weft_unit_names[unit], ",")) {
    unit++;
  }
  if (unit == WEFT_UNIT_COUNT) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "a case starts with 'fetch' or 'accelerator', unlike '%s'", text);
  }
  *test = weft_regress_simplest(unit, seed);
  while ((text = strchr(text, ',')) != NULL) {
    WEFT_TRY(parse_knob(++text, test, error));
  }
  return WEFT_OK;
}
