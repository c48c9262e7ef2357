/* Devices that launch their work together, and the queues that lead from their calls to kernel launches. It knows no
 * plan. An executable has one for all of its local devices. A communicator has one for each rank, or one for all if
 * they share GPUs.
 *
 * A device only enqueues work items, in one queue for each stream. The dispatcher moves them into the GPUs' work FIFOs
 * and launches kernels. An executable's threads enqueue without a lock, and the last one to block dispatches for all.
 * A communicator's calls enqueue and dispatch under the lock.
 *
 * A driver may run several streams in one hardware queue. So communication within the set is dispatched only when no
 * launch would wait for a later one. That cannot be ensured for communication with others. It is launched in program
 * order, and needs a GPU for each device. */
#ifndef TUTTI_RUNTIME_GPU_DEVICE_SET_H
#define TUTTI_RUNTIME_GPU_DEVICE_SET_H

#include "runtime/gpu/communicator.h"

typedef struct tutti_gpu_device_set tutti_gpu_device_set;
typedef struct tutti_gpu_device tutti_gpu_device;
typedef struct tutti_gpu_dma tutti_gpu_dma;

/* The ranks of a call. */
typedef struct tutti_gpu_launch_group {
  const tutti_thunk *thunk; /* NULL unless it is a plan's collective. */
  const tutti_clique_key *key;
  tutti_gpu_device **devices;       /* NULL for those that are not in the device set. */
  bool is_in_set;                   /* All that take part are. */
  const tutti_channel_route *route; /* NULL unless it is a plan's channel. */
} tutti_gpu_launch_group;

/* What the dispatcher knows of a pipe within its set: how much has been dispatched for sending but not for receiving.
 */
typedef struct tutti_gpu_pipe {
  int from, to;
  int64_t messages, slots;
} tutti_gpu_pipe;

/* Identifies the thunk or call that a work descriptor belongs to. */
typedef struct tutti_gpu_work_tag {
  const char *name;
  const tutti_gpu_launch_group *group; /* NULL for work that stays on its device. */
  tutti_call_summary summary;          /* A thunk has only the sequence number. */
  const struct tutti_gpu_transfer *transfer;
  const tutti_thunk *transfer_thunk;
  uint64_t expected_signature; /* Of a transfer. */
} tutti_gpu_work_tag;

typedef struct tutti_gpu_work_item {
  tutti_gpu_work work;
  tutti_gpu_work_tag tag;
  bool needs_group;    /* If false, the device launches it without its peers. */
  const void *steps;   /* Calls of different ranks can match only if this is equal. */
  bool is_independent; /* Of the item before it. */
  /* Keeps earlier items out of its launch, so that they share neither its dependencies nor its dependents. */
  bool starts_launch;
  uint64_t deps[TUTTI_GPU_STREAMS];    /* How many items of each of the device's queues must be complete first. */
  uint64_t follows[TUTTI_GPU_STREAMS]; /* How many must only be launched first. */
} tutti_gpu_work_item;

typedef struct tutti_gpu_queue {
  tutti_gpu_work_item *items; /* A ring; NULL if the set has no use for the stream. */
  uint64_t *launches;         /* For each entry of the ring: the number of the launch that took it, from 1. */
  uint64_t enqueued, dispatched;
  uint64_t ordered; /* How many items there are up to the last that communicates outside the set. */
  int row;          /* The device's row in its launcher's FIFO and reports. */
  /* By position in the FIFO. It is twice as long, because blocks acknowledge work descriptors before they run them. */
  tutti_gpu_work_tag *tags;
  tutti_gpu_dma_fifo *dma_fifo; /* NULL until it is needed. */
  /* Of the launch that is being built: */
  int count, unfenced_channels;
  bool fence_pending;
} tutti_gpu_queue;

typedef struct tutti_gpu_launch_record {
  void *event;
  uint64_t first, end;
  int channels;
} tutti_gpu_launch_record;

/* One stream of one GPU. */
typedef struct tutti_gpu_launcher {
  int gpu, device_count;
  void *stream;
  tutti_gpu_launch next;
  uint64_t launched, acknowledged, finished;
  bool lacks_event;                   /* Recording it failed, so only the stream tells when the last launch ends. */
  tutti_gpu_launch_record *in_flight; /* A ring, as long as the FIFO. */
  _Atomic uint64_t last_kernel;       /* For the proxy: where it ends in the FIFO, and in the low byte its channels. */
  /* For each other stream of the GPU: how many of its launches this one must wait for, and has waited for. */
  uint64_t wanted[TUTTI_GPU_STREAMS], awaited[TUTTI_GPU_STREAMS];
} tutti_gpu_launcher;

/* What a blocked device waits for. LAUNCHES means that all of the main queue is in its stream. RESULTS means that the
 * main stream and all that it has joined are complete. A value of 0 or more means room in that stream's queue. */
enum { TUTTI_NEEDS_NOTHING = -4, TUTTI_NEEDS_LAUNCHES, TUTTI_NEEDS_RESULTS, TUTTI_NEEDS_END };

struct tutti_gpu_device {
  tutti_gpu_device_set *device_set;
  int gpu;
  tutti_gpu_queue queues[TUTTI_GPU_STREAMS];
  uint64_t joined[TUTTI_GPU_STREAMS];      /* How many items of each queue its dones have waited for. */
  bool has_forked;                         /* An asynchronous start has followed the last item of the main queue. */
  char *spare;                             /* TUTTI_GPU_PADDING bytes, for calls that move no data. */
  char *packing_memory[TUTTI_GPU_STREAMS]; /* The staging buffer for packed collectives, or NULL. */
  int need;
  int64_t idle_since_us; /* 0 unless it was idle and waiting at the last check. */
  tutti_error *error;
};

struct tutti_gpu_device_set {
  tutti_gpu *backend;
  const tutti_local_devices *local; /* NULL for a communicator's. */
  const tutti_wait_limits *limits;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  int max_channels; /* So that the blocks of all devices and streams fit on the GPUs at once. */
  int device_count;
  tutti_gpu_device *devices;
  tutti_gpu_launcher (*launchers)[TUTTI_GPU_STREAMS]; /* By GPU. An unused one has no devices. */
  tutti_gpu_control *control;

  /* The proxy reads these, so they change only while it is paused. */
  GPtrArray *dmas, *communicators;
  atomic_bool needs_proxy;
  _Atomic(tutti_error *) proxy_error;

  pthread_mutex_t lock; /* The dispatcher holds it throughout. */
  pthread_cond_t changed;
  int running; /* An executable's threads that may be enqueueing. */
  bool has_failed;
  GPtrArray *partners; /* Scratch for the dispatcher. */
  int64_t reports_due_us;
  uint64_t report_checksum;
  int64_t checked_us;        /* When the idle devices were last checked. */
  tutti_gpu_device *stalled; /* NULL, or the device that timed out while others worked. */
};

/* device_set.c */
typedef struct tutti_gpu_device_set_args {
  int count;
  const int *gpus;  /* Of each device. */
  unsigned streams; /* A bit for each that is used. */
  const tutti_wait_limits *limits;
  const tutti_local_devices *local;
} tutti_gpu_device_set_args;
/* Sets up the GPUs, and lowers *max_channels to what fits them. */
TUTTI_MUST_USE tutti_error *tutti_gpu_fit_channels(tutti_gpu *backend, const tutti_gpu_device_set_args *args,
                                                   int *max_channels);
/* The caller gives the launchers their streams, and clears the set even if this fails. */
TUTTI_MUST_USE tutti_error *tutti_gpu_device_set_init(tutti_gpu_device_set *device_set, tutti_gpu *backend,
                                                      const tutti_gpu_device_set_args *args, int max_channels);
void tutti_gpu_device_set_clear(tutti_gpu_device_set *device_set);

static inline tutti_gpu_work_item *tutti_gpu_item_at(const tutti_gpu_device *device, int stream, uint64_t index) {
  return &device->queues[stream].items[index & (uint64_t)(device->device_set->backend->tuning.queue_length - 1)];
}

static inline bool tutti_gpu_is_aborted(const tutti_gpu_device_set *device_set) {
  return __atomic_load_n(&device_set->control->aborted, __ATOMIC_ACQUIRE);
}
static inline void tutti_gpu_set_abort_flag(const tutti_gpu_device_set *device_set) {
  __atomic_store_n(&device_set->control->aborted, 1, __ATOMIC_RELEASE);
}

/* work_queue.c */
/* Appends an item, whose work the caller fills in. Without work, the item only orders its stream. */
TUTTI_MUST_USE tutti_error *tutti_gpu_enqueue(tutti_gpu_device *device, int stream, tutti_gpu_work_tag tag,
                                              tutti_gpu_work_item **out_item);
/* Says that the queue's last item waits for the other ranks of its group. */
void tutti_gpu_communicates(tutti_gpu_device *device, int stream, tutti_gpu_work_item *item, const void *steps);
/* These two go to the main stream. `from` is NULL for zeros. */
TUTTI_MUST_USE tutti_error *tutti_gpu_enqueue_work(tutti_gpu_device *device, const char *name, tutti_gpu_work work);
TUTTI_MUST_USE tutti_error *tutti_gpu_copy(tutti_device *opaque, const char *name, char *to, const char *from,
                                           int64_t bytes);
/* For local work that writes so many bytes. */
int tutti_gpu_channels_for(const tutti_gpu_device *device, int64_t bytes);
/* Waits until the device's need is met. A communicator's call holds the lock, which this releases meanwhile. */
TUTTI_MUST_USE tutti_error *tutti_gpu_block_until(tutti_gpu_device *device, int need);

/* dispatcher.c */
/* Launches what is ready. */
TUTTI_MUST_USE tutti_error *tutti_gpu_launch_ready(tutti_gpu_device_set *device_set, bool *progressed);
/* Counts the launches that have finished, and fails if the kernels are aborted. */
TUTTI_MUST_USE tutti_error *tutti_gpu_poll(tutti_gpu_device_set *device_set, bool *progressed, bool *is_busy);
/* For an executable: does both until some device can continue. */
TUTTI_MUST_USE tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher);
void tutti_gpu_heartbeat(tutti_device_set *opaque);
bool tutti_gpu_need_is_met(const tutti_gpu_device *device, int need, bool is_idle);
/* For the dispatcher: whether the device has finished, or can progress only with another device's help. */
bool tutti_gpu_is_idle(const tutti_gpu_device *device);
bool tutti_gpu_are_complete(const tutti_gpu_device *device, int stream, uint64_t items);
/* The queue's first item if its dependencies on this device are met, or else NULL. */
const tutti_gpu_work_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream);
/* For the device's ready item: a rank that it cannot be launched without and that is not there yet, or -1. */
int tutti_gpu_missing_rank(const tutti_gpu_device *device, int stream);

/* transfers.c */
/* Lists the devices whose ready transfers must be launched with the device's. Returns a rank that is missing, or -1. A
 * send that fits its pipe needs no partner, nor does a receive whose send is dispatched. */
int tutti_gpu_find_partners(tutti_gpu_device *device, GPtrArray *devices);
void tutti_gpu_count_transfer(const tutti_gpu_work_item *item);

/* proxy_ops.c */
TUTTI_MUST_USE tutti_error *tutti_gpu_join_proxy(tutti_gpu_device_set *device_set);
/* Has the proxy serve the communicator's links while the set's kernels run, if any may need it. */
void tutti_gpu_serve_links(tutti_gpu_device_set *device_set, tutti_gpu_communicator *communicator);
/* A rank to which the proxy has yet to send some of what kernels have posted, or -1. */
int tutti_gpu_unsent_target(const tutti_gpu_device_set *device_set);
TUTTI_MUST_USE tutti_error *tutti_gpu_get_dma_fifo(tutti_gpu_device *device, int stream, tutti_gpu_dma_fifo **out_fifo);
/* After an abort: waits for the copies in flight, and ignores their errors. */
void tutti_gpu_drain_dma(tutti_gpu_device_set *device_set, const tutti_wait_limits *limits);

/* abort_and_report.c */
/* From least to most specific. */
typedef enum tutti_gpu_stage {
  TUTTI_GPU_NOT_ARRIVED,
  TUTTI_GPU_QUEUED,
  TUTTI_GPU_LAUNCHED,
  TUTTI_GPU_INSIDE
} tutti_gpu_stage;
typedef struct tutti_gpu_location {
  tutti_gpu_stage stage;
  tutti_gpu_work_tag tag;
  int awaited_rank; /* -1 if it is unknown. */
} tutti_gpu_location;
tutti_gpu_location tutti_gpu_locate(const tutti_gpu_device *device);
/* Aborts the kernels, and waits until they and the copies have ended. */
void tutti_gpu_stop(tutti_gpu_device_set *device_set);
/* Whether a receive has found another message than it expects. If so, it gives the receive and that signature. */
bool tutti_gpu_find_unexpected(const tutti_gpu_device *device, tutti_gpu_work_tag *out_tag, uint64_t *out_signature);
/* The signature of the latest message with a note that the device has received. */
uint64_t tutti_gpu_last_signature(const tutti_gpu_device *device);
/* For an executable: stops the GPUs, and sets the error of the device concerned to `cause` or a more detailed one.
 * Takes ownership of `cause`. */
void tutti_gpu_fail(tutti_gpu_device_set *device_set, tutti_gpu_device *detected_by, tutti_error *cause);
tutti_start_instance tutti_gpu_stalled_in(const tutti_device *opaque);
bool tutti_gpu_list_pending(const tutti_device *opaque, GArray *pending);

#endif
