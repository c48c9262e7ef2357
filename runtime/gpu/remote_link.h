/* A GPU's FIFO to a rank of another process. Where the GPUs reach each other's memory, each end opens the other's
 * through an IPC handle. Otherwise the FIFO lies in pinned host memory, and the proxy relays it over a wire. */
#ifndef TUTTI_RUNTIME_GPU_REMOTE_LINK_H
#define TUTTI_RUNTIME_GPU_REMOTE_LINK_H

#include "runtime/gpu/communicator.h"

typedef struct tutti_gpu_import {
  tutti_peer *peer;
  uint64_t tag;
  int gpu;
  int64_t bytes;
  tutti_gpu_port *draft;
} tutti_gpu_import;

typedef struct tutti_gpu_relay {
  tutti_wire *wire;
  tutti_gpu_port port; /* The GPU's, but for the step, which is the proxy's. */
} tutti_gpu_relay;

/* For two processes of one host. */
bool tutti_gpu_can_import(const tutti_gpu *backend, int from, int to);
/* This process's end. */
TUTTI_MUST_USE tutti_error *tutti_gpu_open_remote_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                                       tutti_gpu_port **out_port);
/* Completes the drafts of those opened so far. */
TUTTI_MUST_USE tutti_error *tutti_gpu_settle_remote_links(tutti_gpu_communicator *communicator);
/* If the communicator has anything to relay. */
TUTTI_MUST_USE tutti_error *tutti_gpu_employ_proxy(tutti_gpu_communicator *communicator, tutti_proxy *proxy);

#endif
