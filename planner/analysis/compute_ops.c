#include "planner/analysis/compute_ops.h"

#include "hlo_json/opcode_spelling.h"
#include "thunks/eval/transpose.h"

tutti_terms tutti_terms_begin(const tutti_module *module, tutti_arena *arena) {
  return (tutti_terms){arena, g_ptr_array_new(), g_new0(const tutti_graph *, module->computations->len)};
}

void tutti_terms_clear(tutti_terms *terms) {
  g_ptr_array_unref(terms->graphs);
  g_free(terms->graph_of);
}

/* Those that say nothing of what is computed are most of a dump's text. */
static bool matters(tutti_span name) {
  static const char *const others[] = {
      "metadata", "sharding", "control-predecessors", "control_predecessor_ids", "statistics", "origin", "index", NULL};
  for (const char *const *other = others; *other; other++)
    if (tutti_span_is(name, *other)) return false;
  for (const char *const *role = tutti_callee_roles; *role; role++)
    if (tutti_span_is(name, *role)) return false;
  return true;
}

/* Mostly those that matter come first, and need no copy. */
static void keep_attributes(tutti_arena *arena, const tutti_instruction *instruction, tutti_term *term) {
  tutti_attribute *copy = NULL;
  for (int i = 0; i < instruction->attribute_count; i++) {
    if (!matters(instruction->attributes[i].name)) continue;
    if (!copy && i > term->attribute_count)
      copy = tutti_arena_copy(arena, instruction->attributes, (size_t)instruction->attribute_count, sizeof *copy);
    if (copy) copy[term->attribute_count] = instruction->attributes[i];
    term->attribute_count++;
  }
  term->attributes = copy ? copy : instruction->attributes;
}

static const tutti_graph *graph_of(tutti_terms *terms, const tutti_computation *computation);

static void fill_term(tutti_terms *terms, const tutti_instruction *instruction, tutti_term *term) {
  const tutti_shape **shapes = tutti_arena_new(terms->arena, const tutti_shape *, (size_t)instruction->operand_count);
  const tutti_graph **callees = tutti_arena_new(terms->arena, const tutti_graph *, (size_t)instruction->callee_count);
  *term = (tutti_term){instruction->name,
                       instruction->opcode,
                       instruction->shape,
                       instruction->operand_count,
                       .callee_count = instruction->callee_count,
                       .operand_shapes = shapes,
                       .callees = callees,
                       .code = instruction->code};
  for (int i = 0; i < instruction->operand_count; i++) shapes[i] = instruction->operands[i]->shape;
  keep_attributes(terms->arena, instruction, term);
  for (int i = 0; i < instruction->callee_count; i++) callees[i] = graph_of(terms, instruction->callees[i].computation);
  if (instruction->kind == TUTTI_HLO_PARAMETER || instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT)
    term->number = instruction->number;
  if (tutti_is_tiled_bitcast(instruction)) { /* A saved shape has no tiles to tell by. */
    term->code = TUTTI_OPCODE_BITCAST_OF_TILES;
    term->opcode = tutti_opcode_name(term->code);
  }
  if (instruction->kind != TUTTI_HLO_CONSTANT || !tutti_shape_is_array(term->shape) || !instruction->literals->data)
    return;
  const tutti_shape *plain = tutti_shape_plain(terms->arena, term->shape);
  void *data = tutti_arena_alloc(terms->arena, (size_t)plain->bytes, 1);
  tutti_eval_relayout(instruction->literals->shape, instruction->literals->data, plain, data);
  term->data = data;
}

static const tutti_graph *graph_of(tutti_terms *terms, const tutti_computation *computation) {
  if (terms->graph_of[computation->index]) return terms->graph_of[computation->index];
  tutti_graph *graph = tutti_arena_new(terms->arena, tutti_graph, 1);
  tutti_term *list = tutti_arena_new(terms->arena, tutti_term, computation->instructions->len);
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(computation, i);
    int *operands = tutti_arena_new(terms->arena, int, (size_t)instruction->operand_count);
    fill_term(terms, instruction, &list[i]);
    for (int k = 0; k < instruction->operand_count; k++) operands[k] = instruction->operands[k]->index;
    list[i].operands = operands;
  }
  *graph = (tutti_graph){computation->name, (int)terms->graphs->len, .term_count = (int)computation->instructions->len,
                         computation->root->index, list};
  g_ptr_array_add(terms->graphs, graph);
  return terms->graph_of[computation->index] = graph;
}

tutti_term *tutti_term_of(tutti_terms *terms, const tutti_instruction *instruction) {
  tutti_term *term = tutti_arena_new(terms->arena, tutti_term, 1);
  fill_term(terms, instruction, term);
  return term;
}
