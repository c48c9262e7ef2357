/* The free ranges of an unbounded allocation, for best-fit placement in logarithmic time. */
#ifndef TUTTI_PLANNER_BUFFERS_FREE_LIST_H
#define TUTTI_PLANNER_BUFFERS_FREE_LIST_H

#include <glib.h>
#include <stdint.h>

typedef struct tutti_free_list {
  GTree *by_size, *by_offset; /* Both hold the same gaps. No two gaps are adjacent. */
  int64_t top;                /* Everything from this offset on is free. */
} tutti_free_list;

tutti_free_list tutti_free_list_create(void);
void tutti_free_list_clear(tutti_free_list *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_free_list, tutti_free_list_clear)

/* Allocates from the smallest gap that fits, preferring low offsets, or else from the top. Returns the offset. */
int64_t tutti_free_list_alloc(tutti_free_list *list, int64_t size);
void tutti_free_list_release(tutti_free_list *list, int64_t offset, int64_t size);

#endif
