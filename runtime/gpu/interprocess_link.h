/* A GPU's FIFO to a rank of another process. If the GPUs have peer access, each end opens the other's memory through an
 * IPC handle. Otherwise the FIFO is in pinned host memory, and the proxy forwards it over a connection. */
#ifndef TUTTI_RUNTIME_GPU_INTERPROCESS_LINK_H
#define TUTTI_RUNTIME_GPU_INTERPROCESS_LINK_H

#include "runtime/gpu/communicator.h"

typedef struct tutti_gpu_import {
  tutti_peer *peer;
  uint64_t tag;
  int gpu;
  int64_t bytes;
  tutti_gpu_connector *staged;
} tutti_gpu_import;

typedef struct tutti_gpu_proxy_link {
  tutti_conn *conn;
  tutti_gpu_connector connector; /* A copy of the GPU's, in which `step` is the proxy's. */
  int target;                    /* The receiver's rank. */
} tutti_gpu_proxy_link;

/* Opens this process's end. */
TUTTI_MUST_USE tutti_error *tutti_gpu_open_interprocess_link(tutti_gpu_communicator *communicator,
                                                             tutti_gpu_link_key key,
                                                             tutti_gpu_connector **out_connector);
/* Opens the peers' IPC handles, and completes the connections, of all links opened so far. */
TUTTI_MUST_USE tutti_error *tutti_gpu_complete_interprocess_links(tutti_gpu_communicator *communicator);
/* These are for the proxy, or for a thread that has paused it. A connection's failure counts only if a kernel needs the
 * connection, since its peer may have finished and left. */
TUTTI_MUST_USE tutti_error *tutti_gpu_progress_links(tutti_gpu_communicator *communicator, tutti_gpu_proxy_pass *pass);
/* The receiver of a link that has unsent data, or -1. */
int tutti_gpu_target_with_data(const tutti_gpu_communicator *communicator);

#endif
