// A TFLite file as a tree that can be changed and written out again. A table keeps its bytes, so
// the tree needs to know only which fields are offsets, and loses none of the others.
//
// Every function takes NULL for a node that is absent. If memory runs out, changes are lost and
// tree_write() fails.
#ifndef WEFT_SHRINK_REWRITE_TFLITE_TREE_H
#define WEFT_SHRINK_REWRITE_TFLITE_TREE_H

#include <stdbool.h>

#include "formats/arena.h"
#include "weft/file.h"

// The places of the fields that are read or changed.
enum { MODEL_CODES = 1, MODEL_SUBGRAPHS, MODEL_BUFFERS = 4, MODEL_METADATA = 6 };
enum { CODE_VERSION = 2, METADATA_BUFFER = 1, RESHAPE_SHAPE = 0 };
enum { SUBGRAPH_TENSORS, SUBGRAPH_OPERATORS = 3 };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OPTIONS_TYPE = 3, OPERATOR_OPTIONS };
enum {
  TENSOR_SHAPE,
  TENSOR_TYPE,
  TENSOR_BUFFER,
  TENSOR_NAME,
  TENSOR_SCALING,
  TENSOR_SIGNATURE = 7
};
enum { SCALING_SCALES = 2, SCALING_ZERO_POINTS, SCALING_AXIS = 6 };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };

typedef enum { TREE_TABLE, TREE_LIST, TREE_ARRAY } tree_form;

typedef struct tree_node {
  tree_form form;
  size_t count;                 // fields, tables or elements
  struct tree_node **children;  // one for each field or table
  uint16_t *places;             // of a table's fields in its bytes; 0 if absent
  uint8_t *bytes;               // an array's are read-only, and not aligned
  size_t size;
  size_t alignment, phase;  // it starts `phase` bytes past a multiple of `alignment`
} tree_node;

typedef struct {
  weft_arena *arena;
  weft_file file;
  size_t end;  // of the FlatBuffer and its data in the file
  tree_node *root;
  bool out_of_memory;
} tflite_tree;

// The tree lasts as long as the file and the arena.
weft_status tree_read(weft_file file, weft_arena *arena, tflite_tree *tree, weft_error *error);
weft_status tree_write(const tflite_tree *tree, FILE *out, weft_error *error);

void *tree_allocate(tflite_tree *tree, size_t count, size_t size);

static inline size_t tree_count(const tree_node *node) { return node != NULL ? node->count : 0; }

static inline tree_node *tree_child(const tree_node *node, size_t index) {
  return index < tree_count(node) ? node->children[index] : NULL;
}

// A field of `size` bytes; 0 if it is absent.
uint64_t tree_number(const tree_node *table, size_t field, size_t size);

// A copy that shares the table's children, or an empty table for NULL.
tree_node *tree_copy_table(tflite_tree *tree, const tree_node *table);
// Does not copy the elements.
tree_node *tree_array(tflite_tree *tree, const void *elements, size_t count, size_t width);
// A buffer's data.
tree_node *tree_data(tflite_tree *tree, const void *bytes, size_t size);

// For a field of up to four bytes.
void tree_set_number(tflite_tree *tree, tree_node *table, size_t field, uint32_t value);
// A NULL child removes the field, whatever it holds.
void tree_set_child(tflite_tree *tree, tree_node *table, size_t field, tree_node *child);
// Returns the table's index.
uint32_t tree_append(tflite_tree *tree, tree_node *list, tree_node *table);

#endif
