/* The TCP transport. Data is sent from and received into the caller's buffer where possible; the slots hold only
 * what the kernel has not yet accepted. TCP's window provides the flow control. */
#include <string.h>
#include <sys/uio.h>

#include "runtime/transport/conn.h"

enum {
  SHORT_MESSAGE = 2048,      /* Copying this much costs less than a call with two pieces. */
  HEADER = TUTTI_SLOT_PREFIX /* Padded to a cache line: the kernel's copies run at half speed on data shifted by 8. */
};

typedef struct tcp_conn {
  tutti_conn base;
  int socket;
  char *slots;
  uint64_t first, end; /* The unsent slots. Both restart at 0, so that one slot stays in the cache. */
  size_t done;         /* Bytes sent or received of the first message, with its header. */
} tcp_conn;

static size_t check_io(tutti_conn *conn, ssize_t bytes) {
  if (bytes == 0) tutti_conn_fail(conn, TUTTI_ERROR_LOST, "the other end has closed it");
  if (bytes < 0 && !tutti_would_block()) tutti_conn_fail(conn, TUTTI_ERROR_LOST, g_strerror(errno));
  if (bytes <= 0) return 0;
  tutti_count_bytes(conn->traffic, (size_t)bytes);
  return (size_t)bytes;
}

static void flush(tutti_conn *conn) {
  tcp_conn *self = (tcp_conn *)conn;
  for (; self->first < self->end; self->first++, self->done = 0) {
    char *slot = tutti_slot_at(conn, self->slots, self->first);
    const size_t bytes = HEADER + tutti_slot_header(slot)->bytes;
    self->done += check_io(conn, send(self->socket, slot - HEADER + self->done, bytes - self->done, MSG_NOSIGNAL));
    if (self->done < bytes) return;
  }
  self->first = self->end = 0;
  conn->must_flush = false;
}

static char *claim(tutti_conn *conn) {
  tcp_conn *self = (tcp_conn *)conn;
  return conn->failure || self->end - self->first == TUTTI_FIFO_SLOTS ? NULL
                                                                      : tutti_slot_at(conn, self->slots, self->end);
}

static void send_message(tutti_conn *conn, tutti_message message) {
  tcp_conn *self = (tcp_conn *)conn;
  char *slot = tutti_slot_at(conn, self->slots, self->end);
  const size_t bytes = message.header.bytes;
  const bool goes_directly = message.data != slot && bytes > SHORT_MESSAGE && !conn->must_flush;
  *tutti_slot_header(slot) = message.header;
  if (goes_directly) {
    struct iovec pieces[] = {{slot - HEADER, HEADER}, {(void *)message.data, bytes}};
    const size_t sent =
        check_io(conn, sendmsg(self->socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_NOSIGNAL));
    if (sent == HEADER + bytes) return;
    self->done = sent;
  }
  const size_t already_sent = goes_directly ? MAX(self->done, HEADER) - HEADER : 0;
  if (message.data != slot && bytes) memcpy(slot + already_sent, message.data + already_sent, bytes - already_sent);
  self->end++;
  conn->must_flush = true;
  if (!goes_directly) flush(conn);
}

static void read_up_to(tcp_conn *self, char *slot, char *data, size_t bytes) {
  struct iovec pieces[] = {{slot - HEADER + self->done, HEADER - self->done}, {data, bytes}};
  const ssize_t got = data == slot || self->done >= HEADER
                          ? recv(self->socket, data - HEADER + self->done, HEADER + bytes - self->done, 0)
                          : recvmsg(self->socket, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, 0);
  self->done += check_io(&self->base, got);
}

/* Knowing the length, one call reads the header and the data. */
static bool receive(tutti_conn *conn, uint32_t expected, char *dest, tutti_message *out_message) {
  tcp_conn *self = (tcp_conn *)conn;
  char *slot = tutti_slot_at(conn, self->slots, 0),
       *data = dest && (!expected || expected > SHORT_MESSAGE) ? dest : slot;
  const tutti_message_header *header = tutti_slot_header(slot);
  const bool had_header = self->done >= HEADER;
  if (conn->failure) return false;
  if (!had_header) read_up_to(self, slot, expected ? data : slot, expected);
  if (self->done < HEADER || !tutti_conn_accepts(conn, *header)) return false;
  *out_message = (tutti_message){*header, data};
  if (expected && header->bytes != expected) return true;
  if (self->done < HEADER + header->bytes && (had_header || !expected)) read_up_to(self, slot, data, header->bytes);
  return self->done == HEADER + header->bytes;
}

static void release(tutti_conn *conn) { ((tcp_conn *)conn)->done = 0; }
static void close_conn(tutti_conn *conn) { tutti_slots_unmap(conn, ((tcp_conn *)conn)->slots); }

tutti_error *tutti_tcp_conn(tutti_conn base, int socket, tutti_conn **out_conn) {
  static const tutti_conn_ops ops = {claim, send_message, receive, release, flush, NULL, close_conn};
  base.ops = &ops;
  tcp_conn *self = g_new(tcp_conn, 1);
  *self = (tcp_conn){base, .socket = socket};
  *out_conn = &self->base;
  return tutti_slots_map(&self->base, &self->slots);
}
