/* Colour refinement: devices are coloured by their events, and then by their partners' colours until no class splits.
 */
#include "planner/check/symmetry_classes.h"

/* A chain needs one round for each of its devices, and then has little symmetry left to use. */
enum { MAX_ROUNDS = 64 };

static void hash_presences(const tutti_trace *trace, tutti_class_store *store, uint64_t *colours) {
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  for (guint i = 0; i < trace->scopes->len; i++) {
    const tutti_mask mask = tutti_scope_at(trace, (int)i)->mask;
    if (!tutti_int64_set_add(seen, tutti_hash_mask(0, mask))) continue;
    for (int device = 0; device < store->devices; device++)
      colours[device] = tutti_hash_int(colours[device], tutti_presence_in(mask, device));
    store->work += store->devices / 8;
  }
}

static void hash_ends(const tutti_op_seqs *op_seqs, int devices, uint64_t *colours) {
  for (const tutti_op_seq *op_seq = op_seqs->all; op_seq < op_seqs->all + op_seqs->count; op_seq++)
    for (int device = 0; device < devices; device++) {
      const bool is_on = tutti_is_on_op_seq(op_seq, device);
      const tutti_op_seq_end end = is_on && op_seq->p2p ? op_seq->ends[device] : (tutti_op_seq_end){0};
      colours[device] =
          tutti_hash_bytes(colours[device], (int[]){is_on, end.own, end.other, end.capacity}, 4 * sizeof(int));
    }
  for (int i = 0; i < op_seqs->plan->thunk_count; i++) {
    const tutti_thunk *thunk = &op_seqs->plan->thunks[i];
    if (!tutti_thunk_is_transfer(thunk) || !op_seqs->plan->transfers[thunk->transfer].bounds) continue;
    for (int device = 0; device < devices; device++) {
      const int pair = tutti_op_seq_of(op_seqs, i)->ends[device].pair;
      if (tutti_is_on_op_seq(tutti_op_seq_of(op_seqs, i), device))
        colours[device] = tutti_hash_bytes(
            colours[device], tutti_bounds_of(&op_seqs->plan->transfers[thunk->transfer], pair), 2 * sizeof(int64_t));
    }
  }
}

/* One start for each way in which permutes and broadcasts pick their sources. */
static GArray *list_directed_starts(const tutti_op_seqs *op_seqs) {
  GArray *starts = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < op_seqs->plan->thunk_count; i++) {
    if (op_seqs->plan->thunks[i].kind != TUTTI_THUNK_START || !tutti_is_directed(op_seqs->plan, i)) continue;
    const void *sources = op_seqs->sources_of[op_seqs->plan->thunks[i].start.collective];
    if (g_hash_table_add(seen, (void *)(sources ? sources : tutti_op_seq_of(op_seqs, i)->rank_map)))
      g_array_append_val(starts, i);
  }
  return starts;
}

static uint64_t colour_of(const tutti_classes *symmetry, int device) {
  return device == TUTTI_NONE ? 0 : tutti_hash_int(0, (uint64_t)symmetry->class_of[device]);
}

static void hash_partners(const tutti_op_seq *op_seq, const tutti_classes *symmetry, int devices, uint64_t *colours) {
  for (int device = 0; op_seq->p2p && device < devices; device++)
    colours[device] = tutti_hash_int(colours[device], colour_of(symmetry, op_seq->ends[device].partner));
  for (int group = 0; !op_seq->p2p && group < op_seq->rank_map->groups.count; group++) {
    const int *members = tutti_group(&op_seq->rank_map->groups, group),
              size = tutti_group_size(&op_seq->rank_map->groups, group);
    uint64_t sum = 0;
    for (int rank = 0; rank < size; rank++) sum += colour_of(symmetry, members[rank]);
    for (int rank = 0; rank < size; rank++) colours[members[rank]] = tutti_hash_int(colours[members[rank]], sum);
  }
}

const tutti_classes *tutti_find_symmetry_classes(const tutti_trace *trace, tutti_class_store *store) {
  const tutti_op_seqs *op_seqs = trace->op_seqs;
  g_autofree uint64_t *colours = g_new0(uint64_t, store->devices);
  g_autoptr(GArray) directed = list_directed_starts(op_seqs);
  hash_presences(trace, store, colours);
  hash_ends(op_seqs, store->devices, colours);
  const tutti_classes *symmetry = tutti_classes_by(store, colours);
  for (int round = 0; round < MAX_ROUNDS; round++) {
    for (int i = 0; i < op_seqs->count; i++) hash_partners(&op_seqs->all[i], symmetry, store->devices, colours);
    for (guint i = 0; i < directed->len; i++)
      for (int device = 0; device < store->devices; device++)
        colours[device] = tutti_hash_int(
            colours[device], colour_of(symmetry, tutti_source_in(op_seqs, g_array_index(directed, int, i), device)));
    store->work += (int64_t)(op_seqs->count + directed->len) * store->devices / 16;
    const tutti_classes *finer = tutti_classes_by(store, colours);
    if (finer == symmetry) return symmetry;
    symmetry = finer;
  }
  return store->each;
}
