/* Checks that no thunk reads memory that the plan considers dead. */
#ifndef TUTTI_TESTS_SUPPORT_POISON_H
#define TUTTI_TESTS_SUPPORT_POISON_H

#include "thunks/plan.h"

/* Makes the plan overwrite all dead temporaries before every thunk. `cut_short` ends each live range one thunk early,
 * which a test must then detect. */
void poison_dead_buffers(tutti_plan *plan, bool cut_short);

#endif
