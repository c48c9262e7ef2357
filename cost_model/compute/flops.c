/* Counts the FLOPs of dots, and dispatches custom calls by their target. */
#include "cost_model/compute/flops.h"

#include <string.h>

#include "base/names.h"

/* clang-format off */
static const char *const memory_targets[] = {
    "TopK", "__gpu$TopK", "__cub$DeviceRadixSort", "__cudnn$norm", "cu_threefry2x32", "cu_threefry2x32_ffi",
    "hip_threefry2x32_ffi", "PadToStatic", "SliceToDynamic", NULL};
/* clang-format on */

tutti_flops tutti_matmul_flops(double count, const tutti_shape *left, const tutti_shape *right) {
  const tutti_type type = tutti_type_bits(right->type) > tutti_type_bits(left->type) ? right->type : left->type;
  return (tutti_flops){TUTTI_COMPUTE_COST_MATMUL, count * (tutti_kind_of(type) == TUTTI_KIND_COMPLEX ? 8 : 2), type};
}

/* Each element of the left operand is multiplied by one slice of the right: all dimensions but the contracting, batch
 * and group ones. `numbers` has the dimension numbers if the op's attributes do not. */
static tutti_flops dot_flops(const tutti_compute_op *op, const tutti_span *numbers) {
  const tutti_shape *left = tutti_array_operand(op, 0), *right = tutti_array_operand(op, 1);
  if (!left || !right) return TUTTI_UNKNOWN_FLOPS;
  tutti_dot_dimensions dims;
  g_autoptr(tutti_error) error =
      tutti_attribute_dot_dimensions(op->attributes, op->attribute_count, numbers, 1, right->rank, &dims);
  if (error) return TUTTI_UNKNOWN_FLOPS;
  const tutti_dims *shared[] = {&dims.batch, &dims.contracting, &dims.group};
  bool is_shared[TUTTI_MAX_RANK] = {false};
  for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
    for (int k = 0; k < shared[i]->count; k++) is_shared[shared[i]->at[k]] = true;
  double count = (double)left->elements;
  for (int dim = 0; dim < right->rank && count > 0; dim++)
    count = right->elements ? count * (is_shared[dim] ? 1 : (double)right->dims[dim]) : 0;
  return tutti_matmul_flops(count, left, right);
}

static tutti_flops custom_call_flops(const tutti_compute_op *op) {
  g_autofree char *target = tutti_attribute_text(tutti_compute_op_attribute(op, "custom_call_target"));
  if (!target) return TUTTI_UNKNOWN_FLOPS;
  if (strstr(target, "fused_attn") || g_str_has_prefix(target, "__cudnn$fmha"))
    return tutti_attention_flops(op, target);
  if (g_str_has_prefix(target, "__cudnn$conv")) return tutti_convolution_flops(op, target);
  if (tutti_name_index(memory_targets, target) >= 0) return (tutti_flops){.kind = TUTTI_COMPUTE_COST_MEMORY};
  const tutti_span *config = tutti_compute_op_attribute(op, "backend_config");
  if (tutti_attribute_has(config, "*dot_dimension_numbers")) return dot_flops(op, config);
  double stated = -1; /* A Pallas kernel may carry its author's estimate. */
  tutti_error_free(tutti_attribute_real(config, "*cost_estimate/flops", G_MAXDOUBLE, &stated));
  const tutti_shape *result = tutti_first_array(op->shape);
  return stated >= 0 && result ? (tutti_flops){TUTTI_COMPUTE_COST_STATED, stated, result->type} : TUTTI_UNKNOWN_FLOPS;
}

tutti_flops tutti_compute_op_flops(const tutti_compute_op *op) {
  if (tutti_opcode_has(op->code, TUTTI_TRAIT_FUSIBLE | TUTTI_TRAIT_ENDS_FUSION | TUTTI_TRAIT_MEMORY_BOUND))
    return (tutti_flops){.kind = TUTTI_COMPUTE_COST_MEMORY};
  if (tutti_compute_op_is(op, TUTTI_OPCODE_CUSTOM_CALL)) return custom_call_flops(op);
  if (tutti_compute_op_is(op, TUTTI_OPCODE_CONVOLUTION)) return tutti_convolution_flops(op, "");
  if (!tutti_opcode_has(op->code, TUTTI_TRAIT_MATMUL)) return TUTTI_UNKNOWN_FLOPS;
  return dot_flops(op, tutti_compute_op_attribute(op, "ragged_dot_dimension_numbers"));
}
