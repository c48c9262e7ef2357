/* A peer begins no access to a broken clique's buffers, but it may be in the middle of one. If it does not end that
 * soon, it may be stopped, and the buffer's pages are taken out of the shared heap. */
#include "runtime/host/late_writes.h"

#include "runtime/transport/shared_heap.h"

enum { MAX_WAIT_US = 100000, PAUSE_US = 100 };

static bool may_write(const tutti_host_rank *rank, int other, int64_t deadline_us) {
  const tutti_conn_set *conn_set = rank->communicator->conn_set;
  const tutti_peer *peer = conn_set->peers[other];
  if (tutti_is_local_rank(conn_set, other) || !tutti_ranks_share_memory(conn_set, rank->index, other)) return false;
  for (; atomic_load(&((tutti_heap_header *)peer->heap)->accesses) && !tutti_heap_owner_has_exited(peer);
       g_usleep(PAUSE_US))
    if (g_get_monotonic_time() > deadline_us) return true;
  return false;
}

void tutti_host_prevent_late_writes(const tutti_host_rank *rank) {
  const tutti_communicator *communicator = rank->communicator;
  const tutti_job *job = communicator->conn_set->job;
  const tutti_host_op *op = rank->first;
  const int64_t deadline_us = g_get_monotonic_time() + MAX_WAIT_US;
  const bool has_posted_output = op && op->stage != TUTTI_STAGE_BEGIN && op->has_posted && !op->needs_fifos &&
                                 op->call.kind == TUTTI_CALL_STEPS && op->call.output;
  for (int other = 0; communicator->spans_heaps && other < communicator->size; other++) {
    const tutti_host_op *receive = tutti_host_requested_receives(rank, other);
    if (!(has_posted_output || receive) || !may_write(rank, other, deadline_us)) continue;
    if (has_posted_output)
      tutti_heap_detach(job->heap, op->call.output,
                        op->call.bytes / (op->call.op == TUTTI_REDUCE_SCATTER ? communicator->size : 1));
    for (; receive; receive = receive->next) tutti_heap_detach(job->heap, receive->call.output, receive->call.bytes);
  }
}
