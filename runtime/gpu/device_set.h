/* The devices of one executable on GPUs, and the way from their thunks to launches.
 *
 * A device's thread only posts items to its own queues, one for each stream. When every thread is blocked, because a
 * queue is full or it needs results, the last to block dispatches for all: it moves items into the GPUs' work FIFOs and
 * launches. A collective is moved only together with all of its ranks, so no launch ever waits for a later one, however
 * the driver shares out its hardware queues. That cannot hold for ranks in other processes, so there each device
 * needs a GPU of its own. */
#ifndef TUTTI_RUNTIME_GPU_DEVICE_SET_H
#define TUTTI_RUNTIME_GPU_DEVICE_SET_H

#include "runtime/gpu/context.h"

typedef struct tutti_gpu_device_set tutti_gpu_device_set;
typedef struct tutti_gpu_device tutti_gpu_device;
typedef struct tutti_gpu_dma tutti_gpu_dma;

/* What all ranks of one call share. */
typedef struct tutti_gpu_team {
  const tutti_thunk *thunk;
  const tutti_clique_key *key;
  tutti_gpu_device **members; /* NULL for another process's. */
  uint32_t mark;
  const void *steps;             /* Equal if another thunk's call can stand in for this one on some ranks. */
  const tutti_schedules *copies; /* If DMA engines do it: the steps. */
} tutti_gpu_team;

/* What a work is part of. */
typedef struct tutti_gpu_label {
  const char *name;
  const tutti_gpu_team *team; /* NULL for a thunk that stays on its device. */
  uint64_t turn;
} tutti_gpu_label;

typedef struct tutti_gpu_item {
  tutti_gpu_work work;
  tutti_gpu_label label;
  bool needs_team;     /* Else the device does it alone. */
  bool is_independent; /* Of the item before it. */
  bool
      starts_launch; /* So that what comes before need not wait for what this needs, nor be waited for along with it. */
  uint64_t needs[TUTTI_GPU_STREAMS]; /* How many items of each of the device's queues must be complete first. */
} tutti_gpu_item;

typedef struct tutti_gpu_queue {
  tutti_gpu_item *items; /* A ring; NULL if the plan has no use for the stream. */
  uint64_t *launches;    /* For each place in the ring: how many launches there were, once its last item had left. */
  uint64_t posted, taken;
  uint64_t dma_seen; /* How many items of the DMA queue the last one taken needed. */
  int row;           /* The device's, in its launcher's FIFO and reports. */
  tutti_gpu_label
      *labels; /* By position in the FIFO. A ring twice as long, since blocks run what they have acknowledged. */
  /* Of the launch that is being put together: */
  int count, unfenced_channels;
  bool owes_fence;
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
  /* How many launches of the GPU's other streams it must wait for, and has. */
  uint64_t wanted[TUTTI_KERNEL_STREAMS], awaited[TUTTI_KERNEL_STREAMS];
  bool follows_dma; /* The next launch may read what an engine wrote. */
} tutti_gpu_launcher;

/* Results are those of the main stream and of all that it has joined. Any other need is for room in that queue. */
enum { TUTTI_NEEDS_NOTHING = -3, TUTTI_NEEDS_RESULTS, TUTTI_NEEDS_END };

struct tutti_gpu_device {
  tutti_gpu_device_set *device_set;
  int gpu;
  tutti_gpu_queue queues[TUTTI_GPU_STREAMS];
  uint64_t joined[TUTTI_GPU_STREAMS];         /* How many items of each queue its dones have waited for. */
  bool has_forked;                            /* An asynchronous start has followed the last item of the main queue. */
  char *packing_memory[TUTTI_KERNEL_STREAMS]; /* The staging of each stream's packed collectives, or NULL. */
  tutti_gpu_dma *dma;                         /* NULL if it has no use for any. */
  int need;
  const tutti_condition *condition; /* NULL, or what must hold besides. */
  int64_t idle_since_us;            /* 0 unless it was idle and waiting at the last check. */
  tutti_error *error;
};

struct tutti_gpu_device_set {
  tutti_gpu *backend;
  const tutti_local_devices *share;
  const tutti_plan *plan;
  const tutti_wait_limits *limits;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  GHashTable *schedules;                  /* For DMA, by the identity of the call. */
  GHashTable *constants[TUTTI_MOST_GPUS]; /* From the host's data to the GPU's copy. */
  int most_channels;                      /* So that the blocks of all devices and streams fit on the GPUs at once. */
  int device_count;
  tutti_gpu_device *devices;
  tutti_gpu_launcher (*launchers)[TUTTI_KERNEL_STREAMS]; /* By GPU. An unused one has no devices. */
  tutti_gpu_control *control;

  pthread_mutex_t lock; /* Whoever dispatches holds it throughout. */
  pthread_cond_t changed;
  int running; /* Threads that may be posting. */
  bool has_failed;
  int64_t checked_us;        /* When the idle devices were last looked at. */
  tutti_gpu_device *stalled; /* NULL, or the one that timed out while others worked. */
};

/* fleet.c */
int64_t tutti_gpu_spare_bytes(tutti_backend *base, int devices);
TUTTI_MUST_USE tutti_error *tutti_gpu_open_device_set(tutti_backend *base, const tutti_local_devices *share,
                                                      int64_t bytes_each, tutti_device_set **out_device_set);
void tutti_gpu_close_device_set(tutti_device_set *opaque);
TUTTI_MUST_USE tutti_error *tutti_gpu_open_device(tutti_device_set *opaque, int index, char **out_bases,
                                                  tutti_device **out_device);
/* The stream on which a kernel does the start. */
int tutti_gpu_kernel_stream(const tutti_start *start);

static inline tutti_gpu_item *tutti_gpu_item_at(const tutti_gpu_device *device, int stream, uint64_t index) {
  return &device->queues[stream].items[index & (uint64_t)(device->device_set->backend->tuning.queue_length - 1)];
}

/* caller_stream.c */
void tutti_gpu_use_stream(tutti_device_set *opaque, int gpu, void *stream);
TUTTI_MUST_USE tutti_error *tutti_gpu_await_streams(tutti_device_set *opaque);

/* post.c: for the device's own thread. */
void tutti_gpu_begin_run(tutti_device *opaque);
/* Gives the item, for the caller to fill in its work. */
TUTTI_MUST_USE tutti_error *tutti_gpu_post(tutti_gpu_device *device, int stream, tutti_gpu_label label,
                                           tutti_gpu_item **out_item);
TUTTI_MUST_USE tutti_error *tutti_gpu_wait(tutti_device *opaque, const tutti_condition *condition);
TUTTI_MUST_USE tutti_error *tutti_gpu_end_run(tutti_device *opaque);

/* dispatch.c: launches and watches until some device's need is met. It runs on the dispatcher's thread. */
TUTTI_MUST_USE tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher);
void tutti_gpu_heartbeat(tutti_device_set *opaque);
/* For the dispatcher: whether only another device can help this one on, or it has finished. */
bool tutti_gpu_is_idle(const tutti_gpu_device *device);
/* Whether the main stream, and all that it has joined, is known to be complete. */
bool tutti_gpu_has_results(const tutti_gpu_device *device);
/* The queue's first item if it could leave now, as far as its own device is concerned; or NULL. */
const tutti_gpu_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream);
/* The first rank here whose ready item does not go with this one; or -1. */
int tutti_gpu_missing_rank(const tutti_gpu_item *item, int stream);

/* failure.c */
/* Stops the GPUs, and gives `cause`, or a better account of it, to the device that it concerns. */
void tutti_gpu_fail(tutti_gpu_device_set *device_set, tutti_gpu_device *finder, tutti_error *cause);
tutti_start_instance tutti_gpu_stalled_in(const tutti_device *opaque);
bool tutti_gpu_list_pending(const tutti_device *opaque, GArray *turns);

#endif
