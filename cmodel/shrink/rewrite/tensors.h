// Writing weights as safetensors.
#ifndef WEFT_SHRINK_REWRITE_TENSORS_H
#define WEFT_SHRINK_REWRITE_TENSORS_H

#include "weft/rewrite.h"

// weft_write_model() for a graph without layers.
weft_status write_integer_tensors(const char *model_path, const weft_graph *changed, FILE *out,
                                  weft_error *error);

#endif
