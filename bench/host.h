// What host.py calls.
#ifndef WEFT_BENCH_HOST_H
#define WEFT_BENCH_HOST_H

#include "weft/host.h"

// A graph on the host engine.
typedef struct {
  weft_graph graph;
  weft_image image;
  weft_engine *engine;
  void **tensors;
} bench_network;

// Both return NULL on failure. A layer is
// that of weft_square_conv() on uint8 activations, with `percent` of its groups of 16 empty.
bench_network *bench_open_model(const char *path, weft_error *error);
bench_network *bench_open_layer(int32_t size, int32_t in_channels, int32_t out_channels,
                                int32_t kernel, int32_t stride, bool depthwise, int32_t percent,
                                weft_error *error);
void bench_close(bench_network *network);

// The first input or output, and its size.
void *bench_input(const bench_network *network, size_t *bytes);
void *bench_output(const bench_network *network, size_t *bytes);
void bench_infer(bench_network *network);
const char *bench_input_type(const bench_network *network);
const char *bench_output_type(const bench_network *network);

// Of the first layer: its multiplications if dense, and weft_host_kernel().
uint64_t bench_macs(const bench_network *network);
const char *bench_kernel(const bench_network *network);
bool bench_set_threads(bench_network *network, uint32_t threads);

// A network's one square layer, whose zero points are 0, on oneDNN. A failure ends the program.
typedef struct bench_dnnl bench_dnnl;
bench_dnnl *bench_dnnl_open(const bench_network *network);
// Reads the network's input, and returns its own output.
const void *bench_dnnl_run(bench_dnnl *peer);
void bench_dnnl_close(bench_dnnl *peer);

// Prints each layer's best time when it runs alone, with warm caches.
void bench_print_layers(bench_network *network, double budget);

// Arm's C functions, from Vela's extension module.
typedef struct {
  int (*encode)(int16_t *weights, int count, uint8_t **stream, int verbose);
  int (*decode)(uint8_t *stream, int bytes, int16_t **weights, int verbose);
} bench_arm_codec;

// The set that a scheme's name or "auto" stands for; empty for any other name.
uint32_t bench_schemes_named(const char *name);

// Prunes the graph's weights in groups of 1 x `group`. The engine keeps the old ones.
bool bench_prune(bench_network *network, double sparsity, uint32_t group);

// Bytes for all the weight tensors, each coded alone, descriptors included; 0 on failure.
size_t bench_stream_bytes(const bench_network *network, const char *scheme);
size_t bench_arm_bytes(const bench_network *network, const bench_arm_codec *arm);

enum { WEFT_DECODE, ZSTD_DECODE, ARM_DECODE, COPY, WEFT_ENCODE, ARM_ENCODE, CODEC_JOBS };

// Weights a second for each job over all the network's weight tensors, each coded alone. False if
// the scheme is unknown, memory runs out or a codec does not restore the weights.
bool bench_race_codecs(const bench_network *network, const char *scheme, uint32_t subset_size,
                       const bench_arm_codec *arm, double budget, double rates[CODEC_JOBS]);

#endif
