/* An all-gather of letters, in two levels, so that no process needs a connection to every other. */
#include <math.h>
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* So few all talk to each other, which takes one hop in place of three. */
enum { MOST_WITHOUT_ROOTS = 4, PROCESS_GROUP_TAG = 1 };

/* A bundle is a series of these, each followed by its bytes. */
typedef struct entry {
  uint32_t member, bytes;
} entry;

static tutti_error *send_bundle(const tutti_meeting *meeting, const GPtrArray *all, bool to_roots) {
  g_autoptr(GByteArray) bundle = g_byte_array_new();
  for (guint i = 0; i < all->len; i++) {
    if (!all->pdata[i]) continue;
    const size_t bytes = g_bytes_get_size(all->pdata[i]);
    if (bundle->len + sizeof(entry) + bytes > TUTTI_LONGEST_FRAME)
      return tutti_fail(TUTTI_ERROR_RESOURCE, "the processes have more than 1 GiB to tell each other");
    g_byte_array_append(bundle, (const guint8 *)&(entry){i, (uint32_t)bytes}, sizeof(entry));
    g_byte_array_append(bundle, g_bytes_get_data(all->pdata[i], NULL), (guint)bytes);
  }
  const int self = meeting->self, own_root = meeting->root_of[self];
  for (int i = 0; i < meeting->size; i++)
    if (i != self && (own_root != self ? i == own_root : meeting->root_of[i] == (to_roots ? i : self)))
      tutti_send_control_message(meeting->job, meeting->peers[i], meeting->tag, bundle->data, bundle->len);
  return NULL;
}

static tutti_error *receive_bundle(const tutti_meeting *meeting, int sender, GPtrArray *all) {
  g_autoptr(GBytes) bundle = NULL;
  TUTTI_TRY(tutti_receive_control_message(meeting->job, meeting->peers[sender], meeting->tag, &bundle));
  size_t left;
  const char *next = g_bytes_get_data(bundle, &left);
  for (entry each; left >= sizeof each; next += sizeof each + each.bytes, left -= sizeof each + each.bytes) {
    memcpy(&each, next, sizeof each);
    if (each.member >= all->len || each.bytes > left - sizeof each) break;
    if (!all->pdata[each.member]) all->pdata[each.member] = g_bytes_new(next + sizeof each, each.bytes);
  }
  return left ? tutti_bad_message(meeting->peers[sender]) : NULL;
}

static tutti_error *meet_as_root(const tutti_meeting *meeting, GPtrArray *all) {
  for (int i = 0; i < meeting->size; i++)
    if (i != meeting->self && meeting->root_of[i] == meeting->self) TUTTI_TRY(receive_bundle(meeting, i, all));
  TUTTI_TRY(send_bundle(meeting, all, true));
  for (int i = 0; i < meeting->size; i++)
    if (i != meeting->self && meeting->root_of[i] == i) TUTTI_TRY(receive_bundle(meeting, i, all));
  return send_bundle(meeting, all, false);
}

tutti_error *tutti_meet(const tutti_meeting *meeting, const void *mine, size_t bytes, GPtrArray **out_all) {
  g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_set_size(all, meeting->size);
  all->pdata[meeting->self] = g_bytes_new(mine, bytes);
  const int root = meeting->root_of[meeting->self];
  TUTTI_TRY(root == meeting->self ? meet_as_root(meeting, all) : send_bundle(meeting, all, true));
  if (root != meeting->self) TUTTI_TRY(receive_bundle(meeting, root, all));
  for (int i = 0; i < meeting->size; i++)
    if (!all->pdata[i]) return tutti_bad_message(meeting->peers[meeting->root_of[i]]);
  if (out_all) *out_all = g_steal_pointer(&all);
  return NULL;
}

tutti_error *tutti_read_contribution(const GPtrArray *all, int member, const tutti_peer *peer, void *to, size_t bytes) {
  if (g_bytes_get_size(all->pdata[member]) != bytes) return tutti_bad_message(peer);
  if (bytes) memcpy(to, g_bytes_get_data(all->pdata[member], NULL), bytes);
  return NULL;
}

int tutti_process_group_root_of(const tutti_process_group *process_group, int member) {
  return process_group->size <= MOST_WITHOUT_ROOTS ? member : member - member % (int)ceil(sqrt(process_group->size));
}

tutti_error *tutti_process_group_meet(const tutti_process_group *process_group, const void *mine, size_t bytes,
                                      GPtrArray **out_all) {
  g_autofree int *root_of = g_new(int, process_group->size);
  for (int i = 0; i < process_group->size; i++) root_of[i] = tutti_process_group_root_of(process_group, i);
  return tutti_meet(&(tutti_meeting){process_group->job, PROCESS_GROUP_TAG, process_group->size, process_group->self,
                                     process_group->members, root_of},
                    mine, bytes, out_all);
}
