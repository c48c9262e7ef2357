/* What all transports share: a connection's errors, and its slot memory. */
#include "runtime/transport/conn.h"

#include <sys/mman.h>

#include "tutti/text.h"

bool tutti_conn_fail(tutti_conn *conn, tutti_code code, const char *cause) {
  if (!conn->failure)
    conn->failure = tutti_fail(code, "the %s connection with %s broke: %s",
                               tutti_transport_names[tutti_transport_between(conn->job, conn->job->self, conn->peer)],
                               tutti_peer_label(conn->peer).text, cause);
  return false;
}

bool tutti_conn_accepts(tutti_conn *conn, tutti_message_header header) {
  return header.bytes <= conn->slot_bytes ||
         tutti_conn_fail(conn, TUTTI_ERROR_INVALID, "a message is longer than a slot");
}

bool tutti_conn_has_length(tutti_conn *conn, tutti_message message, size_t bytes) {
  return message.header.bytes == bytes || tutti_conn_fail(conn, TUTTI_ERROR_INVALID, "a message has the wrong length");
}

tutti_error *tutti_conn_check(const tutti_conn *conn) { return tutti_error_copy(conn->failure); }

void tutti_conn_free(void *data) {
  tutti_conn *conn = data;
  if (conn->ops->close) conn->ops->close(conn);
  tutti_byte_counter_close(conn->job, conn->traffic);
  tutti_error_free(conn->failure);
  g_free(conn);
}

tutti_error *tutti_slots_map(const tutti_conn *conn, char **out_slots) {
  const size_t bytes = TUTTI_FIFO_SLOTS * tutti_slot_stride(conn);
  char *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slots == MAP_FAILED)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot map %s: %s", tutti_bytes_label((int64_t)bytes).text,
                      g_strerror(errno));
  madvise(slots, bytes, MADV_DONTFORK);
  *out_slots = slots;
  return NULL;
}

void tutti_slots_unmap(const tutti_conn *conn, char *slots) {
  if (slots) munmap(slots, TUTTI_FIFO_SLOTS * tutti_slot_stride(conn));
}
