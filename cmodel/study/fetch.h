// All that the cycle model knows of the fetch core and its schemes.
#ifndef WEFT_STUDY_FETCH_H
#define WEFT_STUDY_FETCH_H

#include "weft/hardware.h"
#include "weft/stream.h"

// Each region has a FIFO. Those of the side regions, which are all but the last, fill first.
typedef struct {
  double fifo_words[WEFT_MAX_REGIONS];
  double window;  // words asked for ahead of the decoder, until the first FIFO is full
  double cycles;  // from a word's arrival to the picker
} weft_decoder_timing;

weft_decoder_timing weft_decoder_timing_of(const weft_hardware *hardware,
                                           const weft_descriptor *stream);

// Bus words of a stream or slice.
typedef struct {
  uint64_t all, side;
  uint64_t lead;  // of the side words, those that come before any other
} weft_stream_words;

weft_stream_words weft_stream_words_of(const weft_decoder_timing *decoder, uint32_t bus_log2,
                                       const weft_descriptor *slice);

// Words after the lead that are read by the time `fraction` of the stream can be decoded.
double weft_words_until(const weft_decoder_timing *decoder, weft_stream_words words,
                        double fraction);

#endif
