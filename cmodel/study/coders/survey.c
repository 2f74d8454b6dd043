// Takes the survey a band of rows at a time. Most of it needs only a byte for each quad of deltas.
#include "formats/source/vectorise.h"
#include "study/coders/family.h"

enum {
  BAND_WEIGHTS = 1 << 15,
  BAND_ROW_STEP = 8,  // so that every band starts a group of 32 positions, and a row of squares
  RUN = 16,
  TALLIES = 8,
};

typedef struct {
  const weft_matrix *matrix;
  weft_survey *survey;
  size_t row_quads;
  uint8_t *quads, *stream, *folded;
  uint32_t tallies[TALLIES][256];
  uint64_t zeros;  // since the last other delta
} surveyor;

// A byte whose highest one is that of the quad's largest code.
INLINED uint8_t summarise_quad(uint32_t four, uint32_t *crowded) {
  const uint32_t nonzero = (((four & 0x7f7f7f7f) + 0x7f7f7f7f) | four) >> 7 & 0x01010101;
  *crowded += nonzero * 0x01010101 >> 24 > 2;
  // Differences between neighbouring bits reach as high as the code does.
  uint32_t codes = four ^ (four << 1 & 0xfefefefe);
  codes |= codes >> 16;
  return (uint8_t)(codes | codes >> 8);
}

// Returns how many of the quads are crowded.
VECTORISED static uint32_t summarise(const int8_t *restrict deltas, size_t count,
                                     uint8_t *restrict quads) {
  uint32_t crowded = 0;
  for (size_t q = 0; q < count / 4; q++) {
    uint32_t four = 0;
    memcpy(&four, deltas + 4 * q, 4);
    quads[q] = summarise_quad(four, &crowded);
  }
  if (count % 4 != 0) {
    uint32_t rest = 0;
    memcpy(&rest, deltas + count / 4 * 4, count % 4);
    quads[count / 4] = summarise_quad(rest, &crowded);
  }
  return crowded;
}

VECTORISED static void fold(const uint8_t *restrict from, size_t pairs, uint8_t *restrict to) {
  for (size_t i = 0; i < pairs; i++) {
    to[i] = from[2 * i] | from[2 * i + 1];
  }
}

VECTORISED static uint32_t count_from(const uint8_t *bytes, size_t count, uint8_t least) {
  uint32_t total = 0;
  for (size_t first = 0; first < count; first += INT16_MAX + 1) {
    const size_t end = weft_min_size(count, first + INT16_MAX + 1);
    uint16_t found = 0;
    for (size_t i = first; i < end; i++) {
      found = (uint16_t)(found + (bytes[i] >= least));
    }
    total += found;
  }
  return total;
}

VECTORISED static void merge(const uint8_t *restrict from, size_t count, uint8_t *restrict to) {
  for (size_t i = 0; i < count; i++) {
    to[i] |= from[i];
  }
}

// Several tallies, so that equal neighbours do not wait for each other.
VECTORISED static void tally(surveyor *s, const int8_t *deltas, size_t count) {
  uint64_t zeros = s->zeros;
  uint64_t runs = 0;
  size_t i = 0;
  for (; i + 8 <= count; i += 8) {
    uint64_t word = 0;
    memcpy(&word, deltas + i, 8);
    if (word == 0) {
      zeros += 8;
      continue;
    }
    runs += (zeros + __builtin_ctzll(word) / 8) / RUN;
    zeros = __builtin_clzll(word) / 8;
#pragma GCC unroll 8
    for (size_t k = 0; k < TALLIES; k++) {
      s->tallies[k][(uint8_t)deltas[i + k]]++;
    }
  }
  for (; i < count; i++) {
    s->tallies[0][(uint8_t)deltas[i]]++;
    runs += deltas[i] != 0 ? zeros / RUN : 0;
    zeros = deltas[i] != 0 ? 0 : zeros + 1;
  }
  s->zeros = zeros;
  s->survey->long_runs += (uint32_t)runs;
}

static void count_body_sizes(const uint8_t *subsets, size_t count, uint32_t *of_size) {
  uint32_t left = (uint32_t)count;
  for (unsigned size = 0; size < 8; size++) {
    const uint32_t larger = count_from(subsets, count, (uint8_t)(1U << size));
    of_size[size] += left - larger;
    left = larger;
  }
  of_size[8] += left;
}

// Lays the band out as a stream of subsets of 4 << index, and folds its quads into 8s, 16s and 32s.
static void count_stream(const surveyor *s, size_t rows, unsigned index) {
  const size_t row_quads = weft_round_up(s->row_quads, (size_t)1 << index);
  const size_t positions = 4 * rows * row_quads;
  uint8_t *level = s->stream;
  memset(level, 0, rows * row_quads + 8);
  for (size_t row = 0; row < rows; row++) {
    memcpy(level + row * row_quads, s->quads + row * s->row_quads, s->row_quads);
  }
  for (unsigned step = 0; step <= WEFT_GROUP_SIZES; step++) {
    const size_t size = (size_t)4 << step;
    const size_t count = weft_ceil_div(positions, size);
    if (step == index) {
      count_body_sizes(level, count, s->survey->of_body_size[index]);
    }
    if (step > 0) {
      const size_t overhang = level[count - 1] != 0 ? count * size - positions : 0;
      s->survey->in_empty_groups[index][step - 1] +=
          (uint32_t)(positions + overhang - size * count_from(level, count, 1));
    }
    uint8_t *next = level == s->stream ? s->folded : s->stream;
    level[count] = 0;
    fold(level, weft_ceil_div(count, 2), next);
    level = next;
  }
}

// Overwrites the quads.
static void count_squares(const surveyor *s, size_t rows) {
  for (size_t top = 0; top < rows; top += 4) {
    uint8_t *squares = s->quads + top * s->row_quads;
    for (size_t row = top + 1; row < weft_min_size(top + 4, rows); row++) {
      merge(s->quads + row * s->row_quads, s->row_quads, squares);
    }
    s->survey->busy_squares += count_from(squares, s->row_quads, 1);
  }
}

static void survey_band(surveyor *s, size_t first, size_t rows) {
  const size_t columns = s->matrix->columns;
  const int8_t *deltas = s->matrix->deltas + first * columns;
  const size_t together = columns % 4 == 0 ? rows : 1;
  for (size_t row = 0; row < rows; row += together) {
    s->survey->crowded_quads +=
        summarise(deltas + row * columns, together * columns, s->quads + row * s->row_quads);
  }
  tally(s, deltas, rows * columns);
  for (unsigned index = 0; index < WEFT_SUBSET_SIZES; index++) {
    count_stream(s, rows, index);
  }
  count_squares(s, rows);
}

weft_status weft_survey_matrix(const weft_matrix *matrix, weft_survey *survey, weft_error *error) {
  *survey = (weft_survey){0};
  const size_t band = weft_min_size(
      matrix->rows, weft_round_up(weft_ceil_div(BAND_WEIGHTS, matrix->columns), BAND_ROW_STEP));
  surveyor s = {.matrix = matrix, .survey = survey, .row_quads = weft_ceil_div(matrix->columns, 4)};
  const size_t room = band * weft_round_up(s.row_quads, 4) + 8;
  s.quads = weft_allocate(3, room);
  if (s.quads == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  s.stream = s.quads + room;
  s.folded = s.stream + room;
  for (size_t first = 0; first < matrix->rows; first += band) {
    survey_band(&s, first, weft_min_size(band, matrix->rows - first));
  }
  free(s.quads);
  survey->of_code[0] = (uint32_t)(matrix->rows * matrix->columns);
  for (unsigned code = 1; code < 256; code++) {
    for (size_t k = 0; k < TALLIES; k++) {
      survey->of_code[code] += s.tallies[k][(uint8_t)coder_delta_of_code(code)];
    }
    survey->of_code[0] -= survey->of_code[code];
  }
  return WEFT_OK;
}
