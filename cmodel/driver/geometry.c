// How a buffer budget is shared out. rtl/engine/weft_accelerator.sv does the same.
#include "driver/tiling.h"

enum {
  MOST_RING_SUBSETS = 1024,  // enough for a 3x3 filter of 512 channels and most of the next
  MOST_TILE_BLOCKS = 32,
  LARGEST_FIGURE = 1 << 16,  // of lanes, bus bytes and MACs
  LARGEST_BUDGET = 1 << 30,
};

static weft_status check(const weft_hardware *hardware, weft_error *error) {
  const uint32_t m = hardware->subset_size;
  if (m != 4 && m != 8 && m != 16) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a subset has 4, 8 or 16 weights, not %u",
                     (unsigned)m);
  }
  const struct {
    const char *name;
    uint32_t value;
  } figures[] = {
      {"lanes", hardware->lanes}, {"bus bytes", hardware->bus_bytes}, {"MACs", hardware->macs}};
  for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
    if (figures[i].value == 0 || figures[i].value % m != 0 || figures[i].value > LARGEST_FIGURE) {
      return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%s must be a multiple of %u up to %d, not %u",
                       figures[i].name, (unsigned)m, LARGEST_FIGURE, (unsigned)figures[i].value);
    }
  }
  if ((hardware->bus_bytes & (hardware->bus_bytes - 1)) != 0 || hardware->bus_bytes > 128) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "bus bytes must be a power of two up to 128, not %u",
                     (unsigned)hardware->bus_bytes);
  }
  // Room for a block in the output buffer, and for the longest depthwise filter in the ring.
  const uint32_t least =
      max_u32(8 * hardware->bus_bytes * (hardware->macs / m), 8 * m * WEFT_MAX_TAPS);
  if (hardware->buffer_bytes < least || hardware->buffer_bytes > LARGEST_BUDGET) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "this hardware needs %u to %d bytes of buffers, not %u", (unsigned)least,
                     LARGEST_BUDGET, (unsigned)hardware->buffer_bytes);
  }
  return WEFT_OK;
}

weft_status weft_geometry_of(const weft_hardware *hardware, weft_geometry *geometry,
                             weft_error *error) {
  WEFT_TRY(check(hardware, error));
  const uint32_t m = hardware->subset_size;
  const uint32_t block = hardware->macs / m;
  const uint32_t eighth = hardware->buffer_bytes / 8;
  *geometry = (weft_geometry){
      .subset_size = m,
      .block_pixels = block,
      .group_filters = hardware->bus_bytes,
      .buffer_slots = 4 * eighth / m,
      .ring_subsets = min_u32(eighth / m, MOST_RING_SUBSETS),
      .tile_pixels = min_u32(eighth / hardware->bus_bytes / block, MOST_TILE_BLOCKS) * block};
  return WEFT_OK;
}
