#include "vectors_options.h"

#include <stdio.h>
#include <string.h>

#include "common_options.h"

static weft_status for_each_item(const char *text, cli_parser parse, void *target,
                                 weft_error *error) {
  for (bool more = true; more;) {
    const size_t length = strcspn(text, ",");
    char item[64];
    snprintf(item, sizeof item, "%.*s", (int)length, text);
    WEFT_TRY(parse(item, target, error));
    more = text[length] == ',';
    text += length + more;
  }
  return WEFT_OK;
}

static weft_status add_name(const char *text, void *target, weft_error *error) {
  cli_subset *subset = target;
  cli_choice choice = {subset->names, 0};
  WEFT_TRY(cli_choose(text, &choice, error));
  subset->set |= WEFT_BIT(choice.index);
  return WEFT_OK;
}

weft_status cli_choose_some(const char *text, void *target, weft_error *error) {
  return for_each_item(text, add_name, target, error);
}

static weft_status add_scheme(const char *text, void *target, weft_error *error) {
  uint32_t schemes = 0;
  WEFT_TRY(cli_scheme(text, &schemes, error));
  *(uint32_t *)target |= schemes;
  return WEFT_OK;
}

weft_status cli_design_schemes(const char *text, void *target, weft_error *error) {
  return for_each_item(text, add_scheme, target, error);
}

static weft_status add_numbers(const char *text, const char *const *numbers, uint32_t *set,
                               weft_error *error) {
  cli_subset subset = {numbers, 0};
  WEFT_TRY(cli_choose_some(text, &subset, error));
  for (size_t i = 0; numbers[i] != NULL; i++) {
    uint32_t number = 0;
    WEFT_TRY(cli_uint32(numbers[i], &number, error));
    *set |= (subset.set >> i & 1U) << number;
  }
  return WEFT_OK;
}

weft_status cli_design_subsets(const char *text, void *target, weft_error *error) {
  return add_numbers(text, (const char *const[]){"4", "8", "16", NULL}, target, error);
}

weft_status cli_design_headers(const char *text, void *target, weft_error *error) {
  return add_numbers(text, (const char *const[]){"3", "4", NULL}, target, error);
}

weft_status cli_resolve_design(const weft_design *given, const char *plugin_path,
                               weft_design *design, weft_error *error) {
  if (plugin_path != NULL && given->schemes != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "--plugin takes the place of --scheme; give one of them");
  }
  design->schemes = given->schemes != 0 ? given->schemes : design->schemes;
  design->subset_sizes = given->subset_sizes != 0 ? given->subset_sizes : design->subset_sizes;
  design->header_bits = given->header_bits != 0 ? given->header_bits : design->header_bits;
  return plugin_path != NULL ? weft_plugin_load(plugin_path, &design->plugin, error) : WEFT_OK;
}

static weft_status set_width(const char *text, void *target, weft_error *error) {
  const char *equals = strchr(text, '=');
  cli_subset stages = {weft_stage_names, equals != NULL ? 0 : WEFT_BYTE_STAGES};
  if (equals != NULL) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    WEFT_TRY(add_name(name, &stages, error));
  }
  uint32_t bits = 0;
  WEFT_TRY(cli_positive(equals != NULL ? equals + 1 : text, &bits, error));
  for (; stages.set != 0; stages.set &= stages.set - 1) {
    ((uint32_t *)target)[__builtin_ctz(stages.set)] = bits;
  }
  return WEFT_OK;
}

weft_status cli_word_bits(const char *text, void *target, weft_error *error) {
  return for_each_item(text, set_width, target, error);
}

void cli_print_stages(uint32_t stages) {
  for (; stages != 0; stages &= stages - 1) {
    printf("%s%s", weft_stage_names[__builtin_ctz(stages)],
           (stages & (stages - 1)) != 0 ? ", " : "");
  }
}
