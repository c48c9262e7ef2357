/* Uses the hang check's termination analysis to find the loops that need a bound. */
#include "planner/replay/loop_bounds.h"

#include <math.h>

#include "planner/check/interpret/control_slice.h"
#include "planner/check/termination.h"

enum { MAX_TRIPS = 1000 };

/* Marks the loops that need a bound, by thunk. A loop must be proved to end in both plans. With zeros for data, it may
 * end only after its counter wraps around. And a counter that is fused with the model's compute may be skipped too. */
static bool *find_open_loops(const tutti_plan *replay, const tutti_plan *source) {
  g_autofree tutti_termination *with_zeros = tutti_plan_termination(replay),
                               *with_data = tutti_plan_termination(source);
  bool *is_open = g_new0(bool, replay->thunk_count + 1);
  for (int i = 0, original = -1; i < replay->thunk_count; i++) {
    if (replay->thunks[i].kind != TUTTI_THUNK_WHILE) continue;
    do original++;
    while (source->thunks[original].kind != TUTTI_THUNK_WHILE);
    is_open[i] = tutti_is_unbounded_loop(&replay->thunks[i]) &&
                 (with_zeros[i].ending != TUTTI_ENDS || with_data[original].ending != TUTTI_ENDS);
  }
  return is_open;
}

/* Returns the deepest nesting of open loops among the thunks from `first` to `end`. */
static int nesting_depth(const tutti_thunk *thunks, const bool *is_open, int first, int end) {
  int depth = 0;
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    const int own = is_open[i] + nesting_depth(thunks, is_open, i + 1, tutti_thunk_after(thunks, i));
    depth = MAX(depth, own);
  }
  return depth;
}

void tutti_bound_replayed_loops(tutti_plan *replay, const tutti_plan *source) {
  g_autofree bool *is_open = find_open_loops(replay, source);
  tutti_thunk *thunks = tutti_arena_copy(replay->arena, replay->thunks, (size_t)replay->thunk_count, sizeof *thunks);
  /* The trips of nested loops multiply, so they share the bound. */
  const int depth = nesting_depth(thunks, is_open, 0, replay->thunk_count);
  const int trips = depth ? (int)pow(MAX_TRIPS + 0.5, 1.0 / depth) : 0;
  g_autoptr(GString) names = g_string_new(NULL);
  for (int i = 0; i < replay->thunk_count; i++) {
    if (!is_open[i]) continue;
    thunks[i].most_trips = trips;
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", thunks[i].name);
  }
  replay->thunks = thunks;
  replay->warning = !depth ? NULL
                           : tutti_arena_printf(replay->arena,
                                                "a loop that may not end without the program's data stops after %d "
                                                "trips (%s); --max-trips sets another bound",
                                                trips, names->str);
}
