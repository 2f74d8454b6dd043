#include "vectors/compare.h"

#include "graph/memory.h"
#include "vectors/expected.h"
#include "vectors/hex_reader.h"

typedef struct {
  weft_tally *tally;
  uint64_t elements;
  weft_expected *expected;
  uint64_t in_order;  // the dump's first words came with addresses from 0 to this
  uint8_t *given;     // a bit per word after those; NULL until one comes out of order
  uint64_t counted;   // the last element that was counted as a mismatch, plus 1
  weft_hex_reader dump;
  weft_word_run run;
  uint8_t wanted[WEFT_RUN_BYTES];
} comparison;

static void note_mismatch(comparison *with, uint64_t element, uint32_t flipped, bool unknown) {
  weft_tally *tally = with->tally;
  if (tally->wrong + tally->unknown == 0) {
    tally->first = element;
    tally->sample_first = (element - weft_min_size(element, WEFT_SAMPLE / 2)) / 64 * 64;
    memset(tally->flipped, 0, sizeof tally->flipped);
    memset(tally->is_unknown, 0, sizeof tally->is_unknown);
  }
  if (with->counted != element + 1) {
    with->counted = element + 1;
    ++*(unknown ? &tally->unknown : &tally->wrong);
  }
  const uint64_t index = element - tally->sample_first;
  if (index < WEFT_SAMPLE) {
    tally->flipped[index] |= flipped;
    tally->is_unknown[index] |= unknown;
  }
}

static void compare_word(comparison *with, size_t w) {
  const weft_packing *packing = &with->tally->packing;
  const weft_word_run *run = &with->run;
  const size_t offset = w * weft_word_size(packing);
  weft_piece piece;
  for (uint32_t done = 0; done < packing->word_bits; done += piece.bits) {
    piece = weft_piece_at(packing, run->address + w, done);
    if (piece.element >= with->elements) {
      return;  // the rest of the last word is don't-care
    }
    const uint32_t flipped = weft_get_bits(run->words + offset, piece.word_shift, piece.bits) ^
                             weft_get_bits(with->wanted + offset, piece.word_shift, piece.bits);
    const bool unknown =
        run->has_unknown && weft_get_bits(run->unknown + offset, piece.word_shift, piece.bits) != 0;
    if (flipped != 0 || unknown) {
      note_mismatch(with, piece.element, flipped << piece.element_shift, unknown);
    }
  }
}

static weft_status note_given(comparison *with, uint64_t first, size_t count, weft_error *error) {
  weft_tally *tally = with->tally;
  tally->reach = first + count > tally->reach ? first + count : tally->reach;
  if (with->given == NULL && first == with->in_order) {
    with->in_order += count;
    return WEFT_OK;
  }
  if (with->given == NULL && (with->given = weft_allocate(tally->words / 8 + 1, 1)) == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (uint64_t w = first; w < first + count; w++) {
    with->given[w / 8] |= (uint8_t)(1U << w % 8);
  }
  return WEFT_OK;
}

static weft_status compare_run(comparison *with, weft_error *error) {
  weft_tally *tally = with->tally;
  const weft_packing *packing = &tally->packing;
  const weft_word_run *run = &with->run;
  const size_t count =
      run->address < tally->words ? weft_min_size(run->count, tally->words - run->address) : 0;
  tally->first_extra = tally->extra > 0 ? tally->first_extra : run->address + count;
  tally->extra += run->count - count;
  if (count == 0) {
    return WEFT_OK;
  }
  WEFT_TRY(note_given(with, run->address, count, error));
  weft_span span;
  WEFT_TRY(weft_expected_view(
      with->expected, run->address * packing->word_bits / packing->element_bits,
      weft_ceil_div((run->address + count) * packing->word_bits, packing->element_bits), &span,
      error));
  weft_pack_words(packing, span, run->address, count, with->wanted);
  if (run->has_unknown || memcmp(run->words, with->wanted, count * weft_word_size(packing)) != 0) {
    for (size_t w = 0; w < count; w++) {
      compare_word(with, w);
    }
  }
  return WEFT_OK;
}

static void count_missing(const comparison *with) {
  weft_tally *tally = with->tally;
  tally->missing = tally->words - with->in_order;
  tally->first_missing = with->in_order;
  for (uint64_t w = with->in_order; with->given != NULL && w < tally->reach; w++) {
    if ((with->given[w / 8] >> w % 8 & 1) != 0) {
      tally->missing--;
      tally->first_missing += tally->first_missing == w;
    }
  }
}

static weft_status compare_all(comparison *with, weft_error *error) {
  weft_tally *tally = with->tally;
  while (weft_hex_read(&with->dump, SIZE_MAX, &with->run, &tally->unreadable) == WEFT_OK &&
         with->run.count > 0) {
    WEFT_TRY(compare_run(with, error));
  }
  tally->most_digits = with->dump.most_digits;
  count_missing(with);
  // No verdict stands until the set's own file has passed its checksum.
  weft_span rest;
  return weft_expected_view(with->expected, with->elements, with->elements, &rest, error);
}

weft_status weft_compare(const weft_stored_case *stored, weft_stage stage, FILE *dump,
                         weft_tally *tally, weft_error *error) {
  const weft_packing packing = tally->packing;
  memset(tally, 0, offsetof(weft_tally, flipped));
  tally->packing = packing;
  tally->words = weft_words_for(&packing, stored->stages[stage].elements);
  comparison *with = malloc(sizeof *with);
  if (with == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  memset(with, 0, offsetof(comparison, dump));
  with->tally = tally;
  with->elements = stored->stages[stage].elements;
  weft_hex_start(&with->dump, dump, packing.word_bits);
  weft_status status = weft_expected_open(stored, stage, &with->expected, error);
  if (status == WEFT_OK) {
    status = compare_all(with, error);
  }
  weft_expected_close(with->expected);
  free(with->given);
  free(with);
  return status;
}
