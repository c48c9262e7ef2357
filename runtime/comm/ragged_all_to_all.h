/* From a ragged all-to-all's thunk to its tables, and from a flaw in them to an error. */
#ifndef TUTTI_RUNTIME_COMM_RAGGED_ALL_TO_ALL_H
#define TUTTI_RUNTIME_COMM_RAGGED_ALL_TO_ALL_H

#include "kernels/ragged.h"
#include "thunks/plan.h"

/* All but the addresses. */
tutti_ragged_tables tutti_ragged_describe(const tutti_thunk *thunk);
void tutti_ragged_bind(tutti_ragged_tables *tables, const tutti_thunk *thunk, char *const *bases);
/* NULL if there is no flaw. */
TUTTI_MUST_USE tutti_error *tutti_ragged_explain(tutti_ragged_verdict verdict, const tutti_ragged_tables *tables,
                                                 int ranks);

#endif
