// Writing a tree out as a FlatBuffer.
#include "graph/memory.h"
#include "shrink/rewrite/tflite_tree.h"

enum { WORD = 4, SHARED_LAYOUTS = 64 };

// Only measures while `bytes` is NULL.
typedef struct {
  uint8_t *bytes;
  size_t size;
  struct {
    const tree_node *table;
    size_t at;
  } layouts[SHARED_LAYOUTS];
  size_t layout_count;
} packer;

static void store(const packer *out, size_t at, const void *bytes, size_t size) {
  if (out->bytes != NULL && size > 0) {
    memcpy(out->bytes + at, bytes, size);
  }
}

static void store_word(const packer *out, size_t at, size_t value) {
  store(out, at, &(uint32_t){(uint32_t)value}, WORD);
}

static size_t reserve(packer *out, size_t size, size_t alignment, size_t phase) {
  const size_t at = out->size + (alignment + phase - out->size % alignment) % alignment;
  out->size = at + size;
  return at;
}

// Tables with the same places share one list of them.
static size_t pack_places(packer *out, const tree_node *table) {
  const size_t size = table->count * sizeof *table->places;
  for (size_t i = 0; i < out->layout_count; i++) {
    const tree_node *other = out->layouts[i].table;
    if (other->count == table->count && other->size == table->size &&
        memcmp(other->places, table->places, size) == 0) {
      return out->layouts[i].at;
    }
  }
  const size_t at = reserve(out, WORD + size, 2, 0);
  store(out, at, (uint16_t[]){(uint16_t)(WORD + size), (uint16_t)table->size}, WORD);
  store(out, at + WORD, table->places, size);
  if (out->layout_count < SHARED_LAYOUTS) {
    out->layouts[out->layout_count].table = table;
    out->layouts[out->layout_count++].at = at;
  }
  return at;
}

// Writes the node, and the offset at `from` that leads to it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the schema
static void pack(packer *out, const tree_node *node, size_t from) {
  const bool table = node->form == TREE_TABLE, array = node->form == TREE_ARRAY;
  const size_t places = table ? pack_places(out, node) : 0;
  // An array may be a string, which ends in a zero.
  const size_t size = table ? node->size : WORD + (array ? node->size + 1 : WORD * node->count);
  const size_t at = reserve(out, size, node->alignment, node->phase);
  store(out, table ? at : at + WORD, node->bytes, node->size);
  store_word(out, at, table ? at - places : node->count);
  store_word(out, from, at - from);
  for (size_t i = 0; !array && i < node->count; i++) {
    if (node->children[i] != NULL) {
      pack(out, node->children[i], at + (table ? node->places[i] : WORD * (i + 1)));
    }
  }
}

static uint32_t number_at(const uint8_t *bytes, size_t size) {
  uint32_t value = 0;
  memcpy(&value, bytes, size);
  return value;
}

// Metadata's associated files are a ZIP archive after the FlatBuffer, whose offsets count from the
// start of the file. This one was `old_start` bytes into it, and is now `start` bytes in.
static void move_archive(uint8_t *tail, size_t size, size_t old_start, size_t start) {
  enum { END = 22, END_SIZE = 12, END_OFFSET = 16, ENTRY = 46, ENTRY_TEXTS = 28, OFFSET = 42 };
  size_t end = size >= END ? size - END : 0;
  while (end > 0 && memcmp(tail + end, "PK\5\6", WORD) != 0) {
    end--;
  }
  if (end == 0 || number_at(tail + end + END_SIZE, WORD) > end) {
    return;
  }
  size_t at = end - number_at(tail + end + END_SIZE, WORD);
  if (number_at(tail + end + END_OFFSET, WORD) != old_start + at) {
    return;  // it was simply appended, and counts from its own start
  }
  const packer out = {.bytes = tail};
  store_word(&out, end + END_OFFSET, start + at);
  while (at + ENTRY <= end) {
    store_word(&out, at + OFFSET, number_at(tail + at + OFFSET, WORD) - old_start + start);
    const uint8_t *lengths = tail + at + ENTRY_TEXTS;
    at += ENTRY + number_at(lengths, 2) + number_at(lengths + 2, 2) + number_at(lengths + 4, 2);
  }
}

static size_t pack_file(const tflite_tree *tree, uint8_t *bytes) {
  packer out = {.bytes = bytes, .size = 2 * (size_t)WORD};
  store(&out, WORD, "TFL3", WORD);
  pack(&out, tree->root, 0);
  size_t start = tree->end;
  while (start < tree->file.size && tree->file.bytes[start] == 0) {
    start++;
  }
  const size_t size = tree->file.size - start;
  const size_t at = reserve(&out, size, WORD, 0);
  store(&out, at, tree->file.bytes + start, size);
  if (bytes != NULL) {
    move_archive(bytes + at, size, start, at);
  }
  return out.size;
}

weft_status tree_write(const tflite_tree *tree, FILE *out, weft_error *error) {
  const size_t size = pack_file(tree, NULL);
  if (size >= INT32_MAX) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the model is past a FlatBuffer's limit of 2 GiB");
  }
  uint8_t *bytes = tree->out_of_memory ? NULL : weft_arena_allocate(tree->arena, size, 1);
  if (bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  if (out != NULL) {
    fwrite(bytes, 1, pack_file(tree, bytes), out);
  }
  return WEFT_OK;
}
