#include "study/fetch.h"

#include "study/counts.h"

enum {
  PAYLOAD_WORDS = 128,
  LEAST_FIFO_WORDS = 16,
  DECODE_CYCLES = 8,
  MASK_CYCLES = 2,  // more, for each of a class-offset stream's first two layers
};

// As the RTL sizes the FIFO of a region that gives up to `beat_bits` a cycle.
static double side_fifo_words(const weft_hardware *hardware, uint32_t beat_bits) {
  uint32_t words = LEAST_FIFO_WORDS;
  while (words < PAYLOAD_WORDS && words < 110 * beat_bits / (8 * hardware->bus_bytes) + 8) {
    words *= 2;
  }
  return words;
}

weft_decoder_timing weft_decoder_timing_of(const weft_hardware *hardware,
                                           const weft_descriptor *stream) {
  weft_decoder_timing decoder = {.fifo_words = {side_fifo_words(hardware, 4 * hardware->lanes)},
                                 .window = WEFT_MAX_REGIONS * PAYLOAD_WORDS,
                                 .cycles = DECODE_CYCLES};
  if (stream->scheme == WEFT_SCHEME_CLASS_OFFSET) {
    const weft_class_format format = weft_class_format_of(stream);
    const uint32_t beat_bits[] = {0, hardware->lanes, 4 * hardware->lanes};
    for (weft_stream_layer layer = WEFT_LAYER_GROUPS; layer < WEFT_LAYER_OFFSETS; layer++) {
      decoder.fifo_words[weft_layer_region(&format, layer)] =
          side_fifo_words(hardware, beat_bits[layer]);
    }
    decoder.cycles += MASK_CYCLES * (format.group_log2 > 0 ? 2 : format.masked);
  }
  decoder.fifo_words[stream->region_count - 1] = PAYLOAD_WORDS;
  const double bytes = (double)weft_region_bytes(stream);
  for (unsigned r = 0; r < stream->region_count; r++) {
    if (stream->regions[r].bytes * decoder.window > decoder.fifo_words[r] * bytes) {
      decoder.window = decoder.fifo_words[r] * bytes / stream->regions[r].bytes;
    }
  }
  return decoder;
}

// Every word that holds a byte of a region is read, once for that region.
weft_stream_words weft_stream_words_of(const weft_decoder_timing *decoder, uint32_t bus_log2,
                                       const weft_descriptor *slice) {
  weft_stream_words words = {0};
  for (unsigned r = 0; r < slice->region_count; r++) {
    const uint64_t region =
        weft_words_of(bus_log2, slice->regions[r].address, slice->regions[r].bytes);
    words.all += region;
    if (r + 1 < slice->region_count) {
      const uint64_t fifo = (uint64_t)decoder->fifo_words[r];
      words.side += region;
      words.lead += region < fifo ? region : fifo;
    }
  }
  return words;
}

// The rest of the side words are asked for as the decoder makes room, a window behind the payload.
double weft_words_until(const weft_decoder_timing *decoder, weft_stream_words words,
                        double fraction) {
  const double unread = (double)(words.side - words.lead);
  const double side = (double)words.side * (fraction - decoder->window / (double)words.all);
  const double payload = (double)(words.all - words.side) * fraction;
  return payload + (fraction > 0.999 || side > unread ? unread : side > 0 ? side : 0);
}
