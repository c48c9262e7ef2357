/* Finds and reports the cycle of waits in a simulation that has stalled. */
#include "planner/check/checks.h"
#include "planner/check/deadlock_sim.h"

/* One device's part in the cycle. */
typedef struct wait {
  int device, event;
  int ahead; /* A collective that blocks the awaited one on its stream, or TUTTI_NONE. */
} wait;

/* Every op sequence has passed the matching checks, so an awaited agent is stalled too, and the walk must reach a
 * cycle. */
static tutti_sim_agent find_cycle(const tutti_check_context *context, tutti_deadlock_sim *sim, tutti_sim_agent agent) {
  g_autofree uint8_t *streams_seen = g_new0(uint8_t, context->store->devices);
  while (!(streams_seen[agent.device] >> agent.stream & 1)) {
    streams_seen[agent.device] |= (uint8_t)(1 << agent.stream);
    agent = tutti_awaited_by(sim, agent);
  }
  return agent;
}

/* A wait of the main stream for its own device's communication stream is merged with that stream's wait. */
static GArray *list_waits(tutti_deadlock_sim *sim, tutti_sim_agent first) {
  GArray *waits = g_array_new(FALSE, FALSE, sizeof(wait));
  tutti_sim_agent agent = first;
  const tutti_rank_event *before = NULL;
  bool waits_for_stream = false;
  do {
    const tutti_rank_event *entry = tutti_current_event(sim, agent);
    if (!waits_for_stream)
      g_array_append_vals(waits, &(wait){agent.device, entry->event, TUTTI_NONE}, 1);
    else if (entry->op_seq != before->op_seq || entry->seq_num != before->seq_num)
      g_array_index(waits, wait, waits->len - 1).ahead = entry->event;
    const tutti_sim_agent next = tutti_awaited_by(sim, agent);
    waits_for_stream =
        next.device == agent.device && next.stream != agent.stream && agent.stream == TUTTI_SIM_MAIN_STREAM;
    before = entry;
    agent = next;
  } while (agent.device != first.device || agent.stream != first.stream);
  return waits;
}

static const char *format_cycle(const tutti_check_context *context, const GArray *waits) {
  enum { LEADING_WAITS = 3, MAX_WAITS = 6 };
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "device %d", tutti_id_of(context, g_array_index(waits, wait, 0).device));
  for (guint i = 0; i < waits->len; i++) {
    if (i == LEADING_WAITS && waits->len > MAX_WAITS) {
      i = waits->len - 1;
      g_string_append_printf(text, ", and so on through %u more to device %d", i - LEADING_WAITS - 1,
                             tutti_id_of(context, g_array_index(waits, wait, i).device));
    }
    const wait each = g_array_index(waits, wait, i);
    g_string_append_printf(text, "%s waits in %s", i ? ", which" : "", tutti_format_event(context, each.event));
    if (each.ahead != TUTTI_NONE) g_string_append_printf(text, ", behind %s,", tutti_format_event(context, each.ahead));
    g_string_append_printf(text, " for device %d",
                           tutti_id_of(context, g_array_index(waits, wait, (i + 1) % waits->len).device));
  }
  return tutti_format(context, "%s", text->str);
}

static bool waits_in(const tutti_check_context *context, const GArray *waits, tutti_thunk_kind kind) {
  for (guint i = 0; i < waits->len; i++)
    if (tutti_event_thunk(context->trace, g_array_index(waits, wait, i).event)->kind == kind) return true;
  return false;
}

static void report(const tutti_check_context *context, const GArray *waits, tutti_sim_mode mode) {
  const bool has_send = waits_in(context, waits, TUTTI_THUNK_SEND_DONE) || waits_in(context, waits, TUTTI_THUNK_SEND);
  tutti_finding finding = {TUTTI_VERDICT_ERROR, "wait-cycle", .message = format_cycle(context, waits),
                           .advice = "Let all devices do these collectives in the same order."};
  if (waits_in(context, waits, TUTTI_THUNK_RECV_DONE))
    finding.advice = "Begin each send before waiting for anything that needs it: recv, send, recv-done, send-done.";
  if (mode == TUTTI_SIM_STAGED) {
    finding.cause = "staging-full";
    finding.advice =
        "More sends are under way than tutti has staging buffers for, and NCCL has none. Receive each one before "
        "sending many more.";
  }
  if (mode == TUTTI_SIM_STRICT) {
    finding.severity = TUTTI_VERDICT_WARNING;
    finding.cause = has_send ? "needs-buffering" : "needs-overtaking";
    finding.advice =
        has_send ? "It finishes only where enough sends are buffered, so it hangs under NCCL. Begin the receive "
                   "before waiting for the send: recv, send, recv-done, send-done."
                 : "It finishes only where a collective may end before all have begun it, or may pass "
                   "another on its stream. Let all devices do these in the same order.";
  }
  tutti_report_finding(context, g_array_index(waits, wait, 0).event, finding);
}

/* Returns NULL if all devices finish. */
static GArray *find_stall(const tutti_check_context *context, const tutti_rank_traces *ranks, tutti_sim_mode mode) {
  g_autoptr(tutti_deadlock_sim) sim = tutti_deadlock_sim_run(context, ranks, mode);
  for (int cls = 0; cls < ranks->symmetry->count && tutti_has_work_left(context); cls++) {
    const tutti_sim_agent agent = {ranks->symmetry->first[cls], TUTTI_SIM_MAIN_STREAM};
    if (tutti_current_event(sim, agent)) return list_waits(sim, find_cycle(context, sim, agent));
  }
  return NULL;
}

static bool keeps_enough_trips(const tutti_check_context *context) {
  const tutti_matching *matching = &context->op_seqs->matching;
  for (int i = 0; context->trace->margin && i < matching->channel_count; i++)
    if (matching->channels[i].capacity >= context->trace->margin) return false;
  return true;
}

/* A program that finishes in the strict mode finishes in all. Otherwise the most permissive mode that stalls is
 * reported. */
bool tutti_check_wait_cycles(const tutti_check_context *context, const tutti_rank_traces *ranks) {
  g_autoptr(GArray) strict = find_stall(context, ranks, TUTTI_SIM_STRICT);
  if (!strict) return true;
  g_autoptr(GArray) staged = find_stall(context, ranks, TUTTI_SIM_STAGED);
  g_autoptr(GArray) buffered = staged ? find_stall(context, ranks, TUTTI_SIM_BUFFERED) : NULL;
  if (buffered)
    report(context, buffered, TUTTI_SIM_BUFFERED);
  else
    report(context, staged ? staged : strict, staged ? TUTTI_SIM_STAGED : TUTTI_SIM_STRICT);
  return staged || keeps_enough_trips(context);
}
