/* What a public communicator needs from a back end. An endpoint is one rank's part of a communicator. It knows no plan.
 *
 * The layer above checks the arguments, numbers the collectives, selects their algorithms, and does all waiting, so it
 * has the timeouts and finds out which rank is missing or disagrees. A back end only moves data, and never blocks. */
#ifndef TUTTI_RUNTIME_COMM_ENDPOINT_H
#define TUTTI_RUNTIME_COMM_ENDPOINT_H

#include "base/hlo/collective.h"
#include "runtime/util/wait.h"
#include "tutti/comm.h"

typedef struct tutti_backend tutti_backend;
typedef struct tutti_communicator tutti_communicator; /* The links of one clique, which its local ranks share. */
typedef struct tutti_endpoint tutti_endpoint;
typedef struct tutti_ticket tutti_ticket; /* The calls of one enqueue. */

typedef enum tutti_comm_call_kind {
  TUTTI_CALL_STEPS,    /* A collective that has a tutti_op. */
  TUTTI_CALL_BARRIER,  /* Any collective that moves no data. */
  TUTTI_CALL_EXCHANGE, /* A collective made of sends and receives: a gather, a scatter or an uneven all-to-all. */
  TUTTI_CALL_SEND,
  TUTTI_CALL_RECV,
} tutti_comm_call_kind;

typedef struct tutti_choice {
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  int channels;
} tutti_choice;

/* A call as the user made it, for messages and for comparing ranks. A back end only keeps it. */
typedef struct tutti_call_summary {
  uint64_t seq_num; /* Counts the communicator's collectives, from 1. It is 0 for a send or a receive. */
  uint64_t what;    /* The function, type, reducer, and root or peer. */
  int64_t count, tag;
} tutti_call_summary;

typedef struct tutti_comm_call {
  tutti_comm_call_kind kind;
  tutti_op op;
  tutti_type type;
  /* A mean of floats is a sum with a scale. So TUTTI_MEAN is that of integers. */
  tutti_reducer reducer;
  tutti_scale scale;
  int peer; /* The root, the target, or the source, which may be TUTTI_ANY_SOURCE. */
  /* They may have any alignment, and may be in place as tutti/comm.h allows. Only the root of a reduce has an output.
   */
  const char *input;
  char *output;
  int64_t bytes; /* The larger of the input and the output. Above 0 for TUTTI_CALL_STEPS. */
  /* Without and with peer access. A back end may take the second only if all ranks do, and it is used only on one
   * node. */
  tutti_choice choices[2];
  /* Equal on all ranks if they agree on a collective and its number. A back end must not use data that came with
   * another signature, and must not complete a collective before every rank has begun it with the same one. It may just
   * stall otherwise. */
  uint64_t signature;
  bool depends_on_all;  /* Each rank's output depends on every rank, so checking the data's signatures is enough. */
  int64_t tag;          /* Of a send or a receive. */
  tutti_status *status; /* Of a receive. If it is NULL, a shorter message is an error. */
  /* Of an exchange: at most one send to each rank and one receive from each, in that order, also for this rank. An
   * uneven all-to-all lists even the empty ones, so that all counts are compared. */
  int transfer_count;
  const struct tutti_comm_call *transfers;
  bool overwrites_input; /* Of an exchange: a receive overlaps a send, so the inputs must be copied first. */
  tutti_call_summary summary;
} tutti_comm_call;

typedef struct tutti_endpoint_args {
  tutti_communicator *communicator; /* From the back end's connect(). It outlives the endpoint. */
  int rank;
  const int *processors;     /* By rank, for those of this process. Valid during the call. */
  const int *node_of;        /* By rank. It outlives the endpoint, as `limits` does. */
  tutti_wait_limits *limits; /* Its abort flag is set when the communicator breaks. */
  /* Any thread may call it to break the communicator. It takes the error. */
  void (*fail)(void *context, tutti_error *error);
  void *context;
  /* For enqueue(), before a set-up that waits for other processes: it blocks until all ranks have made this call for
   * the same collective, and names those that disagree or are missing. */
  tutti_error *(*agree)(void *context, const tutti_comm_call *call);
  const _Atomic double *timeout_seconds; /* This rank's, which may change. */
} tutti_endpoint_args;

/* The result of a poll. */
typedef struct tutti_poll {
  bool is_done;
  bool has_progressed;     /* Since the last poll of this endpoint. */
  struct tutti_bell *bell; /* May be NULL. A wait can sleep on it. */
  bool must_leave;         /* Some call is still pending, and needs leave(). */
  bool is_only_sending;    /* The calls have ended for their streams, but some of their data is still here. */
} tutti_poll;

/* What a ticket waits for. */
typedef struct tutti_stall {
  tutti_call_summary summary; /* Of the call that holds it up, which may be an earlier collective. */
  int awaited_rank;           /* -1 if it is unknown. */
} tutti_stall;

/* Any thread may make these calls, also at the same time. Every error of enqueue() or poll() breaks the communicator,
 * unless enqueue() returns TUTTI_ERROR_UNSUPPORTED, with nothing started. */
typedef struct tutti_endpoint_ops {
  /* All ranks call it. It may wait for other processes, but not for the ranks of this one. */
  tutti_error *(*open)(tutti_backend *backend, const tutti_endpoint_args *args, tutti_endpoint **out_endpoint);
  void (*close)(tutti_endpoint *endpoint);
  /* Starts the calls together, and copies what it keeps of them. `stream` is the caller's, or NULL. `out_ticket` is
   * NULL if no one will poll for them, which needs a stream. *out_ticket is NULL if they are complete already. */
  tutti_error *(*enqueue)(tutti_endpoint *endpoint, const tutti_comm_call *calls, int count, void *stream,
                          tutti_ticket **out_ticket);
  /* A NULL ticket stands for all calls. A ticket is released when a poll finds it done. */
  tutti_error *(*poll)(tutti_endpoint *endpoint, tutti_ticket *ticket, tutti_poll *out_poll);
  /* May be NULL. The caller returns to the user, so pending calls must advance without polls. */
  tutti_error *(*leave)(tutti_endpoint *endpoint);
  tutti_stall (*stall)(tutti_endpoint *endpoint, tutti_ticket *ticket);
  /* After the abort flag is set: returns once no rank will touch the buffers of this endpoint's calls. Tickets are not
   * polled after it, and close() releases them. It may be called again. */
  void (*cancel)(tutti_endpoint *endpoint);

  /* These give a region's address and handle. Only a registration is a collective. The back end outlives a region, but
   * the endpoint need not. */
  tutti_error *(*allocate)(tutti_endpoint *endpoint, int64_t bytes, void **out_address, void **out_handle);
  tutti_error *(*register_memory)(tutti_endpoint *endpoint, void *address, int64_t bytes,
                                  void **out_handle); /* May be NULL. */
  void (*free_region)(tutti_backend *backend, void *handle);
} tutti_endpoint_ops;

#endif
