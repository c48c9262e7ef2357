/* Writes inputs and reads outputs, converting between the caller's row-major arrays and the devices' layouts. */
#include "runtime/executor/input_output.h"

#include "thunks/eval/transpose.h"
#include "tutti/text.h"

typedef struct transfer {
  tutti_device *device;
  char *address;
  const tutti_shape *stored, *plain;
  bool is_plain;
  void *staging; /* In the stored layout; NULL if the two agree, or if the host can reorder in place. */
  tutti_arena *arena;
} transfer;

static void clear_transfer(transfer *transfer) {
  g_free(transfer->staging);
  tutti_arena_free(transfer->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(transfer, clear_transfer)

tutti_error *tutti_check_local(const tutti_executable *executable, int device) {
  const int devices = tutti_grid_size(executable->plan->grid);
  if (device < 0 || device >= devices)
    return tutti_invalid("expected a device in 0..%d, found %d", devices - 1, device);
  if (!tutti_is_local_device(executable, device))
    return tutti_invalid("device %d belongs to process %d", device, tutti_executable_process_of(executable, device));
  return NULL;
}

static transfer plan_transfer(const tutti_port *port) {
  transfer transfer = {.stored = port->shape, .arena = tutti_arena_create()};
  transfer.plain = tutti_shape_plain(transfer.arena, transfer.stored);
  const tutti_transpose transpose = tutti_transpose_between(transfer.plain, transfer.plain, transfer.stored);
  transfer.is_plain = tutti_transpose_is_identity(&transpose);
  return transfer;
}

static bool needs_staging(const tutti_backend *backend, const transfer *transfer) {
  return !transfer->is_plain && (!backend->has_host_memory || transfer->stored->bytes != transfer->plain->bytes);
}

int64_t tutti_piece_elements(const tutti_executable *executable, const tutti_port *port) {
  enum { MAX_ELEMENTS = 1 << 18 };
  g_auto(transfer) any = plan_transfer(port);
  return needs_staging(executable->runtime->backend, &any) ? any.plain->elements
                                                           : MIN(any.plain->elements, MAX_ELEMENTS);
}

static tutti_error *begin(const tutti_executable *executable, const tutti_port *ports, int count, int index, int device,
                          transfer *transfer) {
  if (index < 0 || index >= count) return tutti_invalid("expected an index below %d, found %d", count, index);
  TUTTI_TRY(tutti_check_local(executable, device));
  const tutti_binding *bindings = executable->devices[device].bindings;
  const int allocation = ports[index].allocation;
  if (bindings &&
      (bindings[allocation].copied || bindings[allocation].own != executable->devices[device].bases[allocation]))
    return tutti_invalid("%d of device %d is bound to your own memory, so use that", index, device);
  atomic_store_explicit(&executable->process_group->job->has_copied_data, true, memory_order_relaxed);
  *transfer = plan_transfer(&ports[index]);
  transfer->device = executable->devices[device].device;
  transfer->address = executable->devices[device].bases[allocation];
  if (!needs_staging(executable->runtime->backend, transfer)) return NULL;
  transfer->staging = g_try_malloc0((gsize)transfer->stored->bytes);
  return transfer->staging ? NULL
                           : tutti_fail(TUTTI_ERROR_RESOURCE, "no memory to change the layout of %s",
                                        tutti_bytes_label(transfer->stored->bytes).text);
}

static bool is_unused(const tutti_plan *plan, int input) {
  return input >= 0 && input < plan->input_count && plan->inputs[input].allocation == TUTTI_UNUSED_PORT;
}

static tutti_error *store_all(const tutti_backend *backend, const transfer *in, const void *data) {
  if (!in->is_plain) tutti_eval_relayout(in->plain, data, in->stored, in->staging ? in->staging : in->address);
  if (!in->is_plain && !in->staging) return NULL;
  return backend->ops->write(in->device, in->address, in->staging ? in->staging : data, in->stored->bytes);
}

tutti_error *tutti_executable_write(tutti_executable *executable, int input, int device, const void *data) {
  const tutti_plan *plan = executable->plan;
  if (is_unused(plan, input)) return NULL;
  g_auto(transfer) in = {0};
  TUTTI_TRY(tutti_within(begin(executable, plan->inputs, plan->input_count, input, device, &in), "input"));
  return store_all(executable->runtime->backend, &in, data);
}

/* Copies a range of the row-major elements between `piece` and the stored layout, which is in host memory. */
static void reorder_piece(const transfer *transfer, bool is_input, int64_t first, int64_t count, char *piece) {
  const int size = tutti_type_size(transfer->plain->type), last = transfer->plain->rank - 1;
  const int64_t *dims = transfer->plain->dims;
  int64_t strides[TUTTI_MAX_RANK];
  tutti_shape_strides(transfer->stored, strides);
  tutti_transpose row = {8 * size, 8 * size, 1, {{0, is_input ? 1 : strides[last], is_input ? strides[last] : 1}}};
  for (int64_t at = first; at < first + count; at += row.axes->size) {
    int64_t offset = 0, rest = at;
    for (int axis = last; axis >= 0; rest /= dims[axis--]) offset += rest % dims[axis] * strides[axis];
    row.axes->size = MIN(dims[last] - at % dims[last], first + count - at);
    char *plain = piece + (at - first) * size, *stored = transfer->address + offset * size;
    tutti_eval_transpose(&row, is_input ? plain : stored, is_input ? stored : plain);
  }
}

static tutti_error *store_piece(const tutti_backend *backend, const transfer *in, int64_t first, int64_t count,
                                char *data) {
  const int64_t size = tutti_type_size(in->plain->type);
  if (count == in->plain->elements) return store_all(backend, in, data);
  if (in->is_plain) return backend->ops->write(in->device, in->address + first * size, data, count * size);
  reorder_piece(in, true, first, count, data);
  return NULL;
}

tutti_error *tutti_executable_fill(tutti_executable *executable, int input, int device, tutti_producer *producer,
                                   void *context) {
  const tutti_plan *plan = executable->plan;
  const tutti_backend *backend = executable->runtime->backend;
  if (is_unused(plan, input)) return NULL;
  g_auto(transfer) in = {0};
  TUTTI_TRY(tutti_within(begin(executable, plan->inputs, plan->input_count, input, device, &in), "input"));
  if (!in.plain->bytes) return NULL;
  const int64_t elements = in.plain->elements, most = tutti_piece_elements(executable, &plan->inputs[input]);
  g_autofree char *data = g_try_malloc_n((gsize)most, (gsize)tutti_type_size(in.plain->type));
  if (!data)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "no memory for an input of %s", tutti_bytes_label(in.plain->bytes).text);
  for (int64_t first = 0; first < elements; first += most) {
    const int64_t count = MIN(most, elements - first);
    TUTTI_TRY(tutti_from_callback(producer(context, first, count, data)));
    TUTTI_TRY(store_piece(backend, &in, first, count, data));
  }
  return NULL;
}

tutti_error *tutti_view_output(tutti_executable *executable, int output, int device, int64_t first, int64_t count,
                               void *spare, const void **out_data) {
  const tutti_backend *backend = executable->runtime->backend;
  g_auto(transfer) out = {0};
  TUTTI_TRY(tutti_within(
      begin(executable, executable->plan->outputs, executable->plan->output_count, output, device, &out), "output"));
  const int64_t size = tutti_type_size(out.plain->type);
  *out_data = out.is_plain && backend->has_host_memory ? out.address + first * size : spare;
  if (out.is_plain)
    return backend->has_host_memory ? NULL
                                    : backend->ops->read(out.device, spare, out.address + first * size, count * size);
  if (out.staging) TUTTI_TRY(backend->ops->read(out.device, out.staging, out.address, out.stored->bytes));
  if (count == out.plain->elements)
    tutti_eval_relayout(out.stored, out.staging ? out.staging : out.address, out.plain, spare);
  else
    reorder_piece(&out, false, first, count, spare);
  return NULL;
}

tutti_error *tutti_executable_read(tutti_executable *executable, int output, int device, void *data) {
  const tutti_plan *plan = executable->plan;
  const tutti_array_info info =
      output >= 0 && output < plan->output_count ? tutti_plan_output(plan, output) : (tutti_array_info){0};
  const void *view;
  TUTTI_TRY(tutti_view_output(executable, output, device, 0, info.elements, data, &view));
  if (view != data && info.bytes) memcpy(data, view, (size_t)info.bytes);
  return NULL;
}
