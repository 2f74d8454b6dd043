// A network's one layer on oneDNN, which gets its weights packed beforehand in the form it prefers.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "dnnl_calls.h"
#include "host.h"

enum { SOURCE, WEIGHTS, BIAS, SCALES, RESULT, ARGUMENTS };

struct bench_dnnl {
  dnnl_engine_t engine;
  dnnl_stream_t stream;
  dnnl_primitive_t primitive;
  dnnl_exec_arg_t arguments[ARGUMENTS];
};

static bool is_matrix(const weft_conv *conv) {
  return weft_conv_inputs(conv) == (size_t)conv->in_channels && conv->x.kernel == 1;
}

static dnnl_memory_desc_t describe_image(const weft_conv *conv, int32_t channels, int32_t size) {
  const dnnl_data_type_t type = conv->activation_type == WEFT_INT8 ? dnnl_s8 : dnnl_u8;
  const dnnl_dims_t dims = {1, channels, size, size};
  return is_matrix(conv) ? describe(2, dims, type, dnnl_nc) : describe(4, dims, type, dnnl_nhwc);
}

static dnnl_memory_desc_t describe_weights(const weft_conv *conv, bool as_stored) {
  const int32_t filters = conv->out_channels, k = conv->x.kernel;
  if (conv->depthwise) {
    return describe(5, (dnnl_dims_t){filters, 1, 1, k, k}, dnnl_s8,
                    as_stored ? dnnl_hwigo : dnnl_format_tag_any);
  }
  const dnnl_format_tag_t stored = is_matrix(conv) ? dnnl_oi : dnnl_ohwi;
  return describe(is_matrix(conv) ? 2 : 4, (dnnl_dims_t){filters, conv->in_channels, k, k}, dnnl_s8,
                  as_stored ? stored : dnnl_format_tag_any);
}

static dnnl_primitive_desc_t design(dnnl_engine_t engine, const weft_conv *conv,
                                    const dnnl_memory_desc_t *forms) {
  dnnl_primitive_attr_t scaled;
  must(dnnl_primitive_attr_create(&scaled));
  must(dnnl_primitive_attr_set_scales_mask(scaled, DNNL_ARG_WEIGHTS, conv->depthwise ? 3 : 1));
  const weft_axis x = conv->x;
  const int32_t after = (x.output - 1) * x.stride + x.kernel - x.input - x.pad;
  dnnl_primitive_desc_t result;
  must(is_matrix(conv)
           ? dnnl_inner_product_forward_primitive_desc_create(
                 &result, engine, dnnl_forward_inference, forms[SOURCE], forms[WEIGHTS],
                 forms[BIAS], forms[RESULT], scaled)
           : dnnl_convolution_forward_primitive_desc_create(
                 &result, engine, dnnl_forward_inference, dnnl_convolution_direct, forms[SOURCE],
                 forms[WEIGHTS], forms[BIAS], forms[RESULT], (dnnl_dims_t){x.stride, x.stride},
                 NULL, (dnnl_dims_t){x.pad, x.pad}, (dnnl_dims_t){after, after}, scaled));
  dnnl_primitive_attr_destroy(scaled);
  return result;
}

static void pack_weights(const bench_dnnl *peer, const weft_conv *conv, uint8_t *values,
                         const_dnnl_memory_desc_t packed) {
  dnnl_memory_desc_t stored = describe_weights(conv, true);
  dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, NULL},
                                 {DNNL_ARG_TO, peer->arguments[WEIGHTS].memory}};
  dnnl_primitive_desc_t plan;
  dnnl_primitive_t reorder;
  must(dnnl_memory_create(&arguments[0].memory, stored, peer->engine, values));
  must(dnnl_reorder_primitive_desc_create(&plan, stored, peer->engine, packed, peer->engine, NULL));
  must(dnnl_primitive_create(&reorder, plan));
  must(dnnl_primitive_execute(reorder, peer->stream, 2, arguments));
  dnnl_primitive_destroy(reorder);
  dnnl_primitive_desc_destroy(plan);
  dnnl_memory_destroy(arguments[0].memory);
  dnnl_memory_desc_destroy(stored);
}

static void *data(const bench_dnnl *peer, int argument) {
  void *handle;
  must(dnnl_memory_get_data_handle(peer->arguments[argument].memory, &handle));
  return handle;
}

static void fill_filters(const bench_dnnl *peer, const weft_conv *conv) {
  float *scales = data(peer, SCALES), *biases = data(peer, BIAS);
  for (int32_t f = 0; f < conv->out_channels; f++) {
    const weft_filter filter = conv->filters[f];
    scales[f] = ldexpf((float)filter.multiplier.mantissa, filter.multiplier.shift - 31);
    biases[f] = (float)filter.bias * scales[f];
  }
}

bench_dnnl *bench_dnnl_open(const bench_network *network) {
  static const int names[ARGUMENTS] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS,
                                       DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
  const weft_conv *conv = &network->graph.layers[0].conv;
  bench_dnnl *peer = calloc(1, sizeof *peer);
  must(peer ? dnnl_engine_create(&peer->engine, dnnl_cpu, 0) : dnnl_out_of_memory);
  must(dnnl_stream_create(&peer->stream, peer->engine, dnnl_stream_default_flags));
  const dnnl_dims_t filters = {conv->out_channels};
  dnnl_memory_desc_t forms[ARGUMENTS] = {
      describe_image(conv, conv->in_channels, conv->x.input), describe_weights(conv, false),
      describe(1, filters, dnnl_f32, dnnl_x), describe(1, filters, dnnl_f32, dnnl_x),
      describe_image(conv, conv->out_channels, conv->x.output)};
  dnnl_primitive_desc_t plan = design(peer->engine, conv, forms);
  const_dnnl_memory_desc_t packed = dnnl_primitive_desc_query_md(plan, dnnl_query_weights_md, 0);
  size_t bytes;
  for (int i = 0; i < ARGUMENTS; i++) {
    peer->arguments[i].arg = names[i];
    must(dnnl_memory_create(&peer->arguments[i].memory, i == WEIGHTS ? packed : forms[i],
                            peer->engine,
                            // NOLINTNEXTLINE(performance-no-int-to-ptr): oneDNN's constant
                            i == SOURCE ? bench_input(network, &bytes) : DNNL_MEMORY_ALLOCATE));
    dnnl_memory_desc_destroy(forms[i]);
  }
  pack_weights(peer, conv, network->graph.weights[0].values, packed);
  fill_filters(peer, conv);
  must(dnnl_primitive_create(&peer->primitive, plan));
  dnnl_primitive_desc_destroy(plan);
  return peer;
}

const void *bench_dnnl_run(bench_dnnl *peer) {
  must(dnnl_primitive_execute(peer->primitive, peer->stream, ARGUMENTS, peer->arguments));
  return data(peer, RESULT);
}

void bench_dnnl_close(bench_dnnl *peer) {
  dnnl_primitive_destroy(peer->primitive);
  for (int i = 0; i < ARGUMENTS; i++) {
    dnnl_memory_destroy(peer->arguments[i].memory);
  }
  dnnl_stream_destroy(peer->stream);
  dnnl_engine_destroy(peer->engine);
  free(peer);
}
