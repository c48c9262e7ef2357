/* The passes of a ragged all-to-all, as kernels/ragged.h describes them. */
#ifndef TUTTI_RUNTIME_HOST_RAGGED_ALL_TO_ALL_H
#define TUTTI_RUNTIME_HOST_RAGGED_ALL_TO_ALL_H

#include "runtime/host/coll_task.h"

typedef struct tutti_ragged tutti_ragged;

/* It lives in `pool`, since its tables grow with the program's. */
TUTTI_MUST_USE tutti_error *tutti_ragged_create(tutti_pool *pool, const tutti_thunk *thunk, int ranks,
                                                tutti_ragged **out_ragged, int64_t *out_passes);
/* Sets the buffers and chunks of pass `index`, once those before it are done. Fails if the tables are wrong. */
TUTTI_MUST_USE tutti_error *tutti_ragged_pass(tutti_ragged *ragged, char *const *bases, int64_t index,
                                              tutti_pass *pass);

#endif
