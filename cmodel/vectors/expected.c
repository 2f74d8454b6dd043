#include "vectors/expected.h"

#include <errno.h>
#include <limits.h>
#include <zlib.h>

#include "graph/memory.h"
#include "vectors/forms.h"
#include "vectors/hex_reader.h"

struct weft_expected {
  const weft_stored_stage *stage;
  FILE *file;
  bool is_hex, keeps_all;
  weft_span window;
  size_t capacity;  // in bytes
  uint32_t crc32;   // of the elements before window.end
  char path[PATH_MAX];
  weft_hex_reader hex;
  weft_word_run run;
  uint8_t words[WEFT_MAX_WORD_BITS * 4];
};

static void restart(weft_expected *expected) {
  rewind(expected->file);
  expected->window.first = expected->window.end = expected->crc32 = 0;
  if (expected->is_hex) {
    weft_hex_start(&expected->hex, expected->file, expected->stage->packing.word_bits);
  }
}

weft_status weft_expected_open(const weft_stored_case *stored, weft_stage stage,
                               weft_expected **expected, weft_error *error) {
  weft_expected *reader = malloc(sizeof *reader);
  if (reader == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  memset(reader, 0, offsetof(weft_expected, hex));
  reader->stage = &stored->stages[stage];
  reader->is_hex = (stored->manifest->forms & WEFT_BIT(WEFT_FORM_BIN)) == 0;
  snprintf(
      reader->path, sizeof reader->path, "%s/%s", stored->manifest->folder,
      weft_vector_file(stored->name, stage, reader->is_hex ? WEFT_FORM_HEX : WEFT_FORM_BIN).text);
  reader->file = fopen(reader->path, "rbe");
  if (reader->file == NULL) {
    weft_error_set(error, "the set is damaged: cannot read %s: %s", reader->path, strerror(errno));
    free(reader);
    return WEFT_ERR_IO;
  }
  restart(reader);
  *expected = reader;
  return WEFT_OK;
}

void weft_expected_close(weft_expected *expected) {
  if (expected != NULL) {
    fclose(expected->file);
    free(expected->window.data);
    free(expected);
  }
}

// Elements in one step. Any `word_bits` of them make whole words.
static size_t step_elements(const weft_expected *expected) {
  const weft_packing *packing = &expected->stage->packing;
  const size_t unit_bytes = packing->element_bits * weft_word_size(packing);
  return sizeof expected->words / unit_bytes * packing->word_bits;
}

static bool read_hex(weft_expected *expected, weft_span span) {
  const weft_packing *packing = &expected->stage->packing;
  const uint64_t first = weft_words_for(packing, span.first);
  const size_t count = weft_words_for(packing, span.end) - first;
  weft_word_run *run = &expected->run;
  for (size_t done = 0; done < count; done += run->count) {
    if (weft_hex_read(&expected->hex, count - done, run, NULL) != WEFT_OK || run->count == 0 ||
        run->has_unknown || run->address != first + done) {
      return false;
    }
    memcpy(expected->words + done * weft_word_size(packing), run->words,
           run->count * weft_word_size(packing));
  }
  weft_unpack_words(packing, expected->words, first, span);
  return true;
}

// Drops what lies before `first`, and reads one more step.
static weft_status advance(weft_expected *expected, uint64_t first, weft_error *error) {
  weft_span *window = &expected->window;
  const weft_stored_stage *stage = expected->stage;
  const size_t size = stage->packing.element_size;
  const uint64_t keep = expected->keeps_all ? 0 : weft_min_size(first, window->end);
  const size_t kept_bytes = (window->end - keep) * size;
  if (keep > window->first) {
    memmove(window->data, window->data + (keep - window->first) * size, kept_bytes);
    window->first = keep;
  }
  const size_t count = weft_min_size(step_elements(expected), stage->elements - window->end);
  if (kept_bytes + count * size > expected->capacity) {
    uint8_t *larger = realloc(window->data, 2 * kept_bytes + count * size);
    if (larger == NULL) {
      return WEFT_OUT_OF_MEMORY(error);
    }
    window->data = larger;
    expected->capacity = 2 * kept_bytes + count * size;
  }
  const weft_span fresh = {window->data + kept_bytes, window->end, window->end + count};
  if (expected->is_hex ? !read_hex(expected, fresh)
                       : fread(fresh.data, size, count, expected->file) != count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "the set is damaged: %s is cut short or has been edited", expected->path);
  }
  window->end = fresh.end;
  expected->crc32 = (uint32_t)crc32_z(expected->crc32, fresh.data, count * size);
  if (window->end == stage->elements && expected->crc32 != stage->crc32) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the set is damaged: %s does not match its checksum",
                     expected->path);
  }
  return WEFT_OK;
}

weft_status weft_expected_view(weft_expected *expected, uint64_t first, uint64_t end,
                               weft_span *span, weft_error *error) {
  if (first < expected->window.first) {
    expected->keeps_all = true;
    restart(expected);
  }
  while (expected->window.end < weft_min_size(end, expected->stage->elements)) {
    WEFT_TRY(advance(expected, first, error));
  }
  *span = expected->window;
  return WEFT_OK;
}

void *weft_load_elements(const weft_stored_case *stored, weft_stage stage, uint64_t first,
                         uint64_t count) {
  const size_t size = stored->stages[stage].packing.element_size;
  weft_expected *expected = NULL;
  weft_span span = {0};
  void *copy = NULL;
  if (count > 0 && first + count <= stored->stages[stage].elements &&
      weft_expected_open(stored, stage, &expected, NULL) == WEFT_OK &&
      weft_expected_view(expected, first, first + count, &span, NULL) == WEFT_OK) {
    copy = weft_duplicate(span.data + (first - span.first) * size, count * size);
  }
  weft_expected_close(expected);
  return copy;
}
