/* A thread that serves wires for those who cannot: for GPUs, and for sends, whose devices go on with other work. */
#ifndef TUTTI_RUNTIME_TRANSPORT_PROXY_H
#define TUTTI_RUNTIME_TRANSPORT_PROXY_H

#include "runtime/util/wait.h"

typedef struct tutti_proxy tutti_proxy;

/* Does what can be done without waiting, and sets `moved` if that was anything. */
typedef tutti_error *tutti_errand(void *context, bool *moved);

/* It aborts the watch if an errand fails. */
tutti_proxy *tutti_proxy_create(tutti_wait_limits *limits);
void tutti_proxy_free(tutti_proxy *proxy);
/* Unless it has one with that context. The first errand starts the thread. */
TUTTI_MUST_USE tutti_error *tutti_proxy_add(tutti_proxy *proxy, tutti_errand *errand, void *context);

/* Between these two it runs its errands, over and over. */
void tutti_proxy_begin(tutti_proxy *proxy);
TUTTI_MUST_USE tutti_error *tutti_proxy_end(tutti_proxy *proxy);

#endif
