/* Colour refinement: devices are told apart by what they do, then by the colours of their partners, until that tells
 * no more. */
#include "planner/check/symmetry_classes.h"

/* A chain takes a round for each of its devices, and by then little is left to save. */
enum { MOST_ROUNDS = 64 };

static void mix_presences(const tutti_trace *trace, tutti_class_store *store, uint64_t *colours) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  for (guint i = 0; i < trace->scopes->len; i++) {
    const tutti_mask mask = tutti_scope_at(trace, (int)i)->mask;
    if (!g_hash_table_add(seen, g_memdup2(&(uint64_t){tutti_mix_mask(0, mask)}, sizeof(uint64_t)))) continue;
    for (int device = 0; device < store->devices; device++)
      colours[device] = tutti_hash_int(colours[device], tutti_presence_in(mask, device));
    store->work += store->devices / 8;
  }
}

static void mix_ends(const tutti_links *links, int devices, uint64_t *colours) {
  for (const tutti_link *link = links->all; link < links->all + links->count; link++)
    for (int device = 0; device < devices; device++) {
      const bool is_on = tutti_is_on_link(link, device);
      const tutti_link_end end = is_on && link->route ? link->ends[device] : (tutti_link_end){0};
      colours[device] =
          tutti_hash_bytes(colours[device], (int[]){is_on, end.own, end.other, end.capacity}, 4 * sizeof(int));
    }
  for (int i = 0; i < links->plan->thunk_count; i++) {
    const tutti_thunk *thunk = &links->plan->thunks[i];
    if (!tutti_thunk_is_transfer(thunk) || !links->plan->transfers[thunk->transfer].bounds) continue;
    for (int device = 0; device < devices; device++) {
      const int pair = tutti_link_of(links, i)->ends[device].pair;
      if (tutti_is_on_link(tutti_link_of(links, i), device))
        colours[device] = tutti_hash_bytes(
            colours[device], tutti_bounds_of(&links->plan->transfers[thunk->transfer], pair), 2 * sizeof(int64_t));
    }
  }
}

/* One start for each way in which permutes and broadcasts pick their sources. */
static GArray *list_directed_starts(const tutti_links *links) {
  GArray *starts = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < links->plan->thunk_count; i++) {
    if (links->plan->thunks[i].kind != TUTTI_THUNK_START || !tutti_is_directed(links->plan, i)) continue;
    const void *sources = links->sources_of[links->plan->thunks[i].start.collective];
    if (g_hash_table_add(seen, (void *)(sources ? sources : tutti_link_of(links, i)->seating)))
      g_array_append_val(starts, i);
  }
  return starts;
}

static uint64_t colour_of(const tutti_classes *kinds, int device) {
  return device == TUTTI_NOBODY ? 0 : tutti_hash_int(0, (uint64_t)kinds->class_of[device]);
}

static void mix_partners(const tutti_link *link, const tutti_classes *kinds, int devices, uint64_t *colours) {
  for (int device = 0; link->route && device < devices; device++)
    colours[device] = tutti_hash_int(colours[device], colour_of(kinds, link->ends[device].partner));
  for (int group = 0; !link->route && group < link->seating->groups.count; group++) {
    const int *members = tutti_group(&link->seating->groups, group),
              size = tutti_group_size(&link->seating->groups, group);
    uint64_t sum = 0;
    for (int rank = 0; rank < size; rank++) sum += colour_of(kinds, members[rank]);
    for (int rank = 0; rank < size; rank++) colours[members[rank]] = tutti_hash_int(colours[members[rank]], sum);
  }
}

const tutti_classes *tutti_find_kinds(const tutti_trace *trace, tutti_class_store *store) {
  const tutti_links *links = trace->links;
  g_autofree uint64_t *colours = g_new0(uint64_t, store->devices);
  g_autoptr(GArray) directed = list_directed_starts(links);
  mix_presences(trace, store, colours);
  mix_ends(links, store->devices, colours);
  const tutti_classes *kinds = tutti_classes_by(store, colours);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    for (int i = 0; i < links->count; i++) mix_partners(&links->all[i], kinds, store->devices, colours);
    for (guint i = 0; i < directed->len; i++)
      for (int device = 0; device < store->devices; device++)
        colours[device] = tutti_hash_int(
            colours[device], colour_of(kinds, tutti_source_in(links, g_array_index(directed, int, i), device)));
    store->work += (int64_t)(links->count + directed->len) * store->devices / 16;
    const tutti_classes *finer = tutti_classes_by(store, colours);
    if (finer == kinds) return kinds;
    kinds = finer;
  }
  return store->each;
}
