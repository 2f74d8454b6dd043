// The host engine and codec: SIMD kernels chosen at run time, equal to the golden model bit for
// bit.
#ifndef WEFT_HOST_H
#define WEFT_HOST_H

#include "weft/engine.h"

WEFT_BEGIN_DECLS

// Chooses the tier by name: "portable", "avx2", "avxvnni", "avx512", "neon" or "neondot". NULL
// takes $WEFT_ISA or, if that is unset, the best that the processor has, as the first use of any
// kernel does. Fails on an unknown name or a tier that the processor lacks. Engines keep the tier
// that they were made with.
weft_status weft_host_select(const char *tier, weft_error *error);
const char *weft_host_tier(void);

// A weft_encoder and a weft_decoder.
void weft_host_encode(const weft_codec *codec, const int8_t *deltas, size_t positions, uint8_t *out,
                      weft_descriptor *descriptor);
weft_stream_status weft_host_decode(const weft_descriptor *descriptor, weft_memory memory,
                                    int8_t *deltas);

// Engines made from now on keep their fully connected layers compressed if the network's weights
// take more than `bytes`: what the last-level cache holds.
#define WEFT_HOST_DEFAULT_CACHE ((size_t)32 << 20)
void weft_host_assume_cache(size_t bytes);

// Decodes and packs the weights once; running a layer allocates nothing.
weft_status weft_host_create(const weft_graph *graph, const weft_image *image, weft_engine **engine,
                             weft_error *error);

// Like weft_tensors_create(), but tensors that are never needed together share memory, which keeps
// it in the caches. After weft_walk() only the graph's inputs and outputs hold their values.
weft_status weft_host_tensors_create(const weft_graph *graph, void ***tensors, weft_error *error);

enum { WEFT_HOST_MAX_THREADS = 256 };

// Lets a host engine share each large layer among OpenMP threads; it starts with one. The outputs
// are the same at any count. On failure the engine is unchanged.
weft_status weft_host_set_threads(weft_engine *engine, uint32_t threads, weft_error *error);

// What computes a layer of a host engine: "dense", "sparse", "streamed", "depthwise", "operator" or
// "golden".
const char *weft_host_kernel(const weft_engine *engine, size_t layer);

WEFT_END_DECLS

#endif
