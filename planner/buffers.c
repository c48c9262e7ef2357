/* From the emitter's buffers to allocations. A result is made right in its output wherever it can be. */
#include "planner/emitter.h"

enum { ALIGNMENT = 64, NOT_A_PORT = -1 };

typedef struct assigner {
  tutti_emitter *emitter;
  GArray *allocations;
  GHashTable *allocation_of; /* A port's buffer to its allocation, plus one. */
} assigner;

static int port_allocation(const assigner *assigner, int buffer) {
  return GPOINTER_TO_INT(g_hash_table_lookup(assigner->allocation_of, GINT_TO_POINTER(buffer))) - 1;
}

static int64_t buffer_size(const assigner *assigner, int buffer) {
  return g_array_index(assigner->emitter->buffer_sizes, int64_t, buffer);
}

static tutti_port add_port(const assigner *assigner, tutti_value value) {
  g_array_append_val(assigner->allocations, value.slice.size);
  g_hash_table_insert(assigner->allocation_of, GINT_TO_POINTER(value.slice.allocation),
                      GUINT_TO_POINTER(assigner->allocations->len));
  return (tutti_port){tutti_shape_clone(assigner->emitter->plan->arena, value.shape),
                      (int)assigner->allocations->len - 1};
}

static tutti_port add_output(const assigner *assigner, tutti_value result, const tutti_shape *shape) {
  result = tutti_emit_in_layout(assigner->emitter, result, shape);
  const int buffer = result.slice.allocation;
  const bool can_take_over =
      port_allocation(assigner, buffer) == NOT_A_PORT && result.slice.size == buffer_size(assigner, buffer);
  return add_port(assigner, can_take_over ? result : tutti_emit_copy(assigner->emitter, result, shape));
}

static void relocate(tutti_slice *slices, int count, const tutti_slice *homes) {
  for (tutti_slice *slice = slices; slice < slices + count; slice++) {
    slice->offset += homes[slice->allocation].offset;
    slice->allocation = homes[slice->allocation].allocation;
  }
}

static tutti_error *place_temporaries(const assigner *assigner) {
  const tutti_emitter *emitter = assigner->emitter;
  g_autofree tutti_slice *homes = g_new0(tutti_slice, emitter->buffer_sizes->len + 1);
  int64_t end = 0;
  bool is_needed = false;
  for (int buffer = 0; buffer < (int)emitter->buffer_sizes->len; buffer++) {
    homes[buffer].allocation = port_allocation(assigner, buffer);
    if (homes[buffer].allocation != NOT_A_PORT) continue;
    const int64_t offset = (end + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, size = buffer_size(assigner, buffer);
    if (size > TUTTI_MAX_SHAPE_BYTES - offset)
      return tutti_invalid("the temporaries of one device are larger than the limit of 2^62 bytes");
    homes[buffer] = (tutti_slice){(int)assigner->allocations->len, offset, size};
    end = offset + size;
    is_needed = true;
  }
  if (is_needed) g_array_append_val(assigner->allocations, end);
  for (guint i = 0; i < emitter->thunks->len; i++) {
    const tutti_thunk *thunk = &g_array_index(emitter->thunks, tutti_thunk, i);
    relocate(thunk->inputs, thunk->input_count, homes);
    relocate(thunk->outputs, thunk->output_count, homes);
  }
  return NULL;
}

tutti_error *tutti_assign_buffers(tutti_emitter *emitter, const tutti_value *inputs, int input_count,
                                  const tutti_value *results, const tutti_shape *result_shape) {
  tutti_plan *plan = emitter->plan;
  g_autoptr(GArray) allocations = g_array_new(FALSE, FALSE, sizeof(int64_t));
  g_autoptr(GHashTable) allocation_of = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  const assigner assigner = {emitter, allocations, allocation_of};
  tutti_shape_collect_leaves(result_shape, shapes);
  tutti_port *ports = tutti_arena_new(plan->arena, tutti_port, (size_t)input_count + shapes->len);
  for (int i = 0; i < input_count; i++) ports[i] = add_port(&assigner, inputs[i]);
  for (guint i = 0; i < shapes->len; i++)
    ports[(guint)input_count + i] = add_output(&assigner, results[i], shapes->pdata[i]);
  TUTTI_TRY(place_temporaries(&assigner));
  plan->input_count = input_count;
  plan->inputs = ports;
  plan->output_count = (int)shapes->len;
  plan->outputs = ports + input_count;
  plan->allocation_count = (int)allocations->len;
  plan->allocations = tutti_arena_keep(plan->arena, allocations);
  return NULL;
}
