/* XLA's calls of cuBLAS, cuBLASLt and hipBLASLt, which share their targets and their configuration:
 *
 *   D = d_scale * activation(alpha * a_scale * b_scale * A B + beta * c_scale * C + bias)
 *
 * The results are D, then the activation's input or the largest magnitude before d_scale, then a workspace. */
#include <math.h>

#include "runtime/compute/compilers.h"

typedef struct gemm {
  tutti_compiled_op dot; /* Its scratch comes first. */
  double complex alpha;
  double beta;
  int c, a_scale, b_scale, c_scale, d_scale, bias; /* Operand numbers, or 0 for one that is absent. */
  double (*activation)(double);
  bool gives_aux, gives_amax;
  double largest;       /* An 8-bit D saturates here. */
  tutti_loops elements; /* Its first array is D as it is stored, along whose minor dimensions the bias runs. */
  int64_t sums;         /* In the scratch, or -1 if the product is D itself. */
} gemm;

static double relu(double x) { return x < 0 ? 0 : x; }
static double gelu(double x) { return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }
static double silu(double x) { return x / (1 + exp(-x)); }

static void load_complex(tutti_type type, const char *array, int64_t first, int64_t count, tutti_number *out_numbers) {
  tutti_numbers_load(type, array, first, count, out_numbers);
  tutti_numbers_convert(type, TUTTI_C128, out_numbers, count);
}

static void store_complex(const tutti_number *numbers, tutti_type type, char *array, int64_t first, int64_t count) {
  tutti_elements_convert(TUTTI_C128, (const char *)numbers, type, array + first * tutti_type_size(type), count);
}

static double element_or(const tutti_compute_op *op, const tutti_frame *frame, int operand, int64_t index,
                         double otherwise) {
  if (!operand) return otherwise;
  tutti_number value;
  load_complex(op->operand_shapes[operand]->type, frame->inputs[operand], index % op->operand_shapes[operand]->elements,
               1, &value);
  return creal(value.c);
}

static const tutti_shape *result_shape(const tutti_compute_op *op, int index) {
  return tutti_result_of(op, op->shape->leaves, index);
}

/* Turns the sums into D, and returns the largest magnitude. */
static double run_epilogue(const tutti_compute_op *op, const gemm *params, const tutti_frame *frame) {
  const tutti_shape *d = result_shape(op, 0);
  const double complex alpha =
      params->alpha * element_or(op, frame, params->a_scale, 0, 1) * element_or(op, frame, params->b_scale, 0, 1);
  const double beta = params->beta * element_or(op, frame, params->c_scale, 0, 1),
               d_scale = element_or(op, frame, params->d_scale, 0, 1);
  double amax = 0;
  tutti_loop_index stored = {0};
  tutti_number values[TUTTI_BLOCK], c[TUTTI_BLOCK];
  for (int64_t first = 0; first < d->elements; first += TUTTI_BLOCK) {
    const int64_t count = MIN(d->elements - first, TUTTI_BLOCK);
    load_complex(params->dot.op->shape->type, frame->scratch + params->sums, first, count, values);
    if (params->c) load_complex(op->operand_shapes[params->c]->type, frame->inputs[params->c], first, count, c);
    for (int64_t i = 0; i < count; i++, tutti_next_iteration(&params->elements, &stored)) {
      values[i].c = cimag(alpha) == 0 ? values[i].c * creal(alpha) : values[i].c * alpha;
      values[i].c += (params->c ? beta * c[i].c : 0) + element_or(op, frame, params->bias, *stored.at, 0);
    }
    if (params->gives_aux) store_complex(values, result_shape(op, 1)->type, frame->outputs[1], first, count);
    for (int64_t i = 0; tutti_kind_of(d->type) != TUTTI_KIND_COMPLEX && i < count; i++) {
      const double x = params->activation ? params->activation(creal(values[i].c)) : creal(values[i].c);
      if (fabs(x) > amax || isnan(x)) amax = fabs(x);
      values[i].c = CLAMP(x * d_scale, -params->largest, params->largest);
    }
    store_complex(values, d->type, frame->outputs[0], first, count);
  }
  return amax;
}

static void run_gemm(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const gemm *params = compiled->params;
  const tutti_compute_op *op = compiled->op;
  tutti_frame product = *frame;
  char *sums = frame->scratch + MAX(params->sums, 0);
  if (params->sums >= 0) product.outputs = &sums;
  params->dot.run(&params->dot, &product);
  const tutti_number amax = {.c = params->sums >= 0 ? run_epilogue(op, params, frame) : 0};
  if (params->gives_amax) store_complex(&amax, result_shape(op, 1)->type, frame->outputs[1], 0, 1);
  for (int i = 1 + params->gives_aux + params->gives_amax; i < op->shape->leaves; i++)
    memset(frame->outputs[i], 0, (size_t)tutti_plain_bytes(result_shape(op, i)));
}

static tutti_error *read_config(const tutti_compute_op *op, gemm *params, bool *out_has_bias) {
  static const char *const epilogues[] = {
      "DEFAULT",       "BIAS", "RELU",     "BIAS_RELU", "GELU",          "GELU_AUX", "BIAS_GELU",
      "BIAS_GELU_AUX", "SILU", "SILU_AUX", "BIAS_SILU", "BIAS_SILU_AUX", NULL};
  double real, imaginary;
  int index;
  TUTTI_TRY(tutti_option_real(op, "backend_config", "alpha_real", 0, &real));
  TUTTI_TRY(tutti_option_real(op, "backend_config", "alpha_imag", 0, &imaginary));
  TUTTI_TRY(tutti_option_real(op, "backend_config", "beta", 0, &params->beta));
  TUTTI_TRY(tutti_option_choice(op, "backend_config", "epilogue", epilogues, &index));
  const char *epilogue = epilogues[index];
  params->alpha = real + imaginary * I;
  params->activation = strstr(epilogue, "RELU")   ? relu
                       : strstr(epilogue, "GELU") ? gelu
                       : strstr(epilogue, "SILU") ? silu
                                                  : NULL;
  params->gives_aux = strstr(epilogue, "AUX");
  params->gives_amax = tutti_option_flag(op, "backend_config", "damax_output");
  *out_has_bias = strstr(epilogue, "BIAS");
  return NULL;
}

/* The 8-bit call has the scales of A and B after C, and that of D last if it has one. Older versions of XLA put those
 * of C and D before the bias. */
static tutti_error *number_operands(const tutti_compute_op *op, bool has_bias, gemm *params) {
  const bool has_scales =
      tutti_attribute_is(tutti_compute_op_attribute(op, "custom_call_target"), NULL, "__cublas$lt$matmul$f8");
  int next = 2;
  if (params->beta != 0) params->c = next++;
  if (has_scales) params->a_scale = next++, params->b_scale = next++;
  if (has_scales && op->operand_count == next + has_bias + 2) params->c_scale = next++, params->d_scale = next++;
  if (has_bias) params->bias = next++;
  if (has_scales && !params->d_scale && next < op->operand_count) params->d_scale = next++;
  TUTTI_TRY(tutti_check_arrays(op, next, true));
  for (int i = 2; i < next; i++)
    if (i != params->c && i != params->bias && op->operand_shapes[i]->elements != 1)
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED,
                        "tutti can run a product of 8-bit floats only with one scale for each matrix");
  return NULL;
}

static tutti_error *check_shapes(const tutti_compute_op *op, const gemm *params) {
  const int results = 1 + params->gives_aux + params->gives_amax;
  REQUIRE(results <= 2 && op->shape->leaves >= results, "%d results, and perhaps a workspace", MIN(results, 2));
  for (int i = 0; i < op->shape->leaves; i++) REQUIRE(result_shape(op, i), "result %d to be an array", i);
  const tutti_shape *d = result_shape(op, 0), *bias = op->operand_shapes[params->bias];
  REQUIRE(!params->c || tutti_same_dims(op->operand_shapes[params->c], d), "operand 2 to have the result's dimensions");
  REQUIRE(!params->bias || (bias->elements && d->elements % bias->elements == 0),
          "a bias that fits the rows of the result");
  REQUIRE(!params->gives_aux || tutti_same_dims(result_shape(op, 1), d), "result 1 to have the dimensions of result 0");
  REQUIRE(!params->gives_amax || result_shape(op, 1)->elements == 1, "result 1 to be a scalar");
  return NULL;
}

tutti_error *tutti_compile_gemm_call(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  gemm *params = NEW_PARAMS(gemm);
  bool has_bias;
  TUTTI_TRY(read_config(op, params, &has_bias));
  TUTTI_TRY(number_operands(op, has_bias, params));
  TUTTI_TRY(check_shapes(op, params));
  const tutti_shape *d = result_shape(op, 0);
  const bool is_plain = op->operand_count == 2 && params->alpha == 1 && !params->activation && !params->gives_amax;
  const tutti_shape *sums =
      is_plain ? d : tutti_shape_of_dims(evaluator->arena, tutti_matmul_type(d->type), tutti_dims_of(d));
  TUTTI_TRY(tutti_compile_as_dot(evaluator, *op, op->operand_shapes[0], op->operand_shapes[1], sums, &params->dot));
  compiled->scratch_bytes = params->dot.scratch_bytes;
  params->sums = is_plain ? -1 : tutti_reserve(&compiled->scratch_bytes, sums->bytes);
  params->largest = tutti_saturation_limit(d->type);
  int64_t strides[TUTTI_MAX_RANK];
  tutti_shape_strides(d, strides);
  params->elements = TUTTI_NO_LOOPS;
  for (int i = 0; i < d->rank; i++) tutti_add_loop(&params->elements, d->dims[i], strides[i], 0, 0);
  compiled->run = run_gemm;
  return NULL;
}
