/* Gathers an output to the first process. That process requests one piece of one device's array at a time, so no
 * process holds more. */
#include "runtime/executor/input_output.h"
#include "tutti/text.h"

enum { COLLECT_TAG = 3, MESSAGE_BYTES = 4 << 20 };

static tutti_error *fetch_piece(const tutti_executable *executable, int device, char *piece, int64_t bytes) {
  tutti_job *job = executable->process_group->job;
  tutti_peer *owner = executable->process_group->peers[executable->devices[device].group_rank];
  tutti_bootstrap_send(job, owner, COLLECT_TAG, NULL, 0);
  for (int64_t done = 0; done < bytes; done += MESSAGE_BYTES)
    TUTTI_TRY(
        tutti_bootstrap_recv_into(job, owner, COLLECT_TAG, piece + done, (size_t)MIN(bytes - done, MESSAGE_BYTES)));
  return NULL;
}

static tutti_error *deliver_piece(const tutti_process_group *process_group, const char *piece, int64_t bytes) {
  TUTTI_TRY(tutti_bootstrap_recv_into(process_group->job, process_group->peers[0], COLLECT_TAG, NULL, 0));
  for (int64_t done = 0; done < bytes; done += MESSAGE_BYTES)
    tutti_bootstrap_send(process_group->job, process_group->peers[0], COLLECT_TAG, piece + done,
                         (size_t)MIN(bytes - done, MESSAGE_BYTES));
  return NULL;
}

/* Exactly one of the two functions applies, as `is_in_pieces` says. */
typedef struct collection {
  int output;
  bool is_in_pieces;
  tutti_collector *takes_all;
  tutti_piece_collector *takes_piece;
  void *context;
} collection;

static tutti_error *collect_piece(tutti_executable *executable, const collection *call, int device, int64_t first,
                                  int64_t count, char *spare) {
  const int64_t bytes = count * tutti_type_size(tutti_plan_output(executable->plan, call->output).type);
  const void *data = spare;
  TUTTI_TRY(tutti_check_aborted(&executable->limits));
  TUTTI_TRY(tutti_is_local_device(executable, device)
                ? tutti_view_output(executable, call->output, device, first, count, spare, &data)
                : fetch_piece(executable, device, spare, bytes));
  if (executable->process_group->self != 0) return deliver_piece(executable->process_group, data, bytes);
  return tutti_from_callback(call->is_in_pieces ? call->takes_piece(call->context, device, first, count, data)
                                                : call->takes_all(call->context, device, data));
}

static tutti_error *collect(tutti_executable *executable, const collection *call) {
  const tutti_plan *plan = executable->plan;
  if (call->output < 0 || call->output >= plan->output_count)
    return tutti_invalid("expected an output below %d, found %d", plan->output_count, call->output);
  if (executable->has_failed) return tutti_fail(TUTTI_ERROR_ABORTED, "the last run failed, so it has no outputs");
  const tutti_array_info info = tutti_plan_output(plan, call->output);
  const int64_t most =
      call->is_in_pieces ? tutti_piece_elements(executable, &plan->outputs[call->output]) : info.elements;
  g_autofree char *spare = g_try_malloc((gsize)(most * tutti_type_size(info.type)) + 1);
  if (!spare)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "no memory for an output of %s", tutti_bytes_label(info.bytes).text);
  for (int device = 0; device < tutti_grid_size(plan->grid); device++) {
    if (executable->process_group->self != 0 && !tutti_is_local_device(executable, device)) continue;
    for (int64_t first = 0; first < MAX(info.elements, 1); first += MAX(most, 1))
      TUTTI_TRY(collect_piece(executable, call, device, first, MIN(most, info.elements - first), spare));
  }
  return tutti_process_group_allgather(executable->process_group, NULL, 0, NULL);
}

static tutti_error *collect_in_epoch(tutti_executable *executable, collection call) {
  tutti_error *error = tutti_epoch_begin(executable, (tutti_call_signature){TUTTI_COLLECT, .detail = call.output});
  return tutti_epoch_end(executable, error ? error : collect(executable, &call), -1);
}

tutti_error *tutti_executable_collect(tutti_executable *executable, int output, tutti_collector *collector,
                                      void *context) {
  return collect_in_epoch(executable, (collection){output, .takes_all = collector, .context = context});
}

tutti_error *tutti_executable_collect_pieces(tutti_executable *executable, int output, tutti_piece_collector *collector,
                                             void *context) {
  return collect_in_epoch(executable, (collection){output, true, .takes_piece = collector, .context = context});
}
