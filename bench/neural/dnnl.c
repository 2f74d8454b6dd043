// A float convolution on oneDNN, from and to the plain layouts of ConvolutionForward.
#include "bench.h"
#include "dnnl_calls.h"

enum { SOURCE, WEIGHTS, RESULT, TENSORS };

struct bench_dnnl {
  dnnl_engine_t engine;
  dnnl_stream_t stream;
  dnnl_primitive_t convolution, reorders[TENSORS];  // a reorder is NULL where none is needed
  dnnl_exec_arg_t arguments[TENSORS];
  dnnl_memory_t plain[TENSORS];
};

static void describe_tensors(const bench_layer *l, bool plain, dnnl_memory_desc_t *forms) {
  const dnnl_format_tag_t image = plain ? dnnl_nchw : dnnl_format_tag_any;
  const dnnl_dim_t weights[DNNL_MAX_NDIMS + 1] = {l->groups, l->filters, l->channels, l->kernel,
                                                  l->kernel};
  const int outputs = bench_outputs(l);
  forms[SOURCE] =
      describe(4, (dnnl_dims_t){1, l->groups * l->channels, l->size, l->size}, dnnl_f32, image);
  forms[WEIGHTS] = l->groups > 1 ? describe(5, weights, dnnl_f32, plain ? dnnl_goihw : image)
                                 : describe(4, weights + 1, dnnl_f32, image);
  forms[RESULT] =
      describe(4, (dnnl_dims_t){1, l->groups * l->filters, outputs, outputs}, dnnl_f32, image);
}

static dnnl_primitive_desc_t design(dnnl_engine_t engine, const bench_layer *l) {
  dnnl_memory_desc_t forms[TENSORS];
  describe_tensors(l, false, forms);
  const dnnl_dims_t pad = {bench_pad(l), bench_pad(l)};
  dnnl_primitive_desc_t result;
  must(dnnl_convolution_forward_primitive_desc_create(
      &result, engine, dnnl_forward_inference, dnnl_convolution_auto, forms[SOURCE], forms[WEIGHTS],
      NULL, forms[RESULT], (dnnl_dims_t){l->stride, l->stride},
      (dnnl_dims_t){l->dilation - 1, l->dilation - 1}, pad, pad, NULL));
  for (size_t i = 0; i < TENSORS; i++) {
    dnnl_memory_desc_destroy(forms[i]);
  }
  return result;
}

static dnnl_primitive_t reorder(dnnl_engine_t engine, const_dnnl_memory_desc_t from,
                                const_dnnl_memory_desc_t to) {
  dnnl_primitive_desc_t description;
  dnnl_primitive_t result;
  must(dnnl_reorder_primitive_desc_create(&description, from, engine, to, engine, NULL));
  must(dnnl_primitive_create(&result, description));
  dnnl_primitive_desc_destroy(description);
  return result;
}

bench_dnnl *bench_dnnl_open(const bench_layer *layer, float *src, float *weights, float *dst) {
  static const int names[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST};
  float *const values[] = {src, weights, dst};
  bench_dnnl *peer = calloc(1, sizeof *peer);
  must(peer ? dnnl_engine_create(&peer->engine, dnnl_cpu, 0) : dnnl_out_of_memory);
  must(dnnl_stream_create(&peer->stream, peer->engine, dnnl_stream_default_flags));
  dnnl_primitive_desc_t description = design(peer->engine, layer);
  must(dnnl_primitive_create(&peer->convolution, description));
  dnnl_memory_desc_t plain[TENSORS];
  describe_tensors(layer, true, plain);
  for (size_t i = 0; i < TENSORS; i++) {
    const_dnnl_memory_desc_t own =
        dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, names[i]);
    const bool same = dnnl_memory_desc_equal(own, plain[i]);
    peer->arguments[i].arg = names[i];
    must(dnnl_memory_create(&peer->plain[i], plain[i], peer->engine, values[i]));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): oneDNN's constant
    must(dnnl_memory_create(&peer->arguments[i].memory, own, peer->engine,
                            same ? values[i] : DNNL_MEMORY_ALLOCATE));
    if (!same) {
      peer->reorders[i] =
          i == RESULT ? reorder(peer->engine, own, plain[i]) : reorder(peer->engine, plain[i], own);
    }
    dnnl_memory_desc_destroy(plain[i]);
  }
  dnnl_primitive_desc_destroy(description);
  return peer;
}

static void run_reorder(const bench_dnnl *peer, size_t tensor) {
  const bool out = tensor == RESULT;
  const dnnl_exec_arg_t arguments[] = {
      {out ? DNNL_ARG_TO : DNNL_ARG_FROM, peer->plain[tensor]},
      {out ? DNNL_ARG_FROM : DNNL_ARG_TO, peer->arguments[tensor].memory}};
  if (peer->reorders[tensor]) {
    must(dnnl_primitive_execute(peer->reorders[tensor], peer->stream, 2, arguments));
  }
}

void bench_dnnl_run(void *peer) {
  const bench_dnnl *p = peer;
  run_reorder(p, SOURCE);
  run_reorder(p, WEIGHTS);
  must(dnnl_primitive_execute(p->convolution, p->stream, TENSORS, p->arguments));
  run_reorder(p, RESULT);
  must(dnnl_stream_wait(p->stream));
}

void bench_dnnl_close(bench_dnnl *peer) {
  for (size_t i = 0; i < TENSORS; i++) {
    dnnl_primitive_destroy(peer->reorders[i]);
    dnnl_memory_destroy(peer->plain[i]);
    dnnl_memory_destroy(peer->arguments[i].memory);
  }
  dnnl_primitive_destroy(peer->convolution);
  dnnl_stream_destroy(peer->stream);
  dnnl_engine_destroy(peer->engine);
  free(peer);
}
