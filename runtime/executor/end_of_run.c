/* The meeting that ends a run. Its success tells each process that all the others have finished. */
#include "runtime/executor/executable.h"

/* One function both writes and reads a process's results, so that the two cannot differ. */
typedef struct parcel {
  GByteArray *written; /* NULL when reading. */
  const char *next, *end;
  bool is_short;
} parcel;

static void carry(parcel *parcel, void *data, size_t bytes) {
  if (parcel->written) {
    g_byte_array_append(parcel->written, data, (guint)bytes);
    return;
  }
  parcel->is_short |= (size_t)(parcel->end - parcel->next) < bytes;
  if (parcel->is_short || !bytes) return;
  memcpy(data, parcel->next, bytes);
  parcel->next += bytes;
}

static void carry_recording(parcel *parcel, const tutti_plan *plan, tutti_recording *recording, int64_t shift_ns) {
  carry(parcel, &recording->left_out, sizeof recording->left_out);
  carry(parcel, &recording->count, sizeof recording->count);
  recording->count = CLAMP(recording->count, 0, recording->room);
  carry(parcel, recording->records, (size_t)recording->count * sizeof(tutti_record));
  for (tutti_record *record = recording->records; record < recording->records + recording->count; record++)
    *record = (tutti_record){CLAMP(record->thunk, 0, plan->thunk_count - 1), record->begin_ns + shift_ns,
                             record->end_ns + shift_ns};
}

/* Hosts have clocks of their own, which are lined up by when each began the run. */
static void carry_member(parcel *parcel, tutti_executable *executable, int member, int64_t own_began_ns) {
  const tutti_plan *plan = executable->plan;
  const tutti_process_group *process_group = executable->process_group;
  int64_t began_ns = own_began_ns;
  carry(parcel, &began_ns, sizeof began_ns);
  const int64_t shift_ns = process_group->members[member]->peer_info.host == process_group->job->self->peer_info.host
                               ? 0
                               : own_began_ns - began_ns;
  const int devices = tutti_grid_size(plan->grid);
  for (int i = tutti_block_start(process_group->size, devices, member);
       i < tutti_block_start(process_group->size, devices, member + 1); i++) {
    tutti_loaded_device *device = &executable->devices[i];
    carry(parcel, device->log, sizeof(tutti_progress) + executable->requests->len * sizeof(tutti_tally));
    if (device->stopwatches)
      carry(parcel, device->stopwatches,
            (size_t)(plan->collective_count + plan->transfer_count) * sizeof(tutti_stopwatch));
    if (device->recording) carry_recording(parcel, plan, device->recording, shift_ns);
  }
}

tutti_error *tutti_share_results(tutti_executable *executable, int64_t began_ns) {
  const tutti_process_group *process_group = executable->process_group;
  if (process_group->size == 1) return NULL;
  g_autoptr(GByteArray) own = g_byte_array_new();
  carry_member(&(parcel){.written = own}, executable, process_group->self, began_ns);
  g_autoptr(GPtrArray) all = NULL;
  TUTTI_TRY(tutti_process_group_meet(process_group, own->data, own->len, &all));
  for (int member = 0; member < process_group->size; member++) {
    if (member == process_group->self) continue;
    size_t bytes;
    parcel theirs = {.next = g_bytes_get_data(all->pdata[member], &bytes)};
    theirs.end = theirs.next + bytes;
    carry_member(&theirs, executable, member, began_ns);
    if (theirs.is_short) return tutti_bad_message(process_group->members[member]);
  }
  return NULL;
}
