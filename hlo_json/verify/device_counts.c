/* Infers the replica and partition counts from the collectives, since most dumps do not state them. */
#include "hlo_json/readers.h"

/* Lower bounds on the device counts; 0 where the collectives imply none. */
typedef struct lower_bounds {
  int64_t replicas, partitions, devices;
  const tutti_instruction *first_collective;
} lower_bounds;

static int64_t ids_used(const tutti_groups *lists) {
  int64_t count = 0;
  for (int i = 0; lists && i < tutti_groups_total(lists); i++) count = MAX(count, lists->ids[i] + 1);
  return count;
}

/* The group size that the shapes imply, or 0. The instruction is not verified yet. */
static int64_t size_from_shapes(const tutti_instruction *instruction) {
  if (tutti_is_transfer(instruction)) return 0;
  const tutti_op op = instruction->collective->op;
  if (op == TUTTI_ALL_TO_ALL && instruction->collective->dimension < 0) return instruction->operand_count;
  const tutti_shape *result = tutti_result_shape(instruction);
  const tutti_shape *operand = instruction->operand_count ? instruction->operands[0]->shape : NULL;
  if (result && tutti_shape_is_tuple(result)) result = result->rank ? result->members[0] : NULL;
  if (!result || !operand || !result->elements || !operand->elements) return 0;
  if (op == TUTTI_ALL_GATHER) return result->elements / operand->elements;
  return op == TUTTI_REDUCE_SCATTER ? operand->elements / result->elements : 0;
}

static void raise_to(int64_t *count, int64_t min) { *count = MAX(*count, min); }

static void update_bounds(const tutti_instruction *instruction, GHashTable **seen, lower_bounds *lower_bounds) {
  const tutti_hlo_collective *collective =
      tutti_is_transfer(instruction) ? &instruction->transfer->permute : instruction->collective;
  const tutti_group_mode mode = tutti_collective_mode(collective);
  const tutti_groups *lists = collective->op == TUTTI_PERMUTE ? collective->pairs : collective->groups;
  const int64_t size = size_from_shapes(instruction);
  int64_t *counted = mode == TUTTI_FLATTENED_ID      ? &lower_bounds->devices
                     : mode == TUTTI_CROSS_PARTITION ? &lower_bounds->partitions
                                                     : &lower_bounds->replicas;
  if (!lower_bounds->first_collective) lower_bounds->first_collective = instruction;
  if (!lists) {
    raise_to(mode == TUTTI_CROSS_REPLICA_AND_PARTITION ? &lower_bounds->devices : counted, size);
    return;
  }
  if (g_hash_table_add(seen[mode], (void *)lists)) raise_to(counted, ids_used(lists));
  if (mode == TUTTI_CROSS_REPLICA_AND_PARTITION && tutti_group_size(lists, 0))
    raise_to(&lower_bounds->partitions, size / tutti_group_size(lists, 0));
}

static lower_bounds find_bounds(const tutti_module *module) {
  lower_bounds lower_bounds = {0};
  GHashTable *seen[TUTTI_FLATTENED_ID + 1];
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) seen[mode] = g_hash_table_new(NULL, NULL);
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++)
      if (tutti_is_collective(tutti_instruction_at(computation, i)) ||
          tutti_is_transfer(tutti_instruction_at(computation, i)))
        update_bounds(tutti_instruction_at(computation, i), seen, &lower_bounds);
  }
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) g_hash_table_unref(seen[mode]);
  return lower_bounds;
}

tutti_error *tutti_module_count_devices(tutti_module *module) {
  const tutti_grid stated = module->grid;
  const lower_bounds found = stated.replicas && stated.partitions ? (lower_bounds){0} : find_bounds(module);
  int64_t replicas = stated.replicas ? stated.replicas : found.replicas;
  int64_t partitions = stated.partitions ? stated.partitions : found.partitions;
  if (!replicas && !partitions && !found.devices && found.first_collective)
    return tutti_instruction_locate(
        found.first_collective, tutti_invalid("the program does not say how many devices it is for, and neither its "
                                              "groups nor its shapes tell; give --replicas and --partitions"));
  /* The SPMD partitioner writes global ids, so they count as partitions unless the partition count is known. */
  if (!replicas) replicas = stated.partitions ? MAX(found.devices / partitions, 1) : 1;
  if (!stated.partitions) partitions = MAX(MAX(partitions, found.devices / replicas), 1);
  if (replicas > TUTTI_MAX_DEVICES / partitions)
    return tutti_invalid("%s: %" PRId64 " replicas x %" PRId64 " partitions is more than the limit of 2^20 devices",
                         module->file, replicas, partitions);
  module->grid = (tutti_grid){(int)replicas, (int)partitions};
  module->grid_is_inferred = (!stated.replicas && replicas > 1) || (!stated.partitions && partitions > 1);
  return NULL;
}
