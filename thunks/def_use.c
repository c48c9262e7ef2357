/* The worklist search behind a backward slice. */
#include "thunks/def_use.h"

tutti_def_use tutti_def_use_create(int thunk_count, int buffer_count) {
  tutti_arena *arena = tutti_arena_create();
  return (tutti_def_use){arena, tutti_arena_alloc(arena, (size_t)buffer_count, sizeof(void *)),
                         tutti_arena_new(arena, bool, (size_t)buffer_count),
                         tutti_arena_new(arena, bool, (size_t)thunk_count), g_array_new(FALSE, FALSE, sizeof(int))};
}

void tutti_def_use_clear(tutti_def_use *index) {
  tutti_arena_free(index->arena);
  g_array_unref(index->pending);
}

void tutti_def_use_add_writer(tutti_def_use *index, int buffer, int thunk) {
  index->writers[buffer] =
      tutti_arena_copy(index->arena, &(GSList){GINT_TO_POINTER(thunk), index->writers[buffer]}, 1, sizeof(GSList));
}

void tutti_def_use_add_outputs(tutti_def_use *index, const tutti_thunk *thunk, int number) {
  for (int i = 0; i < thunk->output_count; i++) tutti_def_use_add_writer(index, thunk->outputs[i].buffer, number);
}

void tutti_def_use_reach(tutti_def_use *index, int thunk) {
  if (!index->is_reached[thunk]) g_array_append_val(index->pending, thunk);
  index->is_reached[thunk] = true;
}

void tutti_def_use_need(tutti_def_use *index, int buffer) {
  index->is_needed[buffer] = true;
  for (const GSList *writer = g_steal_pointer(&index->writers[buffer]); writer; writer = writer->next)
    tutti_def_use_reach(index, GPOINTER_TO_INT(writer->data));
}

void tutti_def_use_need_slices(tutti_def_use *index, const tutti_slice *slices, int count) {
  for (int i = 0; i < count; i++) tutti_def_use_need(index, slices[i].buffer);
}

int tutti_def_use_next(tutti_def_use *index) {
  if (!index->pending->len) return -1;
  const int thunk = g_array_index(index->pending, int, index->pending->len - 1);
  g_array_set_size(index->pending, index->pending->len - 1);
  return thunk;
}
