/* The proxy thread, as in NCCL. It drives conns for GPUs, and for sends whose devices go on with other work. */
#ifndef TUTTI_RUNTIME_TRANSPORT_PROXY_H
#define TUTTI_RUNTIME_TRANSPORT_PROXY_H

#include "runtime/util/wait.h"

typedef struct tutti_proxy tutti_proxy;

/* A proxy operation's progress function. It never blocks, and sets `moved` if it did anything. */
typedef tutti_error *tutti_proxy_progress_fn(void *context, bool *moved);

/* If an operation fails, the proxy sets the abort flag of `limits`. */
tutti_proxy *tutti_proxy_create(tutti_wait_limits *limits);
void tutti_proxy_free(tutti_proxy *proxy);
/* Adds an operation, unless one with that context exists. The first operation starts the thread. */
TUTTI_MUST_USE tutti_error *tutti_proxy_add(tutti_proxy *proxy, tutti_proxy_progress_fn *progress, void *context);

/* Between these two calls the thread polls its operations. */
void tutti_proxy_begin(tutti_proxy *proxy);
TUTTI_MUST_USE tutti_error *tutti_proxy_end(tutti_proxy *proxy);

#endif
