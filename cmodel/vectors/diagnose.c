#include "vectors/diagnose.h"

#include <inttypes.h>
#include <stdarg.h>

#include "graph/memory.h"
#include "vectors/expected.h"

static void append_list(weft_error *text, const char *format, va_list arguments) {
  const size_t length = strlen(text->message);
  vsnprintf(text->message + length, sizeof text->message - length, format, arguments);
}

void weft_append(weft_error *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  append_list(text, format, arguments);
  va_end(arguments);
}

void weft_suggest(const weft_evidence *evidence, const char *format, ...) {
  weft_diagnosis *diagnosis = evidence->diagnosis;
  if (diagnosis->cause_count < WEFT_MAX_CAUSES) {
    va_list arguments;
    va_start(arguments, format);
    append_list(&diagnosis->causes[diagnosis->cause_count++], format, arguments);
    va_end(arguments);
  }
}

bool weft_fits(const weft_evidence *evidence, weft_predictor predict, const void *bug) {
  for (size_t i = 0; i < evidence->count; i++) {
    const int64_t value = predict(evidence, i, bug);
    if (value == WEFT_NO_PREDICTION
            ? i == evidence->first
            : !evidence->tally->is_unknown[i] &&
                  ((uint32_t)value & evidence->mask) != evidence->actual[i]) {
      return false;
    }
  }
  return true;
}

static int64_t expected_at(const weft_evidence *evidence, uint64_t element) {
  const uint64_t i = element - evidence->tally->sample_first;
  return i < evidence->count ? evidence->expected[i] : WEFT_NO_PREDICTION;
}

static int64_t lanes_reversed(const weft_evidence *evidence, size_t i, const void *bug) {
  const uint64_t lanes = *(const uint64_t *)bug;
  const uint64_t element = evidence->tally->sample_first + i;
  return expected_at(evidence, element / lanes * lanes + (lanes - 1 - element % lanes));
}

static int64_t bytes_swapped(const weft_evidence *evidence, size_t i, const void *bug) {
  (void)bug;
  return __builtin_bswap32(evidence->expected[i]) >> (32 - evidence->tally->packing.element_bits);
}

// From the first mismatch on, the dump is `ahead` elements ahead. Behind, it starts with anything.
static int64_t displaced(const weft_evidence *evidence, size_t i, const void *bug) {
  const int64_t ahead = *(const int64_t *)bug;
  if (i < evidence->first || (int64_t)i + ahead < (int64_t)evidence->first) {
    return evidence->actual[i];
  }
  return expected_at(evidence, evidence->tally->sample_first + i + (uint64_t)ahead);
}

typedef struct {
  uint32_t keep, set, flip;
} bit_fault;

static int64_t bits_forced(const weft_evidence *evidence, size_t i, const void *bug) {
  const bit_fault *fault = bug;
  return ((evidence->expected[i] & fault->keep) | fault->set) ^ fault->flip;
}

// The dump in NCHW order.
static int64_t channels_first(const weft_evidence *evidence, size_t i, const void *bug) {
  const int32_t *dims = ((const weft_shape *)bug)->dims;
  const uint64_t channels = (uint64_t)dims[3];
  const uint64_t pixels = (uint64_t)dims[1] * (uint64_t)dims[2];
  const uint64_t element = evidence->tally->sample_first + i;
  const uint64_t image = element / (pixels * channels);
  return expected_at(evidence,
                     (image * pixels + element % pixels) * channels + element / pixels % channels);
}

static void suggest_order(const weft_evidence *evidence) {
  const weft_packing *packing = &evidence->tally->packing;
  const uint64_t per_word = packing->word_bits / packing->element_bits;
  if (per_word > 1 && weft_fits(evidence, lanes_reversed, &per_word)) {
    weft_suggest(
        evidence,
        "byte order: the lanes of each word are reversed (if that is meant, pass --byte-order %s)",
        weft_byte_order_names[!packing->big_endian]);
  }
  for (uint64_t lanes = 2; lanes <= 128; lanes *= 2) {
    if (lanes != per_word && weft_fits(evidence, lanes_reversed, &lanes)) {
      if (evidence->stage == WEFT_STAGE_DELTAS && lanes == evidence->stored->subset_size) {
        weft_suggest(evidence,
                     "lane order: each subset is reversed; bit i of a plane belongs to delta i");
      }
      weft_suggest(evidence, "lane order: each run of %" PRIu64 " elements is reversed", lanes);
    }
  }
  if (packing->element_bits % 16 == 0 && weft_fits(evidence, bytes_swapped, NULL)) {
    weft_suggest(evidence, "byte order: the bytes of each element are reversed");
  }
  const weft_shape *shape = &evidence->stored->stages[evidence->stage].shape;
  if (shape->rank == 4 && weft_fits(evidence, channels_first, shape)) {
    weft_suggest(evidence, "the dump has channels first (NCHW), and the vectors have them last");
  }
}

static void suggest_offset(const weft_evidence *evidence) {
  enum { FEWEST_AGREEING = 8 };
  const weft_packing *packing = &evidence->tally->packing;
  const bool has_subsets = evidence->stage == WEFT_STAGE_DELTAS;
  const char *const units[] = {"word", "subset", "element"};
  const int64_t sizes[] = {packing->word_bits / packing->element_bits,
                           has_subsets ? evidence->stored->subset_size : 0, 1};
  for (size_t u = 0; u < 3; u++) {
    // The elements that a word too many pushes aside prove nothing.
    size_t agreeing = 0;
    for (size_t i = evidence->first + (size_t)sizes[u]; i < evidence->count; i++) {
      agreeing += evidence->actual[i] != evidence->expected[i] && evidence->actual[i] != 0;
    }
    for (int64_t sign = -1; sign <= 1 && sizes[u] > 0 && agreeing >= FEWEST_AGREEING; sign += 2) {
      if (weft_fits(evidence, displaced, &(int64_t){sign * sizes[u]})) {
        weft_suggest(evidence,
                     "an offset by one %s: one is %s at the first mismatch, and the rest follow",
                     units[u], sign > 0 ? "dropped" : "repeated or inserted");
        return;
      }
    }
  }
}

static void suggest_bits(const weft_evidence *evidence) {
  const uint32_t flipped = evidence->tally->flipped[evidence->first];
  if (weft_fits(evidence, bits_forced, &(bit_fault){0, 0, 0})) {
    weft_suggest(evidence, "every value is 0: nothing was written, or it was dumped too early");
  } else if (weft_fits(evidence, bits_forced, &(bit_fault){~0U, 0, ~0U})) {
    weft_suggest(evidence, "every bit is inverted");
  } else if (__builtin_popcount(flipped) == 1 && evidence->tally->wrong > 2) {
    const uint32_t level = evidence->actual[evidence->first] & flipped;
    if (weft_fits(evidence, bits_forced, &(bit_fault){~flipped, level, 0})) {
      weft_suggest(evidence, "bit %d is stuck at %d", __builtin_ctz(flipped), level != 0);
    } else if (weft_fits(evidence, bits_forced, &(bit_fault){~0U, 0, flipped})) {
      weft_suggest(evidence, "bit %d is inverted", __builtin_ctz(flipped));
    }
  }
}

// Names the widest bus on which all the mismatches share a lane.
static void suggest_lane(const weft_evidence *evidence) {
  enum { FEWEST = 6 };
  size_t count = 0;
  size_t distances = 128;
  for (size_t i = 0; i < evidence->count; i++) {
    if (evidence->actual[i] != evidence->expected[i]) {
      count++;
      distances |= i - evidence->first;
    }
  }
  const size_t lanes = distances & (~distances + 1);
  if (count >= FEWEST && lanes >= 4) {
    weft_suggest(evidence, "only lane %zu of %zu is wrong",
                 (size_t)((evidence->tally->sample_first + evidence->first) % lanes), lanes);
  }
}

void weft_suggest_wiring(const weft_evidence *evidence) {
  enum { FEWEST_ELEMENTS = 4 };
  if (evidence->count >= FEWEST_ELEMENTS && !evidence->tally->is_unknown[evidence->first]) {
    suggest_order(evidence);
    suggest_bits(evidence);
    suggest_offset(evidence);
    suggest_lane(evidence);
  }
}

static void append_value(weft_error *text, const weft_evidence *evidence, uint32_t value) {
  const weft_stored_stage *stage = &evidence->stored->stages[evidence->stage];
  if (evidence->stage == WEFT_STAGE_STATUS) {
    const bool named = value <= WEFT_STREAM_TRAILING;
    weft_append(text, named ? "%u (%s)" : "%u", value,
                weft_stream_status_name((weft_stream_status)value));
  } else if (stage->packing.element_bits < 4) {
    weft_append(text, "%u", value);
  } else {
    weft_append(text, "%.0f (0x%0*x)", weft_element(stage->type, &value, 0),
                (int)(stage->packing.element_bits + 3) / 4, value);
  }
}

static void append_coordinates(weft_error *text, const char *name, const weft_shape *shape,
                               uint64_t element) {
  uint64_t stride = weft_shape_elements(shape);
  weft_append(text, "%s", name);
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    stride /= (uint64_t)shape->dims[axis];
    weft_append(text, "%s%" PRIu64, axis == 0 ? "[" : ", ", element / stride);
    element %= stride;
  }
  weft_append(text, "]");
}

// The weight that a delta restores.
static void append_weight(weft_error *text, const weft_stored_case *stored, uint64_t position) {
  const weft_shape *deltas = &stored->stages[WEFT_STAGE_DELTAS].shape;
  const uint64_t weights = weft_shape_elements(&stored->weights);
  if (stored->weights.rank == 0 || deltas->rank != 2 || weights % (uint64_t)deltas->dims[0] != 0) {
    return;
  }
  const uint64_t columns = weights / (uint64_t)deltas->dims[0];
  const uint64_t column = position % (uint64_t)deltas->dims[1];
  if (column < columns) {
    append_coordinates(text, ", weight", &stored->weights,
                       position / (uint64_t)deltas->dims[1] * columns + column);
  } else {
    weft_append(text, ", padding");
  }
}

static void describe_first(const weft_evidence *evidence) {
  weft_error *text = &evidence->diagnosis->first;
  const weft_tally *tally = evidence->tally;
  const weft_stored_case *stored = evidence->stored;
  if (evidence->stage != WEFT_STAGE_STATUS) {
    append_coordinates(text, weft_stage_names[evidence->stage],
                       &stored->stages[evidence->stage].shape, tally->first);
    if (evidence->stage == WEFT_STAGE_DELTAS) {
      append_weight(text, stored, tally->first);
    }
    weft_append(text, ", word %" PRIu64 " of the dump: ",
                tally->first * tally->packing.element_bits / tally->packing.word_bits);
  }
  weft_append(text, "expected ");
  append_value(text, evidence, evidence->expected[evidence->first]);
  weft_append(text, ", got %s", tally->is_unknown[evidence->first] ? "x or z" : "");
  if (!tally->is_unknown[evidence->first]) {
    append_value(text, evidence, evidence->actual[evidence->first]);
  }
}

static const char *next_clause(const weft_error *text) {
  return text->message[0] != '\0' ? "; " : "";
}

static void describe_problem(const weft_evidence *evidence) {
  weft_error *text = &evidence->diagnosis->problem;
  const weft_tally *tally = evidence->tally;
  const uint64_t elements = evidence->stored->stages[evidence->stage].elements;
  *text = tally->unreadable;
  if (tally->wrong > 0) {
    weft_append(text, "%s%" PRIu64 " of %" PRIu64 " wrong", next_clause(text), tally->wrong,
                elements);
  }
  if (tally->unknown > 0) {
    weft_append(text, "%s%" PRIu64 " of %" PRIu64 " hold x or z", next_clause(text), tally->unknown,
                elements);
  }
  if (tally->missing > 0 && tally->unreadable.message[0] == '\0') {
    weft_append(
        text, "%sthe dump is short: it lacks %" PRIu64 " of %" PRIu64 " words, from word %" PRIu64,
        next_clause(text), tally->missing, tally->words, tally->first_missing);
  }
  if (tally->extra > 0) {
    weft_append(text,
                "%sthe dump is long: past its %" PRIu64 " words it has %" PRIu64
                " more, from @%" PRIx64,
                next_clause(text), tally->words, tally->extra, tally->first_extra);
  }
}

// Returns true if the dump's length explains all its values too.
static bool suggest_length(const weft_evidence *evidence) {
  const weft_tally *tally = evidence->tally;
  const uint32_t digits = (tally->packing.word_bits + 3) / 4;
  if (tally->extra > 0 && tally->most_digits < digits) {
    weft_suggest(
        evidence,
        "the dump's words have %zu digits and the set's have %u: give its word width with --width",
        tally->most_digits, digits);
    return true;
  }
  if (tally->extra > 0 && tally->first_extra > tally->words && tally->missing > 0) {
    weft_suggest(evidence,
                 "an @ address counts words from the stage's first, not bytes or bus addresses");
  } else if (tally->wrong + tally->unknown == 0 && tally->unreadable.message[0] == '\0') {
    weft_suggest(evidence, "%s",
                 tally->extra > 0 ? "the values are right but go on: lanes past the last subset "
                                    "were dumped, or a whole memory"
                 : tally->reach == 0
                     ? "the dump is empty: the design gave nothing, or the file was not closed"
                 : tally->first_missing == tally->reach
                     ? "the values are right but stop early: a ragged tail is dropped, or the file "
                       "was not closed"
                     : "the values are right, but some addresses were never written");
  }
  return false;
}

static bool gather_sample(weft_evidence *evidence) {
  const weft_tally *tally = evidence->tally;
  const weft_packing *packing = &tally->packing;
  const uint64_t reach =
      weft_min_size(weft_ceil_div(tally->reach * packing->word_bits, packing->element_bits),
                    evidence->stored->stages[evidence->stage].elements);
  evidence->count = weft_min_size(reach - tally->sample_first, WEFT_SAMPLE);
  evidence->first = tally->first - tally->sample_first;
  evidence->mask = UINT32_MAX >> (32 - packing->element_bits);
  uint8_t *values =
      weft_load_elements(evidence->stored, evidence->stage, tally->sample_first, evidence->count);
  for (size_t i = 0; values != NULL && i < evidence->count; i++) {
    evidence->expected[i] =
        weft_get_bits(values + i * packing->element_size, 0, packing->element_bits);
    evidence->actual[i] = evidence->expected[i] ^ tally->flipped[i];
  }
  const bool gathered = values != NULL;
  free(values);
  return gathered;
}

static void examine(weft_evidence *evidence) {
  const weft_tally *tally = evidence->tally;
  describe_problem(evidence);
  const bool explained = suggest_length(evidence);
  if (tally->wrong + tally->unknown == 0 || !gather_sample(evidence)) {
    return;
  }
  describe_first(evidence);
  if (explained) {
    return;
  }
  if (tally->is_unknown[evidence->first]) {
    weft_suggest(evidence,
                 "x or z: a register that is never reset or written, or a read outside the image");
  }
  switch (evidence->stage) {
    case WEFT_STAGE_DELTAS:
    case WEFT_STAGE_EMPTY:
    case WEFT_STAGE_STATUS:
      weft_diagnose_stream(evidence);
      break;
    case WEFT_STAGE_ACCUMULATORS:
    case WEFT_STAGE_OUTPUTS:
      weft_diagnose_datapath(evidence);
      break;
    default:
      weft_suggest_wiring(evidence);
  }
}

void weft_diagnose(const weft_stored_case *stored, weft_stage stage, const weft_tally *tally,
                   const weft_plugin *plugin, weft_diagnosis *diagnosis) {
  memset(diagnosis, 0, sizeof *diagnosis);
  weft_evidence *evidence = calloc(1, sizeof *evidence);
  if (evidence == NULL) {
    weft_error_set(&diagnosis->problem, "the dump differs, and there is no memory to say how");
    return;
  }
  evidence->stored = stored;
  evidence->stage = stage;
  evidence->tally = tally;
  evidence->plugin = plugin;
  evidence->diagnosis = diagnosis;
  examine(evidence);
  free(evidence);
}
