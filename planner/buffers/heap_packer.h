/* Packs buffers with known lives into one allocation, the largest first. */
#ifndef TUTTI_PLANNER_BUFFERS_HEAP_PACKER_H
#define TUTTI_PLANNER_BUFFERS_HEAP_PACKER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct tutti_live_interval {
  int buffer;
  int first, last; /* The thunks through which it lives. */
  int64_t size;    /* Above 0. */
  int misfits;     /* How often it has reached too far. Those with most go first. */
} tutti_live_interval;

/* Sorts `parcels`, and fills `offsets`, by buffer. Those that reach beyond `wanted_bytes` count a misfit, so another
 * try may do better. Gives false if one reaches beyond `most_bytes`. *out_steps is the work of its searches,
 * which is linear in the parcels. */
bool tutti_stow(GArray *parcels, int thunks, int64_t wanted_bytes, int64_t most_bytes, int64_t *offsets,
                int64_t *out_steps);

#endif
