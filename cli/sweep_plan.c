#include "sweep_plan.h"

#include <stdlib.h>
#include <string.h>

#include "common_options.h"

static weft_status parse_list(cli_list *list, const char *option, const char *usual,
                              cli_parser parse, void *values, size_t size, weft_error *error) {
  weft_status status = list->count == 0 ? cli_split(usual, list, error) : WEFT_OK;
  for (size_t i = 0; i < list->count && status == WEFT_OK; i++) {
    status = parse(list->items[i], (char *)values + i * size, error);
  }
  if (status != WEFT_OK) {
    weft_error_prefix(error, "--%s", option);
  }
  return status;
}

#define PARSE_LIST(list, option, usual, parse, values) \
  WEFT_TRY(parse_list(list, option, usual, parse, values, sizeof *(values), error))

static weft_status check_points(size_t count, weft_error *error) {
  return count <= SWEEP_MAX_POINTS
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_LIMIT, "the lists make more than %d points: shorten them",
                         SWEEP_MAX_POINTS);
}

static weft_status plan_variants(sweep_axes *axes, uint32_t least_subset, sweep_plan *plan,
                                 weft_error *error) {
  double sparsities[CLI_MAX_TEXTS] = {0};
  weft_group groups[CLI_MAX_TEXTS] = {{0}};
  uint32_t offsets[CLI_MAX_TEXTS] = {0};
  weft_quantisation widths[CLI_MAX_TEXTS] = {{0}};
  const bool blocks = axes->quantisation.per == WEFT_PER_BLOCK;
  char usual_offsets[16];
  snprintf(usual_offsets, sizeof usual_offsets, "0,%u", blocks ? 0 : least_subset / 2);
  PARSE_LIST(&axes->sparsities, "sparsity", "0,0.25,0.5,0.75", cli_fraction, sparsities);
  PARSE_LIST(&axes->groups, "group", "16,1", cli_group, groups);
  PARSE_LIST(&axes->offsets, "offset", usual_offsets, cli_uint32, offsets);
  PARSE_LIST(&axes->bits, "bits", "8", cli_bits, widths);
  const size_t patterns = axes->groups.count * axes->offsets.count;
  const size_t most = axes->bits.count * axes->sparsities.count * patterns;
  WEFT_TRY(check_points(most, error));
  plan->variants = calloc(most + 1, sizeof *plan->variants);
  if (plan->variants == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < most; i++) {
    weft_recipe recipe = {widths[i / patterns / axes->sparsities.count].bits, axes->pruning, 0};
    weft_pruning *pruning = &recipe.pruning;
    pruning->sparsity = sparsities[i / patterns % axes->sparsities.count];
    pruning->group = groups[i % patterns / axes->offsets.count];
    // Where groups or offsets make no difference, one variant stands for all.
    const bool shifts = pruning->sparsity > 0 && pruning->group.columns > 1;
    recipe.offset = shifts ? offsets[i % axes->offsets.count] : 0;
    if (shifts || i % (pruning->sparsity > 0 ? axes->offsets.count : patterns) == 0) {
      plan->variants[plan->variant_count++].recipe = recipe;
    }
  }
  return WEFT_OK;
}

static weft_status add_files(const sweep_axes *axes, const measure_files *files,
                             const weft_memory_timing *memories, bool own_memory, sweep_plan *plan,
                             weft_error *error) {
  for (size_t f = 0; f < files->hardware.count; f++) {
    weft_platform read;
    WEFT_TRY(weft_platform_read(files->hardware.items[f], &plan->coders, &read, error));
    for (size_t p = 0; p < plan->platform_count; p++) {
      if (strcmp(plan->platforms[p].name, read.name) == 0) {
        return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s: there is hardware called '%s' already",
                         files->hardware.items[f], read.name);
      }
    }
    for (size_t i = 0; i < axes->memories.count; i++) {
      read.memory = own_memory ? read.memory : memories[i];
      plan->platforms[plan->platform_count++] = read;
    }
  }
  return WEFT_OK;
}

static weft_status parse_memory(const char *text, void *target, weft_error *error) {
  return weft_memory_named(text, target, error);
}

static weft_status parse_config(const char *text, void *target, weft_error *error) {
  return weft_hardware_named(text, target, error);
}

static weft_status parse_subset(const char *text, void *target, weft_error *error) {
  weft_codec *codec = target;
  *codec = weft_codec_default();
  WEFT_TRY(cli_uint32(text, &codec->subset_size, error));
  return weft_codec_check(codec, error);
}

static weft_status plan_platforms(sweep_axes *axes, const measure_files *files,
                                  const weft_codec *codecs, sweep_plan *plan, weft_error *error) {
  const cli_platform usual = CLI_DEFAULT_PLATFORM;
  const bool own_memory = axes->memories.count == 0;
  weft_memory_timing memories[CLI_MAX_TEXTS];
  weft_hardware configs[CLI_MAX_TEXTS];
  PARSE_LIST(&axes->memories, "memory", usual.memory, parse_memory, memories);
  if (axes->configs.count > 0 || files->hardware.count == 0) {
    PARSE_LIST(&axes->configs, "config", usual.config, parse_config, configs);
  }
  const size_t machines = axes->configs.count * axes->subsets.count;
  plan->platforms =
      calloc((machines + files->hardware.count) * axes->memories.count + 1, sizeof(weft_platform));
  if (plan->platforms == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < machines * axes->memories.count; i++) {
    weft_hardware hardware = configs[i / axes->memories.count / axes->subsets.count];
    hardware.subset_size = codecs[i / axes->memories.count % axes->subsets.count].subset_size;
    // A subset wider than the decoder makes no machine, and so no points.
    if (hardware.subset_size <= hardware.lanes) {
      WEFT_TRY(weft_platform_own(&hardware, &memories[i % axes->memories.count],
                                 &plan->platforms[plan->platform_count++], error));
    }
  }
  WEFT_TRY(add_files(axes, files, memories, own_memory, plan, error));
  return plan->platform_count > 0
             ? WEFT_OK
             : WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s decodes less than a subset in a cycle",
                         axes->configs.items[0]);
}

static weft_status add_setting(sweep_plan *plan, const weft_coder *coder, uint32_t subset_size,
                               int platform, weft_error *error) {
  weft_coders *coders = &plan->coders;
  size_t index = 0;
  while (index < coders->count &&
         (strcmp(coders->items[index].name, coder->name) != 0 ||
          memcmp(&coders->items[index].codec, &coder->codec, sizeof coder->codec) != 0)) {
    index++;
  }
  if (index == WEFT_MAX_CODERS) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "more than %d schemes", WEFT_MAX_CODERS);
  }
  coders->items[index] = *coder;
  coders->count += index == coders->count;
  WEFT_TRY(check_points((plan->setting_count + 1) * plan->variant_count, error));
  plan->settings[plan->setting_count++] = (sweep_setting){subset_size, index, platform};
  return WEFT_OK;
}

static weft_status place_scheme(sweep_plan *plan, weft_coder coder, uint32_t subset_size,
                                bool has_layers, weft_error *error) {
  const size_t before = plan->setting_count;
  for (size_t p = 0; p < plan->platform_count; p++) {
    const weft_platform *platform = &plan->platforms[p];
    weft_coder fitted = coder;
    if (strcmp(coder.name, "auto") == 0) {
      fitted.codec.schemes = weft_platform_schemes(platform);
    }
    if ((!platform->own || (has_layers && platform->hardware.subset_size == subset_size)) &&
        weft_platform_decodes(platform, &fitted)) {
      WEFT_TRY(add_setting(plan, &fitted, subset_size, (int)p, error));
    }
  }
  return plan->setting_count > before
             ? WEFT_OK
             : add_setting(plan, &coder, subset_size, SWEEP_NO_PLATFORM, error);
}

static weft_status plan_settings(sweep_axes *axes, const weft_codec *codecs, bool has_layers,
                                 sweep_plan *plan, weft_error *error) {
  if (axes->schemes.count == 0) {
    WEFT_TRY(cli_split("header-body,class-offset", &axes->schemes, error));
  }
  plan->settings = calloc(SWEEP_MAX_POINTS, sizeof *plan->settings);
  if (plan->settings == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const weft_coders first = plan->coders;
  for (size_t s = 0; s < axes->subsets.count; s++) {
    weft_coders chosen = {0};
    for (size_t i = 0; i < axes->schemes.count; i++) {
      const size_t user = weft_coders_find(&first, axes->schemes.items[i]);
      if (user == 0 || user == first.count) {
        WEFT_TRY(weft_coders_add_named(&chosen, axes->schemes.items[i], &codecs[s], error));
      }
    }
    for (size_t c = 0; c + 1 < chosen.count + first.count; c++) {
      WEFT_TRY(place_scheme(plan,
                            c < chosen.count ? chosen.items[c] : first.items[1 + c - chosen.count],
                            codecs[s].subset_size, has_layers, error));
    }
  }
  return WEFT_OK;
}

weft_status sweep_plan_create(sweep_axes *axes, const measure_files *files, bool has_layers,
                              sweep_plan *plan, weft_error *error) {
  weft_codec codecs[CLI_MAX_TEXTS] = {{0}};
  PARSE_LIST(&axes->subsets, "subset", "8", parse_subset, codecs);
  uint32_t least = codecs[0].subset_size;
  for (size_t s = 1; s < axes->subsets.count; s++) {
    least = codecs[s].subset_size < least ? codecs[s].subset_size : least;
  }
  WEFT_TRY(plan_variants(axes, least, plan, error));
  WEFT_TRY(weft_coders_add_named(&plan->coders, "raw", &codecs[0], error));
  WEFT_TRY(measure_add_users(files, codecs[0].subset_size, &plan->coders, error));
  WEFT_TRY(plan_platforms(axes, files, codecs, plan, error));
  return plan_settings(axes, codecs, has_layers, plan, error);
}

void sweep_plan_free(sweep_plan *plan) {
  for (size_t i = 0; i < plan->variant_count; i++) {
    free(plan->variants[i].costs);
  }
  free(plan->variants);
  free(plan->platforms);
  free(plan->settings);
}
