/* Makes communicators from the ranks of another, and splits it. */
#include "runtime/eager/comm.h"

/* The first rank to arrive creates the clique, and the parent keeps it until the last has taken it. */
static tutti_error *take_local_child(tutti_comm_clique *parent, uint64_t id, const tutti_comm_options *options,
                                     tutti_comm_members members, tutti_comm_clique **out_clique) {
  tutti_error *error = NULL;
  guint index = 0;
  TUTTI_LOCK(&parent->lock);
  while (index < parent->children->len && ((tutti_comm_clique *)parent->children->pdata[index])->id != id) index++;
  if (index == parent->children->len &&
      !(error = tutti_comm_clique_create(parent->runtime, id, options, members, out_clique))) {
    (*out_clique)->untaken = members.size;
    g_ptr_array_add(parent->children, *out_clique);
  }
  if (!error) {
    *out_clique = parent->children->pdata[index];
    atomic_fetch_add(&(*out_clique)->references, 1);
    if (--(*out_clique)->untaken == 0) g_ptr_array_remove_index_fast(parent->children, index);
  }
  return error;
}

tutti_error *tutti_comm_create_child(tutti_comm *comm, uint64_t id, const int *ranks, int size, tutti_comm **out_comm) {
  tutti_comm_clique *parent = comm->clique;
  g_autofree tutti_peer **peers = g_new(tutti_peer *, size);
  g_autofree int *processors = g_new(int, size);
  int own = 0;
  for (int i = 0; i < size; i++) {
    peers[i] = tutti_comm_peer(parent, ranks[i]);
    processors[i] = parent->processors[ranks[i]];
    if (ranks[i] == comm->rank) own = i;
  }
  const tutti_comm_members members = {size, parent->is_local ? NULL : peers, processors, ranks};
  tutti_comm_options options = parent->options;
  options.timeout_seconds = atomic_load(&comm->timeout_seconds);
  g_autoptr(tutti_comm_clique) clique = NULL;
  TUTTI_TRY(parent->is_local ? take_local_child(parent, id, &options, members, &clique)
                             : tutti_comm_clique_create(parent->runtime, id, &options, members, &clique));
  g_autoptr(tutti_comm) child = NULL;
  TUTTI_TRY(tutti_comm_open(clique, own, &child));
  if (parent->is_local) TUTTI_TRY(tutti_comm_host_all_gather(child, TUTTI_COMM_BARRIER, NULL, NULL, 0));
  *out_comm = g_steal_pointer(&child);
  return NULL;
}

typedef struct choice {
  int color, key;
} choice;

static int by_key(gconstpointer a, gconstpointer b, gpointer choices) {
  return TUTTI_COMPARE(((choice *)choices)[*(const int *)a].key, ((choice *)choices)[*(const int *)b].key);
}

tutti_error *tutti_comm_split(tutti_comm *comm, int color, int key, tutti_comm **out_comm) {
  *out_comm = NULL;
  if (color < TUTTI_NO_COLOR)
    return tutti_invalid("split: expected a color of 0 or more, or TUTTI_NO_COLOR, found %d", color);
  g_autofree choice *choices = g_new(choice, comm->size);
  TUTTI_TRY(tutti_comm_host_all_gather(comm, TUTTI_COMM_SPLIT, &(choice){color, key}, choices, sizeof(choice)));
  if (color == TUTTI_NO_COLOR) return NULL;
  g_autoptr(GArray) ranks = g_array_new(FALSE, FALSE, sizeof(int));
  for (int rank = 0; rank < comm->size; rank++)
    if (choices[rank].color == color) g_array_append_val(ranks, rank);
  g_array_sort_with_data(ranks, by_key, choices); /* Stable. */
  const uint64_t id = tutti_hash_int(comm->clique->id, atomic_load(&comm->status->words[TUTTI_LAST_CALL]));
  return tutti_comm_create_child(comm, tutti_hash_int(id, (uint64_t)color), (int *)ranks->data, (int)ranks->len,
                                 out_comm);
}
