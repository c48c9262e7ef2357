/* Estimates the instructions, tuple members, group ids and memory that planning would need. */
#include "planner/analysis/expansion.h"

#include "base/machine.h"

/* The memory that planning takes for each, as measured and rounded up. The optimizer keeps several versions of the
 * plan. */
enum { VALUE_BYTES = 96, THUNK_BYTES = 384, GROUP_ID_BYTES = 12, OPTIMIZER_VERSIONS = 4 };
/* A constant is in the module and in the plan. Saving or loading the plan adds its base64 twice, once in text that
 * doubles as it grows. */
enum { CONSTANT_COPIES = 6 };

/* The totals for a computation and its callees. They are doubles so that they cannot overflow. */
typedef struct expansion {
  double instructions, tuple_members;
  double thunk_bytes, data_bytes;
} expansion;

static double members_of(const tutti_shape *shape) { return tutti_shape_is_tuple(shape) ? (double)shape->elements : 0; }

/* A saved plan repeats the name and attributes for each thunk, in a string whose capacity doubles as it grows. */
static double text_bytes(const tutti_instruction *instruction) {
  size_t length = strlen(instruction->name);
  for (int i = 0; i < instruction->attribute_count; i++) length += instruction->attributes[i].value.length;
  return 2 * (double)length;
}

static void add_instruction(const tutti_instruction *instruction, expansion *sum) {
  const tutti_shape *shape = instruction->shape;
  sum->instructions++;
  sum->thunk_bytes += VALUE_BYTES;
  if (instruction->kind == TUTTI_HLO_PARAMETER || instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT) return;
  int64_t operand_leaves = instruction->predecessor_count;
  for (int i = 0; i < instruction->operand_count + instruction->predecessor_count; i++)
    operand_leaves += instruction->operands[i]->shape->leaves;
  sum->thunk_bytes += VALUE_BYTES * (double)operand_leaves;
  if (instruction->kind == TUTTI_HLO_TUPLE) return;
  for (int i = 0; i < instruction->operand_count; i++)
    sum->tuple_members += members_of(instruction->operands[i]->shape);
  sum->tuple_members += members_of(shape);
  sum->thunk_bytes += THUNK_BYTES * (instruction->code == TUTTI_OPCODE_CALL ? 0.5 : MAX(shape->leaves, 1));
  sum->data_bytes += text_bytes(instruction);
  if (tutti_shape_is_array(shape) && !tutti_shape_is_row_major(shape)) sum->data_bytes += sizeof(tutti_transpose);
  for (int i = 0; instruction->kind == TUTTI_HLO_CONSTANT && i < shape->leaves; i++)
    sum->data_bytes +=
        instruction->literals[i].data ? CONSTANT_COPIES * (double)instruction->literals[i].shape->bytes : 0;
}

/* The body of a plain fusion or a reducer is not inlined. It becomes one graph, which its callers share. */
static void add_callee(const tutti_call_graph_info *call_graph, const tutti_instruction *caller, int callee,
                       const expansion *all, expansion *sum, bool *is_graph) {
  const bool is_inlined = call_graph->needs_thunks[callee] || caller->kind == TUTTI_HLO_ASYNC_START ||
                          caller->code == TUTTI_OPCODE_CALL || caller->code == TUTTI_OPCODE_WHILE ||
                          caller->code == TUTTI_OPCODE_CONDITIONAL;
  sum->instructions += all[callee].instructions;
  is_graph[callee] |= !is_inlined;
  if (!is_inlined) return;
  sum->tuple_members += all[callee].tuple_members;
  sum->thunk_bytes += all[callee].thunk_bytes;
  sum->data_bytes += all[callee].data_bytes;
}

/* A group of replicas expands to one group per partition, and vice versa. `seen` has a set for each mode. */
static double devices_in_new_groups(const tutti_instruction *instruction, GHashTable **seen) {
  const tutti_hlo_collective *collective = tutti_is_collective(instruction) ? instruction->collective
                                           : tutti_is_transfer(instruction) ? &instruction->transfer->permute
                                                                            : NULL;
  if (!collective) return 0;
  const tutti_grid grid = instruction->parent->module->grid;
  const tutti_group_mode mode = tutti_collective_mode(collective);
  if (!g_hash_table_add(seen[mode], (void *)collective->groups)) return 0;
  const int ids = tutti_mode_id_count(mode, grid), devices_per_id = tutti_grid_size(grid) / ids;
  return (double)(collective->groups ? tutti_groups_total(collective->groups) : ids) * devices_per_id;
}

static expansion add_up(const tutti_module *module, const tutti_call_graph_info *call_graph, double *out_group_ids) {
  g_autofree expansion *all = g_new0(expansion, module->computations->len);
  g_autofree bool *is_graph = g_new0(bool, module->computations->len);
  GHashTable *seen[TUTTI_FLATTENED_ID + 1];
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) seen[mode] = g_hash_table_new(NULL, NULL);
  *out_group_ids = 0;
  for (int c = 0; c <= module->entry->index; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *instruction = tutti_instruction_at(computation, i);
      add_instruction(instruction, &all[c]);
      for (int k = 0; k < instruction->callee_count; k++)
        add_callee(call_graph, instruction, instruction->callees[k].computation->index, all, &all[c], is_graph);
      *out_group_ids += devices_in_new_groups(instruction, seen);
    }
  }
  expansion sum = all[module->entry->index];
  for (int c = 0; c < module->entry->index; c++) sum.data_bytes += is_graph[c] ? all[c].data_bytes : 0;
  for (size_t mode = 0; mode < G_N_ELEMENTS(seen); mode++) g_hash_table_unref(seen[mode]);
  return sum;
}

tutti_error *tutti_check_expansion(const tutti_module *module, const tutti_call_graph_info *call_graph,
                                   bool optimizes) {
  double group_ids;
  const expansion sum = add_up(module, call_graph, &group_ids);
  if (sum.instructions > TUTTI_MAX_INSTRUCTIONS)
    return tutti_invalid("with its calls inlined, the program has more than the limit of 2^24 instructions");
  if (sum.tuple_members > TUTTI_MAX_MOVED_MEMBERS)
    return tutti_invalid("with its calls inlined, the program passes on more than the limit of 2^26 tuple members");
  if (group_ids > TUTTI_MAX_GROUP_IDS)
    return tutti_invalid("as devices, the distinct groups hold more than the limit of 2^26 ids in all");
  double ports = module->entry->root->shape->leaves;
  for (int i = 0; i < module->entry->parameter_count; i++) ports += module->entry->parameters[i]->shape->leaves;
  const double version = sum.thunk_bytes + THUNK_BYTES * ports + GROUP_ID_BYTES * group_ids;
  return tutti_check_memory(optimizes ? "with its calls, tuples and groups expanded, optimizing the program"
                                      : "with its calls, tuples and groups expanded, the program",
                            version * (optimizes ? OPTIMIZER_VERSIONS : 1) + sum.data_bytes);
}
