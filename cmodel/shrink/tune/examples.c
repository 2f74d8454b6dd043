#include "shrink/tune/examples.h"

#include "datapath/elements.h"
#include "shrink/tune/forward.h"

static const float TEMPERATURE = 2;
enum { MAX_IMAGE_CHANNELS = 4, SHIFT_DIVISOR = 8 };

// An input as planes of pixels. One that is no image is a single pixel.
typedef struct {
  int32_t planes, height, width, depth;
} picture;

static picture picture_of(const weft_shape *shape) {
  const int32_t *d = shape->dims;
  if (shape->rank == 4 && d[3] <= MAX_IMAGE_CHANNELS) {
    return (picture){d[0], d[1], d[2], d[3]};
  }
  if (shape->rank == 4 && d[1] <= MAX_IMAGE_CHANNELS) {
    return (picture){d[0] * d[1], d[2], d[3], 1};
  }
  return (picture){1, 1, 1, (int32_t)weft_shape_elements(shape)};
}

typedef struct {
  size_t start;  // of the row, in elements
  int32_t down, right;
  bool mirrored;
} placement;

static placement random_placement(picture p, size_t start, weft_random *random) {
  placement place = {.start = start};
  place.down = weft_random_range(random, -p.height / SHIFT_DIVISOR, p.height / SHIFT_DIVISOR);
  place.right = weft_random_range(random, -p.width / SHIFT_DIVISOR, p.width / SHIFT_DIVISOR);
  // An image that is not square is likely a spectrogram, whose mirror image is nothing real.
  place.mirrored = weft_random_percent(random, 50) && p.height == p.width;
  return place;
}

// The edge pixels repeat.
static size_t pixel_at(picture p, placement place, int32_t plane, int32_t y, int32_t x) {
  y = weft_clamp_to(y - place.down, 0, p.height - 1);
  x = weft_clamp_to((place.mirrored ? p.width - 1 - x : x) - place.right, 0, p.width - 1);
  return place.start + (((size_t)plane * p.height + y) * p.width + x) * p.depth;
}

static void blend_pixel(const weft_array *rows, size_t a, size_t b, float share, size_t depth,
                        void *out, size_t at) {
  for (size_t c = 0; c < depth; c++) {
    if (rows->type == WEFT_FLOAT32) {
      const float *data = rows->data;
      ((float *)out)[at + c] = data[a + c] + share * (data[b + c] - data[a + c]);
    } else {
      const int32_t first = weft_load(rows->type, rows->data, a + c);
      const int32_t difference = weft_load(rows->type, rows->data, b + c) - first;
      ((uint8_t *)out)[at + c] =
          (uint8_t)(first + (int32_t)(share * (float)difference + 256.5F) - 256);
    }
  }
}

void weft_load_blend(const weft_graph *graph, const weft_samples *samples, size_t row, size_t other,
                     weft_random *random, void *const *tensors) {
  weft_load_row(graph, samples, row, tensors);
  // Mostly small shares, which keep the blend near real inputs.
  const float uniform = (float)weft_random_range(random, 0, 1000) / 1000;
  const float share = uniform * uniform / 2;
  for (size_t i = 0; i < graph->input_count; i++) {
    const weft_tensor *tensor = &graph->tensors[graph->inputs[i]];
    if (!weft_is_8bit(tensor->type) && tensor->type != WEFT_FLOAT32) {
      continue;
    }
    const picture p = picture_of(&tensor->shape);
    const size_t count = weft_shape_elements(&tensor->shape);
    const placement a = random_placement(p, row * count, random);
    const placement b = random_placement(p, other * count, random);
    size_t at = 0;
    for (int32_t plane = 0; plane < p.planes; plane++) {
      for (int32_t y = 0; y < p.height; y++) {
        for (int32_t x = 0; x < p.width; x++, at += (size_t)p.depth) {
          blend_pixel(&samples->inputs[i], pixel_at(p, a, plane, y, x), pixel_at(p, b, plane, y, x),
                      share, (size_t)p.depth, tensors[graph->inputs[i]], at);
        }
      }
    }
  }
}

static size_t judged_tensor(const weft_graph *graph, size_t output) {
  bool before_softmax = false;
  return weft_judged_tensor(graph, output, &before_softmax);
}

size_t weft_judged_elements(const weft_graph *graph) {
  size_t count = 0;
  for (size_t o = 0; o < graph->output_count; o++) {
    count += weft_shape_elements(&graph->tensors[judged_tensor(graph, o)].shape);
  }
  return count;
}

void weft_judged_values(const weft_graph *graph, void *const *tensors, float *values) {
  for (size_t o = 0; o < graph->output_count; o++) {
    const size_t judged = judged_tensor(graph, o);
    weft_real_values(&graph->tensors[judged], tensors[judged], values);
    values += weft_shape_elements(&graph->tensors[judged].shape);
  }
}

// The Kullback-Leibler divergence of softened classes, times the temperature squared.
static void add_distillation(const float *logits, float *wanted, size_t classes, float *scratch,
                             float *gradient) {
  weft_soften(logits, classes, TEMPERATURE, scratch);
  weft_soften(wanted, classes, TEMPERATURE, wanted);
  for (size_t c = 0; c < classes; c++) {
    gradient[c] += TEMPERATURE * (scratch[c] - wanted[c]);
  }
}

static void add_cross_entropy(const float *logits, size_t label, size_t classes, float *scratch,
                              float *gradient) {
  weft_soften(logits, classes, 1, scratch);
  for (size_t c = 0; c < classes; c++) {
    gradient[c] += scratch[c] - (c == label ? 1.0F : 0.0F);
  }
}

static void add_squared_error(const float *values, const float *wanted, size_t count,
                              float *gradient) {
  for (size_t i = 0; i < count; i++) {
    gradient[i] += (values[i] - wanted[i]) / (float)count;
  }
}

void weft_seed_loss(const weft_backward *pass, float *wanted, const weft_array *labels, size_t row,
                    float *scratch) {
  const weft_graph *graph = pass->graph;
  for (size_t o = 0; o < graph->output_count; o++) {
    bool before_softmax = false;
    const size_t judged = weft_judged_tensor(graph, o, &before_softmax);
    const weft_shape *shape = &graph->tensors[judged].shape;
    const size_t count = weft_shape_elements(shape);
    const float *values = pass->values[judged];
    float *gradient = pass->gradients[judged];
    if (gradient != NULL && wanted != NULL && !before_softmax) {
      add_squared_error(values, wanted, count, gradient);
    }
    for (size_t i = 0; gradient != NULL && wanted != NULL && before_softmax && i < count;
         i += weft_row_length(shape)) {
      add_distillation(values + i, wanted + i, weft_row_length(shape), scratch, gradient + i);
    }
    const size_t examples = shape->rank > 1 ? (size_t)shape->dims[0] : 1;
    for (size_t e = 0; gradient != NULL && labels != NULL && o == 0 && e < examples; e++) {
      const size_t classes = count / examples;
      add_cross_entropy(values + e * classes,
                        (size_t)weft_element(labels->type, labels->data, row * examples + e),
                        classes, scratch, gradient + e * classes);
    }
    wanted = wanted != NULL ? wanted + count : NULL;
  }
}
