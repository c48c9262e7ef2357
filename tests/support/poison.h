/* Shows that no thunk counts on memory that the plan takes for dead. */
#ifndef TUTTI_TESTS_SUPPORT_POISON_H
#define TUTTI_TESTS_SUPPORT_POISON_H

#include "thunks/plan.h"

/* Before every thunk, has all temporaries that are not alive overwritten. `cut_short` takes the last thunk off each
 * life, which a test must then notice. */
void poison_dead_buffers(tutti_plan *plan, bool cut_short);

#endif
