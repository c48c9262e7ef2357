/* A FIFO of messages from one process to another: the interface of every transport. It holds at least
 * TUTTI_FIFO_SLOTS messages. One thread uses each end, and no call blocks or allocates. */
#ifndef TUTTI_RUNTIME_TRANSPORT_CONN_H
#define TUTTI_RUNTIME_TRANSPORT_CONN_H

#include "kernels/fifo.h"
#include "runtime/bootstrap/job.h"

typedef struct tutti_wire tutti_wire;

typedef struct tutti_message_header {
  uint32_t bytes;
  uint32_t mark; /* The sender's word on what the message is part of. */
} tutti_message_header;

typedef struct tutti_message {
  tutti_message_header header;
  const char *data;
} tutti_message;

/* A slot's header lies just before its data, and the data begins on a cache line. */
enum { TUTTI_SLOT_PREFIX = 64 };

typedef struct tutti_wire_ops {
  /* NULL if there is no room. Otherwise the next message may be put together there, which can save a copy. */
  char *(*claim)(tutti_wire *wire);
  /* After a claim. The data is free again on return. */
  void (*send)(tutti_wire *wire, tutti_message message);

  /* Whether the next message has come. It is given again until it is released. If `expected` is not 0, a message of any
   * other length may lack its data. The data may be put at `place`, unless that is NULL; both stay the same from call
   * to call. */
  bool (*receive)(tutti_wire *wire, uint32_t expected, char *place, tutti_message *out_message);
  void (*release)(tutti_wire *wire);

  /* For an end that `owes`: passes on what it can. */
  void (*flush)(tutti_wire *wire);
  /* May be NULL. Waits for the other end's part of setting up. */
  tutti_error *(*settle)(tutti_wire *wire);
  /* May be NULL. Releases all but the struct. */
  void (*close)(tutti_wire *wire);
} tutti_wire_ops;

/* Each transport's own struct begins with this. */
struct tutti_wire {
  const tutti_wire_ops *ops;
  tutti_job *job;
  tutti_peer *peer;
  uint64_t tag; /* Of the letters that set it up. */
  tutti_byte_counter *traffic;
  size_t slot_bytes;
  bool is_sender;
  bool owes;            /* The other end may be waiting for something that only a flush will bring about. */
  tutti_error *failure; /* Once there is one, there is never room or a message again. */
};

/* Gives false, for the caller to pass on. */
bool tutti_wire_fail(tutti_wire *wire, tutti_code code, const char *cause);
/* Fails the wire unless a peer's header fits a slot. */
bool tutti_wire_accepts(tutti_wire *wire, tutti_message_header header);
/* Likewise, unless the message has the length that the receiver knows it must have. */
bool tutti_wire_has_length(tutti_wire *wire, tutti_message message, size_t bytes);
/* A copy of its failure, or NULL. */
TUTTI_MUST_USE tutti_error *tutti_wire_check(const tutti_wire *wire);
void tutti_wire_free(void *data);

static inline size_t tutti_slot_stride(const tutti_wire *wire) { return TUTTI_SLOT_PREFIX + wire->slot_bytes; }
static inline char *tutti_slot_at(const tutti_wire *wire, char *slots, uint64_t step) {
  return slots + step % TUTTI_FIFO_SLOTS * tutti_slot_stride(wire) + TUTTI_SLOT_PREFIX;
}
static inline tutti_message_header *tutti_slot_header(char *slot) { return (tutti_message_header *)slot - 1; }
/* Private memory that is touched only as it is used, and that a child process does not get. */
TUTTI_MUST_USE tutti_error *tutti_slots_map(const tutti_wire *wire, char **out_slots);
void tutti_slots_unmap(const tutti_wire *wire, char *slots);

/* Each of these fills in the ops of `base`. What they give must be freed, even on failure. */
int64_t tutti_shm_wire_bytes(const tutti_wire *base);
tutti_wire *tutti_shm_wire(tutti_wire base, void *shared);
/* The socket stays the caller's, and may also carry the wire that goes the other way. */
TUTTI_MUST_USE tutti_error *tutti_tcp_wire(tutti_wire base, int socket, tutti_wire **out_wire);
TUTTI_MUST_USE tutti_error *tutti_verbs_wire(tutti_wire base, int rail, tutti_wire **out_wire);

#endif
