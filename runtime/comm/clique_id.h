/* How the processes of a clique come by its id, which names its connections. */
#ifndef TUTTI_RUNTIME_COMM_CLIQUE_ID_H
#define TUTTI_RUNTIME_COMM_CLIQUE_ID_H

#include "runtime/bootstrap/job.h"
#include "thunks/clique_key.h"

/* Each passes in the id that it has cached, or 0. That stays if all have the same; otherwise all get a new one. `peers`
 * is by rank. */
TUTTI_MUST_USE tutti_error *tutti_agree_on_clique_id(tutti_job *job, const tutti_clique_key *key,
                                                     tutti_peer *const *peers, uint64_t *id);

#endif
