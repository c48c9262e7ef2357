/* Describes the kernel of a thunk: its products and its memory traffic. */
#include "cost_model/compute/kernel.h"

#include "base/names.h"
#include "cost_model/compute/memory_traffic.h"

/* Leaves *value unchanged if the op has no such attribute. */
static tutti_error *read_stated(const tutti_compute_op *op, const char *name, double *value) {
  return tutti_within(tutti_attribute_real(tutti_compute_op_attribute(op, name), NULL, TUTTI_MAX_COMPUTE_COST, value),
                      name);
}

/* tutti JSON's `compute` op states its own cost. */
static tutti_error *stated_kernel(const tutti_compute_op *op, tutti_kernel *out_kernel) {
  const bool is_timed = tutti_compute_op_attribute(op, "time_us"),
             is_sized = tutti_compute_op_attribute(op, "flops") || tutti_compute_op_attribute(op, "bytes");
  const tutti_shape *typed = op->operand_count ? tutti_first_array(op->operand_shapes[0]) : NULL;
  if (!typed) typed = tutti_first_array(op->shape);
  *out_kernel = (tutti_kernel){{is_timed || is_sized ? TUTTI_COMPUTE_COST_STATED : TUTTI_COMPUTE_COST_UNPRICED,
                                .type = typed ? typed->type : TUTTI_F32},
                               .bytes = is_timed ? 0 : tutti_compute_op_traffic(op),
                               .is_timed = is_timed};
  TUTTI_TRY(read_stated(op, "flops", &out_kernel->flops.count));
  TUTTI_TRY(read_stated(op, "bytes", &out_kernel->bytes));
  return read_stated(op, "time_us", &out_kernel->stated_us);
}

/* Annotations for the compiler launch no kernel. */
static bool is_annotation(const tutti_compute_op *op) {
  static const char *const targets[] = {"Sharding",
                                        "SPMDFullToShardShape",
                                        "SPMDShardToFullShape",
                                        "LayoutConstraint",
                                        "annotate_device_placement",
                                        "AllocateBuffer",
                                        "AssumeGatherIndicesInBound",
                                        "ConcatBitcast",
                                        "NopReturnToken",
                                        "Noop",
                                        "PrepareAsyncCallStart",
                                        "PrepareAsyncCallDone",
                                        NULL};
  if (!tutti_compute_op_is(op, TUTTI_OPCODE_CUSTOM_CALL)) return tutti_compute_op_is_bitcast(op);
  g_autofree char *target = tutti_attribute_text(tutti_compute_op_attribute(op, "custom_call_target"));
  return target && (tutti_name_index(targets, target) >= 0 || g_str_has_prefix(target, "xla.sdy."));
}

typedef struct arithmetic {
  tutti_flops largest;
  tutti_compute_cost_kind kind;
  double count;
  bool reduces;
} arithmetic;

/* Fusions may share a graph, so `cache` keeps each graph's sum. */
static arithmetic sum_arithmetic(const tutti_compute_op *op, GHashTable *cache) {
  if (!tutti_compute_op_is(op, TUTTI_OPCODE_FUSION) && !tutti_compute_op_is(op, TUTTI_OPCODE_CALL)) {
    const tutti_flops own = tutti_compute_op_flops(op);
    return (arithmetic){own, own.kind, own.count, tutti_compute_op_is(op, TUTTI_OPCODE_REDUCE)};
  }
  const tutti_compute_graph *graph = op->callee_count ? op->callees[0] : NULL;
  if (!graph) return (arithmetic){.kind = TUTTI_COMPUTE_COST_UNPRICED};
  const arithmetic *earlier = g_hash_table_lookup(cache, graph);
  if (earlier) return *earlier;
  arithmetic sum = {.kind = TUTTI_COMPUTE_COST_MEMORY};
  for (int i = 0; i < graph->op_count; i++) {
    const arithmetic part = sum_arithmetic(&graph->ops[i], cache);
    if (part.largest.count > sum.largest.count) sum.largest = part.largest;
    sum.kind = MAX(sum.kind, part.kind);
    sum.count += part.count;
    sum.reduces |= part.reduces;
  }
  g_hash_table_insert(cache, (void *)graph, g_memdup2(&sum, sizeof sum));
  return sum;
}

static tutti_kernel op_kernel(const tutti_compute_op *op, tutti_type operand_type) {
  g_autoptr(GHashTable) cache = op->callee_count ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;
  const arithmetic sum = sum_arithmetic(op, cache);
  tutti_kernel kernel = {sum.largest, tutti_compute_op_traffic(op), .reduces = sum.reduces};
  kernel.flops.kind = sum.kind;
  kernel.flops.count = MIN(sum.count, TUTTI_MAX_COMPUTE_COST);
  if (operand_type) kernel.flops.type = operand_type;
  return kernel;
}

static double bytes_accessed(const tutti_thunk *thunk) {
  double bytes = 0;
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++) bytes += (double)tutti_thunk_slice(thunk, i)->size;
  return bytes;
}

tutti_error *tutti_kernel_of(const tutti_thunk *thunk, tutti_type operand_type, tutti_kernel *out_kernel) {
  *out_kernel = (tutti_kernel){0};
  if (thunk->kind == TUTTI_THUNK_COPY || thunk->kind == TUTTI_THUNK_TRANSPOSE || thunk->kind == TUTTI_THUNK_ZERO)
    *out_kernel = tutti_memory_bound_kernel(bytes_accessed(thunk));
  if (!tutti_thunk_has_compute_op(thunk) || is_annotation(thunk->compute_op)) return NULL;
  if (tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_COMPUTE))
    return tutti_within(stated_kernel(thunk->compute_op, out_kernel), thunk->name);
  *out_kernel = op_kernel(thunk->compute_op, operand_type);
  return NULL;
}
