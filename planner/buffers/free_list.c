/* A treap finds the best fit, and a list in order of offsets finds the neighbours to merge with. */
#include "planner/buffers/free_list.h"

#include "base/hash.h"

typedef tutti_heap_chunk chunk;
enum { SMALLER, LARGER };

tutti_free_list tutti_free_list_create(void) {
  tutti_arena *arena = tutti_arena_create();
  const chunk top = {.size = INT64_MAX, .is_free = true};
  return (tutti_free_list){arena, .top = tutti_arena_copy(arena, &top, 1, sizeof top)};
}

void tutti_free_list_clear(tutti_free_list *list) { tutti_arena_free(list->arena); }

/* The side of `parent` on which `other` belongs. Either is as likely, so this has no branch to mispredict. */
static int side_of(const chunk *parent, const chunk *other) {
  return (parent->size < other->size) | ((parent->size == other->size) & (parent->offset < other->offset));
}

/* The chunk goes below all of a higher priority, and the subtree that was there is split into its two children. */
static void insert(tutti_free_list *list, chunk *added) {
  added->priority = (uint32_t)tutti_hash_int(0, list->insertions++);
  chunk **link = &list->by_size, **ends[] = {&added->children[SMALLER], &added->children[LARGER]};
  while (*link && (*link)->priority > added->priority) link = &(*link)->children[side_of(*link, added)];
  for (chunk *rest = *link; rest;) {
    const int side = side_of(added, rest);
    *ends[side] = rest;
    rest = *(ends[side] = &rest->children[!side]);
  }
  *ends[SMALLER] = *ends[LARGER] = NULL;
  *link = added;
}

/* Joins the chunk's two children in its place. */
static void remove_at(chunk **link) {
  chunk *rest[] = {(*link)->children[SMALLER], (*link)->children[LARGER]};
  while (rest[SMALLER] && rest[LARGER]) {
    const int side = rest[LARGER]->priority > rest[SMALLER]->priority;
    *link = rest[side];
    rest[side] = *(link = &rest[side]->children[!side]);
  }
  *link = rest[!rest[SMALLER]];
}

static void add_chunk(tutti_free_list *list, chunk *added) {
  if (list->newest) insert(list, list->newest);
  list->newest = added;
}

static void remove_chunk(tutti_free_list *list, const chunk *removed) {
  if (removed == list->newest) {
    list->newest = NULL;
    return;
  }
  chunk **link = &list->by_size;
  while (*link != removed) link = &(*link)->children[side_of(*link, removed)];
  remove_at(link);
}

/* Removes the best fit, and returns it. Returns the top chunk if there is none. */
static chunk *take_best_fit(tutti_free_list *list, int64_t size) {
  chunk **best = NULL;
  for (chunk **link = &list->by_size; *link; link = &(*link)->children[(*link)->size < size])
    best = (*link)->size < size ? best : link;
  if (list->newest && list->newest->size >= size && (!best || side_of(*best, list->newest) == SMALLER))
    return g_steal_pointer(&list->newest);
  if (!best) return list->top;
  chunk *taken = *best;
  remove_at(best);
  return taken;
}

chunk *tutti_free_list_alloc(tutti_free_list *list, int64_t size) {
  chunk *rest = take_best_fit(list, size);
  if (rest->size == size) {
    rest->is_free = false;
    return rest;
  }
  chunk *taken = list->spare ? list->spare : tutti_arena_new(list->arena, chunk, 1);
  list->spare = taken->below;
  *taken = (chunk){rest->offset, size, rest->below, rest, .is_free = false};
  if (rest->below) rest->below->above = taken;
  *rest = (chunk){rest->offset + size, rest->size - size, taken, rest->above, .is_free = true};
  if (rest != list->top) add_chunk(list, rest);
  return taken;
}

/* `upper` takes over the range of the chunk below it. */
static void merge_down(tutti_free_list *list, chunk *upper) {
  chunk *lower = upper->below;
  *upper = (chunk){lower->offset, lower->size + upper->size, lower->below, upper->above, .is_free = true};
  if (upper->below) upper->below->above = upper;
  lower->below = list->spare;
  list->spare = lower;
}

void tutti_free_list_release(tutti_free_list *list, chunk *released) {
  released->is_free = true;
  if (released->below && released->below->is_free) {
    remove_chunk(list, released->below);
    merge_down(list, released);
  }
  if (released->above->is_free) {
    released = released->above;
    if (released != list->top) remove_chunk(list, released);
    merge_down(list, released);
  }
  if (released != list->top) add_chunk(list, released);
}
