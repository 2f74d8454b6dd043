// The header-body codec. It works on chunks of subsets: first all their sizes, then their bodies.
#include "body/body.h"

enum {
  CHUNK = 512,                // subsets
  SLACK = VECTOR_BYTES + 16,  // what may be touched past the last header or plane
  MAX_CHUNK_BYTES = CHUNK * 16,
  TAIL = 512,  // the last bytes of the bodies
};

// Calls an INLINE function with the subset size as a constant.
#define FOR_SUBSET_SIZE(m, function, ...) \
  ((m) == 8   ? function(8, __VA_ARGS__)  \
   : (m) == 4 ? function(4, __VA_ARGS__)  \
              : function(16, __VA_ARGS__))

// With 4-bit headers no size reaches it.
static int8_t omitted_size(const weft_descriptor *descriptor) {
  return (int8_t)(weft_header_bits(descriptor) == 3 ? weft_omitted_size(descriptor) : 16);
}

// The bits in each subset's largest code, then zeros up to a whole vector.
INLINE void measure(size_t m, const int8_t *restrict deltas, size_t subsets,
                    uint8_t *restrict sizes) {
  for (size_t s = 0; s < subsets; s++) {
    uint32_t codes = 0;
    for (size_t i = 0; i < m; i += 4) {
      uint32_t four;
      memcpy(&four, deltas + s * m + i, sizeof four);
      // Differences between neighbouring bits reach as high as the code does.
      codes |= four ^ (four << 1 & 0xfefefefe);
    }
    codes |= codes >> 16;
    sizes[s] = (uint8_t)(codes | codes >> 8);
  }
  v_store(sizes + subsets, v_bytes(0));
  for (size_t s = 0; s < subsets; s += VECTOR_BYTES) {
    const vu8 codes = v_load(sizes + s);
    vu8 size = {0};
    UNROLLED for (int bit = 0; bit < 8; bit++) { size += v_min(codes >> bit, v_bytes(1)); }
    v_store(sizes + s, size);
  }
}

static void measure_chunk(size_t m, const int8_t *deltas, size_t subsets, uint8_t *sizes) {
  FOR_SUBSET_SIZE(m, measure, deltas, subsets, sizes);
}

void TIER(count_sizes)(const int8_t *deltas, size_t subsets, size_t subset_size, size_t counts[9]) {
  uint8_t sizes[CHUNK + VECTOR_BYTES];
  memset(counts, 0, 9 * sizeof *counts);
  counts[0] = subsets;
  for (size_t first = 0; first < subsets; first += CHUNK) {
    const size_t count = min_size(CHUNK, subsets - first);
    measure_chunk(subset_size, deltas + first * subset_size, count, sizes);
    for (uint8_t size = 1; size <= 8; size++) {
      vu8 matches = {0};
      for (size_t s = 0; s < count; s += VECTOR_BYTES) {
        matches -= (vu8)(v_load(sizes + s) == size);
      }
      const vu64 pairs =
          ((vu64)matches & 0x00ff00ff00ff00ff) + ((vu64)matches >> 8 & 0x00ff00ff00ff00ff);
      uint64_t quarters = 0;
      UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 8; i++) { quarters += pairs[i]; }
      const size_t total = quarters * 0x0001000100010001 >> 48;
      counts[size] += total;
      counts[0] -= total;
    }
  }
}

// Packs one vector of headers, and writes up to 8 bytes more.
INLINE void put_headers(uint8_t *to, vu8 headers, unsigned bits) {
  vu64 x = (vu64)headers;
  x = (x & 0x00ff00ff00ff00ff) | (x & 0xff00ff00ff00ff00) >> (8 - bits);
  x = (x & 0x0000ffff0000ffff) | (x & 0xffff0000ffff0000) >> (16 - 2 * bits);
  x = (x & 0x00000000ffffffff) | (x & 0xffffffff00000000) >> (32 - 4 * bits);
  UNROLLED for (size_t i = 0; i < VECTOR_BYTES / 8; i++) { store_u64(to + i * bits, x[i]); }
}

INLINE void write_stream(size_t m, const weft_descriptor *descriptor, const int8_t *deltas,
                         uint8_t *out) {
  const unsigned bits = weft_header_bits(descriptor);
  const int8_t omitted = omitted_size(descriptor);
  uint8_t *header_out = out + descriptor->regions[0].address;
  uint8_t *body_out = out + descriptor->regions[1].address;
  // Whole vectors are written here, and only the stream's own bytes are copied out.
  uint8_t keys[CHUNK + VECTOR_BYTES], headers[CHUNK / 2 + SLACK], body[MAX_CHUNK_BYTES + SLACK];
  size_t plane = 0;
  body[0] = 0;
  for (size_t first = 0; first < descriptor->subsets; first += CHUNK, deltas += CHUNK * m) {
    const size_t count = min_size(CHUNK, descriptor->subsets - first);
    measure_chunk(m, deltas, count, keys);
    for (size_t s = 0; s < count; s += VECTOR_BYTES) {
      const vi8 sizes = (vi8)v_load(keys + s);
      put_headers(headers + s / 8 * bits, (vu8)(sizes + (sizes > omitted)), bits);
      v_store(keys + s, v_size_keys((vu8)(sizes - (sizes == omitted))));
    }
    memcpy(header_out + first / 8 * bits, headers, (count * bits + 7) / 8);
    for (size_t i = 0; i < count * m; i += VECTOR_BYTES) {
      v_put_subsets(body, &plane, keys + i / m, m,
                    v_load_part(deltas + i, min_size(VECTOR_BYTES, count * m - i)));
    }
    const size_t whole_bytes = plane * m / 8;
    memcpy(body_out, body, whole_bytes);
    body_out += whole_bytes;
    plane = m == 4 ? plane % 2 : 0;
    body[0] = plane ? body[whole_bytes] : 0;
  }
  if (plane) {
    *body_out = body[0];
  }
}

void TIER(write_header_body)(const weft_descriptor *descriptor, const int8_t *deltas,
                             uint8_t *out) {
  FOR_SUBSET_SIZE(1U << descriptor->subset_log2, write_stream, descriptor, deltas, out);
}

// Reads the keys of `count` subsets from `first`, then zeros up to a whole vector. Raises
// `largest`.
INLINE void take_keys(const weft_descriptor *descriptor, const uint8_t *region, size_t first,
                      size_t count, uint8_t *keys, vu8 *largest) {
  const unsigned bits = weft_header_bits(descriptor), first_bit = descriptor->regions[0].first_bit;
  const int8_t kept = (int8_t)(omitted_size(descriptor) - 1);
  const uint8_t *headers = region + first / 8 * bits;
  uint8_t tail[CHUNK / 2 + SLACK];
  if (first / 8 * bits + CHUNK / 8 * bits + SLACK > descriptor->regions[0].bytes) {
    const size_t end_bit = first_bit + count * bits;
    v_store(tail + end_bit / 8, v_bytes(0));
    memcpy(tail, headers, (end_bit + 7) / 8);
    tail[end_bit / 8] &= (uint8_t)((1U << end_bit % 8) - 1);
    headers = tail;
  }
  for (size_t s = 0; s < count; s += VECTOR_BYTES) {
    const vi8 fields = (vi8)v_fields(headers + s / 8 * bits, first_bit, bits);
    const vu8 sizes = (vu8)(fields - (fields > kept));
    *largest = v_max(*largest, sizes);
    v_store(keys + s, v_size_keys(v_min(sizes, v_bytes(8))));
  }
}

INLINE void take_bodies(size_t m, const uint8_t *body, size_t *plane, const uint8_t *keys,
                        size_t positions, int8_t *deltas) {
  const int8_t *whole_end = deltas + positions / VECTOR_BYTES * VECTOR_BYTES;
#pragma GCC unroll 4
  for (; deltas < whole_end; deltas += VECTOR_BYTES, keys += VECTOR_BYTES / m) {
    v_store(deltas, v_take_subsets(body, plane, keys, m));
  }
  if (positions % VECTOR_BYTES) {
    v_store_part(deltas, v_take_subsets(body, plane, keys, m), positions % VECTOR_BYTES);
  }
}

INLINE weft_stream_status read_stream(size_t m, const weft_descriptor *descriptor,
                                      const uint8_t *const *regions, int8_t *deltas) {
  const size_t subsets = descriptor->subsets, body_bytes = descriptor->regions[1].bytes;
  const size_t first_plane = descriptor->regions[1].first_bit / m;
  // Near the end of the bodies, vectors are read from a copy that has room after it.
  uint8_t keys[CHUNK], tail[TAIL + MAX_CHUNK_BYTES + SLACK];
  const uint8_t *body = regions[1];
  size_t plane = first_plane, skipped_bytes = 0;
  vu8 largest = {0};
  for (size_t first = 0; first < subsets; first += CHUNK) {
    const size_t count = min_size(CHUNK, subsets - first);
    take_keys(descriptor, regions[0], first, count, keys, &largest);
    if (skipped_bytes + plane * m / 8 > body_bytes) {
      continue;  // truncated, unless a later header is illegal
    }
    for (size_t done = 0, safe; done < count * m; done += safe) {
      const size_t used = plane * m / 8;
      safe = count * m - done;
      if (body != tail && body_bytes - used >= TAIL) {  // no weight takes more than a byte
        safe = min_size(safe, (body_bytes - used - SLACK) / VECTOR_BYTES * VECTOR_BYTES);
      } else if (body != tail) {
        body = memcpy(tail, body + used, body_bytes - used);
        skipped_bytes = used;
        plane -= used * 8 / m;
      }
      take_bodies(m, body, &plane, keys + done / m, safe, deltas + first * m + done);
    }
  }
  const vu64 illegal = (vu64)(largest > 8);
  for (size_t i = 0; i < VECTOR_BYTES / 8; i++) {
    if (illegal[i]) {
      return WEFT_STREAM_BAD_HEADER;
    }
  }
  return weft_region_fit(descriptor->regions[1], 8 * skipped_bytes + plane * m - first_plane * m);
}

weft_stream_status TIER(read_header_body)(const weft_descriptor *descriptor,
                                          const uint8_t *const *regions, int8_t *deltas) {
  const weft_stream_status headers = weft_region_fit(
      descriptor->regions[0], (uint64_t)descriptor->subsets * weft_header_bits(descriptor));
  return headers != WEFT_STREAM_OK ? headers
                                   : FOR_SUBSET_SIZE(1U << descriptor->subset_log2, read_stream,
                                                     descriptor, regions, deltas);
}
