/* This host's RDMA adapters. */
#ifndef TUTTI_RUNTIME_TRANSPORT_VERBS_ADAPTERS_H
#define TUTTI_RUNTIME_TRANSPORT_VERBS_ADAPTERS_H

#include "runtime/bootstrap/job.h"

typedef struct tutti_verbs tutti_verbs;

/* Opens the active ports of the adapters that `names` lists, or of all if it is NULL. If there are two link layers
 * it keeps InfiniBand. *out_fabric is the link layer. */
TUTTI_MUST_USE tutti_error *tutti_verbs_open(const char *names, const tutti_network_tuning *tuning, int32_t *out_fabric,
                                             tutti_verbs **out_verbs);
void tutti_verbs_close(tutti_verbs *verbs);

#endif
