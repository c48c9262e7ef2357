/* A draft as a tree of lists, which the passes can reorder freely. Plain calls are written out in place. */
#ifndef TUTTI_PLANNER_OPTIMIZE_DEP_GRAPH_H
#define TUTTI_PLANNER_OPTIMIZE_DEP_GRAPH_H

#include "planner/buffers/plan_builder.h"

typedef enum tutti_liberty {
  TUTTI_PURE,    /* It may move, go, or stand for its equal. */
  TUTTI_MOVABLE, /* It may only move. */
  TUTTI_BARRIER, /* It stays where it is, and no collective passes it. */
} tutti_liberty;

typedef struct tutti_item tutti_item;
struct tutti_item {
  tutti_thunk thunk;
  tutti_liberty liberty;
  int first, end;            /* Its thunks in the draft. A new item has those of what it replaces. */
  tutti_item *start, *done;  /* The other half, if it has one. */
  GPtrArray **held;          /* Lists of items. */
  bool is_dropped, is_fence; /* A fence has the slices of a thunk, but nothing else. */
  int place;                 /* In its list, as of the last tutti_link_items(); then in the new draft. */
  int need_count;
  tutti_item **needs; /* What must come before it. */
};

typedef struct tutti_outline {
  tutti_draft *draft; /* Its buffers may be added to. */
  tutti_arena *arena;
  GPtrArray *lists;     /* All of them. The first is the entry's. */
  GPtrArray *sequences; /* Those that passes may change. */
  GArray *collectives;  /* The plan's, then new ones. */
  GArray *origins;      /* For each, the one whose place it takes in the plan. */
  int *buffer_for;      /* By old buffer: the one that stands for it. */
  int old_buffer_count;
} tutti_outline;

/* Collectives on the group sets that are not `may_change` are barriers. */
tutti_outline tutti_outline_read(tutti_draft *draft, const bool *may_change);
/* Gives the draft its new thunks, and its plan the collectives that they use. */
void tutti_outline_write(const tutti_outline *outline);
void tutti_outline_clear(tutti_outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_outline, tutti_outline_clear)

static inline tutti_item *tutti_item_at(const GPtrArray *list, int place) { return list->pdata[place]; }
static inline const tutti_collective *tutti_collective_of(const tutti_outline *outline, const tutti_item *start) {
  return &g_array_index(outline->collectives, tutti_collective, start->thunk.start.collective);
}
static inline bool tutti_is_free_start(const tutti_item *item) {
  return item->thunk.kind == TUTTI_THUNK_START && item->liberty != TUTTI_BARRIER && !item->is_dropped;
}
static inline bool tutti_is_free_done(const tutti_item *item) {
  return item->thunk.kind == TUTTI_THUNK_DONE && item->liberty != TUTTI_BARRIER;
}
static inline int tutti_buffer_for(const tutti_outline *outline, int buffer) {
  return buffer < outline->old_buffer_count ? outline->buffer_for[buffer] : buffer;
}
/* Makes the start one of a new collective. */
void tutti_outline_recast(const tutti_outline *outline, tutti_item *start, tutti_collective collective);
/* Equal for starts that do the same to operands of the same types and sizes. */
uint64_t tutti_manner_of(const tutti_outline *outline, const tutti_item *start);

/* Calls `visit` for each slice that the item reads, then for each that it writes, with those of what it holds. A done
 * has those of its start too. */
typedef void tutti_slice_visitor(void *context, tutti_slice slice, bool writes);
void tutti_visit_slices(const tutti_item *item, tutti_slice_visitor *visit, void *context);

/* needs.c: removes the dropped items of a list, and finds the places and needs of the others. */
void tutti_link_items(const tutti_outline *outline, GPtrArray *list);

#endif
