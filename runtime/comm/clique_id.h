/* The id of a clique, like NCCL's unique id. The tags of the clique's connections are derived from it. */
#ifndef TUTTI_RUNTIME_COMM_CLIQUE_ID_H
#define TUTTI_RUNTIME_COMM_CLIQUE_ID_H

#include "runtime/bootstrap/job.h"
#include "thunks/clique_key.h"

/* Each process passes in its cached id, or 0. The id is kept if all have the same one; otherwise all get a new one.
 * `peers` is by rank. */
TUTTI_MUST_USE tutti_error *tutti_agree_on_clique_id(tutti_job *job, const tutti_clique_key *key,
                                                     tutti_peer *const *peers, uint64_t *id);

#endif
