/* A wire on a TCP socket. Data goes from and to its own place where it can; slots hold only what the kernel would not
 * take yet. TCP's window does the work of credits. */
#include <string.h>
#include <sys/uio.h>

#include "runtime/transport/conn.h"

enum {
  SHORT_MESSAGE = 2048,      /* Copying this much costs less than a call with two pieces. */
  HEADER = TUTTI_SLOT_PREFIX /* Padded to a cache line: the kernel's copies run at half speed on data shifted by 8. */
};

typedef struct tcp_wire {
  tutti_wire base;
  int socket;
  char *slots;
  uint64_t first,
      end;     /* The slots that are yet to leave. They start again at 0, so that one slot stays in the cache. */
  size_t done; /* Of the first message, with its header: how much has left, or has come. */
} tcp_wire;

static size_t outcome(tutti_wire *wire, ssize_t bytes) {
  if (bytes == 0) tutti_wire_fail(wire, TUTTI_ERROR_LOST, "the other end has closed it");
  if (bytes < 0 && !tutti_would_block()) tutti_wire_fail(wire, TUTTI_ERROR_LOST, g_strerror(errno));
  if (bytes <= 0) return 0;
  tutti_count_bytes(wire->traffic, (size_t)bytes);
  return (size_t)bytes;
}

static void flush(tutti_wire *wire) {
  tcp_wire *self = (tcp_wire *)wire;
  for (; self->first < self->end; self->first++, self->done = 0) {
    char *slot = tutti_slot_at(wire, self->slots, self->first);
    const size_t bytes = HEADER + tutti_slot_header(slot)->bytes;
    self->done += outcome(wire, send(self->socket, slot - HEADER + self->done, bytes - self->done, MSG_NOSIGNAL));
    if (self->done < bytes) return;
  }
  self->first = self->end = 0;
  wire->owes = false;
}

static char *claim(tutti_wire *wire) {
  tcp_wire *self = (tcp_wire *)wire;
  return wire->failure || self->end - self->first == TUTTI_FIFO_SLOTS ? NULL
                                                                      : tutti_slot_at(wire, self->slots, self->end);
}

static void send_message(tutti_wire *wire, tutti_message message) {
  tcp_wire *self = (tcp_wire *)wire;
  char *slot = tutti_slot_at(wire, self->slots, self->end);
  const size_t bytes = message.header.bytes;
  const bool goes_directly = message.data != slot && bytes > SHORT_MESSAGE && !wire->owes;
  *tutti_slot_header(slot) = message.header;
  if (goes_directly) {
    struct iovec pieces[] = {{slot - HEADER, HEADER}, {(void *)message.data, bytes}};
    const size_t sent =
        outcome(wire, sendmsg(self->socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_NOSIGNAL));
    if (sent == HEADER + bytes) return;
    self->done = sent;
  }
  const size_t gone = goes_directly ? MAX(self->done, HEADER) - HEADER : 0;
  if (message.data != slot && bytes) memcpy(slot + gone, message.data + gone, bytes - gone);
  self->end++;
  wire->owes = true;
  if (!goes_directly) flush(wire);
}

static void read_up_to(tcp_wire *self, char *slot, char *data, size_t bytes) {
  struct iovec pieces[] = {{slot - HEADER + self->done, HEADER - self->done}, {data, bytes}};
  const ssize_t got = data == slot || self->done >= HEADER
                          ? recv(self->socket, data - HEADER + self->done, HEADER + bytes - self->done, 0)
                          : recvmsg(self->socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, 0);
  self->done += outcome(&self->base, got);
}

/* Knowing the length, one call reads the header and the data. */
static bool receive(tutti_wire *wire, uint32_t expected, char *place, tutti_message *out_message) {
  tcp_wire *self = (tcp_wire *)wire;
  char *slot = tutti_slot_at(wire, self->slots, 0),
       *data = place && (!expected || expected > SHORT_MESSAGE) ? place : slot;
  const tutti_message_header *header = tutti_slot_header(slot);
  const bool had_header = self->done >= HEADER;
  if (wire->failure) return false;
  if (!had_header) read_up_to(self, slot, expected ? data : slot, expected);
  if (self->done < HEADER || !tutti_wire_accepts(wire, *header)) return false;
  *out_message = (tutti_message){*header, data};
  if (expected && header->bytes != expected) return true;
  if (self->done < HEADER + header->bytes && (had_header || !expected)) read_up_to(self, slot, data, header->bytes);
  return self->done == HEADER + header->bytes;
}

static void release(tutti_wire *wire) { ((tcp_wire *)wire)->done = 0; }
static void close_wire(tutti_wire *wire) { tutti_slots_unmap(wire, ((tcp_wire *)wire)->slots); }

tutti_error *tutti_tcp_wire(tutti_wire base, int socket, tutti_wire **out_wire) {
  static const tutti_wire_ops ops = {claim, send_message, receive, release, flush, NULL, close_wire};
  base.ops = &ops;
  tcp_wire *self = g_new(tcp_wire, 1);
  *self = (tcp_wire){base, .socket = socket};
  *out_wire = &self->base;
  return tutti_slots_map(&self->base, &self->slots);
}
