/* After a failure: stops the GPUs, then reads the blocks' traces to say where each device was. */
#include <string.h>

#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/ragged_all_to_all.h"
#include "runtime/gpu/dma.h"
#include "runtime/gpu/kernel_launcher.h"

enum { NOBODY = -1, MOST_NAMED = 8 };

/* In order of how much they tell. */
typedef enum stage { NOT_ARRIVED, QUEUED, LAUNCHED, INSIDE } stage;

typedef struct whereabouts {
  stage stage;
  tutti_gpu_label label;
  int awaited_rank;
} whereabouts;

/* Blocks notice the flag within milliseconds, however short or long the timeout is. */
static void stop_gpus(tutti_gpu_device_set *device_set) {
  const tutti_wait_limits grace = {.timeout_seconds = CLAMP(device_set->limits->timeout_seconds, 5, 30),
                                   .is_crowded = true};
  tutti_gpu *backend = device_set->backend;
  __atomic_store_n(&device_set->control->aborted, 1, __ATOMIC_RELAXED);
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_KERNEL_STREAMS && !backend->is_stuck; stream++)
      if (device_set->launchers[gpu][stream].device_count)
        tutti_error_free(
            tutti_gpu_drain(backend, gpu, TUTTI_STREAM, device_set->launchers[gpu][stream].stream, &grace));
  for (int i = 0; i < device_set->device_count; i++) tutti_gpu_drain_dma(&device_set->devices[i], &grace);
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

/* The earliest work that a block did not end, or else the first that was launched and that no block began. */
static whereabouts locate_on_gpu(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_launcher *launcher = tutti_gpu_launcher_of(device, stream);
  uint64_t earliest_open = UINT64_MAX, next = 0;
  for (int channel = 0; channel < launcher->next.most_channels; channel++) {
    const uint64_t entry = latest_entry(device, stream, channel);
    if (entry) next = MAX(next, position_in(entry) + 1);
    if (entry && (entry >> TUTTI_GPU_TRACE_EVENT_SHIFT & 3) != TUTTI_GPU_ENDED)
      earliest_open = MIN(earliest_open, entry);
  }
  if (earliest_open != UINT64_MAX)
    return (whereabouts){INSIDE, *tutti_gpu_label_at(device, stream, position_in(earliest_open)),
                         (int)(earliest_open & ((1U << TUTTI_GPU_TRACE_EVENT_SHIFT) - 1)) - 1};
  for (next = MAX(next, launcher->next.first - MIN(launcher->next.first, (uint64_t)launcher->next.capacity));
       next < launcher->next.first; next++)
    if (tutti_gpu_label_at(device, stream, next)->name)
      return (whereabouts){LAUNCHED, *tutti_gpu_label_at(device, stream, next), NOBODY};
  return (whereabouts){NOT_ARRIVED, .awaited_rank = NOBODY};
}

static whereabouts locate_in_queue(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_item *item = tutti_gpu_ready_item(device, stream);
  if (!item) return (whereabouts){NOT_ARRIVED, .awaited_rank = NOBODY};
  return (whereabouts){QUEUED, item->label, item->needs_team ? tutti_gpu_missing_rank(item, stream) : NOBODY};
}

static bool tells_more(whereabouts a, whereabouts b) {
  return a.stage > b.stage || (a.stage == b.stage && a.awaited_rank != NOBODY && b.awaited_rank == NOBODY);
}

static whereabouts locate(const tutti_gpu_device *device) {
  whereabouts best = {NOT_ARRIVED, .awaited_rank = NOBODY};
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    if (!device->queues[stream].items) continue;
    const whereabouts queued = locate_in_queue(device, stream),
                      launched = stream == TUTTI_DMA_STREAM ? queued : locate_on_gpu(device, stream);
    if (tells_more(queued, best)) best = queued;
    if (tells_more(launched, best)) best = launched;
  }
  return best;
}

static char *describe(whereabouts place) {
  static const char *const phrases[] = {
      [QUEUED] = "waiting to launch", [LAUNCHED] = "launched, but not begun with", [INSIDE] = "inside"};
  return place.stage ? g_strdup_printf("%s %s", phrases[place.stage], place.label.name) : g_strdup("nothing under way");
}

/* "; devices 0, 2: inside sum; device 1: nothing under way" */
static void list_team(GString *text, const tutti_gpu_team *team) {
  g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
  for (int rank = 0; rank < team->key->size; rank++)
    g_ptr_array_add(places,
                    team->members[rank] ? describe(locate(team->members[rank])) : g_strdup("in another process"));
  for (guint first = 0, earlier; first < places->len; first++) {
    if (g_ptr_array_find_with_equal_func(places, places->pdata[first], g_str_equal, &earlier) && earlier < first)
      continue;
    g_autoptr(GString) ids = g_string_new(NULL);
    int count = 0;
    for (guint rank = first; rank < places->len; rank++)
      if (strcmp(places->pdata[rank], places->pdata[first]) == 0 && ++count <= MOST_NAMED)
        g_string_append_printf(ids, "%s%d", count > 1 ? ", " : "", team->key->devices[rank]);
    if (count > MOST_NAMED) g_string_append_printf(ids, " and %d more", count - MOST_NAMED);
    g_string_append_printf(text, "; device%s %s: %s", count > 1 ? "s" : "", ids->str, (char *)places->pdata[first]);
  }
}

static void explain_timeout(tutti_gpu_device_set *device_set, tutti_gpu_device *device, const tutti_error *cause) {
  whereabouts place = {NOT_ARRIVED, .awaited_rank = NOBODY};
  for (tutti_gpu_device *each = device_set->devices; each < device_set->devices + device_set->device_count; each++) {
    const whereabouts found = locate(each);
    if (!tells_more(found, place) || (device_set->stalled && each != device_set->stalled)) continue;
    place = found;
    device = each;
  }
  const tutti_gpu_team *team = place.label.team;
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *clique = team ? tutti_clique_key_to_text(team->key) : NULL;
  if (place.stage) g_string_append_printf(text, "%s: ", place.label.name);
  if (team && place.awaited_rank != NOBODY)
    g_string_append_printf(text, "waiting for device %d ", team->key->devices[place.awaited_rank]);
  if (team) g_string_append_printf(text, "in clique %s: ", clique);
  g_string_append(text, tutti_error_message(cause));
  if (team) list_team(text, team);
  if (device_set->backend->is_stuck) g_string_append(text, "; the GPU did not stop when told to");
  device->error = tutti_fail(TUTTI_ERROR_TIMEOUT, "%s", text->str);
}

tutti_start_instance tutti_gpu_stalled_in(const tutti_device *opaque) {
  const tutti_gpu_label label = locate((const tutti_gpu_device *)opaque).label;
  return (tutti_start_instance){label.team ? label.team->thunk : NULL, label.turn};
}

bool tutti_gpu_list_pending(const tutti_device *opaque, GArray *turns) {
  const tutti_gpu_device *device = (const tutti_gpu_device *)opaque;
  const bool is_idle = tutti_gpu_is_idle(device);
  for (int stream = 0; stream < (is_idle ? TUTTI_GPU_STREAMS : TUTTI_KERNEL_STREAMS); stream++) {
    if (!device->queues[stream].items) continue;
    const tutti_gpu_label label = (is_idle ? locate_in_queue : locate_on_gpu)(device, stream).label;
    if (label.team) g_array_append_vals(turns, &(tutti_start_instance){label.team->thunk, label.turn}, 1);
  }
  return is_idle;
}

static tutti_error *explain_report(const tutti_gpu_device *device, const tutti_gpu_team *team,
                                   const tutti_gpu_report *report) {
  if (report->verdict.flaw) {
    const tutti_ragged_tables tables = tutti_ragged_describe(team->thunk);
    return tutti_ragged_explain(report->verdict, &tables, team->key->size);
  }
  int rank = 0;
  while (team->members[rank] != device) rank++;
  const tutti_gpu_root_mismatch found = report->root_mismatch;
  return tutti_roots_differ(team->key, rank, found.operand, found.own, found.highest);
}

/* Only a device's first block checks ragged tables and roots. */
static bool explain_bad_operands(tutti_gpu_device *device) {
  for (int stream = 0; stream < TUTTI_KERNEL_STREAMS && !device->error; stream++) {
    if (!device->queues[stream].items) continue;
    const tutti_gpu_report *report =
        tutti_gpu_report_of(tutti_gpu_launcher_of(device, stream), device->queues[stream].row, 0);
    if (!report->verdict.flaw && report->root_mismatch.own == report->root_mismatch.highest) continue;
    const tutti_gpu_label *label = tutti_gpu_label_at(device, stream, position_in(latest_entry(device, stream, 0)));
    device->error = tutti_within(explain_report(device, label->team, report), label->name);
  }
  return device->error != NULL;
}

void tutti_gpu_fail(tutti_gpu_device_set *device_set, tutti_gpu_device *finder, tutti_error *cause) {
  device_set->has_failed = true;
  stop_gpus(device_set);
  if (tutti_error_code(cause) != TUTTI_ERROR_TIMEOUT) {
    finder->error = cause;
    return;
  }
  bool is_explained = false;
  for (int i = 0; i < device_set->device_count && !device_set->backend->is_stuck; i++)
    is_explained |= explain_bad_operands(&device_set->devices[i]);
  if (!is_explained) explain_timeout(device_set, device_set->stalled ? device_set->stalled : finder, cause);
  tutti_error_free(cause);
}
