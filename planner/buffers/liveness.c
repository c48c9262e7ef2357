/* Finds live ranges in one pass over the thunks. */
#include "planner/buffers/liveness.h"

typedef struct tracker {
  const tutti_thunk *thunks;
  tutti_live_range *live_ranges;
  int *scopes;
  GArray *loop_ends; /* The last thunk of each enclosing loop, outermost first. */
  int scope_count;
} tracker;

/* A buffer that is defined outside a loop and used inside stays live until the loop ends. */
static void touch(const tracker *tracker, const tutti_slice *slices, int count, int at, int scope, bool is_direct_use) {
  const int loops = (int)tracker->loop_ends->len;
  for (int i = 0; i < count; i++) {
    tutti_live_range *live = &tracker->live_ranges[slices[i].buffer];
    if (live->first < 0) *live = (tutti_live_range){at, at, -1, 0, scope, loops};
    live->end = MAX(live->end, live->loops < loops ? g_array_index(tracker->loop_ends, int, live->loops) : at);
    if (!is_direct_use) continue;
    live->last_uses = live->last_use == at ? live->last_uses + 1 : 1;
    live->last_use = at;
  }
}

static void track(tracker *tracker, int first, int end, int scope) {
  for (int i = first; i < end; i = tutti_thunk_after(tracker->thunks, i)) {
    const tutti_thunk *thunk = &tracker->thunks[i];
    const bool is_loop = thunk->kind == TUTTI_THUNK_WHILE;
    if (tracker->scopes) tracker->scopes[i] = scope;
    if (!is_loop) touch(tracker, thunk->inputs, thunk->input_count, i, scope, true);
    touch(tracker, thunk->outputs, thunk->output_count, i, scope, true);
    const tutti_thunk *start =
        tutti_thunk_is_done(thunk) && thunk->start_thunk >= 0 ? &tracker->thunks[thunk->start_thunk] : NULL;
    if (start) touch(tracker, start->inputs, start->input_count, i, scope, false);
    if (start) touch(tracker, start->outputs, start->output_count, i, scope, false);
    if (is_loop) g_array_append_vals(tracker->loop_ends, &(int){tutti_thunk_after(tracker->thunks, i) - 1}, 1);
    for (int k = 0; k < thunk->sequence_count; k++) {
      track(tracker, tutti_sequence_start(tracker->thunks, i, k), thunk->sequence_ends[k],
            is_loop || thunk->kind == TUTTI_THUNK_CONDITIONAL ? ++tracker->scope_count : scope);
      if (is_loop && k == TUTTI_CONDITION)
        touch(tracker, thunk->inputs, thunk->input_count, thunk->sequence_ends[k] - 1, scope, true);
    }
    if (is_loop) g_array_set_size(tracker->loop_ends, tracker->loop_ends->len - 1);
  }
}

tutti_live_range *tutti_find_live_ranges(const tutti_thunk *thunks, int thunk_count, int buffer_count,
                                         int *out_scopes) {
  g_autoptr(GArray) loop_ends = g_array_new(FALSE, FALSE, sizeof(int));
  tutti_live_range *live_ranges = g_new0(tutti_live_range, buffer_count + 1);
  for (int i = 0; i < buffer_count; i++) live_ranges[i].first = -1;
  track(&(tracker){thunks, live_ranges, out_scopes, loop_ends, 0}, 0, thunk_count, 0);
  return live_ranges;
}
