// Linked into a copy of the command with --wrap, so that tests see how it reports a broken design.
// In the second row, layer 2 gets one output wrong or, if $WEFT_TEST_STOP is set, fails its checks.
#include <stdlib.h>

#include "weft/rtl.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
weft_status __real_weft_rtl_create(const weft_graph *, const weft_image *, const weft_rtl_options *,
                                   weft_engine **, weft_error *);
weft_status __wrap_weft_rtl_create(const weft_graph *, const weft_image *, const weft_rtl_options *,
                                   weft_engine **, weft_error *);

static weft_engine real_engine;
static size_t faulty_tensor;

static weft_status run_layer(weft_engine *engine, size_t layer, void *const *tensors,
                             weft_error *error) {
  static int row;
  WEFT_TRY(real_engine.run_layer(engine, layer, tensors, error));
  if (layer != 2 || row++ != 1) {
    return WEFT_OK;
  }
  ((uint8_t *)tensors[faulty_tensor])[7] ^= 1;
  return getenv("WEFT_TEST_STOP") != NULL
             ? WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the scoreboard objects")
             : WEFT_OK;
}

weft_status __wrap_weft_rtl_create(const weft_graph *graph, const weft_image *image,
                                   const weft_rtl_options *options, weft_engine **engine,
                                   weft_error *error) {
  WEFT_TRY(__real_weft_rtl_create(graph, image, options, engine, error));
  real_engine = **engine;
  faulty_tensor = graph->layers[2].output;
  (*engine)->run_layer = run_layer;
  return WEFT_OK;
}
// NOLINTEND(bugprone-reserved-identifier)
