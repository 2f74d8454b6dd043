#include "regress/layer_bins.h"

#include <stdio.h>

#define SHAPES(BIN)                                                       \
  BIN(OnePixel, conv->batch *y.output *x.output == 1)                     \
  BIN(OneChannel, conv->in_channels == 1)                                 \
  BIN(Pointwise, taps == 1)                                               \
  BIN(Kernel3x3, y.kernel == 3 && x.kernel == 3)                          \
  BIN(KernelNotSquare, y.kernel != x.kernel)                              \
  BIN(KernelPastTapTable, taps > WEFT_MAX_TAPS)                           \
  BIN(KernelPastInput, x.kernel > x.input)                                \
  BIN(Strided, y.stride > 1 && x.stride > 1)                              \
  BIN(StridePastKernel, x.stride > x.kernel * x.dilation && x.output > 1) \
  BIN(Dilated, x.dilation > 1 && x.kernel > 1)                            \
  BIN(DilatedAndStrided, y.dilation > 1 && y.kernel > 1 && y.stride > 1)  \
  BIN(Padded, y.pad > 0 && x.pad > 0)                                     \
  BIN(WindowAllPadding, x.pad > (x.kernel - 1) * x.dilation)              \
  BIN(Batched, conv->batch > 1)                                           \
  BIN(WholeSubsets, conv->in_channels % sizes->subset_size == 0)          \
  BIN(RaggedSubsets, conv->in_channels % sizes->subset_size != 0)         \
  BIN(MoreFiltersThanChannels, conv->out_channels > conv->in_channels)    \
  BIN(SeveralGroups, (uint32_t)conv->out_channels > sizes->group_filters) \
  BIN(SeveralTiles, tiles)                                                \
  BIN(Gathered, plan->gathered)                                           \
  BIN(Shared, !plan->gathered)                                            \
  BIN(OneBuffer, plan->buffers == 1)                                      \
  BIN(SeveralPasses, plan->pass_depth < plan->depth)                      \
  BIN(SignedActivations, conv->activation_type == WEFT_INT8)              \
  BIN(UnsignedWeights, conv->weight_type == WEFT_UINT8)                   \
  BIN(Misaligned, job->input % 8 != 0 && job->output % 8 != 0)

#define NAME_OF(name, condition) #name,
#define CONDITION_OF(name, condition) condition,

static const char *const NAMES[] = {SHAPES(NAME_OF)};
_Static_assert(sizeof NAMES / sizeof *NAMES == WEFT_LAYER_SHAPES, "a bin has no counter");

static void count(void *context, const weft_regress_case *test, const weft_job *job,
                  uint32_t result) {
  (void)test;
  const weft_plan *plan = job->plan;
  const weft_conv *conv = &plan->conv;
  const weft_geometry *sizes = &plan->geometry;
  const weft_axis y = conv->y, x = conv->x;
  const uint32_t taps = (uint32_t)(y.kernel * x.kernel);
  const bool tiles = plan->rows < (uint32_t)y.output || plan->columns < (uint32_t)x.output;
  const bool met[] = {SHAPES(CONDITION_OF)};
  const size_t cross = conv->depthwise * WEFT_SCHEME_COUNT + job->stream->scheme;
  uint64_t *hits = &((weft_layer_bins *)context)->hits[cross * WEFT_LAYER_SHAPES];
  for (size_t shape = 0; result == WEFT_RESULT_OK && shape < WEFT_LAYER_SHAPES; shape++) {
    hits[shape] += met[shape];
  }
}

weft_regress_observer weft_layer_bins_observer(weft_layer_bins *bins) {
  return (weft_regress_observer){.job = count, .context = bins};
}

weft_regress_text weft_layer_bin_name(size_t bin) {
  const unsigned cross = (unsigned)(bin / WEFT_LAYER_SHAPES);
  weft_regress_text name;
  snprintf(name.text, sizeof name.text, "layer.%s.%s.%s",
           cross < WEFT_SCHEME_COUNT ? "convolution" : "depthwise",
           weft_scheme_name(cross % WEFT_SCHEME_COUNT), NAMES[bin % WEFT_LAYER_SHAPES]);
  return name;
}
