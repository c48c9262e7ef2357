/* Interprets sends and receives. A receive may come earlier in the program than its send. It then gets a symbol, and if
 * the sent value turns out to be known, it gets that in the next pass. */
#include "base/hash.h"
#include "planner/check/interpret/interpreter.h"

static void put(GHashTable *table, uint64_t key, tutti_value_id id) {
  uint64_t *entry = g_memdup2((uint64_t[]){key, id}, 2 * sizeof key);
  g_hash_table_replace(table, entry, entry + 1);
}

static uint64_t message_key(const tutti_op_seq *op_seq, int device, int seq_num) {
  const int partner = op_seq->ends[device].partner;
  const bool sends = op_seq->p2p->is_send;
  const int parts[] = {op_seq->ends[device].channel, sends ? device : partner, sends ? partner : device, seq_num};
  return tutti_hash_bytes(0, parts, sizeof parts);
}

static void record_send(tutti_interpreter *interp, uint64_t key, tutti_value_id id) {
  put(tutti_is_known(id) ? interp->sent_values : interp->sent_symbols, key, id);
  interp->has_learned_late |= tutti_is_known(id) && g_hash_table_contains(interp->awaited, &key);
}

static tutti_value_id lookup_send(tutti_interpreter *interp, uint64_t key) {
  const tutti_value_id *sent = g_hash_table_lookup(interp->sent_values, &key);
  if (!sent) sent = g_hash_table_lookup(interp->sent_symbols, &key);
  if (!sent) put(interp->awaited, key, 0);
  return sent ? *sent : tutti_new_symbol(interp->value_store);
}

/* `values` are a send's operand, or what a done's buffer holds so far. Returns what that buffer holds afterwards. */
static tutti_value_id interpret_on_device(tutti_interpreter *interp, int index, int device,
                                          const tutti_abstract_value *values) {
  const tutti_thunk *thunk = &interp->plan->thunks[index];
  const tutti_op_seq *op_seq = tutti_op_seq_of(interp->op_seqs, index);
  const int seq_num = tutti_next_seq_num(&interp->seq_nums[device], index, 1);
  if (!values) return TUTTI_FALSE;
  if (thunk->kind == TUTTI_THUNK_RECV_DONE && !tutti_is_on_op_seq(op_seq, device))
    return tutti_intern_bytes(interp->value_store, NULL, thunk->outputs->size);
  if (seq_num < 0) return tutti_value_at(values, device);
  /* The size is part of the key, so a send of another size is never read. */
  const uint64_t key =
      tutti_hash_int(message_key(op_seq, device, seq_num), (uint64_t)tutti_thunk_slice(thunk, 0)->size);
  if (thunk->kind == TUTTI_THUNK_RECV_DONE) return lookup_send(interp, key);
  record_send(interp, key, tutti_value_at(values, device));
  return TUTTI_FALSE;
}

void tutti_interpret_transfer(tutti_interpreter *interp, int index) {
  const tutti_thunk *thunk = &interp->plan->thunks[index];
  const int channel = tutti_op_seq_of(interp->op_seqs, index)->first_of_channel, devices = interp->classes->devices;
  if (!interp->control_slice.channel_feeds[channel] || thunk->kind == TUTTI_THUNK_SEND_DONE) return;
  tutti_op_log_add(interp, (tutti_logged_op){.kind = TUTTI_LOGGED_TRANSFER}, NULL);
  const tutti_mask mask = tutti_current_mask(interp);
  const bool has_value = interp->control_slice.feeds[index],
             receives = has_value && thunk->kind == TUTTI_THUNK_RECV_DONE;
  interp->skews[channel].is_unknown |= !tutti_mask_is_certain(mask);
  if (interp->skews[channel].is_unknown) {
    if (receives)
      tutti_tracked_write(interp, *thunk->outputs, tutti_value_unknown(interp->value_store, interp->classes->each));
    return;
  }
  const tutti_abstract_value *values = has_value ? tutti_tracked_read(interp, *tutti_thunk_slice(thunk, 0)) : NULL;
  g_autofree tutti_value_id *ids = g_new(tutti_value_id, devices);
  for (int device = 0; device < devices; device++)
    ids[device] = tutti_presence_in(mask, device) == TUTTI_CERTAIN ? interpret_on_device(interp, index, device, values)
                  : values                                         ? tutti_value_at(values, device)
                                                                   : TUTTI_FALSE;
  interp->classes->work += 4 * (int64_t)devices;
  if (receives)
    tutti_tracked_write(interp, *thunk->outputs, tutti_value_from_ids(interp->value_store, interp->classes->each, ids));
}
