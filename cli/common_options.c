#include "common_options.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LATENCY = 10000 };
static const double MIN_BANDWIDTH = 0.01;

weft_status cli_scheme(const char *text, void *target, weft_error *error) {
  const char *names[WEFT_SCHEME_COUNT + 2] = {[WEFT_SCHEME_COUNT] = "auto"};
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    names[scheme] = weft_scheme_name(scheme);
  }
  cli_choice choice = {names, 0};
  WEFT_TRY(cli_choose(text, &choice, error));
  *(uint32_t *)target =
      choice.index == WEFT_SCHEME_COUNT ? WEFT_ALL_SCHEMES : WEFT_SCHEME_BIT(choice.index);
  return WEFT_OK;
}

const char *cli_schemes_name(uint32_t schemes) {
  for (unsigned scheme = 0; scheme < WEFT_SCHEME_COUNT; scheme++) {
    if (schemes == WEFT_SCHEME_BIT(scheme)) {
      return weft_scheme_name(scheme);
    }
  }
  return "auto";
}

weft_status cli_group(const char *text, void *target, weft_error *error) {
  weft_group *group = target;
  const char *cross = strpbrk(text, "xX");
  char rows[16] = "1";
  if (cross != NULL) {
    snprintf(rows, sizeof rows, "%.*s", (int)(cross - text), text);
  }
  if (cli_positive(rows, &group->rows, NULL) != WEFT_OK ||
      cli_positive(cross != NULL ? cross + 1 : text, &group->columns, NULL) != WEFT_OK) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "expected a size such as 16 or a block such as 2x8, not '%s'", text);
  }
  return WEFT_OK;
}

weft_status cli_shard(const char *text, void *target, weft_error *error) {
  cli_part *part = target;
  const size_t slash = strcspn(text, "/");
  char index[16];
  snprintf(index, sizeof index, "%.*s", (int)slash, text);
  if (text[slash] == '\0' || cli_positive(index, &part->index, NULL) != WEFT_OK ||
      cli_positive(text + slash + 1, &part->count, NULL) != WEFT_OK || part->index > part->count) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "expected I/N with I from 1 to N, not '%s'", text);
  }
  return WEFT_OK;
}

weft_status cli_saliency(const char *text, void *target, weft_error *error) {
  static const char *const NAMES[] = {
      [WEFT_SALIENCY_MAX] = "max", [WEFT_SALIENCY_MEAN] = "mean", NULL};
  cli_choice choice = {NAMES, 0};
  WEFT_TRY(cli_choose(text, &choice, error));
  *(weft_saliency *)target = (weft_saliency)choice.index;
  return WEFT_OK;
}

void cli_note_idle_pruning(const cli_call *call) {
  cli_note_ignored(call, (const char *const[]){"group", "saliency", "global", NULL}, "sparsity");
}

weft_status cli_bits(const char *text, void *target, weft_error *error) {
  weft_quantisation *quantisation = target;
  WEFT_TRY(cli_uint32(text, &quantisation->bits, error));
  return weft_quantisation_check(quantisation, error);
}

weft_status cli_per(const char *text, void *target, weft_error *error) {
  const char *names[WEFT_PER_BLOCK + 2] = {0};
  for (weft_granularity per = 0; per <= WEFT_PER_BLOCK; per++) {
    names[per] = weft_granularity_name(per);
  }
  cli_choice choice = {names, 0};
  WEFT_TRY(cli_choose(text, &choice, error));
  ((weft_quantisation *)target)->per = (weft_granularity)choice.index;
  return WEFT_OK;
}

weft_status cli_block(const char *text, void *target, weft_error *error) {
  weft_quantisation *quantisation = target;
  quantisation->per = WEFT_PER_BLOCK;
  WEFT_TRY(cli_uint32(text, &quantisation->block, error));
  return weft_quantisation_check(quantisation, error);
}

bool cli_changes_quantisation(const weft_quantisation *quantisation) {
  const weft_quantisation usual = weft_quantisation_default();
  return quantisation->bits != usual.bits || quantisation->per != usual.per;
}

void cli_set_rounding(weft_graph *graph, weft_rounding rounding) {
  for (size_t i = 0; i < graph->layer_count; i++) {
    if (weft_layer_has_weights(&graph->layers[i])) {
      graph->layers[i].conv.rounding = rounding;
    }
  }
}

weft_status cli_resolve_platform(const cli_platform *platform, weft_hardware *hardware,
                                 weft_memory_timing *memory, weft_error *error) {
  WEFT_TRY(weft_hardware_named(platform->config, hardware, error));
  WEFT_TRY(weft_memory_named(platform->memory, memory, error));
  if (platform->latency != NULL &&
      (cli_positive(platform->latency, &memory->latency, NULL) != WEFT_OK ||
       memory->latency > MAX_LATENCY)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--latency: expected 1 to %d cycles, not '%s'",
                     MAX_LATENCY, platform->latency);
  }
  if (platform->bandwidth != NULL &&
      (cli_real(platform->bandwidth, &memory->bytes_per_cycle, NULL) != WEFT_OK ||
       memory->bytes_per_cycle < MIN_BANDWIDTH)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "--bandwidth: expected at least %g bytes per cycle, not '%s'", MIN_BANDWIDTH,
                     platform->bandwidth);
  }
  if (platform->energy != NULL &&
      cli_real(platform->energy, &memory->picojoules_per_byte, NULL) != WEFT_OK) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "--energy: expected picojoules per byte, not '%s'",
                     platform->energy);
  }
  return WEFT_OK;
}
