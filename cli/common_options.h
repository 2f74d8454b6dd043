// Options that several subcommands share. Each macro expands to rows of a cli_option table.
#ifndef WEFT_CLI_COMMON_OPTIONS_H
#define WEFT_CLI_COMMON_OPTIONS_H

#include "options.h"
#include "weft/codec.h"
#include "weft/graph.h"
#include "weft/hardware.h"
#include "weft/quantise.h"
#include "weft/sparsity.h"

weft_status cli_scheme(const char *text, void *target, weft_error *error);    // weft_codec.schemes
weft_status cli_group(const char *text, void *target, weft_error *error);     // weft_group
weft_status cli_saliency(const char *text, void *target, weft_error *error);  // weft_saliency

// Each takes a weft_quantisation.
weft_status cli_bits(const char *text, void *target, weft_error *error);
weft_status cli_per(const char *text, void *target, weft_error *error);
weft_status cli_block(const char *text, void *target, weft_error *error);
// Whether those asked for anything but the default.
bool cli_changes_quantisation(const weft_quantisation *quantisation);

// "I/N": part I of N, from 1.
typedef struct {
  uint32_t index, count;
} cli_part;

weft_status cli_shard(const char *text, void *target, weft_error *error);  // cli_part

// Applies --rounding to each layer with weights.
void cli_set_rounding(weft_graph *graph, weft_rounding rounding);

// "auto" for a set of several.
const char *cli_schemes_name(uint32_t schemes);

#define CLI_DEFAULT_PRUNING \
  {                         \
    .group = { 1, 16 }      \
  }

// Notes those of CLI_PRUNING_OPTIONS that were given without --sparsity.
void cli_note_idle_pruning(const cli_call *call);

typedef struct {
  const char *config, *memory;
  const char *latency, *bandwidth, *energy;  // override the memory's own figures
} cli_platform;

#define CLI_DEFAULT_PLATFORM \
  { .config = "base", .memory = "sram" }

weft_status cli_resolve_platform(const cli_platform *platform, weft_hardware *hardware,
                                 weft_memory_timing *memory, weft_error *error);

// clang-format off
#define CLI_CODEC_OPTIONS(codec, default_scheme) \
  {"scheme", "S", "raw, header-body, class-offset, or auto for the smallest (default " default_scheme ")", \
   cli_scheme, &(codec)->schemes}, \
  {"subset", "M", "weights in a subset: 4, 8 (default) or 16", cli_uint32, &(codec)->subset_size}, \
  {"header-bits", "H", "bits in a header: 3 (default) or 4", cli_uint32, &(codec)->header_bits}

#define CLI_PRUNING_OPTIONS(pruning) \
  {"sparsity", "F", "prune this fraction of the groups (default 0)", cli_fraction, &(pruning)->sparsity}, \
  {"group", "N|RxN", "a group: N weights, or R filters by N (default 16)", cli_group, &(pruning)->group}, \
  {"saliency", "max|mean", "what ranks the groups (default max)", cli_saliency, &(pruning)->saliency}, \
  {"global", NULL, "one threshold across all layers", cli_flag, &(pruning)->global}

#define CLI_QUANTISATION_OPTIONS(quantisation) \
  {"bits", "B", "quantise float weights to 2 to 8 bits (default 8)", cli_bits, quantisation}, \
  {"per", "WHAT", "with a scale per tensor, channel (default) or block", cli_per, quantisation}, \
  {"block", "N", "weights in a block (default 32); implies --per block", cli_block, quantisation}

#define CLI_PLATFORM_OPTIONS(platform) \
  {"config", "C", "small, base (default) or wide", cli_text, &(platform)->config}, \
  {"memory", "M", "sram (default), flash or lpddr4", cli_text, &(platform)->memory}, \
  {"latency", "CYCLES", "override the memory's read latency", cli_text, &(platform)->latency}, \
  {"bandwidth", "BYTES", "override its bytes per cycle", cli_text, &(platform)->bandwidth}, \
  {"energy", "PJ", "override its picojoules per byte", cli_text, &(platform)->energy}
// clang-format on

#endif
