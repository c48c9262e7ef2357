/* Sets up malloc for the commands that only plan. */
#ifndef TUTTI_TOOLS_COMMON_HEAP_H
#define TUTTI_TOOLS_COMMON_HEAP_H

/* Lets each pass reuse the memory that earlier ones have freed, and asks for huge pages. Otherwise page faults take a
 * fifth of the time. The library cannot do this, since the heap is its caller's. */
void cli_prepare_heap(void);

#endif
