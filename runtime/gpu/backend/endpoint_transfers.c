/* Turns a group of sends and receives into transfers. As in NCCL they run in rounds: in round d, a rank sends to the
 * rank d after it and receives from the rank d before it. All ranks have that order, so none waits in a cycle. */
#include "runtime/gpu/backend/endpoint.h"

enum { MOST_CHANNELS = 8, MOST_PROXY_CHANNELS = 2, SLOT_STEP = 256, MOST_NEIGHBOURS = 16 };

static tutti_gpu_pipe_format format_of(const tutti_gpu_endpoint *self, int pipes) {
  const tutti_gpu_communicator *communicator = self->communicator;
  const int most = communicator->reach.needs_no_proxy ? MOST_CHANNELS : MOST_PROXY_CHANNELS;
  return (tutti_gpu_pipe_format){pipes, MIN(self->max_channels, most),
                                 (int)tutti_round_up(communicator->backend->tuning.slot_bytes / 4, SLOT_STEP)};
}

static int round_of(const tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  const int size = self->communicator->key->size, ahead = call->peer - self->args.rank;
  return (size + (call->kind == TUTTI_CALL_SEND ? ahead : -ahead)) % size;
}

static int by_round(gconstpointer a, gconstpointer b, gpointer self) {
  return TUTTI_COMPARE(round_of(self, *(const tutti_comm_call *const *)a),
                       round_of(self, *(const tutti_comm_call *const *)b));
}

static tutti_gpu_message message_of(const tutti_comm_call *call) {
  if (!call) return (tutti_gpu_message){0};
  return (tutti_gpu_message){call->kind == TUTTI_CALL_SEND ? (char *)call->input : call->output, call->bytes,
                             (int)call->tag, false};
}

/* A receive completes only with the source, tag and count that it names. */
static tutti_error *enqueue_pair(tutti_gpu_endpoint *self, tutti_gpu_pipe_format format, const tutti_comm_call *send,
                                 const tutti_comm_call *receive, bool is_independent) {
  const tutti_gpu_transfer *transfer;
  TUTTI_TRY(tutti_gpu_get_transfer(self->communicator, format, self->args.rank, send ? send->peer : -1,
                                   receive ? receive->peer : -1, &transfer));
  if (receive && receive->status)
    *receive->status = (tutti_status){receive->peer, (int)receive->tag, .count = receive->summary.count};
  tutti_gpu_work_tag tag = {receive ? "a receive" : "a send", .group = self->group};
  if (send) tag.summary = send->summary;
  if (receive) tag.summary = receive->summary;
  TUTTI_LOCK(&self->device->device_set->lock);
  return tutti_gpu_enqueue_transfer(self->device, transfer, message_of(send), message_of(receive), tag, is_independent);
}

/* The sort is stable, so messages to one rank keep their order. One send and one receive always run at once. */
tutti_error *tutti_gpu_enqueue_transfers(tutti_gpu_endpoint *self, int pipes, const tutti_comm_call *calls, int count) {
  const tutti_gpu_pipe_format format = format_of(self, pipes);
  const int rank = self->args.rank;
  g_autoptr(GPtrArray) sends = g_ptr_array_new(), receives = g_ptr_array_new();
  for (const tutti_comm_call *call = calls; call < calls + count; call++) {
    const bool is_send = call->kind == TUTTI_CALL_SEND;
    if (!is_send && call->kind != TUTTI_CALL_RECV) continue;
    g_ptr_array_add(is_send ? sends : receives, (void *)call);
    if (!tutti_gpu_is_local(self->communicator, call->peer))
      TUTTI_TRY(
          tutti_gpu_open_pipe(self->communicator, format, is_send ? rank : call->peer, is_send ? call->peer : rank));
  }
  g_ptr_array_sort_with_data(sends, by_round, self);
  g_ptr_array_sort_with_data(receives, by_round, self);
  for (guint sent = 0, received = 0; sent < sends->len || received < receives->len;) {
    const tutti_comm_call *send = sent < sends->len ? sends->pdata[sent] : NULL,
                          *receive = received < receives->len ? receives->pdata[received] : NULL;
    const int order = send && receive && sends->len + receives->len > 2 ? by_round(&send, &receive, self) : 0;
    if (order < 0) receive = NULL;
    if (order > 0) send = NULL;
    TUTTI_TRY(enqueue_pair(self, format, send, receive, sent + received > 0));
    sent += send != NULL;
    received += receive != NULL;
  }
  return NULL;
}

tutti_error *tutti_gpu_connect_neighbours(tutti_gpu_endpoint *self) {
  tutti_gpu_communicator *communicator = self->communicator;
  const tutti_gpu_pipe_format format = format_of(self, TUTTI_GPU_USER_PIPES);
  const int rank = self->args.rank;
  g_autoptr(GArray) neighbours = g_array_new(FALSE, FALSE, sizeof(int));
  for (int peer = 0; peer < communicator->key->size; peer++)
    if (tutti_ranks_share_memory(communicator->conn_set, rank, peer)) g_array_append_val(neighbours, peer);
  if (neighbours->len > MOST_NEIGHBOURS || self->group->is_in_set) return NULL;
  return tutti_gpu_prepare_transfers(communicator, format, rank, (const int *)neighbours->data, (int)neighbours->len);
}

tutti_error *tutti_gpu_explain_unexpected(const tutti_gpu_device *device) {
  const uint64_t sizes = UINT64_C(1) << TUTTI_GPU_SIZE_BITS;
  tutti_gpu_work_tag tag;
  uint64_t found;
  if (!tutti_gpu_find_unexpected(device, &tag, &found)) return NULL;
  const uint64_t expected = tag.expected_signature;
  const int from = tag.transfer->source, to = tag.transfer->rank;
  if (tag.transfer->format.id == TUTTI_GPU_COLLECTIVE_PIPES)
    return tutti_invalid("ranks disagree on collective %" PRIu64 ": rank %d sends %" PRIu64
                         " bytes, but rank %d expects %" PRIu64,
                         tag.summary.seq_num, from, found % sizes, to, expected % sizes);
  return tutti_invalid("rank %d sends %" PRIu64 " bytes with tag %" PRIu64 ", but rank %d receives %" PRIu64
                       " bytes with tag %" PRIu64 "; on GPUs, a pair's messages are matched in order",
                       from, found % sizes, found / sizes, to, expected % sizes, expected / sizes);
}
