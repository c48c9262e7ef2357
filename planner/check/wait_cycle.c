/* Tells the cycle of waits in a rehearsal that has stalled. */
#include "planner/check/checks.h"
#include "planner/check/deadlock_sim.h"

/* One device's part in the cycle. */
typedef struct wait {
  int device, event;
  int ahead; /* The event of a collective that is before the awaited one on its stream, or TUTTI_NOBODY. */
} wait;

/* Whoever is awaited is stalled too, since each link has passed its judge. So the walk must come round. */
static tutti_actor find_cycle(const tutti_hearing *hearing, tutti_rehearsal *rehearsal, tutti_actor actor) {
  g_autofree uint8_t *lanes_seen = g_new0(uint8_t, hearing->store->devices);
  while (!(lanes_seen[actor.device] >> actor.lane & 1)) {
    lanes_seen[actor.device] |= (uint8_t)(1 << actor.lane);
    actor = tutti_awaited_by(rehearsal, actor);
  }
  return actor;
}

/* A program that waits for its own stream is told as one wait. */
static GArray *list_waits(tutti_rehearsal *rehearsal, tutti_actor first) {
  GArray *waits = g_array_new(FALSE, FALSE, sizeof(wait));
  tutti_actor actor = first;
  const tutti_cue *before = NULL;
  bool waits_for_stream = false;
  do {
    const tutti_cue *cue = tutti_cue_of(rehearsal, actor);
    if (!waits_for_stream)
      g_array_append_vals(waits, &(wait){actor.device, cue->event, TUTTI_NOBODY}, 1);
    else if (cue->link != before->link || cue->number != before->number)
      g_array_index(waits, wait, waits->len - 1).ahead = cue->event;
    const tutti_actor next = tutti_awaited_by(rehearsal, actor);
    waits_for_stream = next.device == actor.device && next.lane != actor.lane && actor.lane == TUTTI_PROGRAM_LANE;
    before = cue;
    actor = next;
  } while (actor.device != first.device || actor.lane != first.lane);
  return waits;
}

static const char *tell(const tutti_hearing *hearing, const GArray *waits) {
  enum { TOLD_FIRST = 3, MOST_TOLD = 6 };
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "device %d", tutti_id_of(hearing, g_array_index(waits, wait, 0).device));
  for (guint i = 0; i < waits->len; i++) {
    if (i == TOLD_FIRST && waits->len > MOST_TOLD) {
      i = waits->len - 1;
      g_string_append_printf(text, ", and so on through %u more to device %d", i - TOLD_FIRST - 1,
                             tutti_id_of(hearing, g_array_index(waits, wait, i).device));
    }
    const wait each = g_array_index(waits, wait, i);
    g_string_append_printf(text, "%s waits in %s", i ? ", which" : "", tutti_name_event(hearing, each.event));
    if (each.ahead != TUTTI_NOBODY) g_string_append_printf(text, ", behind %s,", tutti_name_event(hearing, each.ahead));
    g_string_append_printf(text, " for device %d",
                           tutti_id_of(hearing, g_array_index(waits, wait, (i + 1) % waits->len).device));
  }
  return tutti_phrase(hearing, "%s", text->str);
}

static bool waits_in(const tutti_hearing *hearing, const GArray *waits, tutti_thunk_kind kind) {
  for (guint i = 0; i < waits->len; i++)
    if (tutti_event_thunk(hearing->trace, g_array_index(waits, wait, i).event)->kind == kind) return true;
  return false;
}

static void report(const tutti_hearing *hearing, const GArray *waits, tutti_rigour rigour) {
  const bool has_send = waits_in(hearing, waits, TUTTI_THUNK_SEND_DONE) || waits_in(hearing, waits, TUTTI_THUNK_SEND);
  tutti_finding finding = {TUTTI_VERDICT_ERROR, "wait-cycle", .message = tell(hearing, waits),
                           .advice = "Let all devices do these collectives in the same order."};
  if (waits_in(hearing, waits, TUTTI_THUNK_RECV_DONE))
    finding.advice = "Begin each send before waiting for anything that needs it: recv, send, recv-done, send-done.";
  if (rigour == TUTTI_STAGED_SENDS) {
    finding.cause = "staging-full";
    finding.advice =
        "More sends are under way than tutti has staging buffers for, and NCCL has none. Receive each one before "
        "sending many more.";
  }
  if (rigour == TUTTI_STRICT) {
    finding.severity = TUTTI_VERDICT_WARNING;
    finding.cause = has_send ? "needs-buffering" : "needs-overtaking";
    finding.advice =
        has_send ? "It finishes only where enough sends are buffered, so it hangs under NCCL. Begin the receive "
                   "before waiting for the send: recv, send, recv-done, send-done."
                 : "It finishes only where a collective may end before all have begun it, or may pass "
                   "another on its stream. Let all devices do these in the same order.";
  }
  tutti_accuse(hearing, g_array_index(waits, wait, 0).event, finding);
}

/* NULL if all finish. */
static GArray *find_stall(const tutti_hearing *hearing, const tutti_cast *cast, tutti_rigour rigour) {
  g_autoptr(tutti_rehearsal) rehearsal = tutti_rehearse(hearing, cast, rigour);
  for (int kind = 0; kind < cast->kinds->count && tutti_has_work_left(hearing); kind++) {
    const tutti_actor actor = {cast->kinds->first[kind], TUTTI_PROGRAM_LANE};
    if (tutti_cue_of(rehearsal, actor)) return list_waits(rehearsal, find_cycle(hearing, rehearsal, actor));
  }
  return NULL;
}

static bool keeps_enough_trips(const tutti_hearing *hearing) {
  const tutti_matching *matching = &hearing->links->matching;
  for (int i = 0; hearing->trace->margin && i < matching->channel_count; i++)
    if (matching->channels[i].capacity >= hearing->trace->margin) return false;
  return true;
}

/* What finishes under the strictest rules finishes under all. Otherwise the mildest that stalls is told. */
bool tutti_judge_order(const tutti_hearing *hearing, const tutti_cast *cast) {
  g_autoptr(GArray) strict = find_stall(hearing, cast, TUTTI_STRICT);
  if (!strict) return true;
  g_autoptr(GArray) staged = find_stall(hearing, cast, TUTTI_STAGED_SENDS);
  g_autoptr(GArray) lenient = staged ? find_stall(hearing, cast, TUTTI_LENIENT) : NULL;
  if (lenient)
    report(hearing, lenient, TUTTI_LENIENT);
  else
    report(hearing, staged ? staged : strict, staged ? TUTTI_STAGED_SENDS : TUTTI_STRICT);
  return staged || keeps_enough_trips(hearing);
}
