/* Checks that each send has a receive of its shape, and each receive a send. */
#include "planner/check/checks.h"

/* One channel from one device to another. */
typedef struct conn {
  const tutti_check_context *context;
  int source, target;
  int send_op_seq, receive_op_seq; /* One of them may be TUTTI_NONE. */
  int channel;
  tutti_rank_events sends, receives, dones;
} conn;

static void report(const conn *conn, int event, tutti_verdict severity, const char *cause, const char *message,
                   const char *advice) {
  tutti_report_finding(conn->context, event, (tutti_finding){severity, cause, .message = message, .advice = advice});
}

/* Explains why the device does fewer transfers on an op sequence than its partner expects. */
static const char *explain_shortfall(const conn *conn, int op_seq, int device) {
  const tutti_check_context *context = conn->context;
  if (op_seq == TUTTI_NONE) return ": no instruction matches it";
  for (int event = 0; event < (int)context->trace->events->len; event++) {
    const tutti_op_seq *each = tutti_event_op_seq(context->trace, event);
    if (each->p2p && tutti_is_on_op_seq(each, device) && each->ends[device].own == op_seq &&
        tutti_event_presence(context->trace, event, device) == TUTTI_ABSENT)
      return tutti_explain_absence(context, event, device);
  }
  return "";
}

static void report_unmatched(const conn *conn, int event, bool is_send) {
  const tutti_check_context *context = conn->context;
  const int device = is_send ? conn->source : conn->target, other = is_send ? conn->target : conn->source;
  const int64_t own = tutti_count_executions(context, is_send ? conn->sends : conn->receives);
  const int64_t theirs = tutti_count_executions(context, is_send ? conn->dones : conn->sends);
  const char *verb = is_send ? "receives from it" : "sends to it";
  const char *on_channel =
      tutti_p2p_channel_suffix(context->store->arena, &context->op_seqs->matching.channels[conn->channel]);
  const char *fault = theirs ? tutti_format(context, "%s%s %s, not %s", verb, on_channel,
                                            tutti_format_count(context, theirs), tutti_format_count(context, own))
                             : tutti_format(context, "never %s%s", verb, on_channel);
  const char *message =
      tutti_format(context, "device %d waits in %s for device %d, which %s%s", tutti_id_of(context, device),
                   tutti_format_event(context, event), tutti_id_of(context, other), fault,
                   explain_shortfall(conn, is_send ? conn->receive_op_seq : conn->send_op_seq, other));
  report(conn, event, TUTTI_VERDICT_ERROR, is_send ? "unmatched-send" : "unmatched-receive", message,
         is_send && conn->receives.count > conn->dones.count
             ? "Give each recv a recv-done, also the last of a loop."
             : "Give the send and the receive the same pairs, and let both ends get there equally often.");
}

/* Only bytes travel, so another type, shape or layout would change the values. */
static bool check_shapes(const conn *conn, int send, int done) {
  const tutti_check_context *context = conn->context;
  const char *sent = context->plan->transfers[tutti_event_thunk(context->trace, send)->transfer].signature,
             *expected = context->plan->transfers[tutti_event_thunk(context->trace, done)->transfer].signature;
  if (!sent || !expected || g_str_equal(sent, expected)) return true;
  report(conn, done, TUTTI_VERDICT_ERROR, "unequal-sizes",
         tutti_format(context, "device %d waits in %s for %s, but device %d sends %s in %s",
                      tutti_id_of(context, conn->target), tutti_format_event(context, done), expected,
                      tutti_id_of(context, conn->source), sent, tutti_format_event(context, send)),
         "The bytes would be read as other values. Give the send and the receive the same type, shape and layout.");
  return false;
}

static bool check_transfer(const conn *conn, int seq_num, const tutti_rank_event *done) {
  const tutti_check_context *context = conn->context;
  const tutti_rank_event *send = seq_num < conn->sends.count ? &conn->sends.all[seq_num] : NULL;
  if (!send != !done) report_unmatched(conn, (send ? send : done)->event, send != NULL);
  if (!send && !done) {
    const int event = conn->receives.all[seq_num].event;
    report(conn, event, TUTTI_VERDICT_WARNING, "open-receive",
           tutti_format(context, "device %d leaves %s open at the end, and device %d never sends for it",
                        tutti_id_of(context, conn->target), tutti_format_event(context, event),
                        tutti_id_of(context, conn->source)),
           "tutti ignores it, but under NCCL it blocks its stream. Do not begin a receive that is not needed.");
  }
  if (!send || !done) return false;
  const int64_t sent = tutti_event_thunk(context->trace, send->event)->inputs->size,
                expected = tutti_event_thunk(context->trace, done->event)->outputs->size;
  if (sent == expected) return check_shapes(conn, send->event, done->event);
  report(conn, done->event, TUTTI_VERDICT_ERROR, "unequal-sizes",
         tutti_format(context, "device %d waits in %s for %" PRId64 " bytes, but device %d sends %" PRId64 " in %s",
                      tutti_id_of(context, conn->target), tutti_format_event(context, done->event), expected,
                      tutti_id_of(context, conn->source), sent, tutti_format_event(context, send->event)),
         "Sends and receives of one channel match in order. Give them equal shapes, or channels of their own.");
  return false;
}

static bool check_seq_nums(const conn *conn, tutti_rank_events entries) {
  const tutti_check_context *context = conn->context;
  for (const tutti_rank_event *entry = entries.all; entry < entries.all + entries.count; entry++) {
    if (entry->seq_num >= 0) continue;
    report(conn, entry->event, TUTTI_VERDICT_ERROR, "unpaired-done",
           tutti_format(context, "device %d gets to %s %s", tutti_id_of(context, conn->target),
                        tutti_format_event(context, entry->event),
                        entry->seq_num == TUTTI_NO_RECEIVE ? "with no receive under way"
                                                           : "while its earlier receives have had no done"),
           "Give each recv one recv-done, on every path through the program.");
    return false;
  }
  return true;
}

static void check_connection(const conn *conn) {
  if (!check_seq_nums(conn, conn->receives) || !check_seq_nums(conn, conn->dones)) return;
  const int64_t lead =
      tutti_count_executions(conn->context, conn->sends) - tutti_count_executions(conn->context, conn->dones);
  const int kept_lead = conn->sends.count - conn->dones.count;
  const tutti_rank_events more = lead > 0 ? conn->sends : conn->dones;
  /* Only the skipped trips show it. */
  if (more.all && (lead > 0 ? kept_lead <= 0 : lead < 0 && kept_lead >= 0)) {
    report_unmatched(conn, more.all[more.count - 1].event, lead > 0);
    return;
  }
  const int count = MAX(conn->sends.count, conn->receives.count);
  g_autofree const tutti_rank_event **done_of = g_new0(const tutti_rank_event *, count + 1);
  for (int i = 0; i < conn->dones.count; i++) done_of[conn->dones.all[i].seq_num] = &conn->dones.all[i];
  /* An open receive is only a warning, so it is checked last. */
  for (int seq_num = 0; seq_num < count; seq_num++)
    if ((done_of[seq_num] || seq_num < conn->sends.count) && !check_transfer(conn, seq_num, done_of[seq_num])) return;
  for (int seq_num = conn->sends.count; seq_num < count; seq_num++)
    if (!check_transfer(conn, seq_num, NULL)) return;
}

static conn connection_at(const tutti_check_context *context, const tutti_rank_traces *ranks,
                          const tutti_op_seq *op_seq, int device) {
  const tutti_op_seq_end end = op_seq->ends[device];
  conn conn = op_seq->p2p->is_send ? (struct conn){context, device, end.partner, end.own, .receive_op_seq = end.other}
                                   : (struct conn){context, end.partner, device, end.other, .receive_op_seq = end.own};
  conn.channel = end.channel;
  if (conn.send_op_seq != TUTTI_NONE) conn.sends = tutti_rank_trace_of(ranks, conn.source)->started[conn.send_op_seq];
  if (conn.receive_op_seq == TUTTI_NONE) return conn;
  conn.receives = tutti_rank_trace_of(ranks, conn.target)->started[conn.receive_op_seq];
  conn.dones = tutti_rank_trace_of(ranks, conn.target)->finished[conn.receive_op_seq];
  return conn;
}

void tutti_check_p2p_matching(const tutti_check_context *context, const tutti_rank_traces *ranks) {
  for (int index = 0; index < context->op_seqs->count; index++) {
    const tutti_op_seq *op_seq = &context->op_seqs->all[index];
    for (int cls = 0; op_seq->p2p && cls < ranks->symmetry->count && !context->is_reported[op_seq->first_of_channel];
         cls++) {
      const int device = ranks->symmetry->first[cls];
      if (!tutti_is_on_op_seq(op_seq, device) || op_seq->ends[device].own != index) continue;
      const conn conn = connection_at(context, ranks, op_seq, device);
      check_connection(&conn);
    }
  }
}
