/* XLA's convolution calls of cuDNN and MIOpen, which share their targets. Each has the attributes of the forward
 * convolution. A gradient is another convolution, whose attributes are derived from those. */
#include <math.h>

#include "base/hlo/conv_dimensions.h"
#include "runtime/compute/compilers.h"

enum { INPUT = TUTTI_CONV_INPUT, KERNEL = TUTTI_CONV_KERNEL, OUTPUT = TUTTI_CONV_OUTPUT };
enum { NONE, RELU = 2, RELU6, ELU = 7, LEAKY_RELU };
static const char *const activations[] = {"kNone", "kSigmoid",  "kRelu", "kRelu6",     "kReluX",
                                          "kTanh", "kBandPass", "kElu",  "kLeakyRelu", NULL};

typedef struct cudnn_call {
  tutti_compiled_op convolution; /* Its scratch comes first. */
  tutti_transpose regrouping;    /* Makes the kernel of an input's gradient. */
  int64_t kernel, sums;          /* In the scratch, or -1 if they are not needed. */
  int64_t feature_stride;
  double scale, side_scale, slope;
  int activation;
} cudnn_call;

static double activated(const cudnn_call *params, double x) {
  if (params->activation == RELU6 && x > 6) return 6;
  if (params->activation == NONE || !(x < 0)) return x;
  return params->activation == ELU ? expm1(x) : params->activation == LEAKY_RELU ? x * params->slope : 0;
}

static double element(const tutti_shape *shape, const char *array, int64_t index) {
  double value;
  tutti_elements_convert(shape->type, array + index * tutti_type_size(shape->type), TUTTI_F64, (char *)&value, 1);
  return value;
}

/* The result is activation(scale * convolution + bias + side_scale * side input). */
static void run_call(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const cudnn_call *params = compiled->params;
  const tutti_compute_op *op = compiled->op;
  const tutti_shape *result = op->shape->members[0], *const *operands = op->operand_shapes;
  char *sums = params->sums < 0 ? frame->outputs[0] : frame->scratch + params->sums;
  if (params->kernel >= 0) tutti_eval_transpose(&params->regrouping, frame->inputs[1], frame->scratch + params->kernel);
  const char *factors[] = {frame->inputs[0], params->kernel < 0 ? frame->inputs[1] : frame->scratch + params->kernel};
  params->convolution.run(&params->convolution, &(tutti_frame){factors, &sums, .scratch = frame->scratch});
  for (int64_t i = 0; params->sums >= 0 && i < result->elements; i++) {
    double x = params->scale * element(params->convolution.op->shape, sums, i);
    if (op->operand_count > 2)
      x += element(operands[2], frame->inputs[2], i / params->feature_stride % operands[2]->elements);
    if (op->operand_count > 3) x += params->side_scale * element(operands[3], frame->inputs[3], i);
    tutti_numbers_store(result->type, &(tutti_number){.f = activated(params, x)}, frame->outputs[0], i, 1);
  }
  memset(frame->outputs[1], 0, (size_t)tutti_plain_bytes(op->shape->members[1]));
}

/* The forward convolution, whichever of its arrays the call computes. */
typedef struct geometry {
  const tutti_shape *shapes[TUTTI_CONV_ARRAYS];
  tutti_conv_dimensions numbers[TUTTI_CONV_ARRAYS];
  tutti_window windows[TUTTI_MAX_RANK];
  int64_t groups;
} geometry;

static int64_t span_of(const geometry *forward, int array, int dimension, int64_t step) {
  return (forward->shapes[array]->dims[forward->numbers[array].spatial.at[dimension]] - 1) * step + 1;
}

static tutti_window gradient_window(const geometry *forward, int computed, int i) {
  const tutti_window *own = &forward->windows[i];
  const int64_t input = span_of(forward, INPUT, i, own->base_dilation),
                kernel = span_of(forward, KERNEL, i, own->window_dilation),
                output = span_of(forward, OUTPUT, i, own->stride);
  if (computed == INPUT)
    return (tutti_window){own->size,   own->base_dilation,  kernel - 1 - own->low, input + own->low - output,
                          own->stride, own->window_dilation};
  return (tutti_window){span_of(forward, OUTPUT, i, 1),         own->window_dilation, own->low,
                        kernel + output - 1 - own->low - input, own->base_dilation,   own->stride};
}

static char *window_text(const geometry *forward, int computed) {
  static const char *const names[] = {"{size=", " stride=", " pad=", " lhs_dilate=", " rhs_dilate=", " rhs_reversal="};
  GString *text = g_string_new(forward->numbers->spatial.count ? NULL : "{");
  for (size_t part = 0; part < G_N_ELEMENTS(names); part++)
    for (int i = 0; i < forward->numbers->spatial.count; i++) {
      const tutti_window window = gradient_window(forward, computed, i);
      const int64_t values[] = {window.size,          window.stride,          window.low,
                                window.base_dilation, window.window_dilation, computed == INPUT};
      g_string_append_printf(text, "%s%" PRId64, i ? "x" : names[part], values[part]);
      if (strstr(names[part], "pad")) g_string_append_printf(text, "_%" PRId64, window.high);
    }
  return g_string_free(g_string_append_c(text, '}'), FALSE);
}

/* `letters` has the labels of the array's `batch` and `feature`. */
static char *labels_of(tutti_arena *arena, const geometry *forward, int array, const char *letters) {
  const tutti_conv_dimensions *own = &forward->numbers[array];
  char *labels = memset(tutti_arena_new(arena, char, (size_t)forward->shapes[array]->rank + 1), '?',
                        (size_t)forward->shapes[array]->rank);
  labels[own->batch] = letters[0];
  labels[own->feature] = letters[1];
  for (int i = 0; i < own->spatial.count; i++) labels[own->spatial.at[i]] = (char)('0' + i);
  return labels;
}

/* An input's gradient swaps the kernel's features within each group: [group, o][i] becomes [o][group, i]. */
static const tutti_shape *regroup_kernel(tutti_evaluator *evaluator, const geometry *forward,
                                         tutti_transpose *out_copy) {
  const tutti_shape *kernel = forward->shapes[KERNEL];
  const int64_t outputs = forward->numbers[KERNEL].batch, inputs = forward->numbers[KERNEL].feature;
  tutti_dims dims = tutti_dims_of(kernel);
  dims.at[outputs] /= forward->groups;
  dims.at[inputs] *= forward->groups;
  const tutti_shape *regrouped = tutti_shape_of_dims(evaluator->arena, kernel->type, dims);
  const tutti_dims from = tutti_plain_strides(kernel), to = tutti_plain_strides(regrouped);
  *out_copy = (tutti_transpose){.from_bits = regrouped->element_bits, .to_bits = regrouped->element_bits};
  for (int i = 0; i < dims.count; i++)
    tutti_transpose_repeat(out_copy, (tutti_axis){MIN(dims.at[i], kernel->dims[i]), from.at[i], to.at[i]});
  tutti_transpose_repeat(out_copy, (tutti_axis){forward->groups, dims.at[outputs] * from.at[outputs],
                                                kernel->dims[inputs] * to.at[inputs]});
  return regrouped;
}

static tutti_attribute attribute_of(const char *name, const char *value) {
  return (tutti_attribute){{name, strlen(name)}, {value, strlen(value)}};
}

/* Turns the forward convolution's op into that of a gradient. */
static tutti_error *derive_gradient(tutti_evaluator *evaluator, geometry *forward, int computed, tutti_compute_op *op,
                                    cudnn_call *params) {
  tutti_arena *arena = evaluator->arena;
  int64_t by_batch;
  TUTTI_TRY(tutti_attribute_window(tutti_compute_op_attribute(op, "window"), forward->numbers->spatial.count,
                                   forward->windows));
  TUTTI_TRY(tutti_compute_op_int(op, "batch_group_count", INT32_MAX, &by_batch));
  TUTTI_TRY(tutti_compute_op_int(op, "feature_group_count", INT32_MAX, &forward->groups));
  forward->groups = MAX(forward->groups, 1);
  g_autofree char *reversal = tutti_attribute_member(tutti_compute_op_attribute(op, "window"), "rhs_reversal");
  if (by_batch > 1 || (reversal && strpbrk(reversal, "1t")))
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED,
                      "tutti cannot run cuDNN's gradients with groups of batches or a reversed window");
  const int64_t outputs = forward->shapes[KERNEL]->dims[forward->numbers[KERNEL].batch];
  REQUIRE(outputs && outputs % forward->groups == 0, "the output features to divide into the groups");
  const bool is_input = computed == INPUT;
  const tutti_attribute attributes[] = {
      attribute_of("window", tutti_arena_adopt(arena, window_text(forward, computed))),
      attribute_of("dim_labels",
                   tutti_arena_printf(arena, "%s_%s->%s",
                                      labels_of(arena, forward, is_input ? OUTPUT : INPUT, is_input ? "bf" : "fb"),
                                      labels_of(arena, forward, is_input ? KERNEL : OUTPUT, "io"),
                                      labels_of(arena, forward, computed, is_input ? "bf" : "fb"))),
      attribute_of(is_input ? "feature_group_count" : "batch_group_count",
                   tutti_arena_printf(arena, "%" PRId64, forward->groups))};
  op->attribute_count = G_N_ELEMENTS(attributes);
  op->attributes = tutti_arena_copy(arena, attributes, G_N_ELEMENTS(attributes), sizeof *attributes);
  if (is_input)
    op->operand_shapes = tutti_arena_copy(
        arena, (const tutti_shape *[]){*op->operand_shapes, regroup_kernel(evaluator, forward, &params->regrouping)}, 2,
        sizeof(void *));
  return NULL;
}

static tutti_error *read_epilogue(const tutti_compute_op *op, int64_t feature, cudnn_call *params) {
  const tutti_shape *result = op->shape->members[0], *const *operands = op->operand_shapes;
  TUTTI_TRY(tutti_option_real(op, "backend_config", "conv_result_scale", 1, &params->scale));
  TUTTI_TRY(tutti_option_real(op, "backend_config", "side_input_scale", 0, &params->side_scale));
  TUTTI_TRY(tutti_option_real(op, "backend_config", "leakyrelu_alpha", 0, &params->slope));
  TUTTI_TRY(tutti_option_choice(op, "backend_config", "activation_mode", activations, &params->activation));
  if (params->activation != NONE && params->activation != RELU && params->activation != RELU6 &&
      params->activation < ELU)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "tutti cannot run cuDNN's activation %s",
                      activations[params->activation]);
  REQUIRE(op->operand_count < 3 || operands[2]->elements == result->dims[feature], "a bias for each feature");
  REQUIRE(op->operand_count < 4 || tutti_same_dims(operands[3], result), "a side input of the result's dimensions");
  params->feature_stride = tutti_plain_strides(result).at[feature];
  return NULL;
}

tutti_error *tutti_compile_cudnn_call(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  g_autofree char *target = tutti_attribute_text(tutti_compute_op_attribute(op, "custom_call_target"));
  const int computed = g_str_has_suffix(target, "Input") ? INPUT : g_str_has_suffix(target, "Filter") ? KERNEL : OUTPUT;
  TUTTI_TRY(tutti_check_arrays(op, strstr(target, "Bias") ? CLAMP(op->operand_count, 3, 4) : 2, true));
  const tutti_shape *result = tutti_result_of(op, 2, 0), *const *operands = op->operand_shapes;
  REQUIRE(result && tutti_result_of(op, 2, 1), "a tuple of the result and a workspace");
  if (tutti_kind_of(result->type) != TUTTI_KIND_FLOAT)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "tutti can run cuDNN's convolutions only on floats");
  geometry forward = {.shapes = {computed == INPUT ? result : operands[0], computed == KERNEL ? result : operands[1],
                                 computed == OUTPUT ? result : operands[computed == KERNEL]}};
  TUTTI_TRY(tutti_attribute_conv_dimensions(
      op->attributes, op->attribute_count,
      (int[]){forward.shapes[INPUT]->rank, forward.shapes[KERNEL]->rank, forward.shapes[OUTPUT]->rank},
      forward.numbers));
  cudnn_call *params = NEW_PARAMS(cudnn_call);
  TUTTI_TRY(read_epilogue(op, forward.numbers[computed].feature, params));
  const bool is_plain = op->operand_count == 2 && params->scale == 1 && params->activation == NONE;
  tutti_compute_op *convolution = tutti_arena_copy(evaluator->arena, op, 1, sizeof *op);
  convolution->operand_count = 2;
  convolution->shape =
      is_plain ? result : tutti_shape_of_dims(evaluator->arena, tutti_matmul_type(result->type), tutti_dims_of(result));
  if (computed != OUTPUT) TUTTI_TRY(derive_gradient(evaluator, &forward, computed, convolution, params));
  params->convolution.op = convolution;
  TUTTI_TRY(tutti_compile_convolution(evaluator, &params->convolution));
  compiled->scratch_bytes = params->convolution.scratch_bytes;
  params->kernel = computed == INPUT ? tutti_reserve(&compiled->scratch_bytes, tutti_plain_bytes(operands[1])) : -1;
  params->sums = is_plain ? -1 : tutti_reserve(&compiled->scratch_bytes, convolution->shape->bytes);
  compiled->run = run_call;
  return NULL;
}
