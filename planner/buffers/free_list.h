/* The free ranges of an unbounded allocation, for best-fit placement in logarithmic time. */
#ifndef TUTTI_PLANNER_BUFFERS_FREE_LIST_H
#define TUTTI_PLANNER_BUFFERS_FREE_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* A range of the allocation. The chunks cover it without holes, and no two free ones are adjacent. */
typedef struct tutti_heap_chunk {
  int64_t offset, size;
  struct tutti_heap_chunk *below, *above;
  struct tutti_heap_chunk *children[2]; /* In the tree, while it is free: the smaller and the larger ones. */
  uint32_t priority;
  bool is_free;
} tutti_heap_chunk;

typedef struct tutti_free_list {
  tutti_arena *arena;
  tutti_heap_chunk *by_size; /* The root of a tree of the free chunks, except `top` and `newest`. */
  tutti_heap_chunk *top;     /* Free, and without an end. */
  tutti_heap_chunk *spare;   /* Those that merging has left over, linked by `below`. */
  tutti_heap_chunk
      *newest; /* A free one that is kept out of the tree, since it is often the next to go. May be NULL. */
  uint64_t insertions;
} tutti_free_list;

tutti_free_list tutti_free_list_create(void);
void tutti_free_list_clear(tutti_free_list *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_free_list, tutti_free_list_clear)

/* Allocates from the smallest free chunk that fits, preferring low offsets, or else from the top. */
tutti_heap_chunk *tutti_free_list_alloc(tutti_free_list *list, int64_t size);
void tutti_free_list_release(tutti_free_list *list, tutti_heap_chunk *released);

#endif
