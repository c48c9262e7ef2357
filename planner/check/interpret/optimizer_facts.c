/* Interprets a plan to find which groups stay in lockstep, and the offsets of dynamic slices. */
#include "planner/check/interpret/optimizer_facts.h"

#include <string.h>

#include "planner/check/interpret/interpreter.h"

bool tutti_is_dynamic_slice(const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE || !tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_DYNAMIC_SLICE))
    return false;
  const tutti_compute_op *op = thunk->compute_op;
  if (!tutti_shape_is_array(op->shape) || op->operand_count != op->shape->rank + 1) return false;
  for (int i = 0; i < op->operand_count; i++) {
    const tutti_shape *operand = op->operand_shapes[i];
    if (!tutti_shape_is_array(operand) || (i && (operand->rank || !tutti_type_is_index(operand->type)))) return false;
  }
  return thunk->input_count == op->operand_count && thunk->output_count == 1;
}

/* Returns NULL unless all offsets are known. */
static int64_t *read_offsets(tutti_interpreter *interp, const tutti_thunk *thunk) {
  const int devices = interp->classes->devices, rank = thunk->input_count - 1;
  g_autofree int64_t *offsets = g_new0(int64_t, (gsize)devices * (gsize)rank + 1);
  for (int i = 0; i < rank; i++) {
    const tutti_abstract_value *offset = tutti_tracked_read(interp, thunk->inputs[i + 1]);
    for (int device = 0; device < devices; device++) {
      const tutti_value_id id = tutti_value_at(offset, device);
      if (!tutti_is_known(id)) return NULL;
      offsets[(int64_t)device * rank + i] = tutti_type_load_index(thunk->compute_op->operand_shapes[i + 1]->type,
                                                                  tutti_interned_bytes(interp->value_store, id));
    }
  }
  return g_steal_pointer(&offsets);
}

/* An op whose offsets have ever changed keeps NULL. */
static void observe_slice(void *table, tutti_interpreter *interp, const tutti_thunk *thunk) {
  int64_t *offsets = read_offsets(interp, thunk), *before;
  const size_t count = (size_t)interp->classes->devices * (size_t)(thunk->input_count - 1);
  if (offsets && g_hash_table_lookup_extended(table, thunk->compute_op, NULL, (void **)&before) &&
      (!before || memcmp(before, offsets, count * sizeof *offsets) != 0))
    g_clear_pointer(&offsets, g_free);
  g_hash_table_insert(table, (void *)thunk->compute_op, offsets);
  interp->classes->work += (int64_t)count / 16;
}

static bool *find_slices_of_reductions(const tutti_plan *plan) {
  g_autofree bool *is_reduced = g_new0(bool, plan->buffer_count + 1);
  bool *is_slice = g_new0(bool, plan->thunk_count + 1);
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    const bool reduces =
        thunk->kind == TUTTI_THUNK_START && plan->collectives[thunk->start.collective].op == TUTTI_ALL_REDUCE;
    for (int k = 0; reduces && k < thunk->output_count; k++) is_reduced[thunk->outputs[k].buffer] = true;
    is_slice[i] = tutti_is_dynamic_slice(thunk) && is_reduced[thunk->inputs->buffer];
  }
  return is_slice;
}

tutti_optimizer_facts tutti_plan_optimizer_facts(const tutti_plan *plan) {
  const tutti_optimizer_facts facts = {g_new0(bool, plan->group_set_count + 1),
                                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                       tutti_plan_devices_by_id(plan, &(int){0})};
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  g_autofree bool *is_observed = find_slices_of_reductions(plan);
  tutti_op_seqs op_seqs;
  if (!tutti_op_seqs_build(plan, &store, &op_seqs)) return facts;
  g_auto(tutti_trace) trace = tutti_interpret(
      &op_seqs, &store,
      (tutti_interpret_options){.observer = &(tutti_thunk_observer){is_observed, observe_slice, facts.offsets}});
  if (trace.is_truncated) return facts;
  memset(facts.may_change, true, (size_t)plan->group_set_count);
  for (int event = 0; event < (int)trace.events->len; event++) {
    const tutti_thunk *thunk = tutti_event_thunk(&trace, event);
    if (thunk->kind == TUTTI_THUNK_START &&
        !tutti_keeps_groups(&store, tutti_event_mask(&trace, event), tutti_event_op_seq(&trace, event)))
      facts.may_change[plan->collectives[thunk->start.collective].groups] = false;
  }
  return facts;
}

void tutti_optimizer_facts_clear(tutti_optimizer_facts *facts) {
  g_free(facts->may_change);
  g_hash_table_unref(facts->offsets);
  g_free(facts->device_of);
}
