#include "shrink/rewrite/tflite_tree.h"

#include "graph/memory.h"

enum { WORD = 4, DATA_ALIGNMENT = 16 };

void *tree_allocate(tflite_tree *tree, size_t count, size_t size) {
  void *memory = weft_arena_allocate(tree->arena, count, size);
  tree->out_of_memory |= memory == NULL;
  return memory;
}

// With room for `count` fields or tables and `size` bytes.
static tree_node *new_node(tflite_tree *tree, tree_form form, size_t count, size_t size) {
  tree_node *node = tree_allocate(tree, 1, sizeof *node);
  tree_node **children = (tree_node **)tree_allocate(tree, count, sizeof(tree_node *));
  uint16_t *places = tree_allocate(tree, count, sizeof *places);
  uint8_t *bytes = tree_allocate(tree, size, 1);
  if (tree->out_of_memory) {
    return NULL;
  }
  *node = (tree_node){form, count, children, places, bytes, size, .alignment = WORD};
  return node;
}

tree_node *tree_array(tflite_tree *tree, const void *elements, size_t count, size_t width) {
  tree_node *array = tree_allocate(tree, 1, sizeof *array);
  if (array != NULL) {
    // The elements follow a word that counts them.
    const size_t alignment = width > WORD ? width : WORD;
    *array = (tree_node){TREE_ARRAY,
                         count,
                         .bytes = (uint8_t *)elements,
                         .size = count * width,
                         .alignment = alignment,
                         .phase = alignment - WORD};
  }
  return array;
}

tree_node *tree_data(tflite_tree *tree, const void *bytes, size_t size) {
  tree_node *array = tree_array(tree, bytes, size, 1);
  if (array != NULL) {
    array->alignment = DATA_ALIGNMENT;
    array->phase = DATA_ALIGNMENT - WORD;
  }
  return array;
}

static tree_node *enlarged(tflite_tree *tree, const tree_node *old, size_t count, size_t size) {
  tree_node *node = new_node(tree, old->form, count, size);
  if (node != NULL) {
    memcpy((void *)node->children, (void *)old->children, old->count * sizeof(tree_node *));
    memcpy(node->places, old->places, old->count * sizeof *node->places);
    memcpy(node->bytes, old->bytes, old->size);
    node->alignment = old->alignment;
    node->phase = old->phase;
  }
  return node;
}

tree_node *tree_copy_table(tflite_tree *tree, const tree_node *table) {
  return table != NULL ? enlarged(tree, table, table->count, table->size)
                       : new_node(tree, TREE_TABLE, 0, WORD);
}

uint64_t tree_number(const tree_node *table, size_t field, size_t size) {
  uint64_t value = 0;
  if (field < tree_count(table) && table->places[field] != 0 &&
      table->places[field] + size <= table->size) {
    memcpy(&value, table->bytes + table->places[field], size);
  }
  return value;
}

// Gives the field a word at the table's end.
static bool add_word(tflite_tree *tree, tree_node *table, size_t field) {
  const size_t place = table != NULL ? weft_round_up(table->size, WORD) : 0;
  const tree_node *larger =
      table != NULL
          ? enlarged(tree, table, field < table->count ? table->count : field + 1, place + WORD)
          : NULL;
  if (larger != NULL) {
    *table = *larger;
    table->places[field] = (uint16_t)place;
  }
  return larger != NULL;
}

void tree_set_number(tflite_tree *tree, tree_node *table, size_t field, uint32_t value) {
  // The old place may be narrower than a word.
  if (add_word(tree, table, field)) {
    memcpy(table->bytes + table->places[field], &value, WORD);
  }
}

void tree_set_child(tflite_tree *tree, tree_node *table, size_t field, tree_node *child) {
  if (child == NULL && field < tree_count(table)) {
    table->places[field] = 0;
    table->children[field] = NULL;
  } else if (child != NULL && (tree_child(table, field) != NULL || add_word(tree, table, field))) {
    table->children[field] = child;
  }
}

uint32_t tree_append(tflite_tree *tree, tree_node *list, tree_node *table) {
  const size_t index = tree_count(list);
  const tree_node *longer = list != NULL ? enlarged(tree, list, index + 1, 0) : NULL;
  if (longer != NULL) {
    *list = *longer;
    list->children[index] = table;
  }
  return (uint32_t)index;
}

// A letter for each field of a table:
//   .  a number      1 4 8  a string, or an array of elements so wide      d  a buffer's data
//   ?  unknown       a capital: a list of tables      another letter: one table
static const char *fields_of(char kind) {
  static const char *const FIELDS[128] = {
      ['m'] = ".CS1B4NG",        // Model
      ['C'] = ".1..",            // OperatorCode
      ['S'] = "T44O1.",          // SubGraph
      ['B'] = "d..",             // Buffer
      ['N'] = "1.",              // Metadata, TensorMap
      ['G'] = "NN11.",           // SignatureDef
      ['T'] = "4..1q.x4.V",      // Tensor
      ['V'] = "4..",             // VariantSubType
      ['q'] = "4448.x.",         // QuantizationParameters
      ['O'] = ".44.o1.14!..x.",  // Operator; '!' is a place in the file
      ['x'] = "",
  };
  return FIELDS[(int)kind];
}

static const char *fields_of_options(uint64_t type) {
  enum { CONCAT_EMBEDDINGS = 3, RESHAPE = 17, SQUEEZE = 30, VAR_HANDLE = 111, BUCKETIZE = 115 };
  enum { LAST_KNOWN = 126 };
  if (type == RESHAPE || type == SQUEEZE || type == BUCKETIZE) {
    return "4";
  }
  return type == CONCAT_EMBEDDINGS ? ".44"
         : type == VAR_HANDLE      ? "11"
         : type <= LAST_KNOWN      ? "........"
                                   : "";
}

typedef struct {
  tflite_tree *tree;
  size_t nodes;
  weft_error *error;
} reader;

static weft_status damaged(const reader *in) {
  return WEFT_FAIL(in->error, WEFT_ERR_FORMAT, "the TFLite model is truncated or damaged");
}

// Fails unless the file has these bytes.
static weft_status cover(const reader *in, uint64_t at, uint64_t size) {
  tflite_tree *tree = in->tree;
  if (at > tree->file.size || size > tree->file.size - at) {
    return damaged(in);
  }
  tree->end = at + size > tree->end ? at + size : tree->end;
  return WEFT_OK;
}

static weft_status load(const reader *in, uint64_t at, void *value, size_t size) {
  WEFT_TRY(cover(in, at, size));
  memcpy(value, in->tree->file.bytes + at, size);
  return WEFT_OK;
}

// Moves `at` from an offset to its target, and reads the word there.
static weft_status follow(reader *in, uint64_t *at, uint32_t *word) {
  WEFT_TRY(load(in, *at, word, WORD));
  *at += *word;
  // Nodes that share their children could make a tree far larger than the file.
  return ++in->nodes > in->tree->file.size / WORD ? damaged(in) : load(in, *at, word, WORD);
}

static weft_status present(const reader *in, const tree_node *node) {
  return node != NULL ? WEFT_OK : WEFT_OUT_OF_MEMORY(in->error);
}

static weft_status read_array(reader *in, uint64_t at, char kind, tree_node **array) {
  uint32_t count = 0;
  const size_t width = kind == 'd' ? 1 : (size_t)(kind - '0');
  WEFT_TRY(follow(in, &at, &count));
  WEFT_TRY(cover(in, at + WORD, (uint64_t)count * width));
  const uint8_t *first = in->tree->file.bytes + at + WORD;
  *array =
      kind == 'd' ? tree_data(in->tree, first, count) : tree_array(in->tree, first, count, width);
  return present(in, *array);
}

// Data after the FlatBuffer moves into it.
static weft_status fetch_data(const reader *in, tree_node *buffer) {
  const uint64_t offset = tree_number(buffer, BUFFER_OFFSET, 8);
  const uint64_t size = tree_number(buffer, BUFFER_SIZE, 8);
  if (offset > 1) {
    WEFT_TRY(cover(in, offset, size));
    tflite_tree *tree = in->tree;
    tree_set_child(tree, buffer, BUFFER_DATA, tree_data(tree, tree->file.bytes + offset, size));
    tree_set_child(tree, buffer, BUFFER_OFFSET, NULL);
    tree_set_child(tree, buffer, BUFFER_SIZE, NULL);
  }
  return WEFT_OK;
}

// A number can be copied without knowing what it means, but an offset cannot.
static weft_status check_unknown(const reader *in, const tree_node *table, uint64_t at,
                                 size_t field, char kind) {
  const uint64_t value = tree_number(table, field, WORD);
  const bool offset = at % WORD == 0 && value % WORD == 0 && at + value < in->tree->file.size;
  if (value > 1 && (offset || kind == '!')) {
    return WEFT_FAIL(in->error, WEFT_ERR_UNSUPPORTED,
                     "the field at byte %zu points to something that weft does not know, and so "
                     "cannot carry over",
                     (size_t)at);
  }
  return WEFT_OK;
}

// Moving an offset would change any field that overlaps it.
static bool shares_word(const tree_node *table, size_t field) {
  for (size_t other = 0; other < table->count; other++) {
    if (other != field && table->places[other] / WORD == table->places[field] / WORD) {
      return true;
    }
  }
  return false;
}

// NOLINTBEGIN(misc-no-recursion): no kind of table holds its own kind
static weft_status read_table(reader *in, uint64_t at, const char *fields, tree_node **table);

static weft_status read_list(reader *in, uint64_t at, char kind, tree_node **list) {
  uint32_t count = 0;
  WEFT_TRY(follow(in, &at, &count));
  WEFT_TRY(cover(in, at + WORD, (uint64_t)count * WORD));
  *list = new_node(in->tree, TREE_LIST, count, 0);
  WEFT_TRY(present(in, *list));
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(read_table(in, at + WORD * (i + 1), fields_of(kind), &(*list)->children[i]));
    WEFT_TRY(kind == 'B' ? fetch_data(in, (*list)->children[i]) : WEFT_OK);
  }
  return WEFT_OK;
}

static weft_status read_field(reader *in, tree_node *table, uint64_t start, size_t field,
                              char kind) {
  const uint64_t at = start + table->places[field];
  tree_node **child = &table->children[field];
  if (at == start) {
    return WEFT_OK;
  }
  // The verifier lets a field lie anywhere in the file, but only the table's bytes are kept.
  if (at < start + WORD || at >= start + table->size) {
    return damaged(in);
  }
  if (kind == '.') {
    return WEFT_OK;
  }
  if (kind == '?' || kind == '!') {
    return check_unknown(in, table, at, field, kind);
  }
  if (at % WORD != 0 || shares_word(table, field)) {
    return damaged(in);
  }
  if (strchr("148d", kind) != NULL) {
    return read_array(in, at, kind, child);
  }
  if (kind == 'o') {
    return read_table(in, at, fields_of_options(tree_number(table, field - 1, 1)), child);
  }
  return kind <= 'Z' ? read_list(in, at, kind, child) : read_table(in, at, fields_of(kind), child);
}

static weft_status read_table(reader *in, uint64_t at, const char *fields, tree_node **table) {
  enum { MAX_BYTES = 1024 };
  uint32_t back = 0;
  uint16_t sizes[2];  // of the list of places, and of the table
  WEFT_TRY(follow(in, &at, &back));
  const uint64_t places = at - (uint64_t)(int64_t)(int32_t)back;
  WEFT_TRY(load(in, places, sizes, sizeof sizes));
  if (at % WORD != 0 || sizes[0] < WORD || sizes[1] < WORD || sizes[0] > MAX_BYTES ||
      sizes[1] > MAX_BYTES) {
    return damaged(in);
  }
  // Whole words, so that a number that starts in the table ends in it.
  tree_node *node = *table =
      new_node(in->tree, TREE_TABLE, (sizes[0] - WORD) / 2, weft_round_up(sizes[1], WORD));
  WEFT_TRY(present(in, node));
  WEFT_TRY(load(in, places + WORD, node->places, 2 * node->count));
  WEFT_TRY(load(in, at, node->bytes, node->size));
  node->alignment = sizeof(uint64_t);
  node->phase = at % node->alignment;
  const size_t known = strlen(fields);
  for (size_t field = 0; field < node->count; field++) {
    WEFT_TRY(read_field(in, node, at, field, *(field < known ? &fields[field] : "?")));
  }
  return WEFT_OK;
}
// NOLINTEND(misc-no-recursion)

weft_status tree_read(weft_file file, weft_arena *arena, tflite_tree *tree, weft_error *error) {
  *tree = (tflite_tree){.arena = arena, .file = file};
  reader in = {.tree = tree, .error = error};
  return read_table(&in, 0, fields_of('m'), &tree->root);
}
