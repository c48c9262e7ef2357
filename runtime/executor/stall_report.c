/* Reads the logbook: who held whom up, and whether all ranks of each clique did the same. */
#include "runtime/executor/p2p_channel.h"

enum { MOST_NAMED = 8, MOST_PLACES = 6 };

/* "sum (model.py:42, line 17 of the program)", or less. A done stands for its send or receive. */
static void append_instruction(GString *text, const tutti_plan *plan, const tutti_thunk *thunk) {
  const bool is_start = thunk->kind == TUTTI_THUNK_START;
  const tutti_source_location location = tutti_thunk_location(plan, thunk);
  g_string_append(text, is_start ? thunk->name : plan->transfers[thunk->transfer].name);
  if (!location.source && !location.line) return;
  g_string_append_printf(text, " (%s", location.source ? location.source : "");
  if (location.line)
    g_string_append_printf(text, "%sline %d of the program", location.source ? ", " : "", location.line);
  g_string_append_c(text, ')');
}

static char *describe_place(const tutti_plan *plan, uint64_t place) {
  if (place == TUTTI_BEGINNING_PLACE) return g_strdup("last seen before the first thunk");
  if (place == TUTTI_FINISHED_PLACE) return g_strdup("last seen past the last thunk");
  if (place - TUTTI_FIRST_THUNK_PLACE >= (uint64_t)plan->thunk_count) return g_strdup("not heard from in this run");
  const int index = (int)(place - TUTTI_FIRST_THUNK_PLACE);
  return g_strdup_printf("last seen at thunk %d, %s", index, plan->thunks[index].name);
}

/* "devices 2, 3 of process 1, last seen at thunk 4, mul" for each process and place. It empties `devices`. */
static void append_places(GString *text, const tutti_executable *executable, GArray *devices) {
  for (int places = 0; devices->len && places < MOST_PLACES; places++) {
    const tutti_loaded_device *first = &executable->devices[g_array_index(devices, int, 0)];
    g_autoptr(GString) ids = g_string_new(NULL);
    int count = 0;
    guint kept = 0;
    for (guint i = 0; i < devices->len; i++) {
      const int index = g_array_index(devices, int, i);
      if (executable->devices[index].member != first->member ||
          executable->devices[index].log->place != first->log->place)
        g_array_index(devices, int, kept++) = index;
      else if (++count <= MOST_NAMED)
        g_string_append_printf(ids, "%s%d", count > 1 ? ", " : "", tutti_plan_global_id(executable->plan, index));
    }
    g_array_set_size(devices, kept);
    if (count > MOST_NAMED) g_string_append_printf(ids, " and %d more", count - MOST_NAMED);
    if (executable->process_group->size > 1)
      g_string_append_printf(ids, " of process %d",
                             executable->process_group->members[first->member]->peer_info.process);
    g_autofree char *place = describe_place(executable->plan, first->log->place);
    g_string_append_printf(text, "%sdevice%s %s, %s", places ? "; " : "", count > 1 ? "s" : "", ids->str, place);
  }
  if (devices->len) g_string_append_printf(text, "; and %u more", devices->len);
}

static void fetch_logs(tutti_executable *executable, const GArray *devices) {
  const tutti_process_group *process_group = executable->process_group;
  if (process_group->size == 1) return;
  g_autofree bool *is_wanted = g_new0(bool, process_group->size);
  g_autofree GBytes **reports = g_new0(GBytes *, process_group->size);
  for (guint i = 0; i < devices->len; i++) is_wanted[executable->devices[g_array_index(devices, int, i)].member] = true;
  is_wanted[process_group->self] = false;
  tutti_ask_for_reports(process_group, is_wanted, reports);
  for (int member = 0, count = tutti_grid_size(executable->plan->grid); member < process_group->size; member++) {
    g_autoptr(GBytes) report = reports[member];
    if (report)
      tutti_progress_table_read(&executable->progress_table, tutti_block_start(process_group->size, count, member),
                                tutti_block_start(process_group->size, count, member + 1), report);
  }
}

static const tutti_clique_key *clique_of(const tutti_executable *executable, int request, int device) {
  const GPtrArray *cliques = g_array_index(executable->requests, tutti_clique_request, request).cliques;
  for (guint i = 0;; i++) {
    const tutti_clique_key *key = &((const tutti_clique *)cliques->pdata[i])->key;
    for (int rank = 0; rank < key->size; rank++)
      if (executable->device_of[key->devices[rank]] == device) return key;
  }
}

static const char *last_start_of(const tutti_plan *plan, const tutti_tally *tally) {
  return tally->count && tally->last_thunk < (uint64_t)plan->thunk_count ? plan->thunks[tally->last_thunk].name
                                                                         : "none";
}

static void append_dissent(GString *text, const tutti_executable *executable, int request, int device,
                           const GArray *ranks) {
  const tutti_tally *own = &executable->devices[device].log->tallies[request];
  for (guint i = 0; i < ranks->len; i++) {
    const int other = g_array_index(ranks, int, i);
    const tutti_tally *theirs = &executable->devices[other].log->tallies[request];
    if (theirs->count != own->count || theirs->chain == own->chain) continue;
    g_string_append_printf(text, "; the ranks disagree: device %d has started other collectives, lastly %s",
                           tutti_plan_global_id(executable->plan, other), last_start_of(executable->plan, theirs));
    return;
  }
}

/* If all have arrived, one of them is held up inside, so they are all listed. */
static void explain_collective(GString *text, tutti_executable *executable, int device, tutti_start_instance turn) {
  const int request = executable->starts[turn.thunk - executable->plan->thunks].request;
  const tutti_clique_key *key = clique_of(executable, request, device);
  g_autofree char *clique = tutti_clique_key_to_text(key);
  if (!strstr(text->str, clique)) g_string_append_printf(text, " of clique %s", clique);
  g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(int)), absent = g_array_new(FALSE, FALSE, sizeof(int));
  for (int rank = 0; rank < key->size; rank++)
    if (executable->device_of[key->devices[rank]] != device)
      g_array_append_val(others, executable->device_of[key->devices[rank]]);
  fetch_logs(executable, others);
  for (guint i = 0; i < others->len; i++)
    if (executable->devices[g_array_index(others, int, i)].log->tallies[request].count < turn.number)
      g_array_append_val(absent, g_array_index(others, int, i));
  append_dissent(text, executable, request, device, others);
  g_string_append(text, absent->len ? "; not arrived: " : others->len ? "; all have arrived: " : "");
  append_places(text, executable, absent->len ? absent : others);
}

static void explain_transfer(GString *text, tutti_executable *executable, int device, const tutti_pipe *pipe) {
  g_autoptr(GArray) partner = g_array_new(FALSE, FALSE, sizeof(int));
  g_array_append_vals(partner, pipe->source == device ? &pipe->target : &pipe->source, 1);
  fetch_logs(executable, partner);
  g_string_append(text, "; not arrived: ");
  append_places(text, executable, partner);
}

/* What the device waited in: a collective, a transfer that has a partner, or nothing. */
static tutti_start_instance stall_of(const tutti_executable *executable, int index) {
  const tutti_loaded_device *device = &executable->devices[index];
  const tutti_start_instance turn = executable->runtime->backend->ops->stalled_in(device->device);
  if (turn.thunk || device->log->place < TUTTI_FIRST_THUNK_PLACE) return turn;
  const tutti_thunk *thunk = &executable->plan->thunks[device->log->place - TUTTI_FIRST_THUNK_PLACE];
  return (tutti_start_instance){tutti_thunk_is_transfer(thunk) && device->ends[thunk->transfer].pipe ? thunk : NULL, 0};
}

tutti_error *tutti_explain_stall(tutti_executable *executable, tutti_error *error, int device) {
  tutti_start_instance turn = stall_of(executable, device);
  for (int i = executable->share.first; !turn.thunk && i < executable->share.end; i++)
    turn = stall_of(executable, device = i);
  if (!turn.thunk) return error;
  g_autoptr(tutti_error) bare = error;
  g_autoptr(GString) text = g_string_new(tutti_error_message(bare));
  g_string_append_printf(text, "; device %d was in ", tutti_plan_global_id(executable->plan, device));
  append_instruction(text, executable->plan, turn.thunk);
  if (turn.thunk->kind == TUTTI_THUNK_START)
    explain_collective(text, executable, device, turn);
  else
    explain_transfer(text, executable, device, executable->devices[device].ends[turn.thunk->transfer].pipe);
  return tutti_error_create(tutti_error_code(bare), text->str);
}

/* A log that is being written may show a count beside the chain of another. */
static bool is_settled(const tutti_tally *tally) { return (uint16_t)tally->chain == (uint16_t)tally->count; }

/* While they run, ranks can be compared only where their counts are equal. Those that wait are the furthest ahead. */
static tutti_error *check_group(const tutti_executable *executable, const tutti_progress_table *progress_table,
                                bool have_finished, guint request, const int *ids, int size) {
  const tutti_tally *first = &tutti_progress_of(progress_table, executable->device_of[ids[0]])->tallies[request];
  for (int rank = 1, first_id = ids[0]; rank < size; rank++) {
    const tutti_tally *other = &tutti_progress_of(progress_table, executable->device_of[ids[rank]])->tallies[request];
    if (other->count == first->count && other->chain == first->chain) continue;
    if (have_finished || (other->count == first->count && is_settled(first) && is_settled(other)))
      return tutti_invalid("the ranks of a clique disagree, so no result holds: device %d started %" PRIu64
                           " collectives on it, lastly %s, but device %d started %" PRIu64 "%s, lastly %s",
                           first_id, first->count, last_start_of(executable->plan, first), ids[rank], other->count,
                           other->count == first->count ? " that are not all the same" : "",
                           last_start_of(executable->plan, other));
    if (other->count > first->count) first = other, first_id = ids[rank];
  }
  return NULL;
}

/* A device that is past its last thunk starts nothing more, so its count is final. If another rank has started more,
 * the run is certain to fail, whatever is still queued or in flight. */
static tutti_error *check_finished_ranks(const tutti_executable *executable, const tutti_progress_table *snapshot,
                                         guint request, const int *ids, int size) {
  uint64_t fewest = UINT64_MAX, most = 0;
  int finished_id = -1, waiting_id = -1;
  for (int rank = 0; rank < size; rank++) {
    const tutti_progress *log = tutti_progress_of(snapshot, executable->device_of[ids[rank]]);
    const uint64_t count = log->tallies[request].count;
    if (log->place == TUTTI_FINISHED_PLACE && count < fewest) fewest = count, finished_id = ids[rank];
    if (count > most) most = count, waiting_id = ids[rank];
  }
  if (most <= fewest) return NULL;
  return tutti_fail(TUTTI_ERROR_TIMEOUT,
                    "device %d has finished its run without joining device %d in collective number %" PRIu64
                    " of their clique",
                    finished_id, waiting_id, fewest + 1);
}

tutti_error *tutti_check_agreement(const tutti_executable *executable, const tutti_progress_table *snapshot) {
  for (guint i = 0; i < executable->requests->len; i++) {
    const tutti_groups *groups = g_array_index(executable->requests, tutti_clique_request, i).groups;
    for (int group = 0; group < groups->count; group++) {
      const int *ids = tutti_group(groups, group), size = tutti_group_size(groups, group);
      TUTTI_TRY(check_group(executable, snapshot ? snapshot : &executable->progress_table, !snapshot, i, ids, size));
      if (snapshot) TUTTI_TRY(check_finished_ranks(executable, snapshot, i, ids, size));
    }
  }
  return NULL;
}
