// weft's values as Jansson's, for those who link it.
#ifndef WEFT_JSON_H
#define WEFT_JSON_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "weft/tensor.h"

// Any bytes as a JSON string. If they are not UTF-8, all but printable ASCII become '?'.
static inline json_t *weft_json_text(const char *text) {
  json_t *string = json_string(text);
  const size_t length = strlen(text);
  char *copy = string == NULL ? (char *)malloc(length + 1) : NULL;
  if (copy != NULL) {
    for (size_t i = 0; i < length; i++) {
      copy[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    }
    string = json_stringn(copy, length);
    free(copy);
  }
  return string;
}

static inline json_t *weft_json_shape(const weft_shape *shape) {
  json_t *dims = json_array();
  for (int32_t i = 0; i < shape->rank; i++) {
    json_array_append_new(dims, json_integer(shape->dims[i]));
  }
  return dims;
}

// The members of a set of bits by their `names`, or as numbers if that is NULL.
static inline json_t *weft_json_set(uint32_t set, const char *const *names) {
  json_t *list = json_array();
  for (; set != 0; set &= set - 1) {
    const int member = __builtin_ctz(set);
    json_array_append_new(list, names != NULL ? json_string(names[member]) : json_integer(member));
  }
  return list;
}

#endif
