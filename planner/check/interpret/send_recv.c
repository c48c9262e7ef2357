/* The values that sends and receives carry. A device may receive at an earlier place in the program than its partner
 * sends at. It then gets a symbol, and if the data turns out to be known, the bytes in the next pass. */
#include "base/hash.h"
#include "planner/check/interpret/interpreter.h"

static void put(GHashTable *table, uint64_t key, tutti_datum datum) {
  uint64_t *entry = g_memdup2((uint64_t[]){key, datum}, 2 * sizeof key);
  g_hash_table_replace(table, entry, entry + 1);
}

static uint64_t key_of_letter(const tutti_link *link, int device, int number) {
  const int partner = link->ends[device].partner;
  const bool sends = link->route->is_send;
  const int parts[] = {link->ends[device].channel, sends ? device : partner, sends ? partner : device, number};
  return tutti_hash_bytes(0, parts, sizeof parts);
}

static void post(tutti_follower *follower, uint64_t key, tutti_datum datum) {
  put(tutti_is_known(datum) ? follower->mail : follower->sealed_mail, key, datum);
  follower->has_learned_late |= tutti_is_known(datum) && g_hash_table_contains(follower->awaited, &key);
}

static tutti_datum collect(tutti_follower *follower, uint64_t key) {
  const tutti_datum *sent = g_hash_table_lookup(follower->mail, &key);
  if (!sent) sent = g_hash_table_lookup(follower->sealed_mail, &key);
  if (!sent) put(follower->awaited, key, 0);
  return sent ? *sent : tutti_new_symbol(follower->spreads);
}

/* `values` are what a send offers, or what a done would leave as it is. Gives what a done leaves. */
static tutti_datum follow_on(tutti_follower *follower, int index, int device, const tutti_spread *values) {
  const tutti_thunk *thunk = &follower->plan->thunks[index];
  const tutti_link *link = tutti_link_of(follower->links, index);
  const int number = tutti_draw_ticket(&follower->tickets[device], index, 1);
  if (!values) return TUTTI_FALSE;
  if (thunk->kind == TUTTI_THUNK_RECV_DONE && !tutti_is_on_link(link, device))
    return tutti_datum_of(follower->spreads, NULL, thunk->outputs->size);
  if (number < 0) return tutti_spread_at(values, device);
  /* With the size in the key, the bytes of a wrong send are never read. */
  const uint64_t key = tutti_hash_int(key_of_letter(link, device, number), (uint64_t)tutti_thunk_slice(thunk, 0)->size);
  if (thunk->kind == TUTTI_THUNK_RECV_DONE) return collect(follower, key);
  post(follower, key, tutti_spread_at(values, device));
  return TUTTI_FALSE;
}

void tutti_follow_transfer(tutti_follower *follower, int index) {
  const tutti_thunk *thunk = &follower->plan->thunks[index];
  const int channel = tutti_link_of(follower->links, index)->first_of_channel, devices = follower->classes->devices;
  if (!follower->relevance.channel_feeds[channel] || thunk->kind == TUTTI_THUNK_SEND_DONE) return;
  tutti_tape_add(follower, (tutti_taped){.kind = TUTTI_TAPED_TRANSFER}, NULL);
  const tutti_mask mask = tutti_current_mask(follower);
  const bool has_value = follower->relevance.feeds[index], receives = has_value && thunk->kind == TUTTI_THUNK_RECV_DONE;
  follower->drifts[channel].is_blurred |= !tutti_mask_is_certain(mask);
  if (follower->drifts[channel].is_blurred) {
    if (receives)
      tutti_cell_write(follower, *thunk->outputs, tutti_spread_unknown(follower->spreads, follower->classes->each));
    return;
  }
  const tutti_spread *values = has_value ? tutti_cell_read(follower, *tutti_thunk_slice(thunk, 0)) : NULL;
  g_autofree tutti_datum *data = g_new(tutti_datum, devices);
  for (int device = 0; device < devices; device++)
    data[device] = tutti_presence_in(mask, device) == TUTTI_CERTAIN ? follow_on(follower, index, device, values)
                   : values                                         ? tutti_spread_at(values, device)
                                                                    : TUTTI_FALSE;
  follower->classes->work += 4 * (int64_t)devices;
  if (receives)
    tutti_cell_write(follower, *thunk->outputs, tutti_spread_of(follower->spreads, follower->classes->each, data));
}
