/* The free ranges of an allocation that has no end, for best-fit placement in logarithmic time. */
#ifndef TUTTI_PLANNER_BUFFERS_FREE_LIST_H
#define TUTTI_PLANNER_BUFFERS_FREE_LIST_H

#include <glib.h>
#include <stdint.h>

typedef struct tutti_free_list {
  GTree *by_size, *by_offset; /* The same gaps. No two touch. */
  int64_t top;                /* All from here on is free. */
} tutti_free_list;

tutti_free_list tutti_free_list_create(void);
void tutti_free_list_clear(tutti_free_list *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_free_list, tutti_free_list_clear)

/* The offset of the lowest of the tightest gaps that fit, or else the top. */
int64_t tutti_free_list_take(tutti_free_list *list, int64_t size);
void tutti_free_list_give_back(tutti_free_list *list, int64_t offset, int64_t size);

#endif
