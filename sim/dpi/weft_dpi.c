#include "weft_dpi.h"

#include <stdio.h>

#include "graph/memory.h"
#include "weft/plugin_codec.h"
#include "weft/synthetic.h"

typedef struct stream {
  struct stream *next;
  size_t number;  // in the order of the descriptors, from 0
  unsigned status;
  size_t subset_size, subsets, delivered;
  int8_t deltas[];
} stream;

typedef struct {
  uint32_t schemes, subset_size, header_bits;
  const weft_plugin *plugin;
  weft_error error;

  uint8_t *bytes;
  size_t size;
  uint32_t base;

  int8_t *added;
  size_t added_count, added_room;
  uint32_t encoded[WEFT_MAX_DESCRIPTOR_WORDS];
  size_t encoded_count;

  uint32_t pushed[WEFT_MAX_DESCRIPTOR_WORDS];
  size_t pushed_count, queued, ended;
  stream *oldest, *newest;
} model_state;

#define REFUSE(self, ...) (weft_error_set(&(self)->error, __VA_ARGS__), (weft_sv_bit)0)

void *weft_dpi_create(int schemes, int subset_size, int header_bits) {
  model_state *self = calloc(1, sizeof *self);
  if (self != NULL) {
    self->schemes = schemes != 0 ? (uint32_t)schemes : UINT32_MAX;
    self->subset_size = (uint32_t)subset_size;
    self->header_bits = (uint32_t)header_bits;
  }
  return self;
}

static void drop_oldest(model_state *self) {
  stream *oldest = self->oldest;
  self->oldest = oldest->next;
  self->ended++;
  free(oldest);
}

void weft_dpi_destroy(void *model) {
  model_state *self = model;
  if (self != NULL) {
    while (self->oldest != NULL) {
      drop_oldest(self);
    }
    free(self->bytes);
    free(self->added);
    free(self);
  }
}

const char *weft_dpi_message(void *model) { return ((model_state *)model)->error.message; }

weft_sv_bit weft_dpi_load_plugin(void *model, const char *path) {
  model_state *self = model;
  self->schemes |= WEFT_SCHEME_BIT(WEFT_SCHEME_PLUGIN);
  return weft_plugin_load(path, &self->plugin, &self->error) == WEFT_OK;
}

weft_sv_bit weft_dpi_set_memory(void *model, unsigned base, unsigned bytes) {
  model_state *self = model;
  if ((uint64_t)base + bytes > UINT64_C(1) << 32) {
    return REFUSE(self, "%u bytes from 0x%x pass the end of 32-bit memory", bytes, base);
  }
  free(self->bytes);
  self->bytes = weft_allocate(bytes, 1);
  self->size = self->bytes != NULL ? bytes : 0;
  self->base = base;
  return self->bytes != NULL || REFUSE(self, "out of memory");
}

// NULL unless all the bytes lie in the memory.
static uint8_t *locate(const model_state *self, uint32_t address, size_t bytes) {
  const bool inside = address >= self->base && address - self->base + bytes <= self->size;
  return inside && self->bytes != NULL ? self->bytes + (address - self->base) : NULL;
}

static weft_sv_bit store(model_state *self, uint32_t address, const uint8_t *bytes, size_t count) {
  uint8_t *place = locate(self, address, count);
  if (place == NULL) {
    return REFUSE(self, "%zu bytes at 0x%x are not inside the memory of %zu bytes at 0x%x", count,
                  address, self->size, self->base);
  }
  memcpy(place, bytes, count);
  return 1;
}

weft_sv_bit weft_dpi_write_byte(void *model, unsigned address, unsigned char value) {
  return store(model, address, &value, 1);
}

int weft_dpi_read_byte(void *model, unsigned address) {
  const uint8_t *place = locate(model, address, 1);
  return place != NULL ? *place : -1;
}

// Room for `count` more deltas, or NULL.
static int8_t *add(model_state *self, uint64_t count) {
  if (count > WEFT_MAX_POSITIONS - self->added_count) {
    weft_error_set(&self->error, "a stream has fewer than 2^29 deltas");
    return NULL;
  }
  if (self->added_count + count > self->added_room) {
    int8_t *larger = realloc(self->added, 2 * self->added_count + count);
    if (larger == NULL) {
      weft_error_set(&self->error, "out of memory");
      return NULL;
    }
    self->added = larger;
    self->added_room = 2 * self->added_count + count;
  }
  self->added_count += count;
  return self->added + self->added_count - count;
}

weft_sv_bit weft_dpi_add_delta(void *model, char delta) {
  int8_t *place = add(model, 1);
  if (place != NULL) {
    *place = (int8_t)delta;
  }
  return place != NULL;
}

weft_sv_bit weft_dpi_add_random_deltas(void *model, unsigned long long seed, int subsets,
                                       int subset_size) {
  model_state *self = model;
  if (subsets < 1 || subset_size < 1) {
    return REFUSE(self, "cannot add %d subsets of %d deltas", subsets, subset_size);
  }
  const uint64_t count = (uint64_t)subsets * (uint64_t)subset_size;
  int8_t *place = add(self, count);
  if (place != NULL) {
    weft_random_deltas(&(weft_random){seed}, place, count, (size_t)subset_size);
  }
  return place != NULL;
}

static weft_status encode(const model_state *self, unsigned scheme, weft_codec codec, size_t rows,
                          uint8_t **bytes, weft_descriptor *descriptor, weft_error *error) {
  const size_t count = self->added_count;
  const bool own_format = scheme == WEFT_SCHEME_PLUGIN && self->plugin != NULL;
  if (scheme >= WEFT_SCHEME_COUNT && !own_format) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "scheme %u is neither weft's nor a loaded plug-in's",
                     scheme);
  }
  codec.schemes = own_format ? WEFT_ALL_SCHEMES : WEFT_SCHEME_BIT(scheme);
  WEFT_TRY(weft_codec_check(&codec, error));
  if (count == 0 || rows == 0 || count % (rows * codec.subset_size) != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "%zu deltas are not %zu rows of whole subsets",
                     count, rows);
  }
  if (own_format) {
    const weft_plugin_shape shape = {rows, count / rows, codec.subset_size};
    return weft_plugin_encode(self->plugin, &shape, self->added, bytes, descriptor, error);
  }
  *bytes = malloc(weft_encode_bound(count));
  if (*bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_encode(&codec, self->added, count, *bytes, descriptor);
  return WEFT_OK;
}

weft_sv_bit weft_dpi_encode(void *model, int scheme, int subset_size, int header_bits, int rows,
                            unsigned address) {
  model_state *self = model;
  const weft_codec codec = {0, (uint32_t)subset_size, (uint32_t)header_bits};
  uint8_t *bytes = NULL;
  weft_descriptor descriptor;
  const bool done = encode(self, (unsigned)scheme, codec, rows > 0 ? (size_t)rows : 0, &bytes,
                           &descriptor, &self->error) == WEFT_OK &&
                    store(self, address, bytes, weft_region_bytes(&descriptor));
  free(bytes);
  self->added_count = self->encoded_count = 0;
  if (done) {
    weft_descriptor_relocate(&descriptor, address);
    weft_descriptor_pack(&descriptor, self->encoded);
    self->encoded_count = weft_descriptor_words(&descriptor);
  }
  return done;
}

int weft_dpi_descriptor_words(void *model) { return (int)((model_state *)model)->encoded_count; }

unsigned weft_dpi_descriptor_word(void *model, int index) {
  const model_state *self = model;
  return (size_t)index < self->encoded_count ? self->encoded[index] : 0;
}

static bool accepts(const model_state *self, const weft_descriptor *descriptor) {
  const bool legal = self->plugin != NULL && descriptor->scheme == WEFT_SCHEME_PLUGIN
                         ? weft_plugin_descriptor_legal(descriptor)
                         : weft_descriptor_legal(descriptor);
  return legal && (self->schemes & WEFT_SCHEME_BIT(descriptor->scheme)) != 0 &&
         (self->subset_size == 0 || self->subset_size == 1U << descriptor->subset_log2) &&
         (self->header_bits == 0 || descriptor->scheme != WEFT_SCHEME_HEADER_BODY ||
          self->header_bits == weft_header_bits(descriptor));
}

weft_sv_bit weft_dpi_push_descriptor(void *model, unsigned word) {
  model_state *self = model;
  weft_descriptor descriptor;
  self->pushed[self->pushed_count++] = word;
  if (weft_descriptor_unpack(self->pushed, self->pushed_count, &descriptor) == 0) {
    return 1;
  }
  self->pushed_count = 0;
  const bool accepted = accepts(self, &descriptor);
  stream *fresh =
      calloc(1, sizeof *fresh + (accepted ? weft_descriptor_positions(&descriptor) : 0));
  if (fresh == NULL) {
    return REFUSE(self, "out of memory");
  }
  const weft_memory memory = {self->bytes, self->size, self->base};
  fresh->number = self->queued++;
  fresh->status = WEFT_STREAM_BAD_DESCRIPTOR;
  if (accepted) {
    fresh->subset_size = (size_t)1 << descriptor.subset_log2;
    fresh->status = descriptor.scheme == WEFT_SCHEME_PLUGIN
                        ? weft_plugin_decode(self->plugin, &descriptor, memory, fresh->deltas)
                        : weft_decode(&descriptor, memory, fresh->deltas);
  }
  fresh->subsets = descriptor.subsets;
  *(self->oldest != NULL ? &self->newest->next : &self->oldest) = fresh;
  self->newest = fresh;
  return 1;
}

int weft_dpi_pending(void *model) {
  const model_state *self = model;
  return (int)(self->queued - self->ended);
}

int weft_dpi_status(void *model) {
  const model_state *self = model;
  return self->oldest != NULL ? (int)self->oldest->status : -1;
}

static weft_sv_bit check_value(model_state *self, const char *what, size_t index, int expected,
                               int actual, bool unknown) {
  if (expected == actual && !unknown) {
    return 1;
  }
  char got[16] = "x or z";
  if (!unknown) {
    snprintf(got, sizeof got, "%d", actual);
  }
  return REFUSE(self, "stream %zu, %s %zu: expected %d, got %s", self->oldest->number, what, index,
                expected, got);
}

weft_sv_bit weft_dpi_check_beat(void *model, const weft_sv_logic *deltas,
                                const weft_sv_logic *empty, int subsets) {
  model_state *self = model;
  stream *current = self->oldest;
  if (current == NULL) {
    return REFUSE(self, "a beat that no descriptor asked for");
  }
  const size_t m = current->subset_size;
  const size_t first = current->delivered;
  if (subsets < 0 || (size_t)subsets * m > WEFT_DPI_MAX_LANES) {
    return REFUSE(self, "a beat has 0 to %d lanes, not %d subsets of %zu", WEFT_DPI_MAX_LANES,
                  subsets, m);
  }
  if ((size_t)subsets > current->subsets - first) {
    return REFUSE(self, "stream %zu runs on past its %zu subsets", current->number,
                  current->subsets);
  }
  current->delivered += (size_t)subsets;
  for (size_t s = 0; s < (size_t)subsets && current->status == WEFT_STREAM_OK; s++) {
    const int8_t *expected = current->deltas + (first + s) * m;
    for (size_t i = 0, lane = s * m; i < m; i++, lane++) {
      const weft_sv_logic word = deltas[lane / 4];
      if (!check_value(self, "delta", first * m + lane, expected[i],
                       (int8_t)(word.aval >> lane % 4 * 8),
                       (uint8_t)(word.bval >> lane % 4 * 8) != 0)) {
        return 0;
      }
    }
    if (!check_value(self, "empty flag", first + s, weft_subset_empty(expected, m),
                     (int)(empty->aval >> s & 1), empty->bval >> s & 1)) {
      return 0;
    }
  }
  return 1;
}

int weft_dpi_next_beat(void *model, int subsets, uint32_t *deltas, uint32_t *empty) {
  stream *current = ((model_state *)model)->oldest;
  memset(deltas, 0, WEFT_DPI_MAX_LANES);
  *empty = 0;
  if (current == NULL || current->status != WEFT_STREAM_OK || subsets < 0) {
    return 0;
  }
  const size_t m = current->subset_size;
  const size_t count = weft_min_size(weft_min_size((size_t)subsets, WEFT_DPI_MAX_LANES / m),
                                     current->subsets - current->delivered);
  const int8_t *next = current->deltas + current->delivered * m;
  for (size_t lane = 0; lane < count * m; lane++) {
    deltas[lane / 4] |= (uint32_t)(uint8_t)next[lane] << lane % 4 * 8;
  }
  for (size_t s = 0; s < count; s++) {
    *empty |= (uint32_t)weft_subset_empty(next + s * m, m) << s;
  }
  current->delivered += count;
  return (int)count;
}

weft_sv_bit weft_dpi_check_end(void *model, const weft_sv_logic *status) {
  model_state *self = model;
  const stream *current = self->oldest;
  if (current == NULL) {
    return REFUSE(self, "a status that no descriptor asked for");
  }
  weft_sv_bit good =
      check_value(self, "status after subset", current->delivered, (int)current->status,
                  (uint8_t)status->aval, (uint8_t)status->bval != 0);
  if (good && current->status == WEFT_STREAM_OK && current->delivered < current->subsets) {
    good = REFUSE(self, "stream %zu ends after %zu of its %zu subsets", current->number,
                  current->delivered, current->subsets);
  }
  drop_oldest(self);
  return good;
}

int weft_dpi_requantise(int accumulator, int mantissa, int shift, int rounding, int zero_point,
                        int low, int high) {
  if (mantissa < 0 || shift < -31 || shift > 30 || (unsigned)rounding > WEFT_ROUND_EVEN) {
    return INT32_MIN;
  }
  weft_filter filter = {.multiplier = {mantissa, shift}};
  const weft_conv conv = {.out_zero_point = zero_point,
                          .out_min = low,
                          .out_max = high,
                          .rounding = (weft_rounding)rounding,
                          .filters = &filter};
  return weft_conv_requantise(&conv, 0, accumulator);
}
