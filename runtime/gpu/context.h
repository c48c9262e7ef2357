/* The state of a GPU back end, and the memory and objects that it gets from its driver. */
#ifndef TUTTI_RUNTIME_GPU_CONTEXT_H
#define TUTTI_RUNTIME_GPU_CONTEXT_H

#include <pthread.h>

#include "runtime/comm/backend.h"
#include "runtime/gpu/drivers/driver.h"

typedef enum tutti_gpu_choice { TUTTI_GPU_AUTO, TUTTI_GPU_ON, TUTTI_GPU_OFF } tutti_gpu_choice;

/* docs/backends.md lists these. */
typedef struct tutti_gpu_tuning {
  int gpus, channels, slot_bytes, ll_flag_bits, dma_bytes;
  int queue_length; /* A power of two. */
  int ll128, dma;   /* Each is a tutti_gpu_choice. */
} tutti_gpu_tuning;

/* Kernels run on the streams whose ids tutti_stream_id() gives. That of the memcpy kind is the DMA engines'. */
enum {
  TUTTI_MAIN_STREAM,
  TUTTI_KERNEL_STREAMS = TUTTI_STREAM_MEMCPY + 1,
  TUTTI_DMA_STREAM = TUTTI_KERNEL_STREAMS,
  TUTTI_GPU_STREAMS
};

typedef struct tutti_gpu tutti_gpu;

/* Whatever was taken from the driver for one owner, to be given back together. */
typedef struct tutti_gpu_pool {
  tutti_gpu *backend;
  GArray *holdings;
} tutti_gpu_pool;

typedef struct tutti_gpu_context {
  void *streams[TUTTI_KERNEL_STREAMS];
  void *transfer_stream;
  const tutti_gpu_channel *copy_channels, *clear_channels; /* One step each, for every channel. */
} tutti_gpu_context;

struct tutti_gpu {
  tutti_backend base;
  tutti_driver *driver;
  tutti_gpu_tuning tuning;
  tutti_gpu_pool pool;
  tutti_gpu_context contexts[TUTTI_MOST_GPUS];
  pthread_mutex_t transfer_lock;
  char *transfer_buffer;
  tutti_wait_limits transfer_watch;
  bool shares_gpus; /* The processes of each host, in the latest load, see the same GPUs in the same order. */
  /* Something may still be running that would not stop. Giving back anything would then wait for it, or pull memory
   * from under it. */
  atomic_bool is_stuck;
};

static inline int tutti_gpu_of(const tutti_gpu *backend, int global_id) {
  return global_id % backend->driver->gpu_count;
}

/* Whether LL128 may be used on the link. */
static inline bool tutti_gpu_allows_ll128(const tutti_gpu *backend, int from, int to) {
  return backend->tuning.ll128 ? backend->tuning.ll128 == TUTTI_GPU_ON
                               : tutti_driver_link(backend->driver, from, to)->keeps_lines;
}

char *tutti_gpu_topology(const tutti_backend *base, int devices);

/* pool.c */
tutti_gpu_pool tutti_gpu_pool_create(tutti_gpu *backend);
/* The memory is zeroed, and aligned to 256 bytes. */
TUTTI_MUST_USE tutti_error *tutti_gpu_take(tutti_gpu_pool *pool, int gpu, tutti_memory_kind kind, int64_t bytes,
                                           void **out_memory);
/* Where the allocation ends that `memory` was taken from. */
const char *tutti_gpu_slab_end(const tutti_gpu_pool *pool, const void *memory);

/* Names memory from a pool to another process on this host. */
typedef struct tutti_gpu_export {
  tutti_memory_handle handle;
  uint64_t owner, slab; /* An incarnation, and an address there. */
  uint64_t slab_bytes, offset;
} tutti_gpu_export;
TUTTI_MUST_USE tutti_error *tutti_gpu_export_memory(const tutti_gpu_pool *pool, const void *memory, uint64_t owner,
                                                    tutti_gpu_export *out_export);
/* A slab is opened once for each GPU. */
TUTTI_MUST_USE tutti_error *tutti_gpu_import_memory(tutti_gpu_pool *pool, int gpu, const tutti_gpu_export *export,
                                                    void **out_memory);
/* Device memory with a copy of `data`. */
TUTTI_MUST_USE tutti_error *tutti_gpu_keep(tutti_gpu_pool *pool, int gpu, const void *data, int64_t bytes,
                                           const void **out_copy);
TUTTI_MUST_USE tutti_error *tutti_gpu_create(tutti_gpu_pool *pool, int gpu, tutti_object_kind kind, void **out_object);
void tutti_gpu_pool_clear(tutti_gpu_pool *pool);

/* transfer.c: these are complete on return, and any thread may call them. */
enum { TUTTI_TRANSFER_BYTES = 4 << 20 };
TUTTI_MUST_USE tutti_error *tutti_gpu_upload(tutti_gpu *backend, int gpu, void *to, const void *from, int64_t bytes);
TUTTI_MUST_USE tutti_error *tutti_gpu_download(tutti_gpu *backend, int gpu, void *to, const void *from, int64_t bytes);
TUTTI_MUST_USE tutti_error *tutti_gpu_zero(tutti_gpu *backend, int gpu, void *to, int64_t bytes);
/* Asks the driver, on that GPU. */
TUTTI_MUST_USE tutti_error *tutti_gpu_is_done(tutti_gpu *backend, int gpu, tutti_object_kind kind, void *object,
                                              bool *out_is_done);
/* Waits for a stream or an engine. If the watch runs out first, the back end is stuck. */
TUTTI_MUST_USE tutti_error *tutti_gpu_drain(tutti_gpu *backend, int gpu, tutti_object_kind kind, void *object,
                                            const tutti_wait_limits *limits);

#endif
