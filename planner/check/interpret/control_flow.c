/* Sequences and branches. Devices that part are followed down each way in turn, and their values are merged after. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

typedef struct choice {
  int branch, branch_count;
  bool is_pred;
} choice;

static void takes_branch(const void *context, G_GNUC_UNUSED int device, const char *const *inputs,
                         char *const *outputs) {
  const choice *choice = context;
  int32_t branch = !*inputs[0];
  if (!choice->is_pred) memcpy(&branch, inputs[0], sizeof branch);
  *outputs[0] =
      (char)((branch >= 0 && branch < choice->branch_count ? branch : choice->branch_count - 1) == choice->branch);
}

const tutti_spread *tutti_who_takes(tutti_follower *follower, int holder, int branch) {
  const tutti_thunk *thunk = &follower->plan->thunks[holder];
  if (!thunk->input_count || thunk->sequence_count == 1) return follower->spreads->yes;
  const choice choice = {branch, thunk->sequence_count, thunk->inputs->size == 1};
  const tutti_spread *selector = tutti_cell_read(follower, *thunk->inputs), *takes;
  tutti_tape_add(follower, (tutti_taped){TUTTI_TAPED_PREDICATE, 1, .inputs = thunk->inputs}, &selector);
  tutti_spread_apply(follower->spreads, &(tutti_function){takes_branch, &choice, 1, 1, .output_sizes = &(int64_t){1}},
                     &selector, &takes);
  return takes;
}

bool tutti_is_known_here(tutti_follower *follower, const tutti_spread *pred) {
  if (!pred->data) return false;
  const tutti_classes *classes = tutti_classes_meet(follower->classes, pred->classes, follower->guard->classes);
  for (const int *device = classes->first; device < classes->first + classes->count; device++)
    if (tutti_spread_at(follower->guard, *device) != TUTTI_FALSE && !tutti_is_known(tutti_spread_at(pred, *device)))
      return false;
  return true;
}

void tutti_enter_scope(tutti_follower *follower, tutti_scope scope, const tutti_spread *guard) {
  scope.mask = (tutti_mask){guard->classes, TUTTI_NOBODY, TUTTI_NOBODY};
  for (int i = 0; guard->data && i < guard->classes->count; i++) {
    if (guard->data[i] == TUTTI_FALSE) scope.mask.absent = i;
    if (guard->data[i] == TUTTI_TRUE) scope.mask.certain = i;
  }
  follower->guard = guard;
  follower->scope = (int)follower->trace->scopes->len;
  g_array_append_val(follower->trace->scopes, scope);
  follower->classes->work += sizeof scope / sizeof(tutti_event); /* So the limit on work bounds the trace's memory. */
}

void tutti_follow_held(tutti_follower *follower, int holder, int sequence) {
  const tutti_thunk *thunks = follower->plan->thunks;
  tutti_follow_sequence(follower, tutti_sequence_start(thunks, holder, sequence),
                        thunks[holder].sequence_ends[sequence]);
}

static void follow_conditional(tutti_follower *follower, int index) {
  tutti_spread_store *spreads = follower->spreads;
  const tutti_spread *outer_guard = follower->guard;
  const int outer = follower->scope;
  g_autofree const tutti_spread **before = NULL, **after = NULL;
  for (int branch = 0; branch < follower->plan->thunks[index].sequence_count; branch++) {
    const tutti_spread *takes = tutti_who_takes(follower, index, branch);
    const tutti_spread *guard = tutti_spread_choose(spreads, takes, outer_guard, spreads->no);
    if (tutti_spread_equal(guard, spreads->no)) continue;
    if (tutti_spread_equal(guard, outer_guard)) {
      tutti_follow_held(follower, index, branch);
      return;
    }
    if (!before) before = tutti_cells_copy(follower);
    const tutti_doubt doubt = tutti_is_known_here(follower, takes) ? TUTTI_NO_DOUBT : TUTTI_DOUBT_OF_DATA;
    tutti_enter_scope(follower, (tutti_scope){index, outer, .doubt = doubt}, guard);
    tutti_follow_held(follower, index, branch);
    tutti_cells_save(follower, takes, &after);
    tutti_cells_restore(follower, before);
    follower->guard = outer_guard;
    follower->scope = outer;
  }
  if (after) tutti_cells_restore(follower, after);
}

static void follow_thunk(tutti_follower *follower, int index) {
  const tutti_thunk *thunk = &follower->plan->thunks[index];
  const bool talks = follower->links->link_of[index] != TUTTI_NOBODY;
  if (talks) g_array_append_vals(follower->trace->events, &(tutti_event){index, follower->scope, .times = 1}, 1);
  const tutti_thunk_observer *watch = follower->options.watch;
  if (watch && watch->is_watched[index]) watch->sight(watch->context, follower, thunk);
  if (thunk->kind == TUTTI_THUNK_START)
    tutti_follow_collective(follower, index);
  else if (tutti_thunk_is_transfer(thunk))
    tutti_follow_transfer(follower, index);
  else if (thunk->kind == TUTTI_THUNK_WHILE)
    tutti_follow_loop(follower, index);
  else if (thunk->kind == TUTTI_THUNK_CONDITIONAL)
    follow_conditional(follower, index);
  else if (thunk->sequence_count)
    tutti_follow_held(follower, index, 0);
  else if (follower->relevance.feeds[index])
    tutti_follow_compute(follower, index);
}

void tutti_follow_sequence(tutti_follower *follower, int first, int end) {
  const int *next = follower->relevance.next_to_visit;
  for (int i = next[first]; i < end; i = next[tutti_thunk_after(follower->plan->thunks, i)]) {
    follower->trace->is_cut |= ++follower->classes->work > TUTTI_MOST_WORK;
    if (follower->trace->is_cut) return;
    follow_thunk(follower, i);
  }
}
