/* Reads and writes tracked buffers, which feed predicates. A slice may cover only a part of a tracked buffer. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

const tutti_classes *tutti_classes_by_ids(tutti_interpreter *interp, bool by_replica, bool by_partition) {
  if (by_replica == by_partition) return by_replica ? interp->classes->each : interp->classes->one;
  const int partitions = interp->plan->grid.partitions;
  g_autofree uint64_t *labels = g_new(uint64_t, interp->classes->devices);
  for (int device = 0; device < interp->classes->devices; device++)
    labels[device] = (uint64_t)(by_replica ? device / partitions : device % partitions);
  return tutti_classes_by(interp->classes, labels);
}

void tutti_tracked_init(tutti_interpreter *interp) {
  const tutti_plan *plan = interp->plan;
  g_autofree const tutti_port **input_in = g_new0(const tutti_port *, plan->allocation_count + 1);
  for (const tutti_port *port = plan->inputs; port < plan->inputs + plan->input_count; port++)
    if (port->allocation != TUTTI_UNUSED_PORT) input_in[port->allocation] = port;
  for (int i = 0; i < interp->control_slice.tracked_count; i++) {
    const tutti_tracked_buffer tracked = interp->control_slice.tracked_buffers[i];
    const tutti_port *port = input_in[tracked.allocation];
    if (!port) {
      interp->values[i] =
          tutti_value_uniform(interp->value_store, tutti_intern_bytes(interp->value_store, NULL, tracked.size));
      continue;
    }
    const tutti_classes *classes =
        tutti_classes_by_ids(interp, !port->replication.across_replicas, !port->replication.across_partitions);
    interp->trace->replicated_inputs += classes != interp->classes->each;
    interp->values[i] = tutti_value_unknown(interp->value_store, classes);
  }
}

typedef struct part {
  int64_t offset, size, whole_size;
} part;

static void extract(const void *context, G_GNUC_UNUSED int device, const char *const *inputs, char *const *outputs) {
  const part *part = context;
  memcpy(outputs[0], inputs[0] + part->offset, (size_t)part->size);
}

static void splice(const void *context, G_GNUC_UNUSED int device, const char *const *inputs, char *const *outputs) {
  const part *part = context;
  memcpy(outputs[0], inputs[0], (size_t)part->whole_size);
  memcpy(outputs[0] + part->offset, inputs[1], (size_t)part->size);
}

static part part_of(const tutti_interpreter *interp, int tracked, tutti_slice slice) {
  const tutti_tracked_buffer whole = interp->control_slice.tracked_buffers[tracked];
  return (part){slice.offset - whole.offset, slice.size, whole.size};
}

const tutti_abstract_value *tutti_tracked_read(tutti_interpreter *interp, tutti_slice slice) {
  const int tracked = interp->control_slice.tracked_index_of[slice.buffer] - 1;
  const part part = part_of(interp, tracked, slice);
  const tutti_abstract_value *value = interp->values[tracked];
  if (part.size < part.whole_size)
    tutti_value_apply(interp->value_store, &(tutti_function){extract, &part, 1, 1, .output_sizes = &part.size},
                      &interp->values[tracked], &value);
  return value;
}

void tutti_tracked_write(tutti_interpreter *interp, tutti_slice slice, const tutti_abstract_value *value) {
  const int tracked = interp->control_slice.tracked_index_of[slice.buffer] - 1;
  if (tracked < 0) return;
  const part part = part_of(interp, tracked, slice);
  if (part.size < part.whole_size)
    tutti_value_apply(interp->value_store, &(tutti_function){splice, &part, 2, 1, .output_sizes = &part.whole_size},
                      (const tutti_abstract_value *[]){interp->values[tracked], value}, &value);
  interp->values[tracked] = value;
}

const tutti_abstract_value **tutti_tracked_copy(const tutti_interpreter *interp) {
  return g_memdup2(interp->values, ((gsize)interp->control_slice.tracked_count + 1) * sizeof(void *));
}

void tutti_tracked_restore(tutti_interpreter *interp, const tutti_abstract_value *const *values) {
  memcpy(interp->values, values, (size_t)interp->control_slice.tracked_count * sizeof(void *));
  interp->classes->work += interp->control_slice.tracked_count / 4;
}

void tutti_tracked_save(tutti_interpreter *interp, const tutti_abstract_value *where,
                        const tutti_abstract_value ***saved) {
  for (int i = 0; *saved && i < interp->control_slice.tracked_count; i++)
    (*saved)[i] = tutti_value_select(interp->value_store, where, interp->values[i], (*saved)[i]);
  if (!*saved) *saved = tutti_tracked_copy(interp);
  interp->classes->work += interp->control_slice.tracked_count / 4;
}
