#include "formats/tflite/access.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>

#include "tflite_generated.h"
#include "weft/tflite.h"

static_assert(FLATBUFFERS_LITTLEENDIAN, "vectors and tensors are read in place");

namespace {

namespace fb = weft_tflite;

template <typename T>
size_t Count(const flatbuffers::Vector<T> *vector) {
  return vector != nullptr ? vector->size() : 0;
}

template <typename T>
auto At(const flatbuffers::Vector<T> *vector, size_t index) {
  return vector->Get(static_cast<flatbuffers::uoffset_t>(index));
}

tflite_list List(const flatbuffers::Vector<int32_t> *vector) {
  return {vector != nullptr ? vector->data() : nullptr, Count(vector)};
}

const fb::Subgraph *Subgraph(const tflite_file *file, size_t index) {
  return At(fb::GetModel(file->bytes)->subgraphs(), index);
}

std::optional<weft_dtype> Dtype(fb::TensorType type) {
  using T = fb::TensorType;
  static constexpr std::pair<T, weft_dtype> kTypes[] = {
      {T::INT8, WEFT_INT8},       {T::UINT8, WEFT_UINT8},     {T::INT16, WEFT_INT16},
      {T::UINT16, WEFT_UINT16},   {T::INT32, WEFT_INT32},     {T::UINT32, WEFT_UINT32},
      {T::INT64, WEFT_INT64},     {T::UINT64, WEFT_UINT64},   {T::FLOAT16, WEFT_FLOAT16},
      {T::FLOAT32, WEFT_FLOAT32}, {T::FLOAT64, WEFT_FLOAT64}, {T::BOOL, WEFT_BOOL}};
  for (const auto &[theirs, ours] : kTypes) {
    if (type == theirs) {
      return ours;
    }
  }
  return std::nullopt;
}

weft_status FindBuffer(const tflite_file *file, uint32_t index, weft_tensor *tensor, size_t *size,
                       weft_error *error) {
  const auto *buffers = fb::GetModel(file->bytes)->buffers();
  if (index >= Count(buffers)) {
    return index == 0 ? WEFT_OK
                      : WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%.200s' names missing buffer %u",
                                  tensor->name, index);
  }
  const fb::Buffer *buffer = buffers->Get(index);
  const bool outside = buffer->offset() > 1;
  if (outside &&
      (buffer->offset() > file->size || buffer->size() > file->size - buffer->offset())) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "the file is truncated: tensor '%.200s' lies past its end", tensor->name);
  }
  *size = outside ? buffer->size() : Count(buffer->data());
  if (*size > 0) {
    tensor->constant =
        const_cast<uint8_t *>(outside ? file->bytes + buffer->offset() : buffer->data()->data());
  }
  return WEFT_OK;
}

weft_status FindData(const tflite_file *file, uint32_t index, weft_tensor *tensor,
                     weft_error *error) {
  size_t size = 0;
  WEFT_TRY(FindBuffer(file, index, tensor, &size, error));
  if (size > 0 && size < weft_tensor_bytes(tensor)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "tensor '%.200s' has %zu bytes, too few for %s %s",
                     tensor->name, size, weft_shape_format(&tensor->shape).text,
                     weft_dtype_name(tensor->type));
  }
  return WEFT_OK;
}

weft_status ReadQuantisation(const fb::Quantisation &source, tflite_tensor *out,
                             weft_error *error) {
  if (source.details_type() != 0) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED,
                     "tensor '%.200s' has blockwise or custom quantisation", out->tensor.name);
  }
  out->axis = source.axis();
  out->scale_count = Count(source.scales());
  out->zero_point_count = Count(source.zero_points());
  if (out->scale_count > 0) {
    out->scales = source.scales()->data();
    out->tensor.scale = out->scales[0];
  }
  if (out->zero_point_count > 0) {
    out->zero_points = source.zero_points()->Data();
    out->tensor.zero_point = tflite_zero_point(out, 0);
  }
  return WEFT_OK;
}

template <typename T>
void ReadActivation(const T *source, tflite_options *out) {
  if (source != nullptr) {
    out->activation = static_cast<int32_t>(source->activation());
  }
}

template <typename T>
void ReadWindow(const T *source, tflite_options *out) {
  if (source == nullptr) {
    return;
  }
  ReadActivation(source, out);
  out->padding = static_cast<int32_t>(source->padding());
  out->stride_y = source->stride_y();
  out->stride_x = source->stride_x();
  if constexpr (std::is_same_v<T, fb::Pool2DOptions>) {
    out->height = source->height();
    out->width = source->width();
    out->dilation_y = out->dilation_x = 1;
  } else {
    out->dilation_y = source->dilation_y();
    out->dilation_x = source->dilation_x();
  }
}

template <typename T>
void ReadResize(const T *source, tflite_options *out) {
  if (source != nullptr) {
    out->align_corners = source->align_corners();
    out->half_pixel_centres = source->half_pixel_centres();
  }
}

// Copies one field if the operator has options of type T.
template <typename T, typename Value, typename Field>
void Read(const fb::Operator &op, Value (T::*get)() const, Field *field) {
  if (const T *options = op.options_as<T>()) {
    if constexpr (std::is_same_v<Field, tflite_list>) {
      *field = List((options->*get)());
    } else {
      *field = static_cast<Field>((options->*get)());
    }
  }
}

tflite_options ReadOptions(const fb::Operator &op) {
  tflite_options out{};
  ReadWindow(op.options_as_Conv2DOptions(), &out);
  ReadWindow(op.options_as_DepthwiseConv2DOptions(), &out);
  ReadWindow(op.options_as_Pool2DOptions(), &out);
  ReadResize(op.options_as_ResizeBilinearOptions(), &out);
  ReadResize(op.options_as_ResizeNearestNeighborOptions(), &out);
  Read(op, &fb::AddOptions::activation, &out.activation);
  Read(op, &fb::SubOptions::activation, &out.activation);
  Read(op, &fb::MulOptions::activation, &out.activation);
  Read(op, &fb::FullyConnectedOptions::activation, &out.activation);
  Read(op, &fb::FullyConnectedOptions::weights_format, &out.shuffled);
  Read(op, &fb::FullyConnectedOptions::keep_rank, &out.keep_rank);
  Read(op, &fb::ReducerOptions::keep_rank, &out.keep_rank);
  Read(op, &fb::ConcatenationOptions::activation, &out.activation);
  Read(op, &fb::ConcatenationOptions::axis, &out.axis);
  Read(op, &fb::PackOptions::axis, &out.axis);
  Read(op, &fb::UnpackOptions::axis, &out.axis);
  Read(op, &fb::SpaceToDepthOptions::block_size, &out.block_size);
  Read(op, &fb::DepthToSpaceOptions::block_size, &out.block_size);
  Read(op, &fb::BatchMatMulOptions::adjoint_x, &out.adjoint[0]);
  Read(op, &fb::BatchMatMulOptions::adjoint_y, &out.adjoint[1]);
  Read(op, &fb::SoftmaxOptions::beta, &out.factor);
  Read(op, &fb::LeakyReluOptions::slope, &out.factor);
  Read(op, &fb::GeluOptions::approximate, &out.approximate);
  Read(op, &fb::ReshapeOptions::shape, &out.list);
  Read(op, &fb::SqueezeOptions::axes, &out.list);
  Read(op, &fb::StridedSliceOptions::begin_mask, &out.begin_mask);
  Read(op, &fb::StridedSliceOptions::end_mask, &out.end_mask);
  Read(op, &fb::StridedSliceOptions::ellipsis_mask, &out.ellipsis_mask);
  Read(op, &fb::StridedSliceOptions::new_axis_mask, &out.new_axis_mask);
  Read(op, &fb::StridedSliceOptions::shrink_axis_mask, &out.shrink_axis_mask);
  Read(op, &fb::StridedSliceOptions::end_is_offset, &out.end_is_offset);
  return out;
}

void Name(const fb::OperatorCode &source, tflite_operator *op) {
  const auto code = std::max(source.code(), static_cast<fb::Builtin>(source.short_code()));
  const char *name = fb::EnumNameBuiltin(code);
  if (code == fb::Builtin::CUSTOM) {
    std::snprintf(op->name, sizeof op->name, "CUSTOM %s",
                  flatbuffers::GetCstring(source.custom_name()));
  } else if (name[0] != '\0') {
    std::snprintf(op->name, sizeof op->name, "%s", name);
  } else {
    std::snprintf(op->name, sizeof op->name, "builtin %d", static_cast<int>(code));
  }
}

}  // namespace

bool weft_is_tflite(const void *bytes, size_t size) {
  return size >= 8 && fb::ModelBufferHasIdentifier(bytes);
}

weft_status tflite_open(const void *bytes, size_t size, tflite_file *file, weft_error *error) {
  if (size == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the file is empty");
  }
  if (!weft_is_tflite(bytes, size)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "not a TFLite model: it lacks the identifier TFL3");
  }
  if (reinterpret_cast<uintptr_t>(bytes) % 8 != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "a model's bytes must be aligned to 8");
  }
  *file = {static_cast<const uint8_t *>(bytes), size, 0};
  // Only buffers given by offset lie past a FlatBuffer's largest size.
  flatbuffers::Verifier verifier(file->bytes, std::min<size_t>(size, INT32_MAX - 1));
  if (!fb::VerifyModelBuffer(verifier)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the TFLite model is truncated or damaged");
  }
  const fb::Model *model = fb::GetModel(bytes);
  if (model->version() != 3) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "unknown TFLite schema version %u",
                     model->version());
  }
  file->subgraph_count = Count(model->subgraphs());
  if (file->subgraph_count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "the TFLite model has no subgraph");
  }
  return WEFT_OK;
}

tflite_subgraph tflite_get_subgraph(const tflite_file *file, size_t index) {
  const fb::Subgraph *source = Subgraph(file, index);
  return {file,
          index,
          Count(source->tensors()),
          Count(source->operators()),
          List(source->inputs()),
          List(source->outputs())};
}

weft_status tflite_get_operator(const tflite_subgraph *subgraph, size_t index, tflite_operator *op,
                                weft_error *error) {
  const fb::Operator *source = At(Subgraph(subgraph->file, subgraph->index)->operators(), index);
  const auto *codes = fb::GetModel(subgraph->file->bytes)->codes();
  if (source->code_index() >= Count(codes)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "operator %zu names missing operator code %u", index,
                     source->code_index());
  }
  *op = {"", List(source->inputs()), List(source->outputs()), ReadOptions(*source)};
  Name(*codes->Get(source->code_index()), op);
  return WEFT_OK;
}

weft_status tflite_get_tensor(const tflite_subgraph *subgraph, int32_t index, tflite_tensor *tensor,
                              weft_error *error) {
  if (index < 0 || static_cast<size_t>(index) >= subgraph->tensor_count) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT, "there is no tensor %d", index);
  }
  const fb::Tensor *source = At(Subgraph(subgraph->file, subgraph->index)->tensors(), index);
  *tensor = {};
  weft_tensor *plain = &tensor->tensor;
  plain->name = const_cast<char *>(flatbuffers::GetCstring(source->name()));
  const std::optional<weft_dtype> type = Dtype(source->type());
  if (!type.has_value()) {
    return WEFT_FAIL(error, WEFT_ERR_UNSUPPORTED, "tensor '%.200s' has unsupported type %d %s",
                     plain->name, static_cast<int>(source->type()),
                     fb::EnumNameTensorType(source->type()));
  }
  plain->type = *type;
  const tflite_list dims = List(source->shape());
  if (dims.count > WEFT_MAX_RANK) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "tensor '%.200s' is past the limit of %d axes",
                     plain->name, WEFT_MAX_RANK);
  }
  plain->shape.rank = static_cast<int32_t>(dims.count);
  std::copy_n(dims.values, dims.count, plain->shape.dims);
  if (source->quantisation() != nullptr) {
    WEFT_TRY(ReadQuantisation(*source->quantisation(), tensor, error));
  }
  tensor->sparse = source->sparsity() != nullptr;
  return tensor->sparse ? WEFT_OK : FindData(subgraph->file, source->buffer(), plain, error);
}

weft_status tflite_get_stored(const tflite_subgraph *subgraph, int32_t index, tflite_stored *stored,
                              weft_error *error) {
  const fb::Tensor *source = At(Subgraph(subgraph->file, subgraph->index)->tensors(), index);
  *stored = {{}, fb::EnumNameTensorType(source->type()), 0, nullptr};
  weft_tensor *plain = &stored->plain.tensor;
  plain->name = const_cast<char *>(flatbuffers::GetCstring(source->name()));
  const tflite_list dims = List(source->shape());
  plain->shape.rank = static_cast<int32_t>(std::min<size_t>(dims.count, WEFT_MAX_RANK));
  std::copy_n(dims.values, plain->shape.rank, plain->shape.dims);
  if (dims.count > WEFT_MAX_RANK) {
    stored->obstacle = "past the limit of 6 axes";
  } else if (source->sparsity() != nullptr) {
    stored->obstacle = "in TFLite's sparse form: convert without it";
  } else if (source->quantisation() != nullptr &&
             ReadQuantisation(*source->quantisation(), &stored->plain, nullptr) != WEFT_OK) {
    stored->obstacle = "it has blockwise or custom quantisation";
  }
  return FindBuffer(subgraph->file, source->buffer(), plain, &stored->size, error);
}

int32_t tflite_zero_point(const tflite_tensor *tensor, size_t index) {
  int64_t value;  // the verifier accepts such a vector aligned to 4
  std::memcpy(&value, static_cast<const char *>(tensor->zero_points) + index * sizeof value,
              sizeof value);
  return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
}
