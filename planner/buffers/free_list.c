/* Two balanced trees index the free ranges, by size and by offset. */
#include "planner/buffers/free_list.h"

#include "base/hlo/groups.h"

typedef struct gap {
  int64_t offset, size;
} gap;

static int by_offset(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused) {
  return TUTTI_COMPARE(((const gap *)left)->offset, ((const gap *)right)->offset);
}

static int by_size(gconstpointer left, gconstpointer right) {
  const gap *a = left, *b = right;
  return a->size != b->size ? TUTTI_COMPARE(a->size, b->size) : by_offset(a, b, NULL);
}

tutti_free_list tutti_free_list_create(void) {
  return (tutti_free_list){g_tree_new(by_size), g_tree_new_full(by_offset, NULL, g_free, NULL), 0};
}

void tutti_free_list_clear(tutti_free_list *list) {
  g_tree_unref(list->by_size);
  g_tree_unref(list->by_offset);
}

static void add_gap(const tutti_free_list *list, gap added) {
  gap *own = g_memdup2(&added, sizeof added);
  g_tree_insert(list->by_size, own, NULL);
  g_tree_insert(list->by_offset, own, NULL);
}

static gap remove_gap(const tutti_free_list *list, const gap *own) {
  const gap removed = *own;
  g_tree_remove(list->by_size, &removed);
  g_tree_remove(list->by_offset, &removed);
  return removed;
}

static const gap *gap_at(GTreeNode *node) { return node ? g_tree_node_key(node) : NULL; }

int64_t tutti_free_list_alloc(tutti_free_list *list, int64_t size) {
  const gap *best_fit = gap_at(g_tree_lower_bound(list->by_size, &(gap){0, size}));
  if (!best_fit) return (list->top += size) - size;
  const gap chosen = remove_gap(list, best_fit);
  if (chosen.size > size) add_gap(list, (gap){chosen.offset + size, chosen.size - size});
  return chosen.offset;
}

void tutti_free_list_release(tutti_free_list *list, int64_t offset, int64_t size) {
  GTreeNode *next = g_tree_lower_bound(list->by_offset, &(gap){offset, 0});
  const gap *above = gap_at(next),
            *below = gap_at(next ? g_tree_node_previous(next) : g_tree_node_last(list->by_offset));
  int64_t end = offset + size;
  if (above && above->offset == end) end += remove_gap(list, above).size;
  if (below && below->offset + below->size == offset) offset = remove_gap(list, below).offset;
  if (end == list->top)
    list->top = offset;
  else
    add_gap(list, (gap){offset, end - offset});
}
