// Formats that code each delta alone: raw, palette and Huffman, and the entropy that bounds them.
#include <math.h>

#include "study/coders/family.h"

enum { CODES = 256, LENGTH_BITS = 4, LONGEST = (1 << LENGTH_BITS) - 1 };
enum { TABLE, SYMBOLS };

static weft_status plan_raw(coder_job *job) {
  weft_append_region(&job->stream, (uint64_t)coder_count(job) * job->matrix.bits);
  return WEFT_OK;
}

static weft_status write_raw(coder_job *job) {
  for (size_t i = 0; i < coder_count(job); i++) {
    coder_put(job->regions, (uint8_t)job->matrix.deltas[i], job->matrix.bits);
  }
  return WEFT_OK;
}

static weft_status read_raw(coder_job *job, int8_t *deltas) {
  for (size_t i = 0; i < coder_count(job); i++) {
    deltas[i] = (int8_t)coder_take(job->regions, job->matrix.bits);
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_raw = {plan_raw, write_raw, read_raw};

static weft_status plan_palette(coder_job *job) {
  uint64_t entries = 0;
  for (unsigned code = 0; code < CODES; code++) {
    entries += job->survey->of_code[code] > 0;
  }
  weft_append_region(&job->stream, 8 * entries);
  weft_append_region(&job->stream, (uint64_t)coder_count(job) * coder_index_bits(entries));
  return WEFT_OK;
}

static weft_status write_palette(coder_job *job) {
  unsigned index_of[CODES] = {0};
  unsigned entries = 0;
  for (unsigned code = 0; code < CODES; code++) {
    if (job->survey->of_code[code] > 0) {
      index_of[code] = entries++;
      coder_put(&job->regions[TABLE], (uint8_t)coder_delta_of_code(code), 8);
    }
  }
  for (size_t i = 0; i < coder_count(job); i++) {
    coder_put(&job->regions[SYMBOLS], index_of[weft_code_of_delta(job->matrix.deltas[i])],
              coder_index_bits(entries));
  }
  return WEFT_OK;
}

static weft_status read_palette(coder_job *job, int8_t *deltas) {
  coder_bits *table = &job->regions[TABLE];
  for (size_t i = 0; i < coder_count(job); i++) {
    table->at = UINT64_C(8) * coder_take(&job->regions[SYMBOLS], coder_index_bits(table->size / 8));
    deltas[i] = (int8_t)coder_take(table, 8);
  }
  return WEFT_OK;
}

const struct weft_coder_family coder_palette = {plan_palette, write_palette, read_palette};

static int compare_keys(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Huffman's tree, with no code counted as rarer than `floor`. `leaves` holds count * CODES + code,
// ascending. Returns the longest length.
static unsigned grow_tree(const uint64_t *leaves, size_t count, uint64_t floor, uint8_t *lengths) {
  uint64_t weight[2 * CODES] = {0};
  size_t parent[2 * CODES] = {0};
  uint8_t depth[2 * CODES] = {0};
  for (size_t i = 0; i < count; i++) {
    weight[i] = leaves[i] / CODES > floor ? leaves[i] / CODES : floor;
  }
  // Branches are made in ascending order, so the lightest node heads one of two queues.
  size_t nodes = count;
  for (size_t leaf = 0, branch = count; nodes + 1 < 2 * count; nodes++) {
    for (int side = 0; side < 2; side++) {
      const bool take_leaf = leaf < count && (branch == nodes || weight[leaf] <= weight[branch]);
      const size_t child = take_leaf ? leaf++ : branch++;
      parent[child] = nodes;
      weight[nodes] += weight[child];
    }
  }
  unsigned longest = 0;
  for (size_t node = nodes; node-- > 0;) {
    depth[node] = node + 1 == nodes ? count == 1 : (uint8_t)(depth[parent[node]] + 1);
    longest = depth[node] > longest ? depth[node] : longest;
  }
  for (size_t i = 0; i < count; i++) {
    lengths[leaves[i] % CODES] = depth[i];
  }
  return longest;
}

// Returns one more than the highest code that occurs.
static unsigned choose_lengths(const weft_survey *survey, uint8_t lengths[CODES]) {
  uint64_t leaves[CODES];
  size_t count = 0;
  unsigned end = 0;
  for (unsigned code = 0; code < CODES; code++) {
    lengths[code] = 0;
    if (survey->of_code[code] > 0) {
      leaves[count++] = (uint64_t)survey->of_code[code] * CODES + code;
      end = code + 1;
    }
  }
  qsort(leaves, count, sizeof *leaves, compare_keys);
  for (uint64_t floor = 1; grow_tree(leaves, count, floor, lengths) > LONGEST;) {
    floor *= 2;
  }
  return end;
}

// The canonical words: by length, then by code. A word is sent from its highest bit down.
static void assign_words(const uint8_t lengths[CODES], uint32_t words[CODES]) {
  uint32_t next = 0;
  for (unsigned length = 1; length <= LONGEST; length++, next *= 2) {
    for (unsigned code = 0; code < CODES; code++) {
      if (lengths[code] == length) {
        words[code] = next++;
      }
    }
  }
}

static weft_status plan_huffman(coder_job *job) {
  uint8_t lengths[CODES];
  const unsigned end = choose_lengths(job->survey, lengths);
  uint64_t bits = 0;
  for (unsigned code = 0; code < end; code++) {
    bits += (uint64_t)job->survey->of_code[code] * lengths[code];
  }
  weft_append_region(&job->stream, (uint64_t)end * LENGTH_BITS);
  weft_append_region(&job->stream, bits);
  return WEFT_OK;
}

static weft_status write_huffman(coder_job *job) {
  uint8_t lengths[CODES];
  uint32_t words[CODES] = {0};
  const unsigned end = choose_lengths(job->survey, lengths);
  assign_words(lengths, words);
  for (unsigned code = 0; code < end; code++) {
    coder_put(&job->regions[TABLE], lengths[code], LENGTH_BITS);
  }
  for (size_t i = 0; i < coder_count(job); i++) {
    const unsigned code = weft_code_of_delta(job->matrix.deltas[i]);
    for (unsigned bit = lengths[code]; bit-- > 0;) {
      coder_put(&job->regions[SYMBOLS], words[code] >> bit, 1);
    }
  }
  return WEFT_OK;
}

static weft_status read_huffman(coder_job *job, int8_t *deltas) {
  uint8_t lengths[CODES];
  uint32_t words[CODES] = {0};
  for (unsigned code = 0; code < CODES; code++) {
    lengths[code] = (uint8_t)coder_take(&job->regions[TABLE], LENGTH_BITS);
  }
  assign_words(lengths, words);
  // 1 + the code, by its word with a one before it.
  uint16_t *found = weft_allocate((size_t)2 << LONGEST, sizeof *found);
  if (found == NULL) {
    return WEFT_OUT_OF_MEMORY(job->error);
  }
  for (unsigned code = 0; code < CODES; code++) {
    if (lengths[code] > 0) {
      found[1U << lengths[code] | words[code]] = (uint16_t)(1 + code);
    }
  }
  for (size_t i = 0; i < coder_count(job); i++) {
    uint32_t word = 1;
    while (found[word] == 0 && word >> LONGEST == 0) {
      word = 2 * word + coder_take(&job->regions[SYMBOLS], 1);
    }
    deltas[i] = coder_delta_of_code(found[word] - 1U);
  }
  free(found);
  return WEFT_OK;
}

const struct weft_coder_family coder_huffman = {plan_huffman, write_huffman, read_huffman};

static weft_status plan_entropy(coder_job *job) {
  double bits = 0;
  for (unsigned code = 0; code < CODES; code++) {
    const double count = job->survey->of_code[code];
    bits += count > 0 ? count * log2((double)coder_count(job) / count) : 0;
  }
  weft_append_region(&job->stream, (uint64_t)ceil(bits));
  return WEFT_OK;
}

const struct weft_coder_family coder_entropy = {plan_entropy, NULL, NULL};
