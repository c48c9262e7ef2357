/* Keeps the backward slice of the ports and of all that is not pure. */
#include "planner/optimize/passes.h"
#include "thunks/def_use.h"

int tutti_drop_dead(const tutti_outline *outline) {
  const int buffers = (int)outline->draft->buffers->len;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (guint list = 0; list < outline->lists->len; list++) {
    const GPtrArray *all = outline->lists->pdata[list];
    for (tutti_item **item = (tutti_item **)all->pdata; item < (tutti_item **)all->pdata + all->len; item++)
      if (!(*item)->is_dropped && (*item)->thunk.kind != TUTTI_THUNK_DONE) g_ptr_array_add(items, *item);
  }
  g_auto(tutti_def_use) slice = tutti_def_use_create((int)items->len, buffers);
  for (int i = 0; i < (int)items->len; i++) {
    tutti_def_use_add_outputs(&slice, &tutti_item_at(items, i)->thunk, i);
    if (tutti_item_at(items, i)->liberty != TUTTI_PURE) tutti_def_use_reach(&slice, i);
  }
  for (int buffer = 0; buffer < buffers; buffer++)
    if (tutti_draft_buffer_at(outline->draft, buffer)->allocation != TUTTI_TEMPORARY)
      tutti_def_use_need(&slice, tutti_buffer_for(outline, buffer));
  for (int i; (i = tutti_def_use_next(&slice)) >= 0;) {
    const tutti_thunk *thunk = &tutti_item_at(items, i)->thunk;
    for (int k = 0; k < thunk->input_count; k++)
      tutti_def_use_need(&slice, tutti_buffer_for(outline, thunk->inputs[k].buffer));
  }
  int dropped = 0;
  for (int i = 0; i < (int)items->len; i++) {
    tutti_item *item = tutti_item_at(items, i);
    if (tutti_is_free_start(item)) dropped += item->done->is_dropped = !slice.is_reached[i];
    item->is_dropped = !slice.is_reached[i];
  }
  return dropped;
}
