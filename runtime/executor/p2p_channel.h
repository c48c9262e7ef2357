/* Sends and receives. Each channel of thunks/comm/matching.h has a FIFO of its own in each group, so none queues behind
 * another.
 *
 * A send posts its buffer in a slot. The receiver copies the data out at its done. If the sender's done comes first,
 * the sender moves the data to the slot's staging buffer and continues. A FIFO has a slot for each send and each
 * receive thunk that uses it. That is as many as can be outstanding in a program that needs no buffering.
 *
 * Between processes whose devices can reach each other's buffers, the slots are in shared memory. Otherwise each
 * process has its own FIFO, and a proxy operation acts as the remote end. */
#ifndef TUTTI_RUNTIME_EXECUTOR_P2P_CHANNEL_H
#define TUTTI_RUNTIME_EXECUTOR_P2P_CHANNEL_H

#include "runtime/executor/executable.h"

typedef enum tutti_p2p_phase {
  TUTTI_SLOT_POSTED = 1,
  TUTTI_SLOT_READING,
  TUTTI_SLOT_STAGING,
  TUTTI_SLOT_STAGED,
  TUTTI_SLOT_PHASES
} tutti_p2p_phase;
enum { TUTTI_SLOT_EMPTY };
static inline uint64_t tutti_p2p_slot_state(int64_t number, tutti_p2p_phase phase) {
  return (uint64_t)number * TUTTI_SLOT_PHASES + phase;
}

/* Its addresses are the sender's. */
typedef struct tutti_p2p_slot {
  _Atomic uint64_t state; /* TUTTI_SLOT_EMPTY, or a request's number and its phase. */
  int send;               /* The thunk. */
  const char *data;
  int64_t bytes, execution;
  char *staging;
} tutti_p2p_slot;

/* A send or a receive that has begun. */
typedef struct tutti_p2p_request {
  int thunk, queue;
  int64_t number; /* Counts within its FIFO; -1 if it is outside its validation bounds. */
} tutti_p2p_request;

enum { TUTTI_SOURCE, TUTTI_TARGET };

/* The state that both ends share. */
typedef struct tutti_p2p_shared {
  _Atomic int64_t wanted;        /* The number that the receiver waits for, plus one. */
  _Atomic int64_t executions[2]; /* Those of an end in another process. */
  tutti_p2p_slot slots[];
} tutti_p2p_shared;

typedef struct tutti_p2p_fifo {
  int channel;            /* Its index in the matching. */
  const char *on_channel; /* How messages name it. */
  int source, target;     /* Indices of devices. */
  int capacity;
  int64_t max_bytes;
  bool is_direct; /* The target can read the source's buffers. */
  intptr_t shift; /* From the sender's addresses to the receiver's. */
  tutti_p2p_shared *shared;
  _Atomic int64_t *executions[2];      /* How many each end has finished. */
  struct tutti_p2p_proxy_op *proxy_op; /* NULL if it needs none. */
  int64_t sent;                        /* The sender's own. */
  int64_t received;                    /* The rest is the receiver's own. */
  int open_count;
  tutti_p2p_request *open; /* Oldest first. */
} tutti_p2p_fifo;

/* One device's part in one of the plan's transfers. */
struct tutti_p2p_end {
  tutti_p2p_fifo *fifo; /* NULL if it has no partner. */
  int queue;            /* As the matching gives it. */
  const int64_t *bounds;
  int64_t count, execution; /* How often it has begun in which execution of the plan. */
  int64_t last_sent;        /* A request's number. */
};

/* p2p_setup.c */
/* Gives every device its ends. */
TUTTI_MUST_USE tutti_error *tutti_p2p_connect(tutti_executable *executable);

/* p2p_channel.c */
TUTTI_MUST_USE tutti_error *tutti_p2p_run(const tutti_executable *executable, const tutti_loaded_device *device,
                                          int index);
/* Any slot may hold any request, since one receive can stay open while many later ones complete. */
tutti_p2p_slot *tutti_p2p_find_slot(const tutti_p2p_fifo *fifo, uint64_t state);
/* The sender and the receiver race for a posted slot, and only one gets it. */
tutti_p2p_slot *tutti_p2p_claim_posted(const tutti_p2p_fifo *fifo, int64_t number, tutti_p2p_phase purpose);
/* Fails if the receiver has finished an execution without receiving all that was sent in it. */
TUTTI_MUST_USE tutti_error *tutti_p2p_check_received(const tutti_plan *plan, const tutti_p2p_fifo *fifo);
/* After a run: fails if a send was never received. */
TUTTI_MUST_USE tutti_error *tutti_p2p_check_empty(const tutti_executable *executable);

/* p2p_proxy.c */
TUTTI_MUST_USE tutti_error *tutti_p2p_add_proxy_op(tutti_executable *executable, tutti_p2p_fifo *fifo,
                                                   tutti_link_name link);
/* After all devices have finished: waits until the proxy has delivered all that was sent. */
TUTTI_MUST_USE tutti_error *tutti_p2p_drain(const tutti_executable *executable);

#endif
