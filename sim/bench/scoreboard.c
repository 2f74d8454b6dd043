#include "bench/scoreboard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct weft_scoreboard {
  uint32_t lanes, subset_size;
  weft_expected_stream *streams;
  size_t head, tail, capacity;
  size_t position;  // in the oldest stream
};

weft_status weft_scoreboard_create(uint32_t lanes, uint32_t subset_size,
                                   weft_scoreboard **scoreboard, weft_error *error) {
  if (subset_size == 0 || subset_size % 4 != 0 || lanes == 0 || lanes % subset_size != 0 ||
      lanes / subset_size > 32) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%u lanes are not 1 to 32 subsets of %u", lanes,
                     subset_size);
  }
  *scoreboard = malloc(sizeof **scoreboard);
  if (*scoreboard == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  **scoreboard = (weft_scoreboard){.lanes = lanes, .subset_size = subset_size};
  return WEFT_OK;
}

void weft_scoreboard_free(weft_scoreboard *scoreboard) {
  if (scoreboard != NULL) {
    free(scoreboard->streams);
    free(scoreboard);
  }
}

void weft_scoreboard_clear(weft_scoreboard *scoreboard) {
  scoreboard->head = scoreboard->tail = scoreboard->position = 0;
}

size_t weft_scoreboard_pending(const weft_scoreboard *scoreboard) {
  return scoreboard->tail - scoreboard->head;
}

weft_status weft_scoreboard_expect(weft_scoreboard *scoreboard, const weft_expected_stream *stream,
                                   weft_error *error) {
  if (scoreboard->head == scoreboard->tail) {
    scoreboard->head = scoreboard->tail = 0;
  }
  if (scoreboard->tail == scoreboard->capacity) {
    const size_t capacity = 2 * scoreboard->capacity + 16;
    weft_expected_stream *streams = realloc(scoreboard->streams, capacity * sizeof *streams);
    if (streams == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    scoreboard->streams = streams;
    scoreboard->capacity = capacity;
  }
  scoreboard->streams[scoreboard->tail++] = *stream;
  return WEFT_OK;
}

// Compares a word at a time. Returns whether all are equal, and sets a bit per subset of zeros.
static bool compare(const int8_t *expected, const int8_t *actual, uint32_t subsets,
                    uint32_t subset_size, uint32_t *empty) {
  uint32_t differences = 0;
  uint32_t flags = 0;
  for (uint32_t s = 0; s < subsets; s++) {
    uint32_t any = 0;
    for (uint32_t i = s * subset_size; i < (s + 1) * subset_size; i += sizeof any) {
      uint32_t left, right;
      memcpy(&left, expected + i, sizeof left);
      memcpy(&right, actual + i, sizeof right);
      differences |= left ^ right;
      any |= left;
    }
    flags |= (uint32_t)(any == 0) << s;
  }
  *empty = flags;
  return differences == 0;
}

static weft_status mismatch(const char *what, size_t weight, int64_t expected, int64_t actual,
                            weft_error *error) {
  return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "%sweight %zu: expected %" PRId64 ", actual %" PRId64,
                   what, weight, expected, actual);
}

// Names the first subset in which two different sets of flags differ.
static weft_status flag_mismatch(const char *what, size_t weight, uint32_t subset_size,
                                 uint32_t expected, uint32_t actual, weft_error *error) {
  for (; (expected & 1) == (actual & 1); expected >>= 1, actual >>= 1) {
    weight += subset_size;
  }
  return mismatch(what, weight, expected & 1, actual & 1, error);
}

static weft_status check_good_beat(weft_scoreboard *board, const weft_expected_stream *stream,
                                   const weft_beat *beat, weft_error *error) {
  const uint32_t m = board->subset_size;
  const size_t left = stream->positions - board->position;
  const uint32_t count = left < board->lanes ? (uint32_t)left : board->lanes;
  const uint32_t subsets = count / m;
  const uint32_t keep = (uint32_t)((UINT64_C(1) << subsets) - 1);
  const size_t weight = stream->first_position + board->position;
  const int8_t *expected = stream->deltas + board->position;
  const int8_t *actual = beat->deltas;

  if (beat->keep != keep) {
    return flag_mismatch("keep flag at ", weight, m, keep, beat->keep, error);
  }
  uint32_t empty = 0;
  if (!compare(expected, actual, subsets, m, &empty)) {
    uint32_t lane = 0;
    while (expected[lane] == actual[lane]) {
      lane++;
    }
    return mismatch("", weight + lane, expected[lane], actual[lane], error);
  }
  if ((beat->empty & keep) != empty) {
    return flag_mismatch("empty flag at ", weight, m, empty, beat->empty, error);
  }
  if (beat->last != (count == left)) {
    return mismatch("last flag at ", weight, count == left, beat->last, error);
  }
  if (stream->decoded != NULL) {
    memcpy(stream->decoded + board->position, actual, count);
  }
  return WEFT_OK;
}

static weft_status check_beat(weft_scoreboard *board, const weft_expected_stream *stream,
                              const weft_beat *beat, weft_error *error) {
  if (beat->last && beat->status != stream->status) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "status: expected %s, actual %s",
                     weft_stream_status_name(stream->status),
                     weft_stream_status_name((weft_stream_status)beat->status));
  }
  if (stream->status == WEFT_STREAM_OK) {
    return check_good_beat(board, stream, beat, error);
  }
  // After an error the data is don't-care, and an empty beat may end the stream.
  size_t delivered = board->position;
  for (uint32_t keep = beat->keep; keep != 0; keep >>= 1) {
    delivered += board->subset_size;
  }
  if (delivered > stream->positions || (!beat->last && beat->keep == 0)) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "the stream runs on past its %zu weights",
                     stream->positions);
  }
  return WEFT_OK;
}

weft_status weft_scoreboard_check(weft_scoreboard *scoreboard, const weft_beat *beat,
                                  uint64_t cycle, weft_error *error) {
  if (scoreboard->head == scoreboard->tail) {
    return WEFT_FAIL(error, WEFT_ERR_MISMATCH, "cycle %" PRIu64 ": a beat that no stream asked for",
                     cycle);
  }
  const weft_expected_stream *stream = &scoreboard->streams[scoreboard->head];
  const weft_status status = check_beat(scoreboard, stream, beat, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s: cycle %" PRIu64, stream->name, cycle);
    return status;
  }
  scoreboard->position = beat->last ? 0 : scoreboard->position + scoreboard->lanes;
  scoreboard->head += beat->last;
  return WEFT_OK;
}
