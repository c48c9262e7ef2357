/* Sends and receives. Each channel of thunks/matching.h has a pipe in each group, so none queues behind another.
 *
 * A send offers its buffer as a parcel. The receiver copies it out at its done. If the sender's done comes first, the
 * sender moves the data to the parcel's staging buffer and goes on. A pipe has a parcel for each send and each receive
 * thunk that uses it, which is as many as can be under way in a program that needs no buffering at all.
 *
 * Between processes whose devices can reach each other's buffers, the parcels lie in shared memory. Otherwise each
 * process has a pipe of its own, and a courier plays the missing end. */
#ifndef TUTTI_RUNTIME_EXECUTOR_P2P_CHANNEL_H
#define TUTTI_RUNTIME_EXECUTOR_P2P_CHANNEL_H

#include "runtime/executor/executable.h"

typedef enum tutti_phase {
  TUTTI_OFFERED = 1,
  TUTTI_BEING_TAKEN,
  TUTTI_BEING_STAGED,
  TUTTI_STAGED,
  TUTTI_PHASES
} tutti_phase;
enum { TUTTI_EMPTY };
static inline uint64_t tutti_parcel_state(int64_t number, tutti_phase phase) {
  return (uint64_t)number * TUTTI_PHASES + phase;
}

/* Its addresses are the sender's. */
typedef struct tutti_parcel {
  _Atomic uint64_t state; /* TUTTI_EMPTY, or its ticket's number and its phase. */
  int send;               /* The thunk. */
  const char *data;
  int64_t bytes, execution;
  char *staging;
} tutti_parcel;

/* A send or a receive that has begun. */
typedef struct tutti_ticket {
  int thunk, queue;
  int64_t number; /* Within its pipe; -1 if it is outside its validation bounds. */
} tutti_ticket;

enum { TUTTI_SOURCE, TUTTI_TARGET };

/* What both ends of a pipe use. */
typedef struct tutti_board {
  _Atomic int64_t wanted;        /* The number that the receiver waits for, plus one. */
  _Atomic int64_t executions[2]; /* Those of an end in another process. */
  tutti_parcel parcels[];
} tutti_board;

typedef struct tutti_pipe {
  int channel;            /* Its index in the matching. */
  const char *on_channel; /* How messages name it. */
  int source, target;     /* Indices of devices. */
  int capacity;
  int64_t most_bytes;
  bool is_direct; /* The target can read the source's buffers. */
  intptr_t shift; /* From the sender's addresses to the receiver's. */
  tutti_board *board;
  _Atomic int64_t *executions[2]; /* How many each end has finished. */
  struct tutti_courier *courier;  /* NULL if it needs none. */
  int64_t sent;                   /* The sender's own. */
  int64_t received;               /* The rest is the receiver's own. */
  int open_count;
  tutti_ticket *open; /* Oldest first. */
} tutti_pipe;

/* One device's part in one of the plan's transfers. */
struct tutti_pipe_end {
  tutti_pipe *pipe; /* NULL if it has no partner. */
  int queue;        /* As the matching gives it. */
  const int64_t *bounds;
  int64_t count, execution; /* How often it has begun in which execution of the plan. */
  int64_t last_sent;        /* A ticket's number. */
};

/* pipes.c */
/* Gives every device its ends. */
TUTTI_MUST_USE tutti_error *tutti_pipes_connect(tutti_executable *executable);

/* pipe.c */
TUTTI_MUST_USE tutti_error *tutti_pipe_run(const tutti_executable *executable, const tutti_loaded_device *device,
                                           int index);
/* Any parcel may have any ticket, since one receive can stay open while many later ones come and go. */
tutti_parcel *tutti_find_parcel(const tutti_pipe *pipe, uint64_t state);
/* Sender and receiver both want an offered parcel, and only one gets it. */
tutti_parcel *tutti_seize_offer(const tutti_pipe *pipe, int64_t number, tutti_phase purpose);
/* Fails if the receiver has finished an execution and left a parcel of it. */
TUTTI_MUST_USE tutti_error *tutti_pipe_check_received(const tutti_plan *plan, const tutti_pipe *pipe);
/* After a run: fails if a parcel is left. */
TUTTI_MUST_USE tutti_error *tutti_pipes_check_empty(const tutti_executable *executable);

/* courier.c */
TUTTI_MUST_USE tutti_error *tutti_courier_hire(tutti_executable *executable, tutti_pipe *pipe, tutti_link_name link);
/* After all devices have finished: waits until the couriers have brought all that was sent. */
TUTTI_MUST_USE tutti_error *tutti_pipes_drain(const tutti_executable *executable);

#endif
