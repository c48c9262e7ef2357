#include "runtime/comm/clique_id.h"

#include <math.h>

#include "base/hash.h"
#include "runtime/bootstrap/process_group.h"

enum { CLIQUE_TAG = 2 };

typedef struct offer {
  uint64_t cached, fresh; /* Only a root's fresh part counts. */
} offer;

/* The processes of a clique, in order of their first ranks. */
typedef struct roll {
  int count;
  tutti_peer **peers;
  int *root_of;
} roll;

static int enter(roll *roll, tutti_peer *peer, int root) {
  for (int i = roll->count - 1; i >= 0; i--)
    if (roll->peers[i] == peer) return i;
  roll->peers[roll->count] = peer;
  roll->root_of[roll->count] = root;
  return roll->count++;
}

/* A sub-key's root serves the ranks from its own up to the next root's. With as many sub-keys as each has processes, no
 * process hears from many. */
static void call_roll(const tutti_clique_key *key, tutti_peer *const *peers, roll *roll) {
  const int sub_keys = (int)sqrt(key->incarnation_count);
  for (int rank = 0, next = 0, root = 0; rank < key->size; rank++) {
    const int member = enter(roll, peers[rank], root);
    if (next == sub_keys || tutti_clique_key_sub_key(key, next, sub_keys).root != key->devices[rank]) continue;
    root = roll->root_of[member] = member;
    next++;
  }
}

/* Processes meet over their cliques in one order, so all meetings can have the same tag. */
tutti_error *tutti_agree_on_clique_id(tutti_job *job, const tutti_clique_key *key, tutti_peer *const *peers,
                                      uint64_t *id) {
  if (key->local_count == key->size) return NULL;
  g_autofree tutti_peer **members = g_new(tutti_peer *, key->size);
  g_autofree int *root_of = g_new(int, key->size);
  roll roll = {0, members, root_of};
  call_roll(key, peers, &roll);
  const offer own = {*id, (uint64_t)g_random_int() << 32 | g_random_int()};
  g_autoptr(GPtrArray) offers = NULL;
  const int self = enter(&roll, job->self, 0);
  TUTTI_TRY(
      tutti_meet(&(tutti_meeting){job, CLIQUE_TAG, roll.count, self, members, root_of}, &own, sizeof own, &offers));
  uint64_t fresh = 0;
  bool is_kept = own.cached != 0;
  for (int i = 0; i < roll.count; i++) {
    offer each;
    TUTTI_TRY(tutti_read_contribution(offers, i, members[i], &each, sizeof each));
    is_kept &= each.cached == own.cached;
    if (root_of[i] == i) fresh = tutti_hash_int(fresh, each.fresh);
  }
  if (!is_kept) *id = fresh | 1;
  return NULL;
}
