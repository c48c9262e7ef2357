/* Aborts the GPUs' kernels after a failure, then reads the blocks' traces to report where each device was. */
#include <string.h>

#include "base/names.h"
#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/ragged_all_to_all.h"
#include "runtime/gpu/kernel_launcher.h"
#include "runtime/gpu/transfers.h"

enum { NO_RANK = -1, MAX_NAMED = 8 };

typedef tutti_gpu_location location;

/* Blocks notice the flag within milliseconds, however short or long the timeout is. A communicator's last stream may
 * be gone, so it waits for the last event instead. */
void tutti_gpu_stop(tutti_gpu_device_set *device_set) {
  const tutti_wait_limits grace = {.timeout_seconds = CLAMP(device_set->limits->timeout_seconds, 5, 30),
                                   .is_oversubscribed = true};
  tutti_gpu *backend = device_set->backend;
  tutti_gpu_set_abort_flag(device_set);
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_GPU_STREAMS && !backend->is_stuck; stream++) {
      const tutti_gpu_launcher *launcher = &device_set->launchers[gpu][stream];
      if (launcher->device_count && (device_set->local || launcher->lacks_event))
        tutti_error_free(tutti_gpu_drain(backend, gpu, TUTTI_STREAM, launcher->stream, &grace));
      else if (launcher->finished < launcher->launched)
        tutti_error_free(
            tutti_gpu_drain(backend, gpu, TUTTI_EVENT, tutti_gpu_event_of(launcher, launcher->launched), &grace));
    }
  tutti_gpu_drain_dma(device_set, &grace);
}

static uint64_t latest_entry(const tutti_gpu_device *device, int stream, int channel) {
  const tutti_gpu_report *report =
      tutti_gpu_report_of(tutti_gpu_launcher_of(device, stream), device->queues[stream].row, channel);
  uint64_t latest = 0;
  for (int i = 0; i < TUTTI_GPU_TRACE_LENGTH; i++)
    latest = MAX(latest, __atomic_load_n(&report->trace[i], __ATOMIC_RELAXED));
  return latest;
}

static uint64_t position_in(uint64_t entry) { return entry >> TUTTI_GPU_TRACE_POSITION_SHIFT; }

/* Finds the earliest work that a block started and did not end, or else the first launched work that no block
 * started. */
static location locate_on_gpu(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_launcher *launcher = tutti_gpu_launcher_of(device, stream);
  uint64_t earliest_open = UINT64_MAX, next = 0;
  for (int channel = 0; channel < launcher->next.max_channels; channel++) {
    const uint64_t entry = latest_entry(device, stream, channel);
    if (entry) next = MAX(next, position_in(entry) + 1);
    if (entry && (entry >> TUTTI_GPU_TRACE_EVENT_SHIFT & 3) != TUTTI_GPU_ENDED)
      earliest_open = MIN(earliest_open, entry);
  }
  if (earliest_open != UINT64_MAX)
    return (location){TUTTI_GPU_INSIDE, *tutti_gpu_tag_at(device, stream, position_in(earliest_open)),
                      (int)(earliest_open & ((1U << TUTTI_GPU_TRACE_EVENT_SHIFT) - 1)) - 1};
  for (next = MAX(next, launcher->next.first - MIN(launcher->next.first, (uint64_t)launcher->next.capacity));
       next < launcher->next.first; next++)
    if (tutti_gpu_tag_at(device, stream, next)->name)
      return (location){TUTTI_GPU_LAUNCHED, *tutti_gpu_tag_at(device, stream, next), NO_RANK};
  return (location){TUTTI_GPU_NOT_ARRIVED, .awaited_rank = NO_RANK};
}

static location locate_in_queue(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_work_item *item = tutti_gpu_ready_item(device, stream);
  if (!item) return (location){TUTTI_GPU_NOT_ARRIVED, .awaited_rank = NO_RANK};
  return (location){TUTTI_GPU_QUEUED, item->tag, tutti_gpu_missing_rank(device, stream)};
}

static bool is_more_specific(location a, location b) {
  return a.stage > b.stage || (a.stage == b.stage && a.awaited_rank != NO_RANK && b.awaited_rank == NO_RANK);
}

location tutti_gpu_locate(const tutti_gpu_device *device) {
  location best = {TUTTI_GPU_NOT_ARRIVED, .awaited_rank = NO_RANK};
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    if (!device->queues[stream].items) continue;
    const location queued = locate_in_queue(device, stream), launched = locate_on_gpu(device, stream);
    if (is_more_specific(queued, best)) best = queued;
    if (is_more_specific(launched, best)) best = launched;
  }
  return best;
}

static char *describe(location where) {
  static const char *const phrases[] = {[TUTTI_GPU_QUEUED] = "waiting to launch",
                                        [TUTTI_GPU_LAUNCHED] = "launched but has not started",
                                        [TUTTI_GPU_INSIDE] = "inside"};
  return where.stage ? g_strdup_printf("%s %s", phrases[where.stage], where.tag.name) : g_strdup("no work pending");
}

/* Appends "; devices 0, 2: inside sum; device 1: no work pending". */
static void list_group(GString *text, const tutti_gpu_launch_group *group) {
  g_autoptr(GPtrArray) descriptions = g_ptr_array_new_with_free_func(g_free);
  for (int rank = 0; rank < group->key->size; rank++)
    g_ptr_array_add(descriptions, group->devices[rank] ? describe(tutti_gpu_locate(group->devices[rank]))
                                                       : g_strdup("in another process"));
  for (guint first = 0, earlier; first < descriptions->len; first++) {
    if (g_ptr_array_find_with_equal_func(descriptions, descriptions->pdata[first], g_str_equal, &earlier) &&
        earlier < first)
      continue;
    g_autoptr(GString) ids = g_string_new(NULL);
    int count = 0;
    for (guint rank = first; rank < descriptions->len; rank++)
      if (strcmp(descriptions->pdata[rank], descriptions->pdata[first]) == 0 && ++count <= MAX_NAMED)
        g_string_append_printf(ids, "%s%d", count > 1 ? ", " : "", group->key->devices[rank]);
    if (count > MAX_NAMED) g_string_append_printf(ids, " and %d more", count - MAX_NAMED);
    g_string_append_printf(text, "; device%s %s: %s", tutti_plural(count), ids->str,
                           (char *)descriptions->pdata[first]);
  }
}

static void explain_timeout(tutti_gpu_device_set *device_set, tutti_gpu_device *device, const tutti_error *cause) {
  location where = {TUTTI_GPU_NOT_ARRIVED, .awaited_rank = NO_RANK};
  for (tutti_gpu_device *each = device_set->devices; each < device_set->devices + device_set->device_count; each++) {
    const location found = tutti_gpu_locate(each);
    if (!is_more_specific(found, where) || (device_set->stalled && each != device_set->stalled)) continue;
    where = found;
    device = each;
  }
  const tutti_gpu_launch_group *group = where.tag.group;
  if (group && group->route) {
    const bool sends = where.tag.transfer->out;
    device->error = tutti_fail(TUTTI_ERROR_TIMEOUT, "%s: waiting for device %d to %s%s: %s", where.tag.name,
                               group->key->devices[sends ? group->route->target : group->route->source],
                               sends ? "receive" : "send", group->route->on_channel, tutti_error_message(cause));
    return;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *clique = group ? tutti_clique_key_to_text(group->key) : NULL;
  if (where.stage) g_string_append_printf(text, "%s: ", where.tag.name);
  if (group && where.awaited_rank != NO_RANK)
    g_string_append_printf(text, "waiting for device %d ", group->key->devices[where.awaited_rank]);
  if (group) g_string_append_printf(text, "in clique %s: ", clique);
  g_string_append(text, tutti_error_message(cause));
  if (group) list_group(text, group);
  if (device_set->backend->is_stuck) g_string_append(text, "; the GPU did not stop after the abort");
  device->error = tutti_fail(TUTTI_ERROR_TIMEOUT, "%s", text->str);
}

static tutti_start_instance instance_of(tutti_gpu_work_tag tag) {
  if (!tag.transfer) return (tutti_start_instance){tag.group ? tag.group->thunk : NULL, .seq_num = tag.summary.seq_num};
  return (tutti_start_instance){tag.transfer_thunk, .partner = 1 + MAX(tag.transfer->source, tag.transfer->target)};
}

tutti_start_instance tutti_gpu_stalled_in(const tutti_device *opaque) {
  return instance_of(tutti_gpu_locate((const tutti_gpu_device *)opaque).tag);
}

bool tutti_gpu_list_pending(const tutti_device *opaque, GArray *pending) {
  const tutti_gpu_device *device = (const tutti_gpu_device *)opaque;
  const bool is_idle = tutti_gpu_is_idle(device);
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    if (!device->queues[stream].items) continue;
    const tutti_gpu_work_tag tag = (is_idle ? locate_in_queue : locate_on_gpu)(device, stream).tag;
    const tutti_start_instance instance = instance_of(tag);
    if (tag.group) g_array_append_val(pending, instance);
  }
  return is_idle;
}

bool tutti_gpu_find_unexpected(const tutti_gpu_device *device, tutti_gpu_work_tag *out_tag, uint64_t *out_signature) {
  const tutti_gpu_launcher *launcher = tutti_gpu_launcher_of(device, TUTTI_MAIN_STREAM);
  for (int channel = 0; channel < launcher->next.max_channels; channel++) {
    const tutti_gpu_report *report = tutti_gpu_report_of(launcher, device->queues[TUTTI_MAIN_STREAM].row, channel);
    if (!__atomic_load_n(&report->has_unexpected, __ATOMIC_ACQUIRE)) continue;
    *out_tag =
        *tutti_gpu_tag_at(device, TUTTI_MAIN_STREAM, position_in(latest_entry(device, TUTTI_MAIN_STREAM, channel)));
    *out_signature = __atomic_load_n(&report->received_signature, __ATOMIC_RELAXED);
    return true;
  }
  return false;
}

uint64_t tutti_gpu_last_signature(const tutti_gpu_device *device) {
  const tutti_gpu_report *report =
      tutti_gpu_report_of(tutti_gpu_launcher_of(device, TUTTI_MAIN_STREAM), device->queues[TUTTI_MAIN_STREAM].row, 0);
  return __atomic_load_n(&report->received_signature, __ATOMIC_RELAXED);
}

static tutti_error *explain_unexpected(const tutti_gpu_device *device) {
  const tutti_plan *plan = device->device_set->local->plan;
  tutti_gpu_work_tag tag;
  uint64_t found;
  if (!tutti_gpu_find_unexpected(device, &tag, &found)) return NULL;
  return tutti_check_message(plan, tag.group->route, tag.transfer_thunk,
                             (int64_t)(tag.expected_signature % (UINT64_C(1) << TUTTI_GPU_SIZE_BITS)),
                             tutti_gpu_sender_of(plan, found));
}

static tutti_error *explain_report(const tutti_gpu_device *device, const tutti_gpu_launch_group *group,
                                   const tutti_gpu_report *report) {
  if (report->ragged_result.violation) {
    const tutti_ragged_tables tables = tutti_ragged_describe(group->thunk);
    return tutti_ragged_explain(report->ragged_result, &tables, group->key->size);
  }
  int rank = 0;
  while (group->devices[rank] != device) rank++;
  const tutti_gpu_root_mismatch found = report->root_mismatch;
  return tutti_roots_differ(group->key, rank, found.operand, found.own, found.highest);
}

/* Only a device's first block checks ragged tables and roots. */
static bool explain_bad_operands(tutti_gpu_device *device) {
  device->error = explain_unexpected(device);
  for (int stream = 0; stream < TUTTI_GPU_STREAMS && !device->error; stream++) {
    if (!device->queues[stream].items) continue;
    const tutti_gpu_report *report =
        tutti_gpu_report_of(tutti_gpu_launcher_of(device, stream), device->queues[stream].row, 0);
    if (!report->ragged_result.violation && report->root_mismatch.own == report->root_mismatch.highest) continue;
    const tutti_gpu_work_tag *tag = tutti_gpu_tag_at(device, stream, position_in(latest_entry(device, stream, 0)));
    device->error = tutti_within(explain_report(device, tag->group, report), tag->name);
  }
  return device->error != NULL;
}

void tutti_gpu_fail(tutti_gpu_device_set *device_set, tutti_gpu_device *detected_by, tutti_error *cause) {
  device_set->has_failed = true;
  tutti_gpu_stop(device_set);
  if (tutti_error_code(cause) != TUTTI_ERROR_TIMEOUT) {
    detected_by->error = cause;
    return;
  }
  bool is_explained = false;
  for (int i = 0; i < device_set->device_count && !device_set->backend->is_stuck; i++)
    is_explained |= explain_bad_operands(&device_set->devices[i]);
  if (!is_explained) explain_timeout(device_set, device_set->stalled ? device_set->stalled : detected_by, cause);
  tutti_error_free(cause);
}
