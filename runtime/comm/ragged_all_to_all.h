/* The part of a ragged all-to-all that all back ends share. */
#ifndef TUTTI_RUNTIME_COMM_RAGGED_ALL_TO_ALL_H
#define TUTTI_RUNTIME_COMM_RAGGED_ALL_TO_ALL_H

#include "kernels/ragged.h"
#include "thunks/plan.h"

/* Fills in everything but the addresses. */
tutti_ragged_tables tutti_ragged_describe(const tutti_thunk *thunk);
void tutti_ragged_bind(tutti_ragged_tables *tables, const tutti_thunk *thunk, char *const *bases);
/* Returns NULL if the tables are valid. */
TUTTI_MUST_USE tutti_error *tutti_ragged_explain(tutti_ragged_result verdict, const tutti_ragged_tables *tables,
                                                 int ranks);

#endif
