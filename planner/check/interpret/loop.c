/* Loops. They are followed trip by trip while their conditions are known and their share of the work lasts, and
 * accelerate.c skips the trips that are alike. For the remaining trips, whatever changes becomes unknown, until a trip
 * teaches nothing new. That trip stands for all. */
#include "planner/check/interpret/interpreter.h"

typedef struct loop {
  tutti_follower *follower;
  int index, outer;
  const tutti_spread **exits; /* The values of the devices that have left, or NULL. */
} loop;

/* Gives false if nobody goes on. */
static bool go_on(loop *loop, const tutti_spread *holds, tutti_doubt doubt) {
  tutti_follower *follower = loop->follower;
  const tutti_spread *guard = tutti_spread_choose(follower->spreads, holds, follower->guard, follower->spreads->no);
  if (tutti_spread_equal(guard, follower->spreads->no)) return false;
  if (tutti_spread_equal(guard, follower->guard)) return true;
  if (!doubt) tutti_cells_save(follower, follower->guard, &loop->exits);
  tutti_enter_scope(follower, (tutti_scope){loop->index, doubt ? follower->scope : loop->outer, .doubt = doubt}, guard);
  return true;
}

/* Makes unknown what a trip has changed since `head`. Gives false if that already allowed for the change. */
static bool widen(tutti_follower *follower, const tutti_spread **head, bool *is_widened) {
  bool has_grown = false;
  for (int i = 0; i < follower->relevance.cell_count; i++) {
    if (tutti_spread_equal(head[i], follower->values[i])) continue;
    const tutti_classes *classes =
        tutti_classes_meet(follower->classes, head[i]->classes, follower->values[i]->classes);
    has_grown |= !is_widened[i] || classes != head[i]->classes;
    is_widened[i] = true;
    head[i] = tutti_spread_unknown(follower->spreads, classes);
  }
  tutti_cells_restore(follower, head);
  return has_grown;
}

/* `holds` will not change. `entered` is the guard from before any trip was uncertain. */
static void note_if_endless(const loop *loop, const tutti_spread *holds, const tutti_spread *entered) {
  tutti_follower *follower = loop->follower;
  GHashTable *loops = follower->trace->endless_loops;
  const tutti_classes *classes =
      tutti_classes_meet(follower->classes, holds->classes,
                         tutti_classes_meet(follower->classes, follower->guard->classes, entered->classes));
  for (const int *device = classes->first; device < classes->first + classes->count; device++) {
    if (tutti_spread_at(follower->guard, *device) == TUTTI_FALSE || tutti_spread_at(holds, *device) != TUTTI_TRUE)
      continue;
    const tutti_endless_loop found = {*device, tutti_spread_at(entered, *device) == TUTTI_TRUE},
                             *known = g_hash_table_lookup(loops, GINT_TO_POINTER(loop->index));
    if (!known || known->is_certain < found.is_certain)
      g_hash_table_insert(loops, GINT_TO_POINTER(loop->index), g_memdup2(&found, sizeof found));
  }
}

/* It begins after a condition. Two trips at least show what one leaves to the next. */
static void follow_remaining_trips(loop *loop, const tutti_spread *holds, tutti_doubt doubt) {
  tutti_follower *follower = loop->follower;
  tutti_spread_store *spreads = follower->spreads;
  const tutti_spread *entered = follower->guard;
  g_autofree const tutti_spread **head = tutti_cells_copy(follower);
  g_autofree bool *is_widened = g_new0(bool, follower->relevance.cell_count + 1);
  const tutti_classes *alike = follower->classes->one; /* In how many trips they make. */
  const bool is_unbounded = tutti_is_unbounded_loop(&follower->plan->thunks[loop->index]);
  for (int pass = 0, has_grown = true; (has_grown || pass < 2) && !follower->trace->is_cut; pass++) {
    const tutti_spread *perhaps = tutti_spread_unknown(spreads, follower->classes->one);
    if (!go_on(loop, tutti_spread_choose(spreads, perhaps, holds, spreads->no), doubt)) break;
    if (is_unbounded) g_hash_table_add(follower->trace->open_loops, GINT_TO_POINTER(loop->index));
    tutti_follow_held(follower, loop->index, TUTTI_BODY);
    tutti_follow_held(follower, loop->index, TUTTI_CONDITION);
    has_grown = widen(follower, head, is_widened);
    holds = tutti_who_takes(follower, loop->index, 0);
    alike = tutti_classes_meet(follower->classes, alike, follower->guard->classes);
  }
  if (is_unbounded) note_if_endless(loop, holds, entered);
  for (int i = 0; i < follower->relevance.cell_count; i++)
    if (is_widened[i])
      follower->values[i] =
          tutti_spread_unknown(spreads, tutti_classes_meet(follower->classes, alike, head[i]->classes));
  follower->guard = entered;
}

void tutti_follow_loop(tutti_follower *follower, int index) {
  enum { SMALLEST_SHARE = 64 };
  const tutti_spread *outer_guard = follower->guard;
  const int64_t allowance = follower->options.allowance, begun = tutti_work_of_following(follower);
  const int64_t left = allowance - (begun - follower->work_before);
  const int64_t until = begun + (left > 0 ? MAX(left / 2, allowance / SMALLEST_SHARE) : 0);
  g_autoptr(tutti_accelerator) accelerator = tutti_accelerator_create(follower);
  loop loop = {follower, index, follower->scope, NULL};
  for (int64_t trips = follower->plan->thunks[index].most_trips; trips && !follower->trace->is_cut;
       trips -= trips > 0) {
    const uint64_t skipped = tutti_accelerate(accelerator, trips, until - tutti_work_of_following(follower));
    if (skipped == TUTTI_ALL_TRIPS) {
      note_if_endless(&loop, follower->spreads->yes, follower->guard);
      break;
    }
    if (trips > 0) trips -= (int64_t)skipped;
    follower->classes->work++;
    tutti_follow_held(follower, index, TUTTI_CONDITION);
    const tutti_spread *holds = tutti_who_takes(follower, index, 0);
    const tutti_doubt doubt = !tutti_is_known_here(follower, holds)       ? TUTTI_DOUBT_OF_DATA
                              : tutti_work_of_following(follower) > until ? TUTTI_DOUBT_OF_LENGTH
                                                                          : TUTTI_NO_DOUBT;
    if (doubt) follow_remaining_trips(&loop, holds, doubt);
    if (doubt || !go_on(&loop, holds, doubt)) break;
    tutti_follow_held(follower, index, TUTTI_BODY);
  }
  if (loop.exits) {
    tutti_cells_save(follower, follower->guard, &loop.exits);
    tutti_cells_restore(follower, loop.exits);
    g_free(loop.exits);
  }
  follower->guard = outer_guard;
  follower->scope = loop.outer;
}
