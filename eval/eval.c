#include "eval/compile.h"

static tutti_error *compile_custom_call(tutti_evaluator *evaluator, tutti_routine *routine) {
  g_autofree char *target = tutti_attribute_text(tutti_term_attribute(routine->term, "custom_call_target"));
  if (g_strcmp0(target, "TopK") == 0) return tutti_compile_top_k(evaluator, routine);
  if (g_strcmp0(target, "PadToStatic") == 0 || g_strcmp0(target, "SliceToDynamic") == 0)
    return tutti_compile_resize(evaluator, routine);
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "there is no handler for the custom call %.200s",
                    target ? target : "with no target");
}

static const struct {
  const char *opcode;
  tutti_compiler *compile;
} compilers[] = {
    {"bitcast", tutti_compile_bitcast},
    {"bitcast-convert", tutti_compile_reshape},
    {"broadcast", tutti_compile_broadcast},
    {"call", tutti_compile_call},
    {"clamp", tutti_compile_clamp},
    {"compare", tutti_compile_compare},
    {"concatenate", tutti_compile_concatenate},
    {"convert", tutti_compile_convert},
    {"copy", tutti_compile_reshape},
    {"custom-call", compile_custom_call},
    {"dot", tutti_compile_dot},
    {"dynamic-slice", tutti_compile_dynamic_slice},
    {"dynamic-update-slice", tutti_compile_dynamic_update_slice},
    {"fusion", tutti_compile_call},
    {"gather", tutti_compile_gather},
    {"iota", tutti_compile_iota},
    {"map", tutti_compile_map},
    {"pad", tutti_compile_pad},
    {"partition-id", tutti_compile_id},
    {"reduce", tutti_compile_reduce},
    {"reduce-precision", tutti_compile_reduce_precision},
    {"reduce-window", tutti_compile_reduce_window},
    {"replica-id", tutti_compile_id},
    {"reshape", tutti_compile_reshape},
    {"reverse", tutti_compile_reverse},
    {"rng-get-and-update-state", tutti_compile_rng_state},
    {"scatter", tutti_compile_scatter},
    {"select", tutti_compile_select},
    {"slice", tutti_compile_slice},
    {"sort", tutti_compile_sort},
    {"transpose", tutti_compile_transpose},
};

tutti_evaluator *tutti_evaluator_create(void) {
  tutti_evaluator *evaluator = g_new(tutti_evaluator, 1);
  *evaluator = (tutti_evaluator){tutti_arena_create(), g_hash_table_new(NULL, NULL)};
  return evaluator;
}

void tutti_evaluator_free(tutti_evaluator *evaluator) {
  if (!evaluator) return;
  g_hash_table_unref(evaluator->graphs);
  tutti_arena_free(evaluator->arena);
  g_free(evaluator);
}

tutti_error *tutti_eval_compile(tutti_evaluator *evaluator, const tutti_term *term, tutti_routine *out_routine) {
  *out_routine = (tutti_routine){.term = term};
  if (tutti_scalar_op_named(term->opcode)) return tutti_compile_elementwise(evaluator, out_routine);
  for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
    if (strcmp(compilers[i].opcode, term->opcode) == 0) return compilers[i].compile(evaluator, out_routine);
  /* A collective is kept as a term only in a form that the planner does not interpret. */
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "there is no handler for %s%s",
                    g_str_has_prefix(term->opcode, "collective-") ? "this form of " : "", term->opcode);
}
