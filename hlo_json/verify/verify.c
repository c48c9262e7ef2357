/* The verifier's main loop, and its checks of groups and parameters. Shape inference is in infer.h. */
#include "hlo_json/opcode_spelling.h"
#include "hlo_json/readers.h"
#include "hlo_json/verify/async_chains.h"
#include "hlo_json/verify/infer.h"
#include "hlo_json/verify/unknown_attributes.h"

typedef struct verifier {
  tutti_module *module;
  GHashTable *opcodes;                                 /* Already checked for typos. */
  GHashTable *verified_groups[TUTTI_FLATTENED_ID + 1]; /* By mode: groups known to hold each id once. */
} verifier;

static const char *id_noun(tutti_group_mode mode) {
  return mode == TUTTI_FLATTENED_ID ? "device" : mode == TUTTI_CROSS_PARTITION ? "partition" : "replica";
}

static const char *mode_reason(tutti_group_mode mode) {
  static const char *const reasons[] = {"without a channel_id", "with a channel_id", "without use_global_device_ids",
                                        "with use_global_device_ids"};
  return reasons[mode];
}

tutti_error *tutti_check_group_ids(const tutti_groups *groups, tutti_group_mode mode, int id_count, bool must_cover) {
  g_autofree int *group_of = g_new0(int, id_count); /* Each id's group plus one, or 0. */
  for (int group = 0; group < groups->count; group++) {
    if (tutti_group_size(groups, group) == 0)
      return tutti_invalid("replica_groups[%d]: expected at least one id, found none", group);
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++) {
      const int id = tutti_group(groups, group)[rank];
      if (id >= id_count)
        return tutti_invalid("replica_groups[%d][%d]: expected 0..%d, found %d (%s these are %s ids)", group, rank,
                             id_count - 1, id, mode_reason(mode), id_noun(mode));
      if (group_of[id])
        return tutti_invalid("replica_groups[%d][%d]: expected each id once, found %d here and in group %d", group,
                             rank, id, group_of[id] - 1);
      group_of[id] = group + 1;
    }
  }
  for (int id = 0; must_cover && id < id_count; id++)
    if (!group_of[id])
      return tutti_invalid("replica_groups: expected all %d %ss, found %d, without %s %d", id_count, id_noun(mode),
                           tutti_groups_total(groups), id_noun(mode), id);
  return NULL;
}

/* XLA fixes the groups and shapes at compile time, so tutti cannot adapt a program to other device counts. */
static tutti_error *explain_counts(const tutti_module *module, const tutti_groups *groups, int id_count,
                                   tutti_error *error) {
  if (!error || !module->grid_is_overridden || tutti_groups_total(groups) == id_count) return error;
  g_autoptr(tutti_error) cause = error;
  return tutti_invalid("%s; the groups are fixed when XLA compiles, so another device count needs a new dump",
                       tutti_error_message(cause));
}

/* Returns the name of an attribute that this collective cannot have, or NULL. */
static const char *misplaced_attribute(const tutti_instruction *instruction) {
  const tutti_hlo_collective *collective = instruction->collective;
  const tutti_op op = collective->op;
  if (collective->use_global_device_ids && !tutti_takes_global_ids(op)) return "use_global_device_ids";
  if (collective->groups && op == TUTTI_PERMUTE) return "replica_groups";
  if (collective->pairs && op != TUTTI_PERMUTE) return "source_target_pairs";
  if (collective->dimension >= 0 && (tutti_op_is_elementwise(op) || op == TUTTI_PERMUTE)) return "dimensions";
  if (collective->has_dynamic_root && !tutti_op_has_root(op)) return "has_dynamic_root";
  if (op > TUTTI_ALL_TO_ALL && op != TUTTI_REDUCE && tutti_instruction_attribute(instruction, "constrain_layout"))
    return "constrain_layout";
  if (!tutti_op_reduces(op) && tutti_instruction_callee(instruction, "to_apply")) return "to_apply";
  return tutti_instruction_attribute(instruction, "slice_sizes") ? "slice_sizes" : NULL;
}

/* XLA derives the mode from channel_id and use_global_device_ids, so a stated mode must agree with them. Protobuf does
 * not tell its default from an absent field, and the enumerators' numbers have changed between versions. */
static tutti_error *check_stated_mode(const tutti_instruction *instruction, tutti_group_mode mode) {
  static const char prefix[] = "COLLECTIVE_OP_GROUP_MODE_";
  g_autofree char *text = tutti_attribute_text(tutti_instruction_attribute(instruction, "mode"));
  g_autofree char *field = tutti_attribute_text(tutti_instruction_attribute(instruction, "collective_op_group_mode"));
  const char *name = !field ? text : g_str_has_prefix(field, prefix) ? field + strlen(prefix) : field;
  if (!name || (field && (g_ascii_isdigit(*name) ||
                          g_strv_contains((const char *[]){"UNSPECIFIED", "CROSS_REPLICA", NULL}, name))))
    return NULL;
  int stated;
  TUTTI_TRY(tutti_find_spelling("mode", tutti_group_mode_names, name, &stated));
  if (stated == (int)mode) return NULL;
  return tutti_invalid("mode: expected %s, which is the mode %s, found %s", tutti_group_mode_name(mode),
                       mode_reason(mode), tutti_group_mode_names[stated]);
}

static tutti_error *check_participants(verifier *verifier, const tutti_instruction *instruction) {
  const tutti_hlo_collective *collective = instruction->collective;
  const tutti_groups *groups = collective->groups;
  const tutti_op op = collective->op;
  const tutti_group_mode mode = tutti_collective_mode(collective);
  const int id_count = tutti_mode_id_count(mode, verifier->module->grid);
  const char *misplaced = misplaced_attribute(instruction);
  if (misplaced) return tutti_invalid("%s has no attribute %s", instruction->opcode, misplaced);
  if (collective->use_global_device_ids && !collective->has_channel)
    return tutti_invalid("use_global_device_ids: expected a channel_id beside it, found none");
  TUTTI_TRY(check_stated_mode(instruction, mode));
  if (op == TUTTI_PERMUTE)
    return collective->pairs ? tutti_pairs_check(collective->pairs, id_count, "source_target_pairs", id_noun(mode))
                             : tutti_invalid("expected the attribute source_target_pairs, found none");
  if (!groups)
    return mode == TUTTI_FLATTENED_ID
               ? tutti_invalid("replica_groups: expected explicit groups with use_global_device_ids, found none")
               : NULL;
  if (tutti_op_has_root(op)) return tutti_check_group_ids(groups, mode, id_count, false);
  if (g_hash_table_add(verifier->verified_groups[mode], (void *)groups))
    TUTTI_TRY(explain_counts(verifier->module, groups, id_count, tutti_check_group_ids(groups, mode, id_count, true)));
  if (op == TUTTI_ALL_REDUCE || tutti_groups_are_even(groups)) return NULL;
  int other = 1;
  while (tutti_group_size(groups, other) == tutti_group_size(groups, 0)) other++;
  return tutti_invalid(
      "replica_groups[%d]: expected %d ids as in the first group, found %d (only all-reduce, broadcast and reduce take "
      "uneven "
      "groups)",
      other, tutti_group_size(groups, 0), tutti_group_size(groups, other));
}

/* A pred reducer can reduce only pred operands, so any other operand type is preferred. */
static tutti_type reducer_type(const tutti_instruction *user) {
  const bool has_roots = tutti_is_collective(user) && user->collective->has_dynamic_root;
  for (int i = 0; i < user->operand_count - has_roots; i++) {
    const tutti_shape *operand = user->operands[i]->shape;
    if (tutti_shape_is_array(operand) && operand->type != TUTTI_PRED) return operand->type;
  }
  return TUTTI_PRED;
}

static void add_reducer(tutti_module *module, tutti_instruction *user) {
  const tutti_shape *scalar = tutti_shape_scalar(module->arena, reducer_type(user));
  tutti_computation *reducer = tutti_module_add(module, tutti_opcode_name(user->reducer));
  reducer->parameter_count = 2;
  reducer->parameters = tutti_arena_new(module->arena, tutti_instruction *, 2);
  for (int i = 0; i < 2; i++) {
    reducer->parameters[i] = tutti_computation_add(reducer, i ? "y" : "x", "parameter");
    reducer->parameters[i]->number = i;
    reducer->parameters[i]->shape = scalar;
  }
  reducer->root = tutti_computation_add(reducer, "z", reducer->name);
  reducer->root->shape = scalar;
  tutti_instruction_set_operands(reducer->root, (void **)reducer->parameters, 2);
  tutti_instruction_add_callee(user, "to_apply", reducer);
}

/* After its operands and its result, a start's tuple may hold whatever state the back end keeps. */
static tutti_error *check_start_shape(const tutti_instruction *start, const tutti_shape *expected) {
  const tutti_shape *found = start->shape;
  if (found == tutti_result_shape(start) || !tutti_result_shape(start))
    return tutti_expect_shape("shape", expected, found);
  TUTTI_TRY(tutti_expect_shape("the operands in its shape", expected->members[0], found->members[0]));
  return tutti_expect_shape("the result in its shape", expected->members[1], found->members[1]);
}

static tutti_error *check_instruction(verifier *verifier, tutti_instruction *instruction) {
  if (!instruction->code && g_hash_table_add(verifier->opcodes, (void *)instruction->opcode))
    TUTTI_TRY(tutti_check_opcode_spelling(instruction));
  if (instruction->reducer) add_reducer(verifier->module, instruction);
  /* The in-place permute writes slices of an operand at run-time offsets. tutti does not plan it as a collective. */
  if (tutti_is_collective(instruction) && instruction->collective->op == TUTTI_PERMUTE &&
      tutti_instruction_attribute(instruction, "slice_sizes"))
    instruction->kind = tutti_is_start(instruction) ? TUTTI_HLO_ASYNC_START : TUTTI_HLO_OTHER;
  if (tutti_is_collective(instruction)) TUTTI_TRY(check_participants(verifier, instruction));
  if (tutti_is_transfer(instruction)) {
    const tutti_group_mode mode = tutti_collective_mode(&instruction->transfer->permute);
    TUTTI_TRY(tutti_pairs_check(instruction->transfer->permute.pairs, tutti_mode_id_count(mode, verifier->module->grid),
                                "source_target_pairs", id_noun(mode)));
  }
  const tutti_shape *expected;
  TUTTI_TRY(tutti_infer_shape(instruction, &expected));
  if (expected && tutti_is_start(instruction)) TUTTI_TRY(tutti_wrap_start_shape(instruction, expected, &expected));
  if (!instruction->shape) instruction->shape = expected;
  if (!instruction->shape)
    return tutti_invalid("expected a shape, since that of this %s cannot be inferred; found none", instruction->opcode);
  if (!tutti_is_start(instruction)) return expected ? tutti_expect_shape("shape", expected, instruction->shape) : NULL;
  if (expected) return check_start_shape(instruction, expected);
  return tutti_result_shape(instruction) ? NULL
                                         : tutti_invalid("shape: expected a tuple of the operands and the result");
}

static tutti_error *number_parameters(tutti_computation *computation) {
  int count = 0;
  for (guint i = 0; i < computation->instructions->len; i++)
    count += tutti_instruction_at(computation, i)->kind == TUTTI_HLO_PARAMETER;
  computation->parameter_count = count;
  computation->parameters = tutti_arena_new(computation->module->arena, tutti_instruction *, (size_t)count);
  for (guint i = 0; i < computation->instructions->len; i++) {
    tutti_instruction *parameter = tutti_instruction_at(computation, i);
    if (parameter->kind != TUTTI_HLO_PARAMETER) continue;
    const int number = parameter->number;
    if (number >= count)
      return tutti_instruction_locate(
          parameter, tutti_invalid("expected a parameter number in 0..%d, found %d", count - 1, number));
    if (computation->parameters[number])
      return tutti_instruction_locate(parameter,
                                      tutti_invalid("expected a new parameter number, found %d, which %s has", number,
                                                    computation->parameters[number]->name));
    computation->parameters[number] = parameter;
  }
  return NULL;
}

static tutti_error *check_computation(verifier *verifier, tutti_computation *computation) {
  TUTTI_TRY(number_parameters(computation));
  for (guint i = 0; i < computation->instructions->len; i++) {
    tutti_instruction *instruction = tutti_instruction_at(computation, i);
    TUTTI_TRY(tutti_instruction_locate(
        instruction, tutti_append_unknown_attributes(instruction, check_instruction(verifier, instruction))));
  }
  return NULL;
}

tutti_error *tutti_module_verify(tutti_module *module) {
  g_autoptr(GHashTable) opcodes = g_hash_table_new(NULL, NULL);
  verifier verifier = {.module = module, .opcodes = opcodes};
  for (size_t mode = 0; mode < G_N_ELEMENTS(verifier.verified_groups); mode++)
    verifier.verified_groups[mode] = g_hash_table_new(NULL, NULL);
  tutti_module_find_loops(module);
  tutti_error *error = NULL;
  const guint written = module->computations->len;
  for (guint i = 0; !error && i < written; i++) error = check_computation(&verifier, module->computations->pdata[i]);
  for (size_t mode = 0; mode < G_N_ELEMENTS(verifier.verified_groups); mode++)
    g_hash_table_unref(verifier.verified_groups[mode]);
  if (!error) error = tutti_check_async_chains(module);
  return error || written == module->computations->len
             ? error
             : tutti_module_sort(module); /* Sorts the added reducers first. */
}
