// Streams the text that $readmemh reads (IEEE 1800, 21.4), in a fixed amount of memory.
#ifndef WEFT_VECTORS_HEX_READER_H
#define WEFT_VECTORS_HEX_READER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "weft/status.h"

enum { WEFT_HEX_BUFFER = 1 << 16, WEFT_RUN_BYTES = 1 << 14 };

// Words at consecutive addresses, each laid out as words.h says.
typedef struct {
  uint64_t address;
  size_t count;      // 0 at the end of the file
  bool has_unknown;  // if not, `unknown` means nothing
  uint8_t words[WEFT_RUN_BYTES];
  uint8_t unknown[WEFT_RUN_BYTES];  // the bits that are x or z; they are 0 in `words`
} weft_word_run;

typedef struct {
  FILE *file;
  uint32_t word_bits;
  uint64_t address, line;
  size_t most_digits;  // in any word so far
  size_t next, end;
  uint8_t text[WEFT_HEX_BUFFER];
} weft_hex_reader;

void weft_hex_start(weft_hex_reader *reader, FILE *file, uint32_t word_bits);

// Reads up to `most` words, and at most what a run holds. A message starts with the line number.
weft_status weft_hex_read(weft_hex_reader *reader, size_t most, weft_word_run *run,
                          weft_error *error);

#endif
