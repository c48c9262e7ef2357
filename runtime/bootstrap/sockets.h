/* TCP sockets that never block, never raise a signal and are not inherited. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_SOCKETS_H
#define TUTTI_RUNTIME_BOOTSTRAP_SOCKETS_H

#include <netinet/in.h>

#include "base/io/open_files.h"

typedef union tutti_address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} tutti_address;

typedef struct tutti_address_text {
  char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
} tutti_address_text;
tutti_address_text tutti_address_label(const tutti_address *address);

/* Whether one of the comma-separated glob patterns matches. */
bool tutti_name_is_listed(const char *patterns, const char *name);
/* `interfaces` may be NULL. The port is left 0. */
TUTTI_MUST_USE tutti_error *tutti_choose_address(const char *interfaces, bool is_one_host, tutti_address *out_address);
/* Fills in the port. */
TUTTI_MUST_USE tutti_error *tutti_listen(tutti_address *address, int *out_socket);

/* On failure these return -1 and set errno. A connecting socket becomes writable once it is connected. */
int tutti_connect(const tutti_address *address);
int tutti_accept(int listener);

static inline bool tutti_would_block(void) { return errno == EAGAIN || errno == EINTR; }
/* Closes the descriptor unless it is -1, and sets it to -1. Preserves errno. */
void tutti_close(int *file);

#endif
