/* The values of the buffers that feed predicates. A slice may be a part of one. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

const tutti_classes *tutti_classes_by_ids(tutti_follower *follower, bool by_replica, bool by_partition) {
  if (by_replica == by_partition) return by_replica ? follower->classes->each : follower->classes->one;
  const int partitions = follower->plan->grid.partitions;
  g_autofree uint64_t *labels = g_new(uint64_t, follower->classes->devices);
  for (int device = 0; device < follower->classes->devices; device++)
    labels[device] = (uint64_t)(by_replica ? device / partitions : device % partitions);
  return tutti_classes_by(follower->classes, labels);
}

void tutti_cells_begin(tutti_follower *follower) {
  const tutti_plan *plan = follower->plan;
  g_autofree const tutti_port **input_in = g_new0(const tutti_port *, plan->allocation_count + 1);
  for (const tutti_port *port = plan->inputs; port < plan->inputs + plan->input_count; port++)
    if (port->allocation != TUTTI_UNUSED_PORT) input_in[port->allocation] = port;
  for (int i = 0; i < follower->relevance.cell_count; i++) {
    const tutti_cell cell = follower->relevance.cells[i];
    const tutti_port *port = input_in[cell.allocation];
    if (!port) {
      follower->values[i] = tutti_spread_uniform(follower->spreads, tutti_datum_of(follower->spreads, NULL, cell.size));
      continue;
    }
    const tutti_classes *classes =
        tutti_classes_by_ids(follower, !port->replication.across_replicas, !port->replication.across_partitions);
    follower->trace->shared_inputs += classes != follower->classes->each;
    follower->values[i] = tutti_spread_unknown(follower->spreads, classes);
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

static part part_of(const tutti_follower *follower, int cell, tutti_slice slice) {
  const tutti_cell whole = follower->relevance.cells[cell];
  return (part){slice.offset - whole.offset, slice.size, whole.size};
}

const tutti_spread *tutti_cell_read(tutti_follower *follower, tutti_slice slice) {
  const int cell = follower->relevance.cell_of[slice.buffer] - 1;
  const part part = part_of(follower, cell, slice);
  const tutti_spread *value = follower->values[cell];
  if (part.size < part.whole_size)
    tutti_spread_apply(follower->spreads, &(tutti_function){extract, &part, 1, 1, .output_sizes = &part.size},
                       &follower->values[cell], &value);
  return value;
}

void tutti_cell_write(tutti_follower *follower, tutti_slice slice, const tutti_spread *value) {
  const int cell = follower->relevance.cell_of[slice.buffer] - 1;
  if (cell < 0) return;
  const part part = part_of(follower, cell, slice);
  if (part.size < part.whole_size)
    tutti_spread_apply(follower->spreads, &(tutti_function){splice, &part, 2, 1, .output_sizes = &part.whole_size},
                       (const tutti_spread *[]){follower->values[cell], value}, &value);
  follower->values[cell] = value;
}

const tutti_spread **tutti_cells_copy(const tutti_follower *follower) {
  return g_memdup2(follower->values, ((gsize)follower->relevance.cell_count + 1) * sizeof(void *));
}

void tutti_cells_restore(tutti_follower *follower, const tutti_spread *const *values) {
  memcpy(follower->values, values, (size_t)follower->relevance.cell_count * sizeof(void *));
  follower->classes->work += follower->relevance.cell_count / 4;
}

void tutti_cells_save(tutti_follower *follower, const tutti_spread *where, const tutti_spread ***saved) {
  for (int i = 0; *saved && i < follower->relevance.cell_count; i++)
    (*saved)[i] = tutti_spread_choose(follower->spreads, where, follower->values[i], (*saved)[i]);
  if (!*saved) *saved = tutti_cells_copy(follower);
  follower->classes->work += follower->relevance.cell_count / 4;
}
