/* Purity and structural hashing of compute ops. */
#include "thunks/compute_op.h"

#include "base/hash.h"

/* A custom call may have side effects. Those of vendor libraries and XLA's annotations are known not to. */
bool tutti_compute_op_is_pure(const tutti_compute_op *op) {
  static const char *const libraries[] = {"__cublas", "__cudnn", "cusolver",    "hipsolver",      "lapack",
                                          "Sharding", "TopK",    "PadToStatic", "SliceToDynamic", NULL};
  if (!tutti_compute_op_is(op, TUTTI_OPCODE_CUSTOM_CALL)) return !tutti_opcode_has(op->code, TUTTI_TRAIT_IMPURE);
  g_autofree char *target = tutti_attribute_text(tutti_compute_op_attribute(op, "custom_call_target"));
  for (const char *const *prefix = libraries; target && *prefix; prefix++)
    if (g_str_has_prefix(target, *prefix)) return true;
  return false;
}

static uint64_t mix_shape(uint64_t digest, const tutti_shape *shape) {
  digest =
      tutti_hash_int(tutti_hash_int(digest, shape->type), (uint64_t)shape->rank << 8 | (uint64_t)shape->element_bits);
  for (int i = 0; i < shape->rank; i++)
    digest = tutti_shape_is_tuple(shape)
                 ? mix_shape(digest, shape->members[i])
                 : tutti_hash_int(tutti_hash_int(digest, (uint64_t)shape->dims[i]), (uint64_t)shape->minor_to_major[i]);
  return digest;
}

static uint64_t digest_of_graph(const tutti_compute_graph *graph, uint64_t *of_graphs) {
  if (of_graphs[graph->index]) return of_graphs[graph->index];
  uint64_t digest = (uint64_t)graph->root;
  for (int i = 0; i < graph->op_count; i++)
    digest = tutti_hash_int(digest, tutti_compute_op_digest(&graph->ops[i], of_graphs));
  return of_graphs[graph->index] = digest | 1;
}

uint64_t tutti_compute_op_digest(const tutti_compute_op *op, uint64_t *of_graphs) {
  uint64_t digest = mix_shape(tutti_hash_text((uint64_t)op->number, op->opcode), op->shape);
  for (int i = 0; i < op->operand_count; i++)
    digest =
        op->operands ? tutti_hash_int(digest, (uint64_t)op->operands[i]) : mix_shape(digest, op->operand_shapes[i]);
  for (const tutti_attribute *each = op->attributes; each < op->attributes + op->attribute_count; each++)
    digest = tutti_hash_bytes(tutti_hash_bytes(digest, each->name.start, each->name.length), each->value.start,
                              each->value.length);
  for (int i = 0; i < op->callee_count; i++)
    digest = tutti_hash_int(digest, digest_of_graph(op->callees[i], of_graphs));
  if (op->data)
    return tutti_hash_bytes(digest, op->data, (size_t)(op->shape->elements * tutti_type_size(op->shape->type)));
  /* Two constants whose values are left out need not be equal. */
  return tutti_compute_op_is(op, TUTTI_OPCODE_CONSTANT) ? tutti_hash_text(digest, op->name) : digest;
}
