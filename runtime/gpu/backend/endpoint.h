/* One rank of a public communicator on GPUs. Its calls become work items of a device, as an executable's thunks do. */
#ifndef TUTTI_RUNTIME_GPU_BACKEND_ENDPOINT_H
#define TUTTI_RUNTIME_GPU_BACKEND_ENDPOINT_H

#include "runtime/gpu/transfers.h"

/* What the local ranks share. */
typedef struct tutti_gpu_ranks tutti_gpu_ranks;

typedef struct tutti_gpu_endpoint {
  tutti_endpoint_args args;
  tutti_gpu_ranks *ranks;
  tutti_gpu_communicator *communicator;
  tutti_gpu_device *device;
  const tutti_gpu_launch_group *group;
  int max_channels;
  uint64_t progress_seen;    /* The device set's lock guards it. */
  bool has_reported_failure; /* The proxy's. */

  pthread_mutex_t lock; /* For one enqueue or registration at a time. It guards the rest. */
  tutti_gpu_pool pool;
  void *own_stream; /* NULL until a call needs it. */
  char *scratch;
  int64_t scratch_bytes;
  bool has_registered;    /* It is the same on all ranks at each collective. */
  GHashTable *kinds_seen; /* Of collectives. */
  GArray *windows;
  GPtrArray *regions; /* Of each window. */
  tutti_gpu_pool window_pool;
} tutti_gpu_endpoint;

extern const tutti_endpoint_ops tutti_gpu_endpoint_ops;

/* endpoint_collectives.c. These need the endpoint's lock, and not the device set's. */
TUTTI_MUST_USE tutti_error *tutti_gpu_enqueue_collective(tutti_gpu_endpoint *self, const tutti_comm_call *call);

/* endpoint_transfers.c */
/* The messages of sends and receives never mix with those that collectives are made of. */
enum { TUTTI_GPU_USER_PIPES, TUTTI_GPU_COLLECTIVE_PIPES };
/* Starts the sends and receives among the calls together. */
TUTTI_MUST_USE tutti_error *tutti_gpu_enqueue_transfers(tutti_gpu_endpoint *self, int pipes,
                                                        const tutti_comm_call *calls, int count);
/* Connects the user's pipes among a few ranks of one host, so that no first send or receive waits for its peer. */
TUTTI_MUST_USE tutti_error *tutti_gpu_connect_neighbours(tutti_gpu_endpoint *self);
/* NULL unless a receive of the device has found another message than it expects. It needs the device set's lock. */
tutti_error *tutti_gpu_explain_unexpected(const tutti_gpu_device *device);

/* endpoint_regions.c */
TUTTI_MUST_USE tutti_error *tutti_gpu_allocate_region(tutti_endpoint *opaque, int64_t bytes, void **out_address,
                                                      void **out_handle);
TUTTI_MUST_USE tutti_error *tutti_gpu_register_region(tutti_endpoint *opaque, void *address, int64_t bytes,
                                                      void **out_handle);
void tutti_gpu_free_region(tutti_backend *backend, void *handle);
/* It needs the endpoint's lock. */
void tutti_gpu_forget_freed_windows(tutti_gpu_endpoint *self);

#endif
