/* Most dumps do not say how many devices they are for, but their collectives do. */
#include "hlo_json/readers.h"

/* The least counts that the collectives need; 0 where they say nothing. */
typedef struct evidence {
  int64_t replicas, partitions, devices;
  const tutti_instruction *first_collective;
} evidence;

static int64_t ids_used(const tutti_groups *lists) {
  int64_t count = 0;
  for (int i = 0; lists && i < tutti_groups_total(lists); i++) count = MAX(count, lists->ids[i] + 1);
  return count;
}

/* The size of a group as the shapes tell it, or 0. The instruction is not verified yet. */
static int64_t size_from_shapes(const tutti_instruction *instruction) {
  if (tutti_is_transfer(instruction)) return 0;
  const tutti_op op = instruction->collective->op;
  if (op == TUTTI_ALL_TO_ALL && instruction->collective->dimension < 0) return instruction->operand_count;
  const tutti_shape *result = tutti_final_shape(instruction);
  const tutti_shape *operand = instruction->operand_count ? instruction->operands[0]->shape : NULL;
  if (result && tutti_shape_is_tuple(result)) result = result->rank ? result->members[0] : NULL;
  if (!result || !operand || !result->elements || !operand->elements) return 0;
  if (op == TUTTI_ALL_GATHER) return result->elements / operand->elements;
  return op == TUTTI_REDUCE_SCATTER ? operand->elements / result->elements : 0;
}

static void raise_to(int64_t *count, int64_t least) { *count = MAX(*count, least); }

static void gather_evidence(const tutti_instruction *instruction, GHashTable **seen, evidence *evidence) {
  const tutti_hlo_collective *collective =
      tutti_is_transfer(instruction) ? &instruction->transfer->route : instruction->collective;
  const tutti_group_mode mode = tutti_collective_mode(collective);
  const tutti_groups *lists = collective->op == TUTTI_PERMUTE ? collective->pairs : collective->groups;
  const int64_t size = size_from_shapes(instruction);
  int64_t *counted = mode == TUTTI_FLATTENED_ID      ? &evidence->devices
                     : mode == TUTTI_CROSS_PARTITION ? &evidence->partitions
                                                     : &evidence->replicas;
  if (!evidence->first_collective) evidence->first_collective = instruction;
  if (!lists) {
    raise_to(mode == TUTTI_CROSS_REPLICA_AND_PARTITION ? &evidence->devices : counted, size);
    return;
  }
  if (g_hash_table_add(seen[mode], (void *)lists)) raise_to(counted, ids_used(lists));
  if (mode == TUTTI_CROSS_REPLICA_AND_PARTITION && tutti_group_size(lists, 0))
    raise_to(&evidence->partitions, size / tutti_group_size(lists, 0));
}

static evidence find_evidence(const tutti_module *module) {
  evidence evidence = {0};
  GHashTable *seen[TUTTI_FLATTENED_ID + 1];
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) seen[mode] = g_hash_table_new(NULL, NULL);
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++)
      if (tutti_is_collective(tutti_instruction_at(computation, i)) ||
          tutti_is_transfer(tutti_instruction_at(computation, i)))
        gather_evidence(tutti_instruction_at(computation, i), seen, &evidence);
  }
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) g_hash_table_unref(seen[mode]);
  return evidence;
}

tutti_error *tutti_module_count_devices(tutti_module *module) {
  const tutti_grid stated = module->grid;
  const evidence found = stated.replicas && stated.partitions ? (evidence){0} : find_evidence(module);
  int64_t replicas = stated.replicas ? stated.replicas : found.replicas;
  int64_t partitions = stated.partitions ? stated.partitions : found.partitions;
  if (!replicas && !partitions && !found.devices && found.first_collective)
    return tutti_instruction_locate(
        found.first_collective, tutti_invalid("the program does not say how many devices it is for, and neither its "
                                              "groups nor its shapes tell; give --replicas and --partitions"));
  /* Global ids are what the SPMD partitioner writes, so they imply partitions unless those are known. */
  if (!replicas) replicas = stated.partitions ? MAX(found.devices / partitions, 1) : 1;
  if (!stated.partitions) partitions = MAX(MAX(partitions, found.devices / replicas), 1);
  if (replicas > TUTTI_MAX_DEVICES / partitions)
    return tutti_invalid("%s: %" PRId64 " replicas x %" PRId64 " partitions is more than the limit of 2^20 devices",
                         module->file, replicas, partitions);
  module->grid = (tutti_grid){(int)replicas, (int)partitions};
  module->grid_is_inferred = (!stated.replicas && replicas > 1) || (!stated.partitions && partitions > 1);
  return NULL;
}
