/* What goes around every call that processes make together. */
#include "runtime/executor/executable.h"
#include "runtime/transport/shared_heap.h"

static const char *const deeds[] = {"is loading a plan", "is running an executable", "is collecting an output",
                                    "is gathering texts"};

static bool is_same_intent(const tutti_intent *a, const tutti_intent *b) {
  return a->deed == b->deed && a->detail == b->detail && a->repeat == b->repeat && a->subject == b->subject;
}

static tutti_error *explain_difference(const tutti_peer *odd, const tutti_intent *its, const tutti_peer *other,
                                       const tutti_intent *usual) {
  const tutti_peer_text name = tutti_peer_label(odd);
  const int process = other->peer_info.process;
  if (its->deed >= G_N_ELEMENTS(deeds) || usual->deed >= G_N_ELEMENTS(deeds)) return tutti_bad_message(odd);
  if (its->deed != usual->deed)
    return tutti_invalid("%s %s while process %d %s", name.text, deeds[its->deed], process, deeds[usual->deed]);
  if (its->subject != usual->subject && its->deed == TUTTI_LOAD)
    return tutti_invalid("%s has another plan than process %d: its hash is %016" PRIx64 ", not %016" PRIx64
                         "; all need the same program and planning options",
                         name.text, process, its->subject, usual->subject);
  if (its->repeat != usual->repeat)
    return tutti_invalid("%s is to repeat %" PRId64 " times, and process %d %" PRId64 " times", name.text, its->repeat,
                         process, usual->repeat);
  return tutti_invalid("%s %s than process %d", name.text,
                       its->subject != usual->subject ? "uses another executable"
                       : its->deed == TUTTI_RUN       ? "times or records the run otherwise"
                                                      : "collects another output",
                       process);
}

/* The one to name is the odd one out, which may be the first. */
static tutti_error *compare_intents(const tutti_process_group *process_group, const tutti_intent *own) {
  g_autoptr(GPtrArray) all = NULL;
  TUTTI_TRY(tutti_process_group_meet(process_group, own, sizeof *own, &all));
  g_autofree tutti_intent *intents = g_new(tutti_intent, process_group->size);
  for (int i = 0; i < process_group->size; i++)
    TUTTI_TRY(tutti_read_contribution(all, i, process_group->members[i], &intents[i], sizeof *own));
  const int usual =
      process_group->size > 2 && is_same_intent(&intents[1], &intents[2]) && !is_same_intent(&intents[0], &intents[1]);
  for (int i = 0; i < process_group->size; i++)
    if (!is_same_intent(&intents[i], &intents[usual]))
      return explain_difference(process_group->members[i], &intents[i], process_group->members[usual], &intents[usual]);
  return NULL;
}

/* An abort may come from a signal handler, and so can wake nobody. Other processes count on this one's every task. */
static tutti_error *take_turn(tutti_executable *executable) {
  enum { LOOK_EVERY_US = 10000 };
  for (;;) {
    const int64_t until_us = g_get_real_time() + LOOK_EVERY_US;
    const struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
    executable->has_turn = pthread_mutex_timedlock(&executable->runtime->lock, &until) == 0;
    if (executable->has_turn) return NULL;
    if (executable->process_group->size == 1) TUTTI_TRY(tutti_check_aborted(&executable->limits));
  }
}

tutti_error *tutti_task_begin(tutti_executable *executable, tutti_intent intent) {
  const tutti_local_devices *share = &executable->share;
  TUTTI_TRY(take_turn(executable));
  for (int i = share->first; intent.deed == TUTTI_RUN && i < share->end; i++)
    tutti_progress_write(&executable->devices[i].log->place, TUTTI_BEGINNING_PLACE);
  if (executable->process_group->size == 1) return NULL;
  if (intent.deed != TUTTI_LOAD) intent.subject = tutti_hash_int(executable->id.process_group, executable->id.serial);
  TUTTI_TRY(tutti_process_group_begin(executable->process_group, &executable->limits,
                                      &tutti_progress_of(&executable->progress_table, share->first)->place,
                                      (size_t)(share->end - share->first) * executable->progress_table.stride));
  return compare_intents(executable->process_group, &intent);
}

/* Whoever times out explains before it raises the alarm, while the others are still where they hang. */
tutti_error *tutti_task_end(tutti_executable *executable, tutti_error *error, int device) {
  tutti_runtime *runtime = executable->runtime;
  if (!executable->has_turn) return error;
  bool is_first_hand;
  error = tutti_process_group_first_cause(executable->process_group, error, &is_first_hand);
  const bool has_stalled =
      error && device >= 0 && is_first_hand && !tutti_is_from_callback(error) &&
      (tutti_error_code(error) == TUTTI_ERROR_TIMEOUT || tutti_error_code(error) == TUTTI_ERROR_LOST);
  if (has_stalled) error = tutti_explain_stall(executable, error, device);
  error = tutti_process_group_end(executable->process_group, error);
  if (error && executable->process_group->size > 1) tutti_heap_distrust(runtime->job->heap);
  if (error) tutti_cliques_drop_lost(runtime->cliques);
  executable->has_turn = false;
  pthread_mutex_unlock(&runtime->lock);
  return error;
}

static tutti_error *gather_texts(const tutti_process_group *process_group, tutti_wait_limits *limits, const char *text,
                                 GPtrArray **out_all) {
  TUTTI_TRY(tutti_process_group_begin(process_group, limits, NULL, 0));
  TUTTI_TRY(compare_intents(process_group, &(tutti_intent){.deed = TUTTI_GATHER_TEXTS}));
  return tutti_process_group_meet(process_group, text, strlen(text), out_all);
}

tutti_error *tutti_runtime_all_gather(tutti_runtime *runtime, const char *text, char **out_texts) {
  for (int process = 0; process < runtime->job->exchange.processes; process++) out_texts[process] = NULL;
  g_autofree tutti_process_group *process_group = NULL;
  TUTTI_TRY(tutti_process_group_create(runtime->job, NULL, 0, &process_group));
  tutti_wait_limits limits = {.timeout_seconds = runtime->timeout_seconds};
  g_autoptr(GPtrArray) all = NULL;
  pthread_mutex_lock(&runtime->lock);
  tutti_error *error = gather_texts(process_group, &limits, text, &all);
  error = tutti_process_group_end(process_group, tutti_process_group_first_cause(process_group, error, &(bool){false}));
  pthread_mutex_unlock(&runtime->lock);
  for (guint process = 0; all && !error && process < all->len; process++) {
    size_t bytes;
    const char *theirs = g_bytes_get_data(all->pdata[process], &bytes);
    out_texts[process] = g_strndup(bytes ? theirs : "", bytes);
  }
  return error;
}
