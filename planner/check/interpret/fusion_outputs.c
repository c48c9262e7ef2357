#include "planner/check/interpret/fusion_outputs.h"

static bool is_parameter(const tutti_term *term) { return tutti_term_is(term, TUTTI_OPCODE_PARAMETER); }

bool tutti_can_split(const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE || thunk->output_count < 2) return false;
  const tutti_term *term = thunk->term;
  if (!tutti_term_is(term, TUTTI_OPCODE_FUSION) || term->callee_count != 1 ||
      term->operand_count != thunk->input_count || !tutti_shape_is_tuple(term->shape) ||
      term->shape->rank != thunk->output_count)
    return false;
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    if (!tutti_shape_is_array(i < thunk->input_count ? term->operand_shapes[i]
                                                     : term->shape->members[i - thunk->input_count]))
      return false;
  const tutti_graph *graph = *term->callees;
  for (const tutti_term *each = graph->terms; each < graph->terms + graph->term_count; each++)
    if (is_parameter(each) && each->number >= thunk->input_count) return false;
  const tutti_term *root = &graph->terms[graph->root];
  return tutti_term_is(root, TUTTI_OPCODE_TUPLE) && root->operand_count == thunk->output_count;
}

/* The terms that `root` needs. Their parameters keep their numbers. */
static GArray *prune(tutti_arena *arena, const tutti_graph *graph, int root) {
  g_autofree bool *is_needed = g_new0(bool, root + 1);
  g_autofree int *new_index = g_new0(int, root + 1);
  is_needed[root] = true;
  for (int i = root; i >= 0; i--)
    for (int k = 0; is_needed[i] && k < graph->terms[i].operand_count; k++)
      is_needed[graph->terms[i].operands[k]] = true;
  GArray *terms = g_array_new(FALSE, FALSE, sizeof(tutti_term));
  for (int i = 0; i <= root; i++) {
    if (!is_needed[i]) continue;
    tutti_term term = graph->terms[i];
    int *operands = tutti_arena_new(arena, int, (size_t)term.operand_count);
    for (int k = 0; k < term.operand_count; k++) operands[k] = new_index[term.operands[k]];
    term.operands = operands;
    new_index[i] = (int)terms->len;
    g_array_append_val(terms, term);
  }
  return terms;
}

const tutti_thunk *tutti_part_of_fusion(tutti_arena *arena, const tutti_thunk *thunk, int output) {
  tutti_term term = *thunk->term;
  tutti_graph graph = **term.callees;
  g_autoptr(GArray) terms = prune(arena, &graph, graph.terms[graph.root].operands[output]);
  const tutti_shape **shapes = tutti_arena_alloc(arena, terms->len, sizeof(void *));
  tutti_thunk part = {thunk->kind,
                      thunk->name,
                      0,
                      1,
                      tutti_arena_new(arena, tutti_slice, terms->len),
                      .outputs = &thunk->outputs[output]};
  for (tutti_term *each = (tutti_term *)terms->data; each < (tutti_term *)terms->data + terms->len; each++) {
    if (!is_parameter(each)) continue;
    shapes[part.input_count] = term.operand_shapes[each->number];
    part.inputs[part.input_count] = thunk->inputs[each->number];
    each->number = part.input_count++;
  }
  graph.term_count = (int)terms->len;
  graph.root = graph.term_count - 1;
  graph.terms = tutti_arena_keep(arena, terms);
  const tutti_graph *callee = tutti_arena_copy(arena, &graph, 1, sizeof graph);
  term.callees = tutti_arena_copy(arena, &callee, 1, sizeof(void *));
  term.shape = term.shape->members[output];
  term.operand_count = part.input_count;
  term.operand_shapes = shapes;
  part.term = tutti_arena_copy(arena, &term, 1, sizeof term);
  return tutti_arena_copy(arena, &part, 1, sizeof part);
}
