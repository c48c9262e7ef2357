#include "thunks/compute_op.h"

#include "base/hash.h"

/* Nothing says what a custom call does, but those of the vendors' libraries and XLA's annotations only compute. */
bool tutti_term_only_computes(const tutti_term *term) {
  static const char *const libraries[] = {"__cublas", "__cudnn", "cusolver",    "hipsolver",      "lapack",
                                          "Sharding", "TopK",    "PadToStatic", "SliceToDynamic", NULL};
  if (!tutti_term_is(term, TUTTI_OPCODE_CUSTOM_CALL)) return !tutti_opcode_has(term->code, TUTTI_TRAIT_IMPURE);
  g_autofree char *target = tutti_attribute_text(tutti_term_attribute(term, "custom_call_target"));
  for (const char *const *prefix = libraries; target && *prefix; prefix++)
    if (g_str_has_prefix(target, *prefix)) return true;
  return false;
}

static uint64_t mix_shape(uint64_t digest, const tutti_shape *shape) {
  g_autofree char *text = tutti_shape_to_text(shape);
  return tutti_mix_text(digest, text);
}

static uint64_t digest_of_graph(const tutti_graph *graph, uint64_t *of_graphs) {
  if (of_graphs[graph->index]) return of_graphs[graph->index];
  uint64_t digest = (uint64_t)graph->root;
  for (int i = 0; i < graph->term_count; i++)
    digest = tutti_mix(digest, tutti_term_digest(&graph->terms[i], of_graphs));
  return of_graphs[graph->index] = digest | 1;
}

uint64_t tutti_term_digest(const tutti_term *term, uint64_t *of_graphs) {
  uint64_t digest = mix_shape(tutti_mix_text((uint64_t)term->number, term->opcode), term->shape);
  for (int i = 0; i < term->operand_count; i++)
    digest =
        term->operands ? tutti_mix(digest, (uint64_t)term->operands[i]) : mix_shape(digest, term->operand_shapes[i]);
  for (const tutti_attribute *each = term->attributes; each < term->attributes + term->attribute_count; each++)
    digest = tutti_mix_bytes(tutti_mix_bytes(digest, each->name.start, each->name.length), each->value.start,
                             each->value.length);
  for (int i = 0; i < term->callee_count; i++) digest = tutti_mix(digest, digest_of_graph(term->callees[i], of_graphs));
  if (term->data)
    return tutti_mix_bytes(digest, term->data, (size_t)(term->shape->elements * tutti_type_size(term->shape->type)));
  /* Two constants whose values are left out need not be equal. */
  return tutti_term_is(term, TUTTI_OPCODE_CONSTANT) ? tutti_mix_text(digest, term->name) : digest;
}
