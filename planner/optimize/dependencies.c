/* An item needs the last writer of what it touches, and the readers since then of what it writes. A collective also
 * needs the last barrier. */
#include "planner/optimize/dep_graph.h"

typedef struct history {
  tutti_item *writer;
  GSList *readers;
} history;

typedef struct linker {
  tutti_arena *arena;
  GHashTable *histories; /* By buffer. */
  GPtrArray *needs;
  tutti_item *item;
} linker;

static void need(const linker *linker, tutti_item *other) {
  const GPtrArray *needs = linker->needs;
  if (other && other != linker->item && (!needs->len || needs->pdata[needs->len - 1] != other))
    g_ptr_array_add(linker->needs, other);
}

static void touch(void *context, tutti_slice slice, bool writes) {
  const linker *linker = context;
  history *past = g_hash_table_lookup(linker->histories, GINT_TO_POINTER(slice.buffer));
  if (!past)
    g_hash_table_insert(linker->histories, GINT_TO_POINTER(slice.buffer),
                        past = tutti_arena_new(linker->arena, history, 1));
  need(linker, past->writer);
  for (const GSList *reader = past->readers; writes && reader; reader = reader->next) need(linker, reader->data);
  if (writes)
    *past = (history){linker->item, NULL};
  else
    past->readers = tutti_arena_copy(linker->arena, &(GSList){linker->item, past->readers}, 1, sizeof(GSList));
}

void tutti_link_items(const tutti_outline *outline, GPtrArray *list) {
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  g_autoptr(GHashTable) histories = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) needs = g_ptr_array_new();
  tutti_item *barrier = NULL;
  int count = 0;
  for (guint i = 0; i < list->len; i++) {
    tutti_item *item = list->pdata[i];
    if (item->is_dropped) continue;
    linker linker = {scratch, histories, needs, item};
    g_ptr_array_set_size(needs, 0);
    tutti_visit_slices(item, touch, &linker);
    if (tutti_is_free_start(item) || tutti_is_free_done(item)) need(&linker, barrier);
    if (item->liberty == TUTTI_BARRIER) barrier = item;
    item->needs = tutti_arena_copy(outline->arena, needs->pdata, needs->len, sizeof(void *));
    item->need_count = (int)needs->len;
    list->pdata[item->place = count++] = item;
  }
  g_ptr_array_set_size(list, count);
}
