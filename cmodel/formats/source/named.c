#include "formats/source/named.h"

#include <fnmatch.h>
#include <math.h>

#include "graph/memory.h"

typedef struct {
  weft_source *source;
  source_convention convention;
  source_named **sorted;  // by name
  size_t count, companions;
  size_t *widths;  // sorted: the filter counts of the layers that have several input channels
  size_t width_count;
  bool conv1d;  // it has GPT-2's Conv1D layers, which store IO
  weft_error *error;
} namer;

// Longer names are taken to have no companions.
enum { MAX_NAME = 2048 };

static bool matches(const char *name, const char *pattern) {
  return strlen(name) < MAX_NAME && fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// The part of the name after the last separator before `end`.
static const char *part_before(const char *name, const char *end) {
  while (end > name && end[-1] != '.' && end[-1] != '/') {
    end--;
  }
  return end;
}

// "weight" of "h.0.attn.c_proj.weight".
static const char *leaf_of(const char *name) { return part_before(name, name + strlen(name)); }

// "c_proj.weight" of it.
static const char *tail_of(const char *name) {
  const char *leaf = leaf_of(name);
  return leaf > name ? part_before(name, leaf - 1) : name;
}

static int compare_names(const void *a, const void *b) {
  return strcmp((*(source_named *const *)a)->name, (*(source_named *const *)b)->name);
}

static int compare_sizes(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

// The tensor named by the first `length` characters of `name` and then `suffix`; or NULL.
static source_named *find(const namer *file, const char *name, size_t length, const char *suffix) {
  char text[2 * MAX_NAME];
  if (length >= MAX_NAME) {
    return NULL;
  }
  snprintf(text, sizeof text, "%.*s%s", (int)length, name, suffix);
  const source_named *key = &(source_named){.name = text};
  source_named **found = bsearch(&key, file->sorted, file->count, sizeof(void *), compare_names);
  return found != NULL ? *found : NULL;
}

// 0 if the layer has none.
static size_t bias_length(const namer *file, const char *name) {
  const source_named *bias = find(file, name, (size_t)(leaf_of(name) - name), "bias");
  return bias != NULL && bias->view.rank == 1 ? bias->view.dims[0] : 0;
}

// A bias that fits the second axis, and not the first, shows that the layer is stored transposed.
// Returns its groups, or 0 if it is not.
static size_t transposed_groups(const namer *file, const source_named *tensor) {
  const size_t *dims = tensor->view.dims;
  const size_t length = bias_length(file, tensor->name);
  const size_t groups =
      dims[1] > 0 && length != dims[0] && length % dims[1] == 0 ? length / dims[1] : 0;
  return groups == 1 || (groups > 1 && tensor->view.rank > 2 && dims[0] % groups == 0) ? groups : 0;
}

static bool has_conv1d_name(const char *name) {
  return matches(tail_of(name), "@(c_attn|q_attn|c_proj|c_fc).weight*");
}

// Other models give these names to ordinary linear layers, and square ones do not show which.
static bool shows_conv1d(const namer *file, const source_named *tensor) {
  const size_t *dims = tensor->view.dims;
  if (tensor->view.rank != 2 || !has_conv1d_name(tensor->name)) {
    return false;
  }
  const source_named *scales = find(file, tensor->name, strlen(tensor->name), "_scale");
  const bool scales_columns = scales != NULL && scales->view.rank == 1 && dims[1] > 1 &&
                              scales->view.dims[0] == dims[1] && dims[1] != dims[0];
  return scales_columns || transposed_groups(file, tensor) > 0 ||
         (strstr(tensor->name, "c_attn") != NULL && dims[1] == 3 * dims[0]);
}

static bool is_embedding(const namer *file, const source_named *tensor) {
  const source_view *view = &tensor->view;
  const char *leaf = leaf_of(tensor->name);
  const bool module = matches(leaf, "weight*");
  if (view->rank != 2 && (module || view->rank != 3 || view->dims[0] != 1)) {
    return false;
  }
  const char *name = module ? tail_of(tensor->name) : leaf;
  return matches(name, "@(*embed*|?(*_)emb?([._]*)|@(wte|wpe|shared)?(.*)|relative_*bias*)") &&
         !matches(name, "@(embed_out|*unembed*|*proj*)*") &&
         !(module && bias_length(file, tensor->name) > 0);
}

// With one input channel, it is either depthwise or a network's first layer. Only the former
// follows a layer of its own width.
static bool is_depthwise(const namer *file, const source_named *tensor) {
  const size_t *dims = tensor->view.dims;
  return dims[1] == 1 &&
         (matches(tensor->name, "?(*[._/])@(dw|depthwise)*") ||
          bsearch(&dims[0], file->widths, file->width_count, sizeof *dims, compare_sizes) != NULL);
}

static source_layout keras_layout(const source_named *tensor) {
  if (tensor->view.rank == 2) {
    return SOURCE_IO;
  }
  return matches(tail_of(tensor->name), "*depthwise*")   ? SOURCE_HWCM
         : matches(tail_of(tensor->name), "*transpose*") ? SOURCE_HWOI
                                                         : SOURCE_HWIO;
}

static source_layout pytorch_layout(const namer *file, const source_named *tensor, bool weight,
                                    size_t *groups) {
  const size_t by_bias = weight ? transposed_groups(file, tensor) : 0;
  const bool transposed = by_bias > 0;
  if (tensor->view.rank == 2) {
    return transposed || (file->conv1d && has_conv1d_name(tensor->name)) ? SOURCE_IO : SOURCE_OI;
  }
  if (tensor->view.rank == 3 && !weight) {
    return SOURCE_OI;
  }
  if (transposed || matches(tail_of(tensor->name), "*@(deconv|conv?([123]d)?(_)transpose)*")) {
    *groups = transposed ? by_bias : 1;
    return SOURCE_IOHW;
  }
  *groups = is_depthwise(file, tensor) ? tensor->view.dims[0] : 1;
  return SOURCE_OIHW;
}

static source_named *find_companion(const namer *file, const char *name, const char *suffix) {
  char text[32];
  source_named *found = NULL;
  for (const char *separator = "._"; *separator != '\0' && found == NULL; separator++) {
    snprintf(text, sizeof text, "%c%s", *separator, suffix);
    found = find(file, name, strlen(name), text);
  }
  return found;
}

static source_layout choose_layout(const namer *file, const source_named *tensor, size_t *groups) {
  const source_view *view = &tensor->view;
  if (view->rank >= 2 && is_embedding(file, tensor)) {
    return SOURCE_TABLE;
  }
  if (file->convention == SOURCE_ALL_AS_STORED || view->rank < 2) {
    const source_named *scales = find_companion(file, tensor->name, "scale");
    const bool depthwise = view->rank >= 3 && view->dims[0] == 1 && scales != NULL &&
                           scales->view.rank == 1 && scales->view.dims[0] > 1;
    return depthwise ? SOURCE_1HWC : SOURCE_OHWI;
  }
  if (matches(leaf_of(tensor->name), "*kernel?(:0)")) {
    return keras_layout(tensor);
  }
  const bool weight = matches(leaf_of(tensor->name), "?(*_)weight?(_*)");
  return weight || file->convention == SOURCE_LIKE_PYTORCH
             ? pytorch_layout(file, tensor, weight, groups)
             : SOURCE_OHWI;
}

// Scales that have a row for each filter split it into equal blocks.
static bool attach_scaling(source_view *view, source_part part, const source_named *companion,
                           int filter_axis) {
  const source_view *other = &companion->view;
  if (part == SOURCE_SCALES && view->block == 0 && view->rank == 2 && other->rank == 2 &&
      other->dims[0] > 1 && other->dims[1] > 1 && view->dims[1] % other->dims[1] == 0) {
    view->block = view->dims[1] / other->dims[1];
    view->block_axis = 1;
  }
  return view->block > 0 ? source_attach(view, part, *other)
                         : source_attach_along(view, part, *other, filter_axis);
}

static bool is_integer_weight(const source_named *tensor) {
  return source_is_level(tensor->view.level_type);
}

static source_named *mask_of(const namer *file, const source_named *tensor) {
  const bool pruned = matches(tensor->name, "*_orig") && source_is_float(tensor->view.level_type);
  return pruned ? find(file, tensor->name, strlen(tensor->name) - strlen("orig"), "mask") : NULL;
}

static const char *const SCALING_NAMES[SOURCE_PARTS] = {
    [SOURCE_SCALES] = "scale", [SOURCE_ZERO_POINTS] = "zero_point"};

static source_named *companion_of(const namer *file, const source_named *tensor, source_part part) {
  if (part == SOURCE_MASK) {
    return mask_of(file, tensor);
  }
  return is_integer_weight(tensor) ? find_companion(file, tensor->name, SCALING_NAMES[part]) : NULL;
}

static source_named *block_of(const namer *file, const source_named *tensor) {
  source_named *block =
      file->convention == SOURCE_ALL_AS_STORED ? find_companion(file, tensor->name, "block") : NULL;
  return block != NULL && block->view.rank == 0 ? block : NULL;
}

// Of two axes that count filters together, the one that is not of length 1.
static int filter_axis_of(source_layout layout, const source_view *view) {
  const int rank = view->rank;
  switch (layout) {
    case SOURCE_IOHW:
      return view->dims[1] > 1;
    case SOURCE_HWOI:
      return rank - 2;
    case SOURCE_HWCM:
      return view->dims[rank - 2] > 1 ? rank - 2 : rank - 1;
    case SOURCE_OI:
    case SOURCE_TABLE:
      return rank == 3 && view->dims[0] == 1;
    default:
      return layout == SOURCE_HWIO || layout == SOURCE_1HWC || layout == SOURCE_IO ? rank - 1 : 0;
  }
}

// weft's own archives give a block's length, because blocks run across axes and may end short.
static weft_status read_block(const namer *file, const source_named *tensor, source_view *view) {
  const source_named *block = block_of(file, tensor);
  if (block == NULL) {
    return WEFT_OK;
  }
  source_matrix scalar = {.view = block->view};
  void *buffer = NULL;
  float length = 0;
  const weft_status status =
      source_inflate(file->source->state->archive, scalar.view.parts, &buffer, file->error);
  if (status == WEFT_OK) {
    source_gather(&scalar, SOURCE_VALUES, 0, 1, &length);
  }
  free(buffer);
  const size_t matrix[] = {view->rank >= 2 ? view->dims[0] : 1,
                           source_product(view->dims, view->rank >= 2, view->rank)};
  if (length >= 1 && source_reshape(view, matrix, 2)) {
    view->block = (size_t)fminf(length, (float)matrix[1]);
    view->block_axis = 1;
  }
  return status;
}

static weft_status add_weights(const namer *file, const source_named *tensor) {
  size_t groups = 1;
  const source_layout layout = choose_layout(file, tensor, &groups);
  source_view view = tensor->view;
  view.zero = SOURCE_ZERO_IS_COMMONEST;
  WEFT_TRY(read_block(file, tensor, &view));
  for (source_part part = SOURCE_MASK; part < SOURCE_PARTS; part++) {
    const source_named *companion = companion_of(file, tensor, part);
    if (companion != NULL &&
        !(part == SOURCE_MASK
              ? source_attach(&view, part, companion->view)
              : attach_scaling(&view, part, companion, filter_axis_of(layout, &view)))) {
      return source_leave_out_array(file->source, tensor->name, &view.parts[SOURCE_VALUES],
                                    "its mask, scales or zero points do not fit its shape",
                                    file->error);
    }
  }
  const char *name = tensor->name;
  if (view.parts[SOURCE_MASK].count > 0) {
    name = source_text(file->source, "%.*s", (int)(strlen(name) - strlen("_orig")), name);
  }
  return source_add(file->source, name, &view, layout, groups, file->error);
}

static weft_status add_tensor(const namer *file, const source_named *tensor) {
  const char *leaf = leaf_of(tensor->name);
  const source_array *values = &tensor->view.parts[SOURCE_VALUES];
  if (file->count - file->companions == 1 ||
      (file->convention == SOURCE_ALL_AS_STORED && is_integer_weight(tensor))) {
    return add_weights(file, tensor);
  }
  const bool narrow_layer = tensor->view.rank >= 2 && tensor->view.dims[1] > 1 &&
                            matches(leaf, "@(weight?(_orig)|kernel?(:0))");
  const bool single_output = tensor->view.rank >= 2 && matches(leaf, "kernel?(:0)");
  if (source_view_is_vector(&tensor->view) && !narrow_layer && !single_output) {
    return source_leave_out_array(file->source, tensor->name, values, NULL, file->error);
  }
  if (matches(leaf, "?(*_)@(bias|mask|cached|scale|scales|scale_inv|zero_point)")) {
    return source_leave_out_array(file->source, tensor->name, values,
                                  "a mask, bias or other buffer, by its name", file->error);
  }
  return add_weights(file, tensor);
}

static void take(namer *file, source_named *companion) {
  if (companion != NULL) {
    file->companions += !companion->taken;
    companion->taken = true;
  }
}

static void list_widths(namer *file, const source_named *items) {
  for (size_t i = 0; i < file->count; i++) {
    const source_view *view = &items[i].view;
    if (view->rank >= 2 && view->dims[1] > 1) {
      const size_t groups = transposed_groups(file, &items[i]);
      file->widths[file->width_count++] = groups > 0 ? groups * view->dims[1] : view->dims[0];
    }
  }
  qsort(file->widths, file->width_count, sizeof *file->widths, compare_sizes);
}

static weft_status survey(namer *file, source_named *items) {
  for (size_t i = 0; i < file->count; i++) {
    file->sorted[i] = &items[i];
  }
  qsort(file->sorted, file->count, sizeof(void *), compare_names);
  list_widths(file, items);
  for (size_t i = 0; i < file->count; i++) {
    if (i > 0 && compare_names(&file->sorted[i - 1], &file->sorted[i]) == 0) {
      return WEFT_FAIL(file->error, WEFT_ERR_FORMAT, "two tensors are named '%s'",
                       file->sorted[i]->name);
    }
    file->conv1d = file->conv1d || shows_conv1d(file, &items[i]);
    take(file, block_of(file, &items[i]));
    for (source_part part = SOURCE_MASK; part < SOURCE_PARTS; part++) {
      take(file, companion_of(file, &items[i], part));
    }
  }
  return WEFT_OK;
}

weft_status source_add_named(weft_source *source, source_names names, source_convention convention,
                             weft_error *error) {
  namer file = {.source = source,
                .convention = convention,
                .sorted = weft_allocate(names.count, sizeof(void *)),
                .count = names.count,
                .widths = weft_allocate(names.count, sizeof(size_t)),
                .error = error};
  weft_status status =
      file.sorted && file.widths ? survey(&file, names.items) : WEFT_OUT_OF_MEMORY(error);
  for (size_t i = 0; i < names.count && status == WEFT_OK; i++) {
    status = names.items[i].taken ? WEFT_OK : add_tensor(&file, &names.items[i]);
  }
  free(file.sorted);
  free(file.widths);
  return status;
}
