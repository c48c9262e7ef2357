/* Sends and receives. Each channel has a pipe for each pair of devices, so none queues behind another.
 *
 * A send offers its buffer as a parcel. The receiver copies it out at its done. If the sender's done comes first, the
 * sender moves the data to the parcel's staging buffer and goes on. A pipe has a parcel for each send and each receive
 * thunk that uses it, which is as many as can be under way in a program that needs no buffering at all. */
#ifndef TUTTI_RUNTIME_PIPE_H
#define TUTTI_RUNTIME_PIPE_H

#include "runtime/runtime.h"

typedef struct tutti_parcel {
  _Atomic uint64_t state; /* 0 if it is empty; else its ticket and phase. */
  const tutti_thunk *send;
  const char *data;
  int64_t bytes, execution;
  char *staging;
} tutti_parcel;

/* A send or a receive that has begun. */
typedef struct tutti_ticket {
  int thunk;
  int64_t number; /* Within its pipe; -1 if it is outside its validation bounds. */
} tutti_ticket;

typedef struct tutti_pipe {
  int64_t channel;
  int source, target; /* Indices of devices. */
  int capacity;
  int64_t most_bytes;
  bool is_direct; /* The target can read the source's buffers. */
  tutti_parcel *parcels;
  int64_t sent;           /* The sender's own. */
  _Atomic int64_t wanted; /* The number that the receiver waits for, plus one. */
  int64_t received;       /* The rest is the receiver's own. */
  int open_count;
  tutti_ticket *open; /* Oldest first. */
} tutti_pipe;

/* One device's part in one of the plan's transfers. */
struct tutti_pipe_end {
  tutti_pipe *pipe; /* NULL if it has no partner. */
  const int64_t *bounds;
  int64_t count, execution; /* How often it has begun in which execution of the plan. */
  int64_t last_sent;        /* A ticket's number. */
};

/* pipes.c */
/* About how much staging a device needs. */
int64_t tutti_pipes_staging_bytes(const tutti_plan *plan);
/* Gives every device its ends. `device_of` is by global id. */
TUTTI_MUST_USE tutti_error *tutti_pipes_connect(tutti_executable *executable, const int *device_of);

/* pipe.c */
TUTTI_MUST_USE tutti_error *tutti_pipe_run(const tutti_executable *executable, const tutti_loaded_device *device,
                                           int index);
/* After a run: fails if a parcel is left. */
TUTTI_MUST_USE tutti_error *tutti_pipes_check_empty(const tutti_executable *executable);

#endif
