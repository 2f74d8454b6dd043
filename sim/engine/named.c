// The designs of the named configurations. Only this file needs all three.
#include <string.h>

#include "engine/bench.h"

weft_status weft_accelerator_design_of(const weft_hardware *hardware,
                                       const weft_accelerator_design **design, weft_error *error) {
  weft_hardware named;
  WEFT_TRY(weft_hardware_named(hardware->name, &named, error));
  if (hardware->lanes != named.lanes || hardware->bus_bytes != named.bus_bytes ||
      hardware->macs != named.macs || hardware->buffer_bytes != named.buffer_bytes ||
      hardware->subset_size != named.subset_size || hardware->header_bits != named.header_bits) {
    return WEFT_FAIL(
        error, WEFT_ERR_UNSUPPORTED,
        "the RTL is built for '%s' as it is named; only the cycle model takes other figures",
        named.name);
  }
  if (strcmp(named.name, "small") == 0) {
    *design = &weft_accelerator_small;
  } else {
    *design = strcmp(named.name, "base") == 0 ? &weft_accelerator_base : &weft_accelerator_wide;
  }
  return WEFT_OK;
}

weft_status weft_rtl_create(const weft_graph *graph, const weft_image *image,
                            const weft_rtl_options *options, weft_engine **engine,
                            weft_error *error) {
  const weft_accelerator_design *design = NULL;
  WEFT_TRY(weft_accelerator_design_of(&options->hardware, &design, error));
  return weft_rtl_create_on(design, graph, image, options, engine, error);
}
