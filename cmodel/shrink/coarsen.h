// Choosing a tensor's steps and levels for the least distortion + price * compressed bits.
#ifndef WEFT_SHRINK_COARSEN_H
#define WEFT_SHRINK_COARSEN_H

#include "shrink/round.h"
#include "weft/codec.h"

typedef struct {
  shrink_rounder rounder;
  weft_codec codec;
  const uint8_t *mask;  // as shrink_round() takes it
  bool hurried;         // tries only the likeliest steps, with a narrow beam
  shrink_rounding best, trial;
  double least_cost, price;
  float *spread, *finest;  // per filter: the weights' RMS, and the finest step that is worth having
  uint8_t *thinned, *stream;
  int8_t *deltas;
} shrink_coarsener;

// The problem's target must stay as it is from now on.
weft_status shrink_coarsener_create(shrink_coarsener *coarsener, const shrink_problem *problem,
                                    const weft_codec *codec, const uint8_t *mask, shrink_pool *pool,
                                    weft_error *error);

// The distortion if every weight were 0.
double shrink_signal(shrink_coarsener *coarsener);

// Each sets `best`. `price` is the distortion that a bit is worth; at 0 the steps stay as they are.

// One pass, with the steps that theory gives for the price, and no regard for the codec.
void shrink_coarsen_roughly(shrink_coarsener *coarsener, double price);
// Tries steps, clipping and thinning, and sizes each result with the encoder.
void shrink_coarsen(shrink_coarsener *coarsener, double price);

#endif
