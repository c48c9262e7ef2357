/* Tagged sends and receives, with MPI's rules for matching. Each direction between two ranks has one FIFO.
 *
 * A short message goes at once, after its header. If no receive wants it yet, it is kept as unexpected. A long message
 * is only offered. Its receiver then copies it if it can reach it, and otherwise requests it. */
#include <string.h>

#include "runtime/host/late_writes.h"
#include "runtime/transport/shared_heap.h"

typedef enum message_kind {
  EAGER = 1, /* The data follows in the slot. It wants a TAKEN if it has an id. */
  OFFER,     /* With the address of the data, if the receiver may read it. */
  REQUEST,   /* With the address of the output, if the sender may write it. */
  TAKEN,
  STREAM,  /* The data fills the next slots. */
  WRITTEN, /* The data is in the output. */
  /* These are only states of an operation in an outbox. */
  STREAMING,
  FLUSHING,
} message_kind;

typedef struct header {
  uint32_t kind, type;
  int64_t tag, bytes, note;
  uint64_t id, address; /* The id is the sender's. */
} header;

typedef struct unexpected {
  GList link;
  int source;
  header header;
  char data[];
} unexpected;

typedef struct op_list {
  tutti_host_op *first, *last;
} op_list;

typedef struct partner {
  int rank;
  tutti_host_link *out, *in; /* NULL until they are needed. */
  op_list outbox;            /* Operations that have a message for it. */
  op_list sends, receives;   /* Those that wait for its answer. */
  tutti_host_op *streaming;  /* The receive that the next slots are for. */
  int expected;              /* How many unmatched receives it could serve. */
  int named;                 /* How many of those name it. */
  bool is_active;
  struct partner *next_active;
} partner;

typedef struct tutti_host_messages {
  partner **partners; /* By rank. */
  partner *active;    /* A list of those that must be polled. */
  op_list unmatched;
  GQueue unexpected;
  uint64_t last_id;
} messages;

static void append(op_list *list, tutti_host_op *op) {
  op->next = NULL;
  *(list->first ? &list->last->next : &list->first) = op;
  list->last = op;
}

static tutti_host_op *remove_after(op_list *list, tutti_host_op *previous) {
  tutti_host_op **place = previous ? &previous->next : &list->first, *op = *place;
  *place = op->next;
  if (list->last == op) list->last = previous;
  return op;
}

static tutti_host_op *take_by_id(op_list *list, uint64_t id) {
  for (tutti_host_op *previous = NULL, *op = list->first; op; previous = op, op = op->next)
    if (op->transfer.id == id) return remove_after(list, previous);
  return NULL;
}

void tutti_host_messages_free(messages *self) {
  for (GList *each; (each = g_queue_pop_head_link(&self->unexpected));) g_free(each->data);
  g_free(self->partners);
  g_free(self);
}

static partner *partner_of(tutti_host_rank *rank, int index) {
  if (!rank->messages) {
    rank->messages = g_new0(messages, 1);
    rank->messages->partners = g_new0(partner *, rank->communicator->size);
  }
  partner **place = &rank->messages->partners[index];
  if (!*place) (*place = tutti_arena_new(rank->arena, partner, 1))->rank = index;
  return *place;
}

static partner *activate(tutti_host_rank *rank, int index) {
  partner *peer = partner_of(rank, index);
  if (!peer->is_active) peer->next_active = rank->messages->active, rank->messages->active = peer;
  peer->is_active = true;
  return peer;
}

static tutti_error *prepare_link(const tutti_host_rank *rank, int from, int to, tutti_host_link **link) {
  tutti_communicator *communicator = rank->communicator;
  if (*link) return (*link)->is_ready ? NULL : tutti_host_poll_link(communicator, *link);
  const size_t usual = tutti_host_format_for(communicator, TUTTI_SIMPLE).slot_bytes;
  return tutti_host_find_link(communicator, (tutti_link_name){from, to, TUTTI_MESSAGE_LINK, 0},
                              communicator->message_bytes ? MIN(communicator->message_bytes, usual) : usual, link);
}

tutti_error *tutti_host_connect_peer(tutti_host_rank *rank, int index) {
  partner *peer = partner_of(rank, index);
  TUTTI_TRY(prepare_link(rank, rank->index, index, &peer->out));
  return prepare_link(rank, index, rank->index, &peer->in);
}

static bool is_waited_for(const partner *peer) {
  return peer->expected || peer->streaming || peer->sends.first || peer->receives.first;
}

static void count_expected(tutti_host_op *op, int change) {
  const bool is_any = op->call.peer == TUTTI_ANY_SOURCE;
  for (int i = is_any ? 0 : op->call.peer; i < (is_any ? op->rank->communicator->size : op->call.peer + 1); i++)
    activate(op->rank, i)->expected += change;
  if (!is_any) partner_of(op->rank, op->call.peer)->named += change;
}

/* The sends of an exchange have tags below TUTTI_ANY_TAG. */
static bool matches(const tutti_comm_call *receive, int source, const header *message) {
  return (receive->peer == source || receive->peer == TUTTI_ANY_SOURCE) &&
         (receive->tag == message->tag || (receive->tag == TUTTI_ANY_TAG && message->tag >= 0));
}

static tutti_error *check_message(const tutti_host_op *op, int source, const header *message) {
  const tutti_comm_call *call = &op->call;
  const bool fits = call->status ? message->bytes <= call->bytes : message->bytes == call->bytes;
  if (op->transfer.takes_any || (fits && message->type == call->type)) return NULL;
  const tutti_type type = message->type < TUTTI_TYPE_COUNT ? (tutti_type)message->type : TUTTI_U8;
  g_autofree char *with =
      message->tag < 0 ? g_strdup("in an uneven all-to-all") : g_strdup_printf("with tag %" PRId64, message->tag);
  return tutti_invalid("the ranks disagree: rank %d sends %" PRId64 " x %s %s, but rank %d receives %" PRId64 " x %s",
                       source, message->bytes / MAX(tutti_type_size(type), 1), tutti_type_name(type), with,
                       op->rank->index, call->bytes / tutti_type_size(call->type), tutti_type_name(call->type));
}

/* NULL unless the address, which is that process's, is in memory that this one maps. */
static char *map_address(const tutti_host_rank *rank, int owner_rank, uint64_t address, int64_t bytes) {
  const tutti_conn_set *conn_set = rank->communicator->conn_set;
  const tutti_peer *owner = conn_set->peers[owner_rank];
  if (!address || tutti_is_local_rank(conn_set, owner_rank)) return GSIZE_TO_POINTER(address);
  return tutti_ranks_share_memory(conn_set, rank->index, owner_rank) && tutti_heap_holds(owner, address, bytes)
             ? GSIZE_TO_POINTER(address + (uint64_t)tutti_heap_shift(owner))
             : NULL;
}

/* Copies all or part of a message into a receive's output. */
static void copy_to_output(const tutti_host *host, char *to, const char *from, size_t bytes, int64_t message_bytes) {
  const bool bypass_cache = 2 * message_bytes > host->tuning.cache_bytes;
  if (to != from) host->copy_kernel(&(tutti_reduce_copy_args){&from, &to, 1, 1, bytes, bypass_cache}, 0);
}

static bool copy_directly(tutti_host_rank *rank, char *to, const char *from, int64_t bytes) {
  if (!to || !from || !tutti_host_begin_access(rank)) return false;
  copy_to_output(rank->communicator->host, to, from, (size_t)bytes, bytes);
  tutti_host_end_access(rank);
  return true;
}

static bool read_offer(tutti_host_op *op, int source, const header *offer) {
  return copy_directly(op->rank, op->call.output, map_address(op->rank, source, offer->address, offer->bytes),
                       offer->bytes);
}

static void queue_message(tutti_host_op *op, int to, message_kind kind) {
  op->transfer.next_message = (int)kind;
  append(&activate(op->rank, to)->outbox, op);
}

/* A peer that has failed may have reused its buffer while it was read. The receive then stays pending. */
static void complete_receive(tutti_host_op *op) {
  if (tutti_host_is_intact(op->rank->communicator))
    tutti_host_op_complete(op);
  else
    queue_message(op, op->awaited_rank, FLUSHING);
}

static tutti_error *deliver(tutti_host_op *op, int source, const header *message, const char *data) {
  TUTTI_TRY(check_message(op, source, message));
  const bool is_dropped = message->bytes > op->call.bytes;
  op->awaited_rank = source;
  op->transfer.id = message->id;
  op->transfer.note = message->note;
  op->transfer.arrived_bytes = message->bytes;
  op->transfer.moved_bytes = 0;
  if (op->call.status)
    *op->call.status =
        (tutti_status){source, (int)message->tag, .count = message->bytes / tutti_type_size(op->call.type)};
  if (message->kind == EAGER && !is_dropped && message->bytes) memcpy(op->call.output, data, (size_t)message->bytes);
  if (message->id)
    queue_message(op, source,
                  message->kind == EAGER || is_dropped || read_offer(op, source, message) ? TAKEN : REQUEST);
  else
    complete_receive(op);
  return NULL;
}

tutti_error *tutti_host_post_transfer(tutti_host_op *op) {
  op->awaited_rank = op->call.peer;
  partner_of(op->rank, op->rank->index);
  messages *self = op->rank->messages;
  if (op->call.kind == TUTTI_CALL_SEND) {
    op->transfer.needs_input = true;
    op->transfer.moved_bytes = 0;
    queue_message(op, op->call.peer, OFFER);
    return NULL;
  }
  for (GList *each = self->unexpected.head; each; each = each->next) {
    if (!matches(&op->call, ((unexpected *)each->data)->source, &((unexpected *)each->data)->header)) continue;
    g_autofree unexpected *message = each->data;
    g_queue_unlink(&self->unexpected, each);
    return deliver(op, message->source, &message->header, message->data);
  }
  append(&self->unmatched, op);
  count_expected(op, 1);
  return NULL;
}

static tutti_error *match(tutti_host_rank *rank, int source, const header *message, const char *data) {
  messages *self = rank->messages;
  for (tutti_host_op *previous = NULL, *op = self->unmatched.first; op; previous = op, op = op->next)
    if (matches(&op->call, source, message)) {
      count_expected(remove_after(&self->unmatched, previous), -1);
      return deliver(op, source, message, data);
    }
  const size_t bytes = message->kind == EAGER ? (size_t)message->bytes : 0;
  unexpected *kept = g_try_malloc(sizeof *kept + bytes);
  if (!kept) return tutti_fail(TUTTI_ERROR_RESOURCE, "no memory for the messages that rank %d has sent ahead", source);
  *kept = (unexpected){{.data = kept}, source, *message};
  memcpy(kept->data, data, bytes);
  g_queue_push_tail_link(&self->unexpected, &kept->link);
  return NULL;
}

static tutti_error *handle_message(tutti_host_rank *rank, partner *peer, const char *slot, size_t slot_bytes) {
  header message;
  memcpy(&message, slot, sizeof message);
  const bool is_for_send = message.kind == REQUEST || message.kind == TAKEN;
  const bool is_whole = message.bytes >= 0 && sizeof message + (uint64_t)message.bytes <= slot_bytes;
  if (message.kind == EAGER ? is_whole : message.kind == OFFER && message.bytes > 0 && message.id)
    return match(rank, peer->rank, &message, slot + sizeof message);
  tutti_host_op *op = message.kind >= REQUEST && message.kind <= WRITTEN
                          ? take_by_id(is_for_send ? &peer->sends : &peer->receives, message.id)
                          : NULL;
  if (!op || (message.kind == REQUEST && !op->transfer.needs_input))
    return tutti_bad_message(rank->communicator->conn_set->peers[peer->rank]);
  if (message.kind == STREAM) {
    peer->streaming = op;
  } else if (message.kind == REQUEST) {
    char *output = map_address(rank, peer->rank, message.address, op->call.bytes);
    op->transfer.is_requested = true;
    op->transfer.needs_input = !copy_directly(rank, output, op->call.input, op->call.bytes);
    queue_message(op, peer->rank, op->transfer.needs_input ? STREAM : WRITTEN);
  } else {
    op->transfer.needs_input = false;
    (is_for_send ? tutti_host_op_complete : complete_receive)(op);
  }
  return NULL;
}

static tutti_error *receive_slot(tutti_host_rank *rank, partner *peer, bool *out_has_arrived) {
  tutti_host_link *link = peer->in;
  tutti_host_op *op = peer->streaming;
  const int64_t left = op ? op->transfer.arrived_bytes - op->transfer.moved_bytes : 0;
  const size_t bytes = MIN((size_t)left, link->slot_bytes);
  char *output = op ? op->call.output + op->transfer.moved_bytes : NULL;
  tutti_message message;
  *out_has_arrived = tutti_link_receive(link, bytes, output, &message);
  /* A receive from any rank can do without one that has finished and closed its connection. */
  const bool is_needed = peer->named || op || peer->sends.first || peer->receives.first;
  if (!*out_has_arrived) return link->conn && is_needed ? tutti_conn_check(link->conn) : NULL;
  if (link->conn && (op ? message.header.bytes != bytes : message.header.bytes < sizeof(header)))
    return tutti_bad_message(link->conn->peer);
  if (op) copy_to_output(rank->communicator->host, output, message.data, bytes, op->transfer.arrived_bytes);
  if (!op) TUTTI_TRY(handle_message(rank, peer, message.data, message.header.bytes));
  tutti_link_release(link);
  if (op && (op->transfer.moved_bytes += (int64_t)bytes) == op->transfer.arrived_bytes)
    complete_receive(g_steal_pointer(&peer->streaming));
  return NULL;
}

static void send_data(partner *peer, tutti_host_op *op, char *slot) {
  tutti_host_transfer *transfer = &op->transfer;
  const size_t bytes = MIN((size_t)(op->call.bytes - transfer->moved_bytes), peer->out->slot_bytes);
  tutti_link_send(peer->out, op->rank->communicator->host->copy_kernel, slot, op->call.input + transfer->moved_bytes,
                  bytes);
  transfer->needs_input = (transfer->moved_bytes += (int64_t)bytes) < op->call.bytes;
  if (!transfer->needs_input) transfer->next_message = FLUSHING;
}

/* Sends the next message of the first operation in the outbox. */
static void send_header(tutti_host_rank *rank, partner *peer, char *slot) {
  tutti_host_op *op = peer->outbox.first;
  tutti_host_transfer *transfer = &op->transfer;
  const tutti_comm_call *call = &op->call;
  header message = {
      (uint32_t)transfer->next_message, call->type, call->tag, call->bytes, transfer->note, transfer->id, 0};
  if (message.kind == OFFER && sizeof message + (size_t)call->bytes <= peer->out->slot_bytes) message.kind = EAGER;
  if (message.kind <= OFFER)
    message.id = transfer->id = message.kind == OFFER || transfer->is_synchronous ? ++rank->messages->last_id : 0;
  const char *buffer = message.kind == REQUEST ? call->output : transfer->may_move ? NULL : call->input;
  if (peer->out->fifo && message.kind != EAGER &&
      !tutti_heap_may_be_detached(rank->communicator->conn_set->job, buffer))
    message.address = (uintptr_t)buffer;
  const size_t bytes = message.kind == EAGER ? (size_t)call->bytes : 0;
  memcpy(slot, &message, sizeof message);
  if (bytes) memcpy(slot + sizeof message, call->input, bytes);
  tutti_link_send(peer->out, rank->communicator->host->copy_kernel, slot, slot, sizeof message + bytes);
  if (message.kind == EAGER) transfer->needs_input = false;
  if (message.id && message.kind <= REQUEST)
    append(message.kind == REQUEST ? &peer->receives : &peer->sends, remove_after(&peer->outbox, NULL));
  else
    transfer->next_message = message.kind == STREAM ? STREAMING : FLUSHING;
}

/* An operation is not complete while its connection still buffers data, because no one might flush that. */
static tutti_error *empty_outbox(tutti_host_rank *rank, partner *peer, bool *progressed) {
  TUTTI_TRY(prepare_link(rank, rank->index, peer->rank, &peer->out));
  for (int sent = 0; peer->out->is_ready && peer->outbox.first && tutti_host_is_intact(rank->communicator);) {
    tutti_host_op *op = peer->outbox.first;
    char *slot = NULL;
    if (op->transfer.next_message == FLUSHING) {
      if (!tutti_link_flush(peer->out)) break;
      tutti_host_op_complete(remove_after(&peer->outbox, NULL));
    } else if (sent++ == TUTTI_FIFO_SLOTS || !(slot = tutti_link_claim(peer->out))) {
      break;
    } else if (op->transfer.next_message == STREAMING) {
      send_data(peer, op, slot);
    } else {
      send_header(rank, peer, slot);
    }
    *progressed = true;
  }
  return NULL;
}

/* Returns the failure of a connection only if something needs that. */
static tutti_error *progress_partner(tutti_host_rank *rank, partner *peer, bool *progressed) {
  if (peer->outbox.first) TUTTI_TRY(empty_outbox(rank, peer, progressed));
  if (is_waited_for(peer)) TUTTI_TRY(prepare_link(rank, peer->rank, rank->index, &peer->in));
  bool has_arrived = true;
  for (int i = 0; i < TUTTI_FIFO_SLOTS && has_arrived && is_waited_for(peer) && peer->in->is_ready; i++) {
    TUTTI_TRY(receive_slot(rank, peer, &has_arrived));
    *progressed |= has_arrived;
  }
  if (peer->outbox.first) TUTTI_TRY(empty_outbox(rank, peer, progressed));
  const tutti_conn *conn = peer->out && peer->out->is_ready ? peer->out->conn : NULL;
  if (!conn || !(peer->outbox.first || peer->sends.first || peer->receives.first)) return NULL;
  tutti_link_flush(peer->out);
  return tutti_conn_check(conn);
}

tutti_error *tutti_host_progress_transfers(tutti_host_rank *rank, bool *progressed) {
  for (partner *peer = rank->messages->active; peer; peer = peer->next_active)
    TUTTI_TRY(progress_partner(rank, peer, progressed));
  for (partner **place = &rank->messages->active; *place;) {
    partner *peer = *place;
    const bool owes_credits = peer->in && peer->in->is_ready && !tutti_link_flush(peer->in) && !peer->in->conn->failure;
    peer->is_active = is_waited_for(peer) || peer->outbox.first || owes_credits;
    if (peer->is_active)
      place = &peer->next_active;
    else
      *place = peer->next_active;
  }
  return NULL;
}

bool tutti_host_has_transfers(const tutti_host_rank *rank) { return rank->messages->active != NULL; }

const tutti_host_op *tutti_host_requested_receives(const tutti_host_rank *rank, int source) {
  const partner *peer = rank->messages ? rank->messages->partners[source] : NULL;
  return peer ? peer->receives.first : NULL;
}

bool tutti_host_has_unexpected(const tutti_host_rank *rank, int source, int64_t tag, int64_t note) {
  for (const GList *each = rank->messages->unexpected.head; each; each = each->next) {
    const unexpected *message = each->data;
    if (message->source == source && message->header.tag == tag) return message->header.note == note;
  }
  return false;
}

void tutti_host_withdraw_receive(tutti_host_op *op) {
  if (op->is_done) return;
  op_list *unmatched = &op->rank->messages->unmatched;
  for (tutti_host_op *previous = NULL, *each = unmatched->first; each && !op->is_done;
       previous = each, each = each->next)
    if (each == op) {
      count_expected(remove_after(unmatched, previous), -1);
      tutti_host_op_complete(op);
    }
}

static const tutti_host_op *find_child(const tutti_host_op *first, const tutti_host_op *parent) {
  while (first && parent && first->parent != parent) first = first->next;
  return first;
}

const tutti_host_op *tutti_host_pending_transfer(const tutti_host_rank *rank, const tutti_host_op *parent) {
  if (!rank->messages) return NULL;
  const tutti_host_op *found = find_child(rank->messages->unmatched.first, parent);
  for (const partner *peer = rank->messages->active; peer && !found; peer = peer->next_active) {
    const tutti_host_op *lists[] = {peer->sends.first, peer->receives.first, peer->outbox.first};
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && !found; i++) found = find_child(lists[i], parent);
    if (!found && peer->streaming && (!parent || peer->streaming->parent == parent)) found = peer->streaming;
  }
  return found;
}
