/* The devices of one executable on GPUs, and the queues that lead from their thunks to kernel launches.
 *
 * A device's thread only enqueues work items, in one queue for each stream. It blocks when a queue is full or it needs
 * results. The last thread to block becomes the dispatcher: it moves all devices' items into the GPUs' work FIFOs and
 * launches kernels.
 *
 * A collective is dispatched for all of its ranks at once. So no launch waits for a later one, however the driver
 * assigns its hardware queues. That cannot be ensured across processes, so there each device needs its own GPU. */
#ifndef TUTTI_RUNTIME_GPU_DEVICE_SET_H
#define TUTTI_RUNTIME_GPU_DEVICE_SET_H

#include "runtime/gpu/context.h"

typedef struct tutti_gpu_device_set tutti_gpu_device_set;
typedef struct tutti_gpu_device tutti_gpu_device;
typedef struct tutti_gpu_dma tutti_gpu_dma;

/* The ranks of one collective call, which must be launched together. */
typedef struct tutti_gpu_launch_group {
  const tutti_thunk *thunk;
  const tutti_clique_key *key;
  tutti_gpu_device **devices; /* NULL for another process's. */
  uint32_t signature;
  const void *steps;                /* Calls of different thunks can match only if this is equal. */
  const tutti_schedules *dma_steps; /* The steps if DMA engines run them, or else NULL. */
} tutti_gpu_launch_group;

/* Identifies the thunk that a work descriptor belongs to. */
typedef struct tutti_gpu_work_tag {
  const char *name;
  const tutti_gpu_launch_group *group; /* NULL for a thunk that stays on its device. */
  uint64_t seq_num;
} tutti_gpu_work_tag;

typedef struct tutti_gpu_work_item {
  tutti_gpu_work work;
  tutti_gpu_work_tag tag;
  bool needs_group;    /* If false, the device runs it without its peers. */
  bool is_independent; /* Of the item before it. */
  /* Keeps earlier items out of its launch, so that they share neither its dependencies nor its dependents. */
  bool starts_launch;
  uint64_t deps[TUTTI_GPU_STREAMS]; /* How many items of each of the device's queues must be complete first. */
} tutti_gpu_work_item;

typedef struct tutti_gpu_queue {
  tutti_gpu_work_item *items; /* A ring; NULL if the plan has no use for the stream. */
  uint64_t *launches;         /* For each entry of the ring: the number of the launch that took it, from 1. */
  uint64_t enqueued, dispatched;
  uint64_t dma_seen; /* How many DMA items the last dispatched item depended on. */
  int row;           /* The device's row in its launcher's FIFO and reports. */
  /* By position in the FIFO. It is twice as long, because blocks acknowledge work descriptors before they run them. */
  tutti_gpu_work_tag *tags;
  /* Of the launch that is being built: */
  int count, unfenced_channels;
  bool fence_pending;
} tutti_gpu_queue;

enum { TUTTI_LAUNCHES_IN_FLIGHT = 16 };

/* One stream of one GPU. */
typedef struct tutti_gpu_launcher {
  int gpu, device_count;
  void *stream;
  tutti_gpu_launch next;
  uint64_t launched, finished;
  struct {
    void *event;
    uint64_t first, end;
    int channels;
  } in_flight[TUTTI_LAUNCHES_IN_FLIGHT];
  /* For each other stream of the GPU: how many of its launches this one must wait for, and has waited for. */
  uint64_t wanted[TUTTI_KERNEL_STREAMS], awaited[TUTTI_KERNEL_STREAMS];
  bool follows_dma; /* The next launch may read what a DMA engine wrote. */
} tutti_gpu_launcher;

/* What a blocked device waits for. RESULTS means the main stream and all that it has joined. A value of 0 or more means
 * room in that stream's queue. */
enum { TUTTI_NEEDS_NOTHING = -3, TUTTI_NEEDS_RESULTS, TUTTI_NEEDS_END };

struct tutti_gpu_device {
  tutti_gpu_device_set *device_set;
  int gpu;
  tutti_gpu_queue queues[TUTTI_GPU_STREAMS];
  uint64_t joined[TUTTI_GPU_STREAMS];         /* How many items of each queue its dones have waited for. */
  bool has_forked;                            /* An asynchronous start has followed the last item of the main queue. */
  char *packing_memory[TUTTI_KERNEL_STREAMS]; /* The staging buffer for packed collectives, or NULL. */
  tutti_gpu_dma *dma;                         /* NULL if it uses no DMA engine. */
  int need;
  const tutti_condition *condition; /* If not NULL, it also waits for this. */
  int64_t idle_since_us;            /* 0 unless it was idle and waiting at the last check. */
  tutti_error *error;
};

struct tutti_gpu_device_set {
  tutti_gpu *backend;
  const tutti_local_devices *local;
  const tutti_plan *plan;
  const tutti_wait_limits *limits;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  GHashTable *schedules;                 /* For DMA, by the identity of the call. */
  GHashTable *constants[TUTTI_MAX_GPUS]; /* From the host's data to the GPU's copy. */
  int max_channels;                      /* So that the blocks of all devices and streams fit on the GPUs at once. */
  int device_count;
  tutti_gpu_device *devices;
  tutti_gpu_launcher (*launchers)[TUTTI_KERNEL_STREAMS]; /* By GPU. An unused one has no devices. */
  tutti_gpu_control *control;

  pthread_mutex_t lock; /* The dispatcher holds it throughout. */
  pthread_cond_t changed;
  int running; /* Threads that may be enqueueing. */
  bool has_failed;
  int64_t checked_us;        /* When the idle devices were last checked. */
  tutti_gpu_device *stalled; /* NULL, or the device that timed out while others worked. */
};

/* device_set.c */
int64_t tutti_gpu_spare_bytes(tutti_backend *base, int devices);
TUTTI_MUST_USE tutti_error *tutti_gpu_open_device_set(tutti_backend *base, const tutti_local_devices *local,
                                                      int64_t bytes_each, tutti_device_set **out_device_set);
void tutti_gpu_close_device_set(tutti_device_set *opaque);
TUTTI_MUST_USE tutti_error *tutti_gpu_open_device(tutti_device_set *opaque, int index, char **out_bases,
                                                  tutti_device **out_device);
/* The stream on which a kernel runs the start. */
int tutti_gpu_kernel_stream(const tutti_start *start);

static inline tutti_gpu_work_item *tutti_gpu_item_at(const tutti_gpu_device *device, int stream, uint64_t index) {
  return &device->queues[stream].items[index & (uint64_t)(device->device_set->backend->tuning.queue_length - 1)];
}

/* caller_stream.c */
void tutti_gpu_use_stream(tutti_device_set *opaque, int gpu, void *stream);
TUTTI_MUST_USE tutti_error *tutti_gpu_await_streams(tutti_device_set *opaque);

/* work_queue.c: for the device's own thread. */
void tutti_gpu_begin_run(tutti_device *opaque);
/* Appends an item, whose work the caller fills in. */
TUTTI_MUST_USE tutti_error *tutti_gpu_enqueue(tutti_gpu_device *device, int stream, tutti_gpu_work_tag tag,
                                              tutti_gpu_work_item **out_item);
TUTTI_MUST_USE tutti_error *tutti_gpu_wait(tutti_device *opaque, const tutti_condition *condition);
TUTTI_MUST_USE tutti_error *tutti_gpu_end_run(tutti_device *opaque);

/* dispatcher.c: launches kernels and polls them until some device can continue. */
TUTTI_MUST_USE tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher);
void tutti_gpu_heartbeat(tutti_device_set *opaque);
/* For the dispatcher: whether the device has finished, or can progress only with another device's help. */
bool tutti_gpu_is_idle(const tutti_gpu_device *device);
/* Whether the main stream, and all that it has joined, is known to be complete. */
bool tutti_gpu_has_results(const tutti_gpu_device *device);
/* The queue's first item if its dependencies on this device are met, or else NULL. */
const tutti_gpu_work_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream);
/* The first rank of this process whose ready item is not the same collective, or -1. */
int tutti_gpu_missing_rank(const tutti_gpu_work_item *item, int stream);

/* abort_and_report.c */
/* Stops the GPUs, and sets the error of the device concerned to `cause` or a more detailed one. Takes ownership of
 * `cause`. */
void tutti_gpu_fail(tutti_gpu_device_set *device_set, tutti_gpu_device *detected_by, tutti_error *cause);
tutti_start_instance tutti_gpu_stalled_in(const tutti_device *opaque);
bool tutti_gpu_list_pending(const tutti_device *opaque, GArray *pending);

#endif
