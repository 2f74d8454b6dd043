// Firmware that runs one layer on any device with the accelerator's registers.
#ifndef WEFT_EXAMPLES_SYSTEMC_FIRMWARE_H
#define WEFT_EXAMPLES_SYSTEMC_FIRMWARE_H

#include "weft/driver.h"
#include "weft/image.h"

WEFT_BEGIN_DECLS

typedef struct {
  weft_device device;
  void (*wait_for_interrupt)(void *context);  // gets device.context
  uint8_t *memory;                            // as the accelerator sees it from address 0
  size_t memory_bytes;
} firmware_board;

// The image lies at address 0; the activations and command lists go after it.
weft_status firmware_run_layer(const firmware_board *board, const weft_conv *conv,
                               const weft_image *image, size_t stream, const uint8_t *input,
                               uint8_t *output, weft_error *error);

WEFT_END_DECLS

#endif
