/* A balanced tree finds the best fit, and a list in order of offsets finds the neighbours to merge with. */
#include "planner/buffers/free_list.h"

#include "base/hlo/groups.h"

static int by_size(gconstpointer left, gconstpointer right) {
  const tutti_heap_chunk *a = left, *b = right;
  return a->size != b->size ? TUTTI_COMPARE(a->size, b->size) : TUTTI_COMPARE(a->offset, b->offset);
}

tutti_free_list tutti_free_list_create(void) {
  tutti_arena *arena = tutti_arena_create();
  const tutti_heap_chunk top = {.size = INT64_MAX, .is_free = true};
  return (tutti_free_list){arena, g_tree_new(by_size), tutti_arena_copy(arena, &top, 1, sizeof top)};
}

void tutti_free_list_clear(tutti_free_list *list) {
  g_tree_unref(list->by_size);
  tutti_arena_free(list->arena);
}

tutti_heap_chunk *tutti_free_list_alloc(tutti_free_list *list, int64_t size) {
  GTreeNode *best_fit = g_tree_lower_bound(list->by_size, &(tutti_heap_chunk){.size = size});
  tutti_heap_chunk *rest = best_fit ? g_tree_node_key(best_fit) : list->top;
  if (best_fit) g_tree_remove(list->by_size, rest);
  if (rest->size == size) {
    rest->is_free = false;
    return rest;
  }
  tutti_heap_chunk *taken = tutti_arena_copy(
      list->arena, &(tutti_heap_chunk){rest->offset, size, rest->below, rest, false}, 1, sizeof *taken);
  if (rest->below) rest->below->above = taken;
  *rest = (tutti_heap_chunk){rest->offset + size, rest->size - size, taken, rest->above, true};
  if (best_fit) g_tree_insert(list->by_size, rest, NULL);
  return taken;
}

/* `chunk` takes over the range of the chunk below it. */
static void merge_down(tutti_heap_chunk *chunk) {
  const tutti_heap_chunk *lower = chunk->below;
  *chunk = (tutti_heap_chunk){lower->offset, lower->size + chunk->size, lower->below, chunk->above, true};
  if (chunk->below) chunk->below->above = chunk;
}

void tutti_free_list_release(tutti_free_list *list, tutti_heap_chunk *chunk) {
  chunk->is_free = true;
  if (chunk->below && chunk->below->is_free) {
    g_tree_remove(list->by_size, chunk->below);
    merge_down(chunk);
  }
  if (chunk->above->is_free) {
    chunk = chunk->above;
    if (chunk != list->top) g_tree_remove(list->by_size, chunk);
    merge_down(chunk);
  }
  if (chunk != list->top) g_tree_insert(list->by_size, chunk, NULL);
}
