#include "cost_model/flops.h"

#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "cost_model/config.h"

/* clang-format off */
static const char *const loop_opcodes[] = { /* Sorted. */
    "abs", "acos", "acosh", "add", "and", "asin", "asinh", "atan2", "atanh", "bitcast", "bitcast-convert",
    "bitcast-of-tiles", "broadcast", "cbrt", "ceil", "clamp", "compare", "complex", "concatenate", "convert", "copy",
    "cosh", "cosine", "count-leading-zeros", "divide", "dynamic-slice", "erf", "exponential", "exponential-minus-one",
    "floor", "gather", "imag", "iota", "is-finite", "log", "log-plus-one", "logistic", "map", "maximum", "minimum",
    "multiply", "negate", "not", "or", "pad", "popcnt", "power", "real", "reduce-precision", "remainder", "reshape",
    "reverse", "round-nearest-afz", "round-nearest-even", "rsqrt", "select", "shift-left", "shift-right-arithmetic",
    "shift-right-logical", "sign", "sine", "sinh", "slice", "sqrt", "stochastic-convert", "subtract", "tan", "tanh",
    "transpose", "xor"};
static const char *const other_memory_opcodes[] = {
    "parameter", "constant", "tuple", "get-tuple-element", "sort", "topk", "select-and-scatter", "rng",
    "rng-bit-generator", "rng-get-and-update-state", "batch-norm-training", "batch-norm-inference", "batch-norm-grad",
    "get-dimension-size", "set-dimension-size", "dynamic-reshape", "partition-id", "replica-id", "opt-barrier",
    "after-all", NULL};
static const char *const memory_targets[] = {
    "TopK", "__gpu$TopK", "__cub$DeviceRadixSort", "__cudnn$norm", "cu_threefry2x32", "cu_threefry2x32_ffi",
    "hip_threefry2x32_ffi", "PadToStatic", "SliceToDynamic", NULL};
/* clang-format on */

static int by_name(const void *word, const void *item) {
  const char *a = word, *b = *(const char *const *)item;
  return *a != *b ? *a - *b : strcmp(a, b);
}

bool tutti_opcode_is_loop(const char *opcode) {
  return bsearch(opcode, loop_opcodes, G_N_ELEMENTS(loop_opcodes), sizeof *loop_opcodes, by_name) != NULL;
}

bool tutti_opcode_ends_fusion(const char *opcode) {
  return tutti_name_index((const char *[]){"reduce", "reduce-window", "dynamic-update-slice", "scatter", NULL},
                          opcode) >= 0;
}

tutti_flops tutti_products(double count, const tutti_shape *left, const tutti_shape *right) {
  const tutti_type type = tutti_type_bits(right->type) > tutti_type_bits(left->type) ? right->type : left->type;
  return (tutti_flops){TUTTI_EFFORT_MATMUL, count * (tutti_kind_of(type) == TUTTI_KIND_COMPLEX ? 8 : 2), type};
}

/* Each element of the left operand meets one row of the right: all of it but its contracting and batch dimensions, and
 * in a ragged dot its groups. `numbers` has the dimensions where the term's own attributes do not. */
static tutti_flops dot_flops(const tutti_term *term, const char *numbers) {
  static const char *const lists[][2] = {{"rhs_contracting_dims", "rhscontractingdimensions"},
                                         {"rhs_batch_dims", "rhsbatchdimensions"},
                                         {"rhs_group_dims", "rhsgroupdimensions"}};
  const tutti_shape *left = tutti_array_operand(term, 0), *right = tutti_array_operand(term, 1);
  if (!left || !right) return TUTTI_UNKNOWN_FLOPS;
  bool is_shared[TUTTI_MAX_RANK] = {false};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
    g_autofree char *own = tutti_config_of(term, lists[i][0]);
    const tutti_int_list dims = tutti_int_list_of(*own ? own : tutti_config_value(numbers, lists[i][1]));
    for (int k = 0; k < dims.count; k++) {
      if (dims.items[k] < 0 || dims.items[k] >= right->rank) return TUTTI_UNKNOWN_FLOPS;
      is_shared[dims.items[k]] = true;
    }
  }
  double count = (double)left->elements;
  for (int dim = 0; dim < right->rank && count > 0; dim++)
    count = right->elements ? count * (is_shared[dim] ? 1 : (double)right->dims[dim]) : 0;
  return tutti_products(count, left, right);
}

static tutti_flops custom_call_flops(const tutti_term *term) {
  g_autofree char *target = tutti_attribute_text(tutti_term_attribute(term, "custom_call_target"));
  if (!target) return TUTTI_UNKNOWN_FLOPS;
  if (strstr(target, "fused_attn") || g_str_has_prefix(target, "__cudnn$fmha"))
    return tutti_attention_flops(term, target);
  if (g_str_has_prefix(target, "__cudnn$conv")) return tutti_convolution_flops(term, target);
  if (tutti_name_index(memory_targets, target) >= 0) return (tutti_flops){.kind = TUTTI_EFFORT_MEMORY};
  g_autofree char *config = tutti_config_of(term, "backend_config");
  if (tutti_config_value(config, "dotdimensionnumbers")) return dot_flops(term, config);
  /* A Pallas kernel may carry its author's estimate. */
  const double stated = tutti_config_number(tutti_config_value(config, "costestimate"), "flops", -1);
  const tutti_shape *result = tutti_first_array(term->shape);
  return stated >= 0 && result ? (tutti_flops){TUTTI_EFFORT_STATED, stated, result->type} : TUTTI_UNKNOWN_FLOPS;
}

tutti_flops tutti_term_flops(const tutti_term *term) {
  const char *opcode = term->opcode;
  if (tutti_opcode_is_loop(opcode) || tutti_opcode_ends_fusion(opcode) ||
      tutti_name_index(other_memory_opcodes, opcode) >= 0)
    return (tutti_flops){.kind = TUTTI_EFFORT_MEMORY};
  if (tutti_term_is(term, "custom-call")) return custom_call_flops(term);
  if (tutti_term_is(term, "convolution")) return tutti_convolution_flops(term, "");
  if (tutti_name_index((const char *[]){"dot", "ragged-dot", "scaled-dot", NULL}, opcode) < 0)
    return TUTTI_UNKNOWN_FLOPS;
  g_autofree char *numbers = tutti_config_of(term, "ragged_dot_dimension_numbers");
  return dot_flops(term, numbers);
}
