/* The passes of the follower, and what they need. */
#include "planner/check/interpret/interpreter.h"

static GHashTable *create_mailbox(void) { return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL); }

void tutti_trace_clear(tutti_trace *trace) {
  g_clear_pointer(&trace->events, g_array_unref);
  g_clear_pointer(&trace->scopes, g_array_unref);
  g_clear_pointer(&trace->root_faults, g_array_unref);
  g_clear_pointer(&trace->endless_loops, g_hash_table_unref);
  g_clear_pointer(&trace->open_loops, g_hash_table_unref);
}

/* Says whether another pass would know more. */
static bool make_pass(tutti_follower follower, tutti_trace *out_trace) {
  const int devices = follower.classes->devices, talkers = follower.plan->transfer_count ? devices : 0;
  g_autofree const tutti_spread **values = g_new0(const tutti_spread *, follower.relevance.cell_count + 1);
  g_autofree tutti_drift *drifts = g_new0(tutti_drift, follower.links->count + 1);
  g_autofree tutti_tickets *tickets = g_new0(tutti_tickets, talkers + 1);
  g_autoptr(GHashTable) sealed_mail = create_mailbox(), awaited = create_mailbox();
  for (int device = 0; device < talkers; device++) tickets[device] = tutti_tickets_create(follower.links, device);
  *out_trace = (tutti_trace){follower.links,
                             g_array_new(FALSE, FALSE, sizeof(tutti_event)),
                             g_array_new(FALSE, FALSE, sizeof(tutti_scope)),
                             .root_faults = g_array_new(FALSE, FALSE, sizeof(tutti_root_fault)),
                             .endless_loops = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .open_loops = g_hash_table_new(NULL, NULL)};
  follower.trace = out_trace;
  follower.work_before = tutti_work_of_following(&follower);
  follower.values = values;
  follower.drifts = drifts;
  follower.tickets = tickets;
  follower.sealed_mail = sealed_mail;
  follower.awaited = awaited;
  tutti_cells_begin(&follower);
  tutti_enter_scope(&follower, (tutti_scope){TUTTI_NOBODY, .outer = TUTTI_NOBODY}, follower.spreads->yes);
  tutti_follow_sequence(&follower, 0, follower.plan->thunk_count);
  for (int device = 0; device < talkers; device++) tutti_tickets_clear(&tickets[device]);
  return follower.has_learned_late && !out_trace->is_cut;
}

tutti_trace tutti_follow(const tutti_links *links, tutti_class_store *store, tutti_follow_options options) {
  g_auto(tutti_tape) tape = tutti_tape_create();
  g_auto(tutti_spread_store) spreads = tutti_spread_store_create(store);
  g_autoptr(tutti_evaluator) evaluator = tutti_evaluator_create();
  g_autoptr(GHashTable) traits = g_hash_table_new(NULL, NULL), mail = create_mailbox();
  const tutti_follower follower = {links->plan,
                                   links,
                                   store,
                                   &spreads,
                                   evaluator,
                                   tutti_find_relevance(links, options.watch ? options.watch->is_watched : NULL,
                                                        options.has_all_loops, store->arena),
                                   options,
                                   tutti_arena_alloc(store->arena, (size_t)links->plan->thunk_count, sizeof(void *)),
                                   traits,
                                   &tape,
                                   .mail = mail};
  const int64_t last_call = store->work + options.allowance;
  tutti_trace trace;
  while (make_pass(follower, &trace) && store->work < last_call) tutti_trace_clear(&trace);
  return trace;
}
