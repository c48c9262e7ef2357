/* The byte counters of the connections for data. */
#include "runtime/bootstrap/job.h"

tutti_byte_counter *tutti_byte_counter_open(tutti_job *job, tutti_peer *peer, int device, bool is_incoming) {
  tutti_byte_counter *traffic = g_new(tutti_byte_counter, 1);
  *traffic = (tutti_byte_counter){.link.data = traffic, .peer = peer, .device = device, .is_incoming = is_incoming};
  pthread_mutex_lock(&job->lock);
  g_queue_push_tail_link(&peer->traffic, &traffic->link);
  pthread_mutex_unlock(&job->lock);
  return traffic;
}

void tutti_byte_counter_close(tutti_job *job, tutti_byte_counter *traffic) {
  pthread_mutex_lock(&job->lock);
  g_queue_unlink(&traffic->peer->traffic, &traffic->link);
  pthread_mutex_unlock(&job->lock);
  g_free(traffic);
}

uint64_t tutti_device_traffic(tutti_job *job, int device) {
  uint64_t bytes = 0;
  pthread_mutex_lock(&job->lock);
  for (int process = 0; process < job->exchange.processes; process++)
    for (const GList *each = job->peers[process]->traffic.head; each; each = each->next) {
      const tutti_byte_counter *traffic = each->data;
      if (traffic->device == device) bytes += traffic->bytes;
    }
  pthread_mutex_unlock(&job->lock);
  return bytes;
}

uint64_t tutti_traffic_from(const tutti_peer *peer) {
  uint64_t bytes = 0;
  for (const GList *each = peer->traffic.head; each; each = each->next) {
    const tutti_byte_counter *traffic = each->data;
    if (traffic->is_incoming) bytes += traffic->bytes;
  }
  return bytes;
}
