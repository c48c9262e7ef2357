/* What the optimizer may assume, as found by interpreting a plan. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_OPTIMIZER_FACTS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_OPTIMIZER_FACTS_H

#include "thunks/plan.h"

typedef struct tutti_optimizer_facts {
  /* By group set: each group reaches each collective as a whole, or not at all. Otherwise different instructions may
   * match, and changing one of them would affect only some ranks. */
  bool *may_change;
  /* From the op of a dynamic slice of an all-reduce's result to its offsets, by device and dimension, if they are known
   * and the same in every execution. */
  GHashTable *offsets;
  int *device_of; /* By global id. */
} tutti_optimizer_facts;

tutti_optimizer_facts tutti_plan_optimizer_facts(const tutti_plan *plan);
void tutti_optimizer_facts_clear(tutti_optimizer_facts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_optimizer_facts, tutti_optimizer_facts_clear)

/* Whether the thunk is a dynamic slice with one scalar offset for each dimension. */
bool tutti_is_dynamic_slice(const tutti_thunk *thunk);

#endif
