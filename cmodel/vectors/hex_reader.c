#include "vectors/hex_reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "graph/memory.h"
#include "weft/vectors.h"

// A character's kind is a digit's value plus IS_DIGIT, or IS_UNKNOWN, or 0.
enum { IS_DIGIT = 0x10, IS_UNKNOWN = 0x20, MAX_DIGITS = WEFT_MAX_WORD_BITS / 4 };

// clang-format off
static const uint8_t KINDS[256] = {
  ['0'] = 0x10, ['1'] = 0x11, ['2'] = 0x12, ['3'] = 0x13, ['4'] = 0x14,
  ['5'] = 0x15, ['6'] = 0x16, ['7'] = 0x17, ['8'] = 0x18, ['9'] = 0x19,
  ['a'] = 0x1a, ['b'] = 0x1b, ['c'] = 0x1c, ['d'] = 0x1d, ['e'] = 0x1e, ['f'] = 0x1f,
  ['A'] = 0x1a, ['B'] = 0x1b, ['C'] = 0x1c, ['D'] = 0x1d, ['E'] = 0x1e, ['F'] = 0x1f,
  ['x'] = IS_UNKNOWN, ['X'] = IS_UNKNOWN, ['z'] = IS_UNKNOWN, ['Z'] = IS_UNKNOWN};
// clang-format on

static int peek(weft_hex_reader *reader) {
  if (reader->next == reader->end) {
    reader->next = 0;
    reader->end = fread(reader->text, 1, sizeof reader->text, reader->file);
  }
  return reader->next < reader->end ? reader->text[reader->next] : EOF;
}

static int take(weft_hex_reader *reader) {
  const int c = peek(reader);
  reader->next += c != EOF;
  reader->line += c == '\n';
  return c;
}

void weft_hex_start(weft_hex_reader *reader, FILE *file, uint32_t word_bits) {
  reader->file = file;
  reader->word_bits = word_bits;
  reader->address = reader->most_digits = reader->next = reader->end = 0;
  reader->line = 1;
  if (peek(reader) != EOF && reader->end >= 3 && memcmp(reader->text, "\xef\xbb\xbf", 3) == 0) {
    reader->next = 3;
  }
}

static weft_status unexpected(const weft_hex_reader *reader, int c, weft_error *error) {
  if (c == EOF || isspace(c)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "line %" PRIu64 ": a comment or an address is cut short", reader->line);
  }
  if (!isprint(c)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "line %" PRIu64
                     ": byte 0x%02x is not ASCII text; is the file binary or UTF-16?",
                     reader->line, (unsigned)c);
  }
  return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                   "line %" PRIu64
                   ": '%c' is not a hexadecimal digit; write each word with %%h alone",
                   reader->line, c);
}

// The first '/' has been taken.
static weft_status skip_comment(weft_hex_reader *reader, weft_error *error) {
  int c = peek(reader);
  if (c == '/') {
    while (c != '\n' && c != '\r' && c != EOF) {
      c = take(reader);
    }
    return WEFT_OK;
  }
  if (c != '*') {
    return unexpected(reader, '/', error);
  }
  take(reader);
  for (int before = 0; (c = take(reader)) != EOF; before = c) {
    if (before == '*' && c == '/') {
      return WEFT_OK;
    }
  }
  return unexpected(reader, EOF, error);
}

// Reads the kinds of a number's digits.
static weft_status read_digits(weft_hex_reader *reader, uint8_t *digits, size_t *count,
                               weft_error *error) {
  int c = peek(reader);
  for (*count = 0; c != EOF && (KINDS[c] != 0 || (c == '_' && *count > 0)); c = peek(reader)) {
    reader->next++;
    if (c != '_' && *count == MAX_DIGITS) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                       "line %" PRIu64 ": a word is past the limit of %d bits", reader->line,
                       WEFT_MAX_WORD_BITS);
    }
    if (c != '_') {
      digits[(*count)++] = KINDS[c];
    }
  }
  const bool ends_well = c == EOF || isspace(c) || c == '/' || c == '@';
  return *count > 0 && ends_well ? WEFT_OK : unexpected(reader, c, error);
}

static weft_status read_address(weft_hex_reader *reader, weft_error *error) {
  uint8_t digits[MAX_DIGITS];
  size_t count = 0;
  WEFT_TRY(read_digits(reader, digits, &count, error));
  reader->address = 0;
  for (size_t i = 0; i < count; i++) {
    if (digits[i] == IS_UNKNOWN || reader->address >> 56 != 0) {
      return WEFT_FAIL(error, WEFT_ERR_FORMAT, "line %" PRIu64 ": the address %s", reader->line,
                       digits[i] == IS_UNKNOWN ? "holds x or z" : "has more than 60 bits");
    }
    reader->address = reader->address << 4 | (digits[i] & 15U);
  }
  return WEFT_OK;
}

static weft_status too_wide(const weft_hex_reader *reader, const uint8_t *digits, size_t count,
                            weft_error *error) {
  if (count > 2 && digits[0] == IS_DIGIT && digits[1] == IS_UNKNOWN && digits[2] != IS_UNKNOWN) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "line %" PRIu64 ": a word starts with 0x; write it with %%h alone",
                     reader->line);
  }
  return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                   "line %" PRIu64
                   ": a word of %zu digits does not fit in %u bits; if the dump is in "
                   "hexadecimal, give its word width with --width",
                   reader->line, count, reader->word_bits);
}

// Any spelling of a word. Missing digits are 0, and spare ones must be.
static weft_status read_word(weft_hex_reader *reader, weft_word_run *run, weft_error *error) {
  uint8_t digits[MAX_DIGITS];
  size_t count = 0;
  WEFT_TRY(read_digits(reader, digits, &count, error));
  const size_t size = (reader->word_bits + 7) / 8;
  uint8_t *word = memset(run->words + run->count * size, 0, size);
  for (size_t place = 0; place < count; place++) {
    const uint8_t kind = digits[count - 1 - place];
    const size_t room = 4 * place < reader->word_bits ? reader->word_bits - 4 * place : 0;
    if (kind == IS_UNKNOWN ? room == 0 : room < 4 && (kind & 15U) >> room != 0) {
      return too_wide(reader, digits, count, error);
    }
    if (kind == IS_UNKNOWN) {
      if (!run->has_unknown) {
        memset(run->unknown, 0, sizeof run->unknown);
        run->has_unknown = true;
      }
      run->unknown[run->count * size + place / 2] |= (uint8_t)(15U << place % 2 * 4);
    } else if (room > 0) {
      word[place / 2] |= (uint8_t)((kind & 15U) << place % 2 * 4);
    }
  }
  reader->most_digits = count > reader->most_digits ? count : reader->most_digits;
  run->count++;
  reader->address++;
  return WEFT_OK;
}

// Takes up to `most` lines that each hold one word with all its digits, as nearly all do.
static inline size_t take_lines(weft_hex_reader *reader, uint32_t bits, size_t most,
                                uint8_t *word) {
  const size_t digits = (bits + 3) / 4;
  const size_t size = (bits + 7) / 8;
  const uint8_t *text = reader->text + reader->next;
  most = weft_min_size(most, (reader->end - reader->next) / (digits + 2));
  size_t count = 0;
  for (; count < most; count++, word += size) {
    const uint8_t *digit = text;
    unsigned all = IS_DIGIT;
    if (digits % 2 != 0) {
      all &= KINDS[*digit];
      word[size - 1] = KINDS[*digit++] & 15U;
    }
    for (size_t i = digits / 2; i-- > 0; digit += 2) {
      const unsigned high = KINDS[digit[0]];
      const unsigned low = KINDS[digit[1]];
      all &= high & low;
      word[i] = (uint8_t)(high << 4 | (low & 15U));
    }
    if (all == 0 || (bits % 8 != 0 && word[size - 1] >> bits % 8 != 0)) {
      break;
    }
    // Branches, because arithmetic here would make each line wait for the one before.
    if (__builtin_expect(*digit == '\n', 1)) {
      text = digit + 1;
    } else if (digit[0] == '\r' && digit[1] == '\n') {
      text = digit + 2;
    } else {
      break;
    }
  }
  reader->next = (size_t)(text - reader->text);
  reader->most_digits = count > 0 && digits > reader->most_digits ? digits : reader->most_digits;
  return count;
}

static void read_lines(weft_hex_reader *reader, size_t most, weft_word_run *run) {
  const uint32_t bits = reader->word_bits;
  uint8_t *word = run->words + run->count * ((bits + 7) / 8);
  // The constants let the compiler unroll the commonest widths.
  const size_t count = bits == 8    ? take_lines(reader, 8, most - run->count, word)
                       : bits == 32 ? take_lines(reader, 32, most - run->count, word)
                                    : take_lines(reader, bits, most - run->count, word);
  run->count += count;
  reader->address += count;
  reader->line += count;
}

weft_status weft_hex_read(weft_hex_reader *reader, size_t most, weft_word_run *run,
                          weft_error *error) {
  most = weft_min_size(most, WEFT_RUN_BYTES / ((reader->word_bits + 7) / 8));
  run->count = 0;
  run->has_unknown = false;
  run->address = reader->address;
  for (read_lines(reader, most, run); run->count < most && peek(reader) != EOF;
       read_lines(reader, most, run)) {
    const int c = peek(reader);
    if (isspace(c)) {
      take(reader);
    } else if (c == '/') {
      take(reader);
      WEFT_TRY(skip_comment(reader, error));
    } else if (c != '@') {
      WEFT_TRY(read_word(reader, run, error));
    } else {
      take(reader);
      WEFT_TRY(read_address(reader, error));
      if (run->count > 0 && reader->address != run->address + run->count) {
        break;
      }
      run->address = reader->address - run->count;
    }
  }
  return ferror(reader->file) ? WEFT_FAIL(error, WEFT_ERR_IO, "cannot read it: %s", strerror(errno))
                              : WEFT_OK;
}
