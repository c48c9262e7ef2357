#include "runtime/transport/conn.h"

#include <sys/mman.h>

#include "tutti/text.h"

bool tutti_wire_fail(tutti_wire *wire, tutti_code code, const char *cause) {
  if (!wire->failure)
    wire->failure = tutti_fail(code, "the %s connection with %s broke: %s",
                               tutti_transport_names[tutti_transport_between(wire->job, wire->job->self, wire->peer)],
                               tutti_peer_label(wire->peer).text, cause);
  return false;
}

bool tutti_wire_accepts(tutti_wire *wire, tutti_message_header header) {
  return header.bytes <= wire->slot_bytes ||
         tutti_wire_fail(wire, TUTTI_ERROR_INVALID, "a message is longer than a slot");
}

bool tutti_wire_has_length(tutti_wire *wire, tutti_message message, size_t bytes) {
  return message.header.bytes == bytes || tutti_wire_fail(wire, TUTTI_ERROR_INVALID, "a message has the wrong length");
}

tutti_error *tutti_wire_check(const tutti_wire *wire) {
  return wire->failure ? tutti_error_create(tutti_error_code(wire->failure), tutti_error_message(wire->failure)) : NULL;
}

void tutti_wire_free(void *data) {
  tutti_wire *wire = data;
  if (wire->ops->close) wire->ops->close(wire);
  tutti_byte_counter_close(wire->job, wire->traffic);
  tutti_error_free(wire->failure);
  g_free(wire);
}

tutti_error *tutti_slots_map(const tutti_wire *wire, char **out_slots) {
  const size_t bytes = TUTTI_FIFO_SLOTS * tutti_slot_stride(wire);
  char *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (slots == MAP_FAILED)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot map %s: %s", tutti_bytes_label((int64_t)bytes).text,
                      g_strerror(errno));
  madvise(slots, bytes, MADV_DONTFORK);
  *out_slots = slots;
  return NULL;
}

void tutti_slots_unmap(const tutti_wire *wire, char *slots) {
  if (slots) munmap(slots, TUTTI_FIFO_SLOTS * tutti_slot_stride(wire));
}
