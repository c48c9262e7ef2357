/* Each send must be taken by a receive of its shape, and each receive must get one. */
#include "planner/check/checks.h"

/* The way of one channel from one device to another. */
typedef struct passage {
  const tutti_hearing *hearing;
  int source, target;
  int send_link, receive_link; /* One of them may be TUTTI_NOBODY. */
  int channel;
  tutti_cues sends, receives, dones;
} passage;

static void accuse(const passage *passage, int event, tutti_verdict severity, const char *cause, const char *message,
                   const char *advice) {
  tutti_accuse(passage->hearing, event, (tutti_finding){severity, cause, .message = message, .advice = advice});
}

/* Why the device does less on a link than its partner expects. */
static const char *explain_shortfall(const passage *passage, int link, int device) {
  const tutti_hearing *hearing = passage->hearing;
  if (link == TUTTI_NOBODY) return ": no instruction matches it";
  for (int event = 0; event < (int)hearing->trace->events->len; event++) {
    const tutti_link *each = tutti_link_of(hearing->links, tutti_event_at(hearing->trace, event).thunk);
    if (each->route && tutti_is_on_link(each, device) && each->ends[device].own == link &&
        tutti_presence_in(tutti_event_mask(hearing->trace, event), device) == TUTTI_ABSENT)
      return tutti_explain_absence(hearing, event, device);
  }
  return "";
}

static void report_unmatched(const passage *passage, int event, bool is_send) {
  const tutti_hearing *hearing = passage->hearing;
  const int device = is_send ? passage->source : passage->target, other = is_send ? passage->target : passage->source;
  const int64_t own = tutti_count_executions(hearing, is_send ? passage->sends : passage->receives);
  const int64_t theirs = tutti_count_executions(hearing, is_send ? passage->dones : passage->sends);
  const char *verb = is_send ? "receives from it" : "sends to it";
  const char *on_channel =
      tutti_p2p_channel_suffix(hearing->store->arena, &hearing->links->matching.channels[passage->channel]);
  const char *fault = theirs ? tutti_phrase(hearing, "%s%s %s, not %s", verb, on_channel,
                                            tutti_name_count(hearing, theirs), tutti_name_count(hearing, own))
                             : tutti_phrase(hearing, "never %s%s", verb, on_channel);
  const char *message =
      tutti_phrase(hearing, "device %d waits in %s for device %d, which %s%s", tutti_id_of(hearing, device),
                   tutti_name_event(hearing, event), tutti_id_of(hearing, other), fault,
                   explain_shortfall(passage, is_send ? passage->receive_link : passage->send_link, other));
  accuse(passage, event, TUTTI_VERDICT_ERROR, is_send ? "unmatched-send" : "unmatched-receive", message,
         is_send && passage->receives.count > passage->dones.count
             ? "Give each recv a recv-done, also the last of a loop."
             : "Give the send and the receive the same pairs, and let both ends get there equally often.");
}

/* Only bytes travel, so another type, shape or layout would change the values. */
static bool judge_shapes(const passage *passage, int send, int done) {
  const tutti_hearing *hearing = passage->hearing;
  const char *sent = hearing->plan->transfers[tutti_event_thunk(hearing->trace, send)->transfer].signature,
             *expected = hearing->plan->transfers[tutti_event_thunk(hearing->trace, done)->transfer].signature;
  if (!sent || !expected || g_str_equal(sent, expected)) return true;
  accuse(passage, done, TUTTI_VERDICT_ERROR, "unequal-sizes",
         tutti_phrase(hearing, "device %d waits in %s for %s, but device %d sends %s in %s",
                      tutti_id_of(hearing, passage->target), tutti_name_event(hearing, done), expected,
                      tutti_id_of(hearing, passage->source), sent, tutti_name_event(hearing, send)),
         "The bytes would be read as other values. Give the send and the receive the same type, shape and layout.");
  return false;
}

static bool judge_number(const passage *passage, int number, const tutti_cue *done) {
  const tutti_hearing *hearing = passage->hearing;
  const tutti_cue *send = number < passage->sends.count ? &passage->sends.all[number] : NULL;
  if (!send != !done) report_unmatched(passage, (send ? send : done)->event, send != NULL);
  if (!send && !done) {
    const int event = passage->receives.all[number].event;
    accuse(passage, event, TUTTI_VERDICT_WARNING, "open-receive",
           tutti_phrase(hearing, "device %d leaves %s open at the end, and device %d never sends for it",
                        tutti_id_of(hearing, passage->target), tutti_name_event(hearing, event),
                        tutti_id_of(hearing, passage->source)),
           "tutti lets it lapse, but under NCCL it blocks its stream. Do not begin a receive that is not needed.");
  }
  if (!send || !done) return false;
  const int64_t sent = tutti_event_thunk(hearing->trace, send->event)->inputs->size,
                expected = tutti_event_thunk(hearing->trace, done->event)->outputs->size;
  if (sent == expected) return judge_shapes(passage, send->event, done->event);
  accuse(passage, done->event, TUTTI_VERDICT_ERROR, "unequal-sizes",
         tutti_phrase(hearing, "device %d waits in %s for %" PRId64 " bytes, but device %d sends %" PRId64 " in %s",
                      tutti_id_of(hearing, passage->target), tutti_name_event(hearing, done->event), expected,
                      tutti_id_of(hearing, passage->source), sent, tutti_name_event(hearing, send->event)),
         "Sends and receives of one channel match in order. Give them equal shapes, or channels of their own.");
  return false;
}

static bool has_all_tickets(const passage *passage, tutti_cues cues) {
  const tutti_hearing *hearing = passage->hearing;
  for (const tutti_cue *cue = cues.all; cue < cues.all + cues.count; cue++) {
    if (cue->number >= 0) continue;
    accuse(passage, cue->event, TUTTI_VERDICT_ERROR, "unpaired-done",
           tutti_phrase(hearing, "device %d gets to %s %s", tutti_id_of(hearing, passage->target),
                        tutti_name_event(hearing, cue->event),
                        cue->number == TUTTI_NO_RECEIVE ? "with no receive under way"
                                                        : "while its earlier receives have had no done"),
           "Give each recv one recv-done, on every way through the program.");
    return false;
  }
  return true;
}

static void judge_passage(const passage *passage) {
  if (!has_all_tickets(passage, passage->receives) || !has_all_tickets(passage, passage->dones)) return;
  const int64_t lead = tutti_count_executions(passage->hearing, passage->sends) -
                       tutti_count_executions(passage->hearing, passage->dones);
  const int kept_lead = passage->sends.count - passage->dones.count;
  if (lead > 0 ? kept_lead <= 0 : lead < 0 && kept_lead >= 0) { /* Only the skipped trips show it. */
    const tutti_cues more = lead > 0 ? passage->sends : passage->dones;
    report_unmatched(passage, more.all[more.count - 1].event, lead > 0);
    return;
  }
  const int count = MAX(passage->sends.count, passage->receives.count);
  g_autofree const tutti_cue **done_of = g_new0(const tutti_cue *, count + 1);
  for (int i = 0; i < passage->dones.count; i++) done_of[passage->dones.all[i].number] = &passage->dones.all[i];
  /* An open receive is the least of its troubles, so it is looked for last. */
  for (int number = 0; number < count; number++)
    if ((done_of[number] || number < passage->sends.count) && !judge_number(passage, number, done_of[number])) return;
  for (int number = passage->sends.count; number < count; number++)
    if (!judge_number(passage, number, NULL)) return;
}

static passage passage_at(const tutti_hearing *hearing, const tutti_cast *cast, const tutti_link *link, int device) {
  const tutti_link_end end = link->ends[device];
  passage passage = link->route->is_send
                        ? (struct passage){hearing, device, end.partner, end.own, .receive_link = end.other}
                        : (struct passage){hearing, end.partner, device, end.other, .receive_link = end.own};
  passage.channel = end.channel;
  if (passage.send_link != TUTTI_NOBODY)
    passage.sends = tutti_script_of(cast, passage.source)->begun[passage.send_link];
  if (passage.receive_link == TUTTI_NOBODY) return passage;
  passage.receives = tutti_script_of(cast, passage.target)->begun[passage.receive_link];
  passage.dones = tutti_script_of(cast, passage.target)->finished[passage.receive_link];
  return passage;
}

void tutti_judge_pipes(const tutti_hearing *hearing, const tutti_cast *cast) {
  for (int index = 0; index < hearing->links->count; index++) {
    const tutti_link *link = &hearing->links->all[index];
    for (int kind = 0; link->route && kind < cast->kinds->count && !hearing->is_settled[link->first_of_channel];
         kind++) {
      const int device = cast->kinds->first[kind];
      if (!tutti_is_on_link(link, device) || link->ends[device].own != index) continue;
      const passage passage = passage_at(hearing, cast, link, device);
      judge_passage(&passage);
    }
  }
}
