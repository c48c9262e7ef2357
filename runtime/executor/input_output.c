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
  transfer->device = executable->devices[device].device;
  transfer->address = executable->devices[device].bases[allocation];
  transfer->arena = tutti_arena_create();
  transfer->stored = ports[index].shape;
  transfer->plain = tutti_shape_plain(transfer->arena, transfer->stored);
  const tutti_transpose transpose = tutti_transpose_between(transfer->plain, transfer->plain, transfer->stored);
  transfer->is_plain = tutti_transpose_is_identity(&transpose);
  if (transfer->is_plain ||
      (executable->runtime->backend->has_host_memory && transfer->stored->bytes == transfer->plain->bytes))
    return NULL;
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

/* Stores a range of the row-major elements, in a transfer that has no staging. */
static tutti_error *store_piece(const tutti_backend *backend, const transfer *in, int64_t first, int64_t count,
                                const char *data) {
  const int64_t size = tutti_type_size(in->plain->type), *dims = in->plain->dims;
  if (in->is_plain) return backend->ops->write(in->device, in->address + first * size, data, count * size);
  const int last = in->plain->rank - 1;
  int64_t strides[TUTTI_MAX_RANK];
  tutti_shape_strides(in->stored, strides);
  tutti_transpose row = {in->plain->element_bits, in->stored->element_bits, 1, {{0, 1, strides[last]}}};
  for (int64_t at = first; at < first + count; at += row.axes->size) {
    int64_t offset = 0, rest = at;
    for (int axis = last; axis >= 0; rest /= dims[axis--]) offset += rest % dims[axis] * strides[axis];
    row.axes->size = MIN(dims[last] - at % dims[last], first + count - at);
    tutti_eval_transpose(&row, data + (at - first) * size, in->address + offset * size);
  }
  return NULL;
}

tutti_error *tutti_executable_fill(tutti_executable *executable, int input, int device, tutti_producer *producer,
                                   void *context) {
  enum { PIECE_ELEMENTS = 1 << 18 };
  const tutti_plan *plan = executable->plan;
  const tutti_backend *backend = executable->runtime->backend;
  if (is_unused(plan, input)) return NULL;
  g_auto(transfer) in = {0};
  TUTTI_TRY(tutti_within(begin(executable, plan->inputs, plan->input_count, input, device, &in), "input"));
  if (!in.plain->bytes) return NULL;
  const int64_t elements = in.plain->elements, most = in.staging ? elements : MIN(elements, PIECE_ELEMENTS);
  g_autofree char *data = g_try_malloc_n((gsize)most, (gsize)tutti_type_size(in.plain->type));
  if (!data)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "no memory for an input of %s", tutti_bytes_label(in.plain->bytes).text);
  for (int64_t first = 0; first < elements; first += most) {
    const int64_t count = MIN(most, elements - first);
    TUTTI_TRY(tutti_from_callback(producer(context, first, count, data)));
    TUTTI_TRY(count == elements ? store_all(backend, &in, data) : store_piece(backend, &in, first, count, data));
  }
  return NULL;
}

tutti_error *tutti_view_output(tutti_executable *executable, int output, int device, void *spare,
                               const void **out_data) {
  const tutti_backend *backend = executable->runtime->backend;
  g_auto(transfer) out = {0};
  TUTTI_TRY(tutti_within(
      begin(executable, executable->plan->outputs, executable->plan->output_count, output, device, &out), "output"));
  *out_data = out.is_plain && backend->has_host_memory ? out.address : spare;
  if (out.staging || !backend->has_host_memory)
    TUTTI_TRY(backend->ops->read(out.device, out.staging ? out.staging : spare, out.address, out.stored->bytes));
  if (!out.is_plain) tutti_eval_relayout(out.stored, out.staging ? out.staging : out.address, out.plain, spare);
  return NULL;
}

tutti_error *tutti_executable_read(tutti_executable *executable, int output, int device, void *data) {
  const void *view;
  TUTTI_TRY(tutti_view_output(executable, output, device, data, &view));
  const int64_t bytes = tutti_plan_output(executable->plan, output).bytes;
  if (view != data && bytes) memcpy(data, view, (size_t)bytes);
  return NULL;
}
