/* Numbers what one device does on each link, as the runtime would. Equal numbers meet. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_SEQ_NUMS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_SEQ_NUMS_H

#include "planner/check/interpret/links.h"

enum {
  TUTTI_SKIPPED = -1,      /* The device has no partner, or is outside the validation bounds. */
  TUTTI_NO_RECEIVE = -2,   /* For this done to finish. */
  TUTTI_PIPE_IS_FULL = -3, /* Of receives that have had no done. */
};

typedef struct tutti_tickets {
  const tutti_links *links;
  int device;
  GHashTable *counts;
  GHashTable *executions; /* By transfer with validation bounds. */
  GArray *open;           /* The receives that are under way, oldest first. */
} tutti_tickets;

tutti_tickets tutti_tickets_create(const tutti_links *links, int device);
void tutti_tickets_clear(tutti_tickets *tickets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_tickets, tutti_tickets_clear)

/* The next number on the thunk's link; for a done, that of what it finishes. Validation bounds count it
 * `times`, with the executions in skipped trips. */
int tutti_draw_ticket(tutti_tickets *tickets, int thunk, int64_t times);

#endif
