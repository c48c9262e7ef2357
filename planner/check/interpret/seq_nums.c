#include "planner/check/interpret/seq_nums.h"

#include "planner/check/interpret/trace.h"

typedef enum subject { BEGUN_ON_LINK, OPEN_ON_LINK, NUMBER_OF_THUNK, SUBJECTS } subject;

typedef struct receive {
  int thunk, link, number;
} receive;

tutti_tickets tutti_tickets_create(const tutti_links *links, int device) {
  return (tutti_tickets){links, device, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                         g_array_new(FALSE, FALSE, sizeof(receive))};
}

void tutti_tickets_clear(tutti_tickets *tickets) {
  g_hash_table_unref(tickets->counts);
  g_hash_table_unref(tickets->executions);
  g_array_unref(tickets->open);
}

static void *key_of(subject subject, int index) { return GSIZE_TO_POINTER((gsize)index * SUBJECTS + subject); }

static int get(const tutti_tickets *tickets, subject subject, int index) {
  return GPOINTER_TO_INT(g_hash_table_lookup(tickets->counts, key_of(subject, index)));
}

static int set(const tutti_tickets *tickets, subject subject, int index, int value) {
  g_hash_table_insert(tickets->counts, key_of(subject, index), GINT_TO_POINTER(value));
  return value;
}

/* Gives the count before. */
static int add(const tutti_tickets *tickets, subject subject, int index, int change) {
  return set(tickets, subject, index, get(tickets, subject, index) + change) - change;
}

/* Gives the count before. */
static int64_t add_executions(const tutti_tickets *tickets, int transfer, int64_t times) {
  const int64_t before = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(tickets->executions, GINT_TO_POINTER(transfer)));
  g_hash_table_insert(tickets->executions, GINT_TO_POINTER(transfer), GSIZE_TO_POINTER(tutti_add_times(before, times)));
  return before;
}

static int begin_transfer(const tutti_tickets *tickets, int transfer, tutti_link_end end, int64_t times) {
  const int64_t *bounds = tutti_bounds_of(&tickets->links->plan->transfers[transfer], end.pair);
  if (bounds && !tutti_is_within(bounds, add_executions(tickets, transfer, times))) return TUTTI_SKIPPED;
  return add(tickets, BEGUN_ON_LINK, end.own, 1);
}

static int begin_receive(const tutti_tickets *tickets, int thunk, tutti_link_end end, int64_t times) {
  if (add(tickets, OPEN_ON_LINK, end.own, 1) >= end.capacity) return TUTTI_PIPE_IS_FULL;
  const receive opened = {thunk, end.own,
                          begin_transfer(tickets, tickets->links->plan->thunks[thunk].transfer, end, times)};
  g_array_append_val(tickets->open, opened);
  return opened.number;
}

/* It takes the newest of the receive that it names, or else the oldest of its queue. */
static int finish_receive(const tutti_tickets *tickets, const tutti_thunk *done, tutti_link_end end) {
  const int start = done->start_thunk, *queue_of = tickets->links->matching.queue_of;
  for (guint i = 0; i < tickets->open->len; i++) {
    const guint place = start < 0 ? i : tickets->open->len - 1 - i;
    const receive each = g_array_index(tickets->open, receive, place);
    const bool is_in_queue = queue_of[tickets->links->plan->thunks[each.thunk].transfer] == queue_of[done->transfer];
    if (each.link != end.own || (start < 0 ? !is_in_queue : each.thunk != start)) continue;
    g_array_remove_index(tickets->open, place);
    add(tickets, OPEN_ON_LINK, end.own, -1);
    return each.number;
  }
  return TUTTI_NO_RECEIVE;
}

int tutti_draw_ticket(tutti_tickets *tickets, int thunk, int64_t times) {
  const tutti_thunk *each = &tickets->links->plan->thunks[thunk];
  const tutti_link *link = tutti_link_of(tickets->links, thunk);
  if (!tutti_is_on_link(link, tickets->device)) return TUTTI_SKIPPED;
  switch (each->kind) {
    case TUTTI_THUNK_START:
      return set(tickets, NUMBER_OF_THUNK, thunk, add(tickets, BEGUN_ON_LINK, tickets->links->link_of[thunk], 1));
    case TUTTI_THUNK_SEND:
      return set(tickets, NUMBER_OF_THUNK, thunk,
                 begin_transfer(tickets, each->transfer, link->ends[tickets->device], times));
    case TUTTI_THUNK_RECV: return begin_receive(tickets, thunk, link->ends[tickets->device], times);
    case TUTTI_THUNK_RECV_DONE: return finish_receive(tickets, each, link->ends[tickets->device]);
    default: return get(tickets, NUMBER_OF_THUNK, each->start_thunk);
  }
}
