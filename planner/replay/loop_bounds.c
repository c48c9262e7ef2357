#include "planner/replay/loop_bounds.h"

#include "planner/check/interpret/control_slice.h"
#include "planner/check/termination.h"

enum { MOST_TRIPS = 1000 };

/* A loop must end in both plans. On zeros it may end only after its counter has gone round, and a counter that is fused
 * with the model's work may be skipped with it. */
void tutti_bound_replayed_loops(tutti_plan *replay, const tutti_plan *source) {
  g_autofree tutti_termination *with_zeros = tutti_plan_termination(replay),
                               *with_data = tutti_plan_termination(source);
  tutti_thunk *thunks = tutti_arena_copy(replay->arena, replay->thunks, (size_t)replay->thunk_count, sizeof *thunks);
  g_autoptr(GString) names = g_string_new(NULL);
  for (int i = 0, original = -1; i < replay->thunk_count; i++) {
    if (thunks[i].kind != TUTTI_THUNK_WHILE) continue;
    do original++;
    while (source->thunks[original].kind != TUTTI_THUNK_WHILE);
    if (!tutti_is_unbounded_loop(&thunks[i]) ||
        (with_zeros[i].ending == TUTTI_ENDS && with_data[original].ending == TUTTI_ENDS))
      continue;
    thunks[i].most_trips = MOST_TRIPS;
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", thunks[i].name);
  }
  replay->thunks = thunks;
  replay->warning = !names->len
                        ? NULL
                        : tutti_arena_printf(replay->arena,
                                             "a loop that may not end without the program's data stops after %d "
                                             "trips (%s); --max-trips sets another bound",
                                             MOST_TRIPS, names->str);
}
