/* Explains a timeout or a lost peer from the progress table: where a device was stuck, and where its peers were. */
#include "base/names.h"
#include "runtime/executor/transfers.h"

enum { MAX_NAMED = 8, MAX_PCS = 6 };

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

static char *describe_pc(const tutti_plan *plan, uint64_t pc) {
  if (pc == TUTTI_PC_BEGINNING) return g_strdup("last seen before the first thunk");
  if (pc == TUTTI_PC_FINISHED) return g_strdup("last seen past the last thunk");
  if (pc - TUTTI_PC_FIRST_THUNK >= (uint64_t)plan->thunk_count) return g_strdup("not heard from in this run");
  const int index = (int)(pc - TUTTI_PC_FIRST_THUNK);
  return g_strdup_printf("last seen at thunk %d, %s", index, plan->thunks[index].name);
}

static uint64_t pc_of(const tutti_loaded_device *device) {
  return device->progress->transfer_pc ? device->progress->transfer_pc : device->progress->pc;
}

/* "devices 2, 3 of process 1, last seen at thunk 4, mul" for each process and pc. Empties `devices`. */
static void append_pcs(GString *text, const tutti_executable *executable, GArray *devices) {
  for (int listed = 0; devices->len && listed < MAX_PCS; listed++) {
    const tutti_loaded_device *first = &executable->devices[g_array_index(devices, int, 0)];
    g_autoptr(GString) ids = g_string_new(NULL);
    int count = 0;
    guint kept = 0;
    for (guint i = 0; i < devices->len; i++) {
      const int index = g_array_index(devices, int, i);
      if (executable->devices[index].group_rank != first->group_rank ||
          pc_of(&executable->devices[index]) != pc_of(first))
        g_array_index(devices, int, kept++) = index;
      else if (++count <= MAX_NAMED)
        g_string_append_printf(ids, "%s%d", count > 1 ? ", " : "", tutti_plan_global_id(executable->plan, index));
    }
    g_array_set_size(devices, kept);
    if (count > MAX_NAMED) g_string_append_printf(ids, " and %d more", count - MAX_NAMED);
    if (executable->process_group->size > 1)
      g_string_append_printf(ids, " of process %d",
                             executable->process_group->peers[first->group_rank]->peer_info.process);
    g_autofree char *pc = describe_pc(executable->plan, pc_of(first));
    g_string_append_printf(text, "%sdevice%s %s, %s", listed ? "; " : "", tutti_plural(count), ids->str, pc);
  }
  if (devices->len) g_string_append_printf(text, "; and %u more", devices->len);
}

void tutti_apply_reports(const tutti_process_group *process_group, GBytes **reports, tutti_progress_table *table) {
  const int processes = process_group->size, devices = (int)table->devices;
  for (int i = 0; i < processes; i++) {
    g_autoptr(GBytes) report = reports[i];
    if (report)
      tutti_progress_table_read(table, tutti_block_start(processes, devices, i),
                                tutti_block_start(processes, devices, i + 1), report);
  }
}

static void fetch_progress(tutti_executable *executable, const GArray *devices) {
  const tutti_process_group *process_group = executable->process_group;
  if (process_group->size == 1) return;
  g_autofree bool *is_wanted = g_new0(bool, process_group->size);
  g_autofree GBytes **reports = g_new0(GBytes *, process_group->size);
  for (guint i = 0; i < devices->len; i++)
    is_wanted[executable->devices[g_array_index(devices, int, i)].group_rank] = true;
  is_wanted[process_group->self] = false;
  tutti_request_reports(process_group, is_wanted, reports);
  tutti_apply_reports(process_group, reports, &executable->progress_table);
}

static const tutti_clique_key *clique_of(const tutti_executable *executable, int request, int device) {
  const GPtrArray *cliques = g_array_index(executable->requests, tutti_clique_request, request).cliques;
  for (guint i = 0;; i++) {
    const tutti_clique_key *key = &((const tutti_clique *)cliques->pdata[i])->key;
    for (int rank = 0; rank < key->size; rank++)
      if (executable->device_of[key->devices[rank]] == device) return key;
  }
}

static void append_disagreement(GString *text, const tutti_executable *executable, int request, int device,
                                const GArray *ranks) {
  const tutti_op_count *own = &executable->devices[device].progress->op_counts[request];
  for (guint i = 0; i < ranks->len; i++) {
    const int other = g_array_index(ranks, int, i);
    const tutti_op_count *theirs = &executable->devices[other].progress->op_counts[request];
    if (theirs->count != own->count || theirs->hash == own->hash) continue;
    g_string_append_printf(text, "; the ranks disagree: device %d has started other collectives, ending with %s",
                           tutti_plan_global_id(executable->plan, other),
                           tutti_last_start_name(executable->plan, theirs));
    return;
  }
}

/* If all ranks have arrived, one of them is stuck inside the collective, so all are listed. */
static void explain_collective(GString *text, tutti_executable *executable, int device, tutti_start_instance start) {
  const int request = executable->starts[start.thunk - executable->plan->thunks].request;
  const tutti_clique_key *key = clique_of(executable, request, device);
  g_autofree char *clique = tutti_clique_key_to_text(key);
  if (!strstr(text->str, clique)) g_string_append_printf(text, " of clique %s", clique);
  g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(int)), absent = g_array_new(FALSE, FALSE, sizeof(int));
  for (int rank = 0; rank < key->size; rank++)
    if (executable->device_of[key->devices[rank]] != device)
      g_array_append_val(others, executable->device_of[key->devices[rank]]);
  fetch_progress(executable, others);
  for (guint i = 0; i < others->len; i++)
    if (executable->devices[g_array_index(others, int, i)].progress->op_counts[request].count < start.seq_num)
      g_array_append_val(absent, g_array_index(others, int, i));
  append_disagreement(text, executable, request, device, others);
  g_string_append(text, absent->len ? "; not arrived: " : others->len ? "; all have arrived: " : "");
  append_pcs(text, executable, absent->len ? absent : others);
}

static void explain_transfer(GString *text, tutti_executable *executable, const tutti_transfer_end *end) {
  g_autoptr(GArray) partner = g_array_new(FALSE, FALSE, sizeof(int));
  g_array_append_vals(partner, end->is_sender ? &end->route.target : &end->route.source, 1);
  fetch_progress(executable, partner);
  g_string_append(text, "; not arrived: ");
  append_pcs(text, executable, partner);
}

/* What the device waited in: a collective, a transfer that has a partner, or nothing. */
static tutti_start_instance stall_of(const tutti_executable *executable, int index) {
  const tutti_loaded_device *device = &executable->devices[index];
  const tutti_start_instance start = executable->runtime->backend->ops->stalled_in(device->device);
  if (start.thunk || device->progress->pc < TUTTI_PC_FIRST_THUNK || !device->worker) return start;
  const tutti_thunk *thunk = &executable->plan->thunks[device->progress->pc - TUTTI_PC_FIRST_THUNK];
  return (tutti_start_instance){tutti_thunk_is_transfer(thunk) && device->transfers[thunk->transfer].end ? thunk : NULL,
                                .seq_num = 0};
}

tutti_error *tutti_explain_stall(tutti_executable *executable, tutti_error *error, int device) {
  tutti_start_instance start = stall_of(executable, device);
  for (int i = executable->local.first; !start.thunk && i < executable->local.end; i++)
    start = stall_of(executable, device = i);
  if (!start.thunk) return error;
  g_autoptr(tutti_error) bare = error;
  g_autoptr(GString) text = g_string_new(tutti_error_message(bare));
  g_string_append_printf(text, "; device %d was in ", tutti_plan_global_id(executable->plan, device));
  append_instruction(text, executable->plan, start.thunk);
  if (start.thunk->kind == TUTTI_THUNK_START)
    explain_collective(text, executable, device, start);
  else
    explain_transfer(text, executable, executable->devices[device].transfers[start.thunk->transfer].end);
  return tutti_error_create(tutti_error_code(bare), text->str);
}
