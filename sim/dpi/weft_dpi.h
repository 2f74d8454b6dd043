// The C side of weft_dpi_pkg.sv, which gives the contracts. The types are those of IEEE 1800's
// svdpi.h, spelled out so that the library builds without a simulator.
#ifndef WEFT_SIM_DPI_H
#define WEFT_SIM_DPI_H

#include <stdint.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

enum { WEFT_DPI_MAX_LANES = 128 };

typedef uint8_t weft_sv_bit;

// 32 bits of a four-state vector. A bit is x or z where `bval` is set.
typedef struct {
  uint32_t aval, bval;
} weft_sv_logic;

void *weft_dpi_create(int schemes, int subset_size, int header_bits);
void weft_dpi_destroy(void *model);
const char *weft_dpi_message(void *model);
weft_sv_bit weft_dpi_load_plugin(void *model, const char *path);

weft_sv_bit weft_dpi_set_memory(void *model, unsigned base, unsigned bytes);
weft_sv_bit weft_dpi_write_byte(void *model, unsigned address, unsigned char value);
int weft_dpi_read_byte(void *model, unsigned address);

weft_sv_bit weft_dpi_add_delta(void *model, char delta);
weft_sv_bit weft_dpi_add_random_deltas(void *model, unsigned long long seed, int subsets,
                                       int subset_size);
weft_sv_bit weft_dpi_encode(void *model, int scheme, int subset_size, int header_bits, int rows,
                            unsigned address);
int weft_dpi_descriptor_words(void *model);
unsigned weft_dpi_descriptor_word(void *model, int index);

weft_sv_bit weft_dpi_push_descriptor(void *model, unsigned word);
int weft_dpi_pending(void *model);
weft_sv_bit weft_dpi_check_beat(void *model, const weft_sv_logic *deltas,
                                const weft_sv_logic *empty, int subsets);
int weft_dpi_next_beat(void *model, int subsets, uint32_t *deltas, uint32_t *empty);
int weft_dpi_status(void *model);
weft_sv_bit weft_dpi_check_end(void *model, const weft_sv_logic *status);

int weft_dpi_requantise(int accumulator, int mantissa, int shift, int rounding, int zero_point,
                        int low, int high);

WEFT_END_DECLS

#endif
