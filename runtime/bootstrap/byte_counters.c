/* Byte counters of the data connections. Data that flows counts as progress, and shows that a peer is alive. */
#include "runtime/bootstrap/job.h"

tutti_byte_counter *tutti_byte_counter_open(tutti_job *job, tutti_peer *peer, int device, bool is_incoming) {
  tutti_byte_counter *counter = g_new(tutti_byte_counter, 1);
  *counter = (tutti_byte_counter){.link.data = counter, .peer = peer, .device = device, .is_incoming = is_incoming};
  TUTTI_LOCK(&job->lock);
  g_queue_push_tail_link(&peer->byte_counters, &counter->link);
  return counter;
}

void tutti_byte_counter_close(tutti_job *job, tutti_byte_counter *counter) {
  pthread_mutex_lock(&job->lock);
  g_queue_unlink(&counter->peer->byte_counters, &counter->link);
  pthread_mutex_unlock(&job->lock);
  g_free(counter);
}

uint64_t tutti_device_traffic(tutti_job *job, int device) {
  uint64_t bytes = 0;
  TUTTI_LOCK(&job->lock);
  for (int process = 0; process < job->exchange.processes; process++)
    for (const GList *each = job->peers[process]->byte_counters.head; each; each = each->next) {
      const tutti_byte_counter *counter = each->data;
      if (counter->device == device) bytes += counter->bytes;
    }
  return bytes;
}

uint64_t tutti_bytes_received_from(const tutti_peer *peer) {
  uint64_t bytes = 0;
  for (const GList *each = peer->byte_counters.head; each; each = each->next) {
    const tutti_byte_counter *counter = each->data;
    if (counter->is_incoming) bytes += counter->bytes;
  }
  return bytes;
}
