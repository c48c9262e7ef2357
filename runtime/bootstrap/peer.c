#include <sys/mman.h>

#include "runtime/bootstrap/control_message.h"

const char *const tutti_transport_names[] = {"auto", "shm", "tcp", "verbs", NULL};

tutti_transport tutti_transport_between(const tutti_job *job, const tutti_peer *a, const tutti_peer *b) {
  if (job->transport) return job->transport;
  if (a->peer_info.host == b->peer_info.host) return TUTTI_SHM;
  return a->peer_info.fabric && a->peer_info.fabric == b->peer_info.fabric ? TUTTI_VERBS : TUTTI_TCP;
}

tutti_peer_text tutti_peer_label(const tutti_peer *peer) {
  tutti_peer_text label;
  g_snprintf(label.text, sizeof label.text, "process %d (pid %d on %s)", peer->peer_info.process, peer->peer_info.pid,
             peer->peer_info.host_name);
  return label;
}

tutti_peer *tutti_peer_add(tutti_job *job, const tutti_peer_info *peer_info) {
  tutti_peer *peer = job->peers[peer_info->process] = g_new(tutti_peer, 1);
  *peer = (tutti_peer){*peer_info, .distance = TUTTI_FAR_FROM_WORK, .outgoing = -1, .incoming = -1,
                       .unread = g_byte_array_new()};
  peer->peer_info.host_name[sizeof peer_info->host_name - 1] = '\0';
  g_ptr_array_add(job->incarnations, peer);
  return peer;
}

tutti_peer *tutti_peer_find(const tutti_job *job, uint64_t incarnation) {
  for (guint i = 0; i < job->incarnations->len; i++)
    if (((tutti_peer *)job->incarnations->pdata[i])->peer_info.incarnation == incarnation)
      return job->incarnations->pdata[i];
  return NULL;
}

void tutti_peer_free(void *data) {
  tutti_peer *peer = data;
  tutti_hang_up(peer);
  g_queue_clear_full(&peer->inbox, tutti_control_message_free);
  if (peer->heap) munmap(peer->heap, peer->peer_info.heap_bytes);
  g_clear_pointer(&peer->beat.report, g_bytes_unref);
  g_byte_array_unref(peer->unread);
  g_free(peer->why_lost);
  g_free(peer);
}
