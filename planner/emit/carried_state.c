/* Handles async operations whose state passes through other instructions before the done. The result in that state is a
 * placeholder until something reads it. A start and its done must be in the same sequence of thunks. So the plan waits
 * early where the state enters or leaves a computation, unless a loop only passes it through. */
#include "hlo_json/verify/async_chains.h"
#include "planner/emit/visitor.h"

struct tutti_carried {
  tutti_visitor *visitor;
  const tutti_instruction *start;
  tutti_emitted started;
  const tutti_value *result; /* NULL until the done has been emitted. */
  tutti_carried *next;
};

const tutti_value *tutti_carry(tutti_visitor *visitor, const tutti_instruction *start, tutti_emitted started) {
  tutti_carried *carried = tutti_arena_new(visitor->emitter->scratch, tutti_carried, 1);
  *carried = (tutti_carried){visitor, start, started, .next = visitor->carried};
  visitor->carried = carried;
  tutti_value *placeholders = tutti_allocate_leaves(visitor->emitter, tutti_result_shape(start));
  for (int i = 0; i < tutti_result_shape(start)->leaves; i++) {
    placeholders[i].carried = carried;
    placeholders[i].carried_leaf = i & (TUTTI_MAX_LEAVES - 1); /* The mask only shows that it fits. */
  }
  return placeholders;
}

/* Emits the done, once. `user` is NULL at the end of the computation. */
static void wait_for(tutti_carried *carried, const tutti_instruction *user) {
  if (carried->result) return;
  tutti_emitter *emitter = carried->visitor->emitter;
  const tutti_instruction *start = carried->start;
  const char *name = emitter->name;
  if (!user || user->kind != TUTTI_HLO_DONE) emitter->name = start->name;
  if (!user || user->code == TUTTI_OPCODE_WHILE) g_ptr_array_add(emitter->call_graph->early_waits, (void *)start->name);
  const int first_thunk = (int)emitter->builder->thunks->len;
  carried->result = tutti_finish_async(emitter, &carried->started);
  if (!user || user->code == TUTTI_OPCODE_WHILE || user->code == TUTTI_OPCODE_CALL ||
      user->code == TUTTI_OPCODE_CONDITIONAL)
    carried->result = tutti_defer_wait(emitter, first_thunk, carried->result, tutti_result_shape(start)->leaves);
  emitter->name = name;
}

/* Replaces this visitor's placeholders among the leaves `first` to `end` of a value with the real results. */
static void resolve(tutti_visitor *visitor, const tutti_instruction *value, int first, int end,
                    const tutti_instruction *user) {
  const tutti_value **leaves = &visitor->emitted[value->index].leaves;
  tutti_value *resolved = NULL;
  for (int i = first; *leaves && i < end; i++) {
    tutti_carried *carried = (*leaves)[i].carried;
    if (!carried || carried->visitor != visitor) continue;
    if (!resolved)
      *leaves = resolved =
          tutti_arena_copy(visitor->emitter->scratch, *leaves, (size_t)value->shape->leaves, sizeof **leaves);
    wait_for(carried, user);
    const int event = resolved[i].event;
    resolved[i] = carried->result[resolved[i].carried_leaf];
    if (event) resolved[i].event = event;
  }
}

const tutti_instruction *tutti_skip_async_updates(const tutti_instruction *state) {
  while (state->kind == TUTTI_HLO_ASYNC_UPDATE) state = state->operands[0];
  return state;
}

/* Marks the members of a loop's state that the computation reads. An async-update does not count, nor does returning a
 * member in its own position. */
static void mark_read_members(const tutti_computation *computation, bool is_body, bool *is_read) {
  const tutti_instruction *state = computation->parameters[0], *root = computation->root;
  bool reads_all = is_body && root->kind != TUTTI_HLO_TUPLE;
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *user = tutti_instruction_at(computation, i);
    for (int k = 0; k < user->operand_count; k++) {
      reads_all |= user->operands[k] == state && user->kind != TUTTI_HLO_GET_TUPLE_ELEMENT;
      if (user->kind == TUTTI_HLO_ASYNC_UPDATE) continue;
      const tutti_instruction *operand = tutti_skip_async_updates(user->operands[k]);
      const int member =
          operand->kind == TUTTI_HLO_GET_TUPLE_ELEMENT && operand->operands[0] == state ? operand->number : -1;
      const bool is_returned = is_body && user == root && root->kind == TUTTI_HLO_TUPLE;
      if (member >= 0 && !(is_returned && member == k)) is_read[member] = true;
      if (is_returned && member != k) is_read[k] = true;
      reads_all |= is_body && user->operands[k] == root;
    }
  }
  for (int member = 0; member < state->shape->rank; member++)
    is_read[member] |= reads_all || (root->kind == TUTTI_HLO_GET_TUPLE_ELEMENT && root->number == member);
}

static void resolve_loop_state(tutti_visitor *visitor, const tutti_instruction *loop) {
  const tutti_shape *shape = loop->shape;
  g_autofree bool *is_read = g_new0(bool, shape->rank + 1);
  for (int i = 0; i < loop->callee_count; i++)
    if (strcmp(loop->callees[i].role, "body") == 0 || strcmp(loop->callees[i].role, "condition") == 0)
      mark_read_members(loop->callees[i].computation, strcmp(loop->callees[i].role, "body") == 0, is_read);
  for (int member = 0; member < shape->rank; member++)
    if (is_read[member])
      resolve(visitor, loop->operands[0], shape->leaves_before[member],
              shape->leaves_before[member] + shape->members[member]->leaves, loop);
}

void tutti_resolve_operands(tutti_visitor *visitor, const tutti_instruction *user) {
  if (tutti_forwards_state(user) || user->kind == TUTTI_HLO_ASYNC_UPDATE || tutti_is_control_dependency(user)) return;
  if (user->code == TUTTI_OPCODE_WHILE && tutti_shape_is_tuple(user->shape))
    resolve_loop_state(visitor, user);
  else
    for (int i = 0; i < user->operand_count; i++)
      resolve(visitor, user->operands[i], 0, user->operands[i]->shape->leaves, user);
}

void tutti_resolve_result(tutti_visitor *visitor) {
  const tutti_instruction *root = visitor->computation->root;
  resolve(visitor, root, 0, root->shape->leaves, NULL);
  for (tutti_carried *carried = visitor->carried; carried; carried = carried->next) wait_for(carried, NULL);
}
