// Files without a graph, where only names and shapes say what a tensor is.
#ifndef WEFT_FORMATS_SOURCE_NAMED_H
#define WEFT_FORMATS_SOURCE_NAMED_H

#include "formats/source/catalogue.h"

// The comment of an .npz archive that weft wrote, or a key of safetensors' metadata.
#define SOURCE_STREAM_ORDER_COMMENT "weft: arrays in stream order"

typedef struct {
  const char *name;  // lasts as long as the source
  source_view view;
  bool taken;  // as another tensor's mask, scales or zero points
} source_named;

typedef struct {
  source_named *items;  // grown by source_grow()
  size_t count;
} source_names;

// The layout of a tensor whose name does not show it.
typedef enum {
  SOURCE_LIKE_PYTORCH,
  SOURCE_AS_STORED,
  SOURCE_ALL_AS_STORED,  // whatever its name
} source_convention;

// Adds each tensor to the source or leaves it out, in order. Fails if a name is repeated.
weft_status source_add_named(weft_source *source, source_names names, source_convention convention,
                             weft_error *error);

#endif
