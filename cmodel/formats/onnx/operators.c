// The ONNX operators that weft runs.
#include <string.h>

#include "formats/onnx/import.h"

#define NO_OP WEFT_OP_RESHAPE

static const onnx_rule STANDARD[] = {
    {"Conv", onnx_read_conv, 2, NO_OP},
    {"Gemm", onnx_read_gemm, 2, NO_OP},
    {"MatMul", onnx_read_matmul, 2, NO_OP},
    {"BatchNormalization", onnx_read_batch_norm, 5, NO_OP},
    {"Add", onnx_read_binary, 2, WEFT_OP_ADD},
    {"Sum", onnx_read_binary, 1, WEFT_OP_ADD},
    {"Sub", onnx_read_binary, 2, WEFT_OP_SUB},
    {"Mul", onnx_read_binary, 2, WEFT_OP_MUL},
    {"Div", onnx_read_divide, 2, WEFT_OP_MUL},
    {"Max", onnx_read_binary, 1, WEFT_OP_MAXIMUM},
    {"Min", onnx_read_binary, 1, WEFT_OP_MINIMUM},
    {"PRelu", onnx_read_binary, 2, WEFT_OP_PRELU},
    {"Pow", onnx_read_power, 2, NO_OP},
    {"Relu", onnx_read_table, 1, WEFT_OP_RELU},
    {"LeakyRelu", onnx_read_table, 1, WEFT_OP_LEAKY_RELU},
    {"HardSwish", onnx_read_table, 1, WEFT_OP_HARD_SWISH},
    {"Gelu", onnx_read_table, 1, WEFT_OP_GELU},
    {"Exp", onnx_read_table, 1, WEFT_OP_EXP},
    {"Sigmoid", onnx_read_table, 1, WEFT_OP_LOGISTIC},
    {"Tanh", onnx_read_table, 1, WEFT_OP_TANH},
    {"Clip", onnx_read_clip, 1, NO_OP},
    {"HardSigmoid", onnx_read_hard_sigmoid, 1, NO_OP},
    {"Abs", onnx_read_function, 1, NO_OP},
    {"Elu", onnx_read_function, 1, NO_OP},
    {"Erf", onnx_read_function, 1, NO_OP},
    {"Mish", onnx_read_function, 1, NO_OP},
    {"Neg", onnx_read_function, 1, NO_OP},
    {"Reciprocal", onnx_read_function, 1, NO_OP},
    {"Softplus", onnx_read_function, 1, NO_OP},
    {"Sqrt", onnx_read_function, 1, NO_OP},
    {"Swish", onnx_read_function, 1, NO_OP},
    {"Softmax", onnx_read_softmax, 1, WEFT_OP_SOFTMAX},
    {"LogSoftmax", onnx_read_softmax, 1, WEFT_OP_LOG_SOFTMAX},
    {"AveragePool", onnx_read_pool, 1, WEFT_OP_AVERAGE_POOL},
    {"MaxPool", onnx_read_pool, 1, WEFT_OP_MAX_POOL},
    {"GlobalAveragePool", onnx_read_global_pool, 1, WEFT_OP_AVERAGE_POOL},
    {"GlobalMaxPool", onnx_read_global_pool, 1, WEFT_OP_MAX_POOL},
    {"ReduceMean", onnx_read_reduction, 1, WEFT_OP_MEAN},
    {"ReduceSum", onnx_read_reduction, 1, WEFT_OP_SUM},
    {"ReduceMax", onnx_read_reduction, 1, WEFT_OP_REDUCE_MAX},
    {"ReduceMin", onnx_read_reduction, 1, WEFT_OP_REDUCE_MIN},
    {"ArgMax", onnx_read_reduction, 1, WEFT_OP_ARG_MAX},
    {"ArgMin", onnx_read_reduction, 1, WEFT_OP_ARG_MIN},
    {"Resize", onnx_read_resize, 1, NO_OP},
    {"Upsample", onnx_read_resize, 1, NO_OP},
    {"Identity", onnx_read_identity, 1, NO_OP},
    {"Dropout", onnx_read_dropout, 1, NO_OP},
    {"Reshape", onnx_read_reshape, 1, NO_OP},
    {"Flatten", onnx_read_flatten, 1, NO_OP},
    {"Squeeze", onnx_read_squeeze, 1, NO_OP},
    {"Unsqueeze", onnx_read_unsqueeze, 1, NO_OP},
    {"Transpose", onnx_read_transpose, 1, NO_OP},
    {"DepthToSpace", onnx_read_depth_to_space, 1, NO_OP},
    {"SpaceToDepth", onnx_read_space_to_depth, 1, NO_OP},
    {"Slice", onnx_read_slice, 1, NO_OP},
    {"Split", onnx_read_split, 1, NO_OP},
    {"Gather", onnx_read_gather, 2, NO_OP},
    {"Concat", onnx_read_concat, 1, NO_OP},
    {"Pad", onnx_read_pad, 1, NO_OP},
    {"Cast", onnx_read_cast, 1, NO_OP},
    {"CastLike", onnx_read_cast, 2, NO_OP},
    {"Constant", onnx_read_constant, 0, NO_OP},
    {"Shape", onnx_read_shape, 1, NO_OP},
    {"ConstantOfShape", onnx_read_constant_of_shape, 1, NO_OP},
    {"Expand", onnx_read_expand, 2, NO_OP},
    {"ReduceProd", onnx_read_product, 1, NO_OP},
    {"Ceil", onnx_read_only_constants, 1, NO_OP},
    {"Equal", onnx_read_only_constants, 2, NO_OP},
    {"Floor", onnx_read_only_constants, 1, NO_OP},
    {"Mod", onnx_read_only_constants, 2, NO_OP},
    {"Where", onnx_read_only_constants, 3, NO_OP},
    {"QuantizeLinear", onnx_read_quantise, 2, NO_OP},
    {"DequantizeLinear", onnx_read_dequantise, 2, NO_OP},
    {"DynamicQuantizeLinear", onnx_read_dynamic_quantise, 1, NO_OP},
    {"QLinearConv", onnx_read_qlinear, 8, NO_OP},
    {"QLinearMatMul", onnx_read_qlinear, 8, NO_OP},
    {"ConvInteger", onnx_read_integer, 2, WEFT_OP_CONV},
    {"MatMulInteger", onnx_read_integer, 2, WEFT_OP_FULLY_CONNECTED},
    {0},
};

// ONNX Runtime's domain, com.microsoft.
static const onnx_rule MICROSOFT[] = {
    {"QuantizeLinear", onnx_read_quantise, 2, NO_OP},
    {"DequantizeLinear", onnx_read_dequantise, 2, NO_OP},
    {"QGemm", onnx_read_qlinear, 2, NO_OP},
    {"QLinearAdd", onnx_read_qlinear, 2, NO_OP},
    {"QLinearAveragePool", onnx_read_qlinear, 2, NO_OP},
    {"QLinearConcat", onnx_read_qlinear_concat, 4, NO_OP},
    {"QLinearConv", onnx_read_qlinear, 8, NO_OP},
    {"QLinearGlobalAveragePool", onnx_read_qlinear, 2, NO_OP},
    {"QLinearLeakyRelu", onnx_read_qlinear, 2, NO_OP},
    {"QLinearMul", onnx_read_qlinear, 2, NO_OP},
    {"QLinearReduceMean", onnx_read_qlinear, 2, NO_OP},
    {"QLinearSigmoid", onnx_read_qlinear, 2, NO_OP},
    {"QLinearSoftmax", onnx_read_qlinear, 2, NO_OP},
    {"Gelu", onnx_read_table, 1, WEFT_OP_GELU},
    {"QuickGelu", onnx_read_function, 1, NO_OP},
    {0},
};

const onnx_rule *onnx_find_rule(const char *domain, const char *name) {
  const onnx_rule *rule = weft_onnx_default_domain(domain)       ? STANDARD
                          : strcmp(domain, "com.microsoft") == 0 ? MICROSOFT
                                                                 : NULL;
  for (; rule != NULL && rule->name != NULL; rule++) {
    if (strcmp(rule->name, name) == 0) {
      return rule;
    }
  }
  return NULL;
}
