/* The other judges see only the trips that the trace keeps. That is sound where partners skip the same executions: the
 * trace is then the program, less some exchanges that are like the ones around them. */
#include "planner/check/checks.h"

/* Whether both skip equally many, at places that lie within the margin of each other. */
static bool skip_alike(const tutti_hearing *hearing, tutti_cues a, tutti_cues b) {
  int64_t lead = 0;
  for (int place = 0, apart = 0; place < MAX(a.count, b.count); place++) {
    const int64_t first = place < a.count ? tutti_times_of_cue(hearing, a, place) : 1,
                  second = place < b.count ? tutti_times_of_cue(hearing, b, place) : 1;
    lead += first - second;
    apart = lead ? apart + (first == 1 && second == 1) : 0;
    if (apart > hearing->trace->margin / 2) return false;
  }
  return !lead;
}

/* Partners with unequal counts are left to the other judges, which count the skipped executions too. */
static bool judge_pair(const tutti_hearing *hearing, tutti_cues a, tutti_cues b, bool must_be_equal) {
  const int64_t first = tutti_count_executions(hearing, a), second = tutti_count_executions(hearing, b);
  if (first != second && must_be_equal) return true;
  const bool is_endless = MAX(first, second) == TUTTI_FOR_EVER;
  if (!is_endless && skip_alike(hearing, a, b)) return true;
  const int event = (a.count ? a : b).all->event, thunk = tutti_event_at(hearing->trace, event).thunk;
  if (is_endless && g_hash_table_size(hearing->trace->endless_loops)) {
    /* That loop is the finding, and the trips that were kept of it need not agree. */
    hearing->is_settled[tutti_link_of(hearing->links, thunk)->first_of_channel] |= must_be_equal && a.count != b.count;
    return true;
  }
  tutti_accuse(
      hearing, event,
      (tutti_finding){TUTTI_VERDICT_WARNING, "long-loop",
                      .message = tutti_phrase(hearing,
                                              "it is not known whether %s can hang: it has too many executions "
                                              "to follow, and the loops of its partners are not in step",
                                              tutti_name_event(hearing, event)),
                      .advice = "Check it with smaller bounds in the program."});
  return false;
}

static bool judge_device(const tutti_hearing *hearing, const tutti_cast *cast, int index, int device) {
  const tutti_link *link = &hearing->links->all[index];
  const tutti_script *own = tutti_script_of(cast, device);
  if (!link->route) {
    const int leader = *tutti_group(&link->seating->groups, link->seating->group_of[device]);
    return judge_pair(hearing, own->begun[index], tutti_script_of(cast, leader)->begun[index], true);
  }
  const tutti_link_end end = link->ends[device];
  if (end.own != index) return true;
  if (!link->route->is_send) return judge_pair(hearing, own->begun[index], own->finished[index], false);
  return end.other == TUTTI_NOBODY ||
         judge_pair(hearing, own->begun[index], tutti_script_of(cast, end.partner)->finished[end.other], true);
}

bool tutti_judge_skips(const tutti_hearing *hearing, const tutti_cast *cast) {
  bool are_alike = true;
  for (int index = 0; hearing->trace->margin && index < hearing->links->count; index++) {
    const tutti_link *link = &hearing->links->all[index];
    for (int kind = 0; kind < cast->kinds->count && !hearing->is_settled[link->first_of_channel]; kind++)
      if (tutti_is_on_link(link, cast->kinds->first[kind]))
        are_alike &= judge_device(hearing, cast, index, cast->kinds->first[kind]);
  }
  return are_alike;
}
