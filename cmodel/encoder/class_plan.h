// Chooses a class-offset stream's layers and table. The golden and the host encoder share it.
#ifndef WEFT_ENCODER_CLASS_PLAN_H
#define WEFT_ENCODER_CLASS_PLAN_H

#include "encoder/class_search.h"

enum { WEFT_LEAST_GROUP_LOG2 = 3, WEFT_MOST_GROUP_LOG2 = 5 };

// All that the choice depends on.
typedef struct {
  uint32_t of_code[WEFT_CODES];
  // By g: the positions in groups that hold only zeros. 0 where g is no group size.
  uint32_t in_empty_groups[WEFT_MOST_GROUP_LOG2 + 1];
} weft_census;

// Completes a descriptor whose version, m and subset count are set, and that has no regions yet.
// `s` comes from weft_search_classes() on the census.
void weft_plan_classes(const weft_census *census, const weft_class_search *s,
                       weft_descriptor *descriptor);

// Gives each code its class in a table of weft_plan_classes(), or 0 if it has none.
void weft_classify_codes(const weft_class_format *format, uint8_t class_of_code[WEFT_CODES]);

#endif
