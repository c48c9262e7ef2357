/* A search backwards from the ports and from all that is not pure. */
#include "planner/optimize/passes.h"

typedef struct search {
  const tutti_outline *outline;
  GSList **writers; /* By buffer, until it is found to be needed. */
  GPtrArray *needed;
} search;

static void need_buffer(const search *search, int buffer) {
  buffer = tutti_buffer_for(search->outline, buffer);
  for (const GSList *writer = search->writers[buffer]; writer; writer = writer->next) {
    tutti_item *item = writer->data;
    if (item->is_dropped) g_ptr_array_add(search->needed, item);
    item->is_dropped = false;
  }
  search->writers[buffer] = NULL;
}

/* Drops it for now, unless it counts for more than its outputs. */
static void doubt(const search *search, tutti_item *item, GPtrArray *starts) {
  if (item->is_dropped || item->thunk.kind == TUTTI_THUNK_DONE) return;
  if (tutti_is_free_start(item)) g_ptr_array_add(starts, item);
  item->is_dropped = item->liberty == TUTTI_PURE;
  if (!item->is_dropped) g_ptr_array_add(search->needed, item);
  for (int i = 0; i < item->thunk.output_count; i++) {
    GSList **writers = &search->writers[item->thunk.outputs[i].buffer];
    *writers = tutti_arena_copy(search->outline->arena, &(GSList){item, *writers}, 1, sizeof(GSList));
  }
}

int tutti_drop_dead(const tutti_outline *outline) {
  const int buffers = (int)outline->draft->buffers->len;
  g_autofree GSList **writers = g_new0(GSList *, buffers + 1);
  g_autoptr(GPtrArray) needed = g_ptr_array_new(), starts = g_ptr_array_new();
  const search search = {outline, writers, needed};
  for (guint list = 0; list < outline->lists->len; list++) {
    const GPtrArray *items = outline->lists->pdata[list];
    for (guint i = 0; i < items->len; i++) doubt(&search, items->pdata[i], starts);
  }
  for (int buffer = 0; buffer < buffers; buffer++)
    if (tutti_draft_buffer_at(outline->draft, buffer)->allocation != TUTTI_TEMPORARY) need_buffer(&search, buffer);
  for (guint i = 0; i < needed->len; i++) {
    const tutti_thunk *thunk = &tutti_item_at(needed, (int)i)->thunk;
    for (int k = 0; k < thunk->input_count; k++) need_buffer(&search, thunk->inputs[k].buffer);
  }
  int dropped = 0;
  for (guint i = 0; i < starts->len; i++) {
    const tutti_item *start = starts->pdata[i];
    dropped += start->done->is_dropped = start->is_dropped;
  }
  return dropped;
}
