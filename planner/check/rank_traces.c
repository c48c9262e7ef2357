#include "planner/check/rank_traces.h"

enum { WORK_OF_A_CUE = 2 };

int64_t tutti_count_executions(const tutti_hearing *hearing, tutti_cues cues) {
  if (!hearing->trace->margin) return cues.count;
  int64_t count = 0;
  for (int i = 0; i < cues.count; i++) count = tutti_add_times(count, tutti_times_of_cue(hearing, cues, i));
  return count;
}

static tutti_cues write_cues(const tutti_hearing *hearing, tutti_arena *arena, int device, bool with_possible_events) {
  g_auto(tutti_tickets) tickets = tutti_tickets_create(hearing->links, device);
  g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(tutti_cue));
  for (int event = 0; event < (int)hearing->trace->events->len; event++) {
    const tutti_presence presence = tutti_presence_in(tutti_event_mask(hearing->trace, event), device);
    const int thunk = tutti_event_at(hearing->trace, event).thunk;
    const tutti_link *link = tutti_link_of(hearing->links, thunk);
    if (presence == TUTTI_ABSENT || (presence == TUTTI_POSSIBLE && !with_possible_events) ||
        hearing->is_settled[link->first_of_channel])
      continue;
    const tutti_cue cue = {event, link->route ? link->ends[device].own : hearing->links->link_of[thunk],
                           tutti_draw_ticket(&tickets, thunk, tutti_event_at(hearing->trace, event).times)};
    if (cue.number != TUTTI_SKIPPED) g_array_append_val(cues, cue);
  }
  hearing->store->work += hearing->trace->events->len / 8 + (int64_t)cues->len * WORK_OF_A_CUE + hearing->links->count;
  return (tutti_cues){tutti_arena_keep(arena, cues), (int)cues->len};
}

static const tutti_cues *sort_by_link(const tutti_hearing *hearing, tutti_arena *arena, tutti_cues cues,
                                      bool of_dones) {
  tutti_cues *lists = tutti_arena_new(arena, tutti_cues, (size_t)hearing->links->count);
  g_autofree tutti_cue **next = g_new0(tutti_cue *, hearing->links->count);
  for (const tutti_cue *cue = cues.all; cue < cues.all + cues.count; cue++)
    lists[cue->link].count += tutti_thunk_is_done(tutti_event_thunk(hearing->trace, cue->event)) == of_dones;
  for (int i = 0; i < hearing->links->count; i++)
    lists[i].all = next[i] = tutti_arena_new(arena, tutti_cue, (size_t)lists[i].count);
  for (const tutti_cue *cue = cues.all; cue < cues.all + cues.count; cue++)
    if (tutti_thunk_is_done(tutti_event_thunk(hearing->trace, cue->event)) == of_dones) *next[cue->link]++ = *cue;
  return lists;
}

tutti_cast tutti_cast_create(const tutti_hearing *hearing, const tutti_classes *kinds, bool with_possible_events) {
  tutti_arena *arena = tutti_arena_create();
  tutti_script *scripts = tutti_arena_new(arena, tutti_script, (size_t)kinds->count);
  for (int kind = 0; kind < kinds->count && tutti_has_work_left(hearing); kind++) {
    const tutti_cues cues = write_cues(hearing, arena, kinds->first[kind], with_possible_events);
    scripts[kind] =
        (tutti_script){cues, sort_by_link(hearing, arena, cues, false), sort_by_link(hearing, arena, cues, true)};
  }
  return (tutti_cast){arena, kinds, tutti_has_work_left(hearing) ? scripts : NULL};
}

void tutti_cast_clear(tutti_cast *cast) { tutti_arena_free(cast->arena); }
