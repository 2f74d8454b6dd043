// Loads a plug-in (plugin.h) and gives it the face of codec.h: descriptors and memory.
#ifndef WEFT_PLUGIN_CODEC_H
#define WEFT_PLUGIN_CODEC_H

#include "weft/codec.h"
#include "weft/plugin.h"

WEFT_BEGIN_DECLS

// The scheme field of a plug-in's descriptor. Parameter 0 is the positions in a row, and the
// plug-in's own follow. Options and first bits are 0.
#define WEFT_SCHEME_PLUGIN 14

// Runs the code in `path`, which stays loaded until the process ends.
weft_status weft_plugin_load(const char *path, const weft_plugin **plugin, weft_error *error);

// Encodes a matrix of at most WEFT_MAX_POSITIONS deltas into a new buffer, which the caller frees.
// The regions lie back to back from address 0. Fails unless the plug-in decodes them to `deltas`.
weft_status weft_plugin_encode(const weft_plugin *plugin, const weft_plugin_shape *shape,
                               const int8_t *deltas, uint8_t **bytes, weft_descriptor *descriptor,
                               weft_error *error);

// As weft_descriptor_legal(), for a plug-in's stream.
bool weft_plugin_descriptor_legal(const weft_descriptor *descriptor);

// As weft_decode(). It finds bad descriptors and bus errors itself; any other status is the
// plug-in's.
unsigned weft_plugin_decode(const weft_plugin *plugin, const weft_descriptor *descriptor,
                            weft_memory memory, int8_t *deltas);

// What the plug-in says about one delta of a valid stream; "" if it has no `explain`.
void weft_plugin_explain(const weft_plugin *plugin, const weft_descriptor *descriptor,
                         weft_memory memory, size_t position, char *text, size_t size);

WEFT_END_DECLS

#endif
