/* Splits -start, -update and -done off opcode strings, and matches the rest against the opcode table. */
#include "hlo_json/opcode_spelling.h"

#include <string.h>

#include "base/names.h"

/* clang-format off */
const char *const tutti_callee_roles[] = {
    "to_apply", "calls", "body", "condition", "true_computation", "false_computation", "branch_computations",
    "called_computations", "select", "scatter", NULL};
/* clang-format on */

static const tutti_hlo_kind plain_kinds[TUTTI_OPCODE_COUNT] = {
    [TUTTI_OPCODE_PARAMETER] = TUTTI_HLO_PARAMETER,
    [TUTTI_OPCODE_CONSTANT] = TUTTI_HLO_CONSTANT,
    [TUTTI_OPCODE_TUPLE] = TUTTI_HLO_TUPLE,
    [TUTTI_OPCODE_GET_TUPLE_ELEMENT] = TUTTI_HLO_GET_TUPLE_ELEMENT,
    [TUTTI_OPCODE_COPY] = TUTTI_HLO_COPY,
    [TUTTI_OPCODE_RESHAPE] = TUTTI_HLO_RESHAPE,
    [TUTTI_OPCODE_BITCAST] = TUTTI_HLO_BITCAST,
    [TUTTI_OPCODE_REPLICA_ID] = TUTTI_HLO_REPLICA_ID,
    [TUTTI_OPCODE_PARTITION_ID] = TUTTI_HLO_PARTITION_ID};
static const char *const async_suffixes[] = {"-start", "-update", "-done", NULL};

enum { START, UPDATE, DONE, MAX_OPCODE_LENGTH = 64 };

/* Returns the index of the opcode's suffix, or -1. Writes the rest of the opcode to `base`. */
static int split_suffix(const char *opcode, char *base) {
  const char *dash = strrchr(opcode, '-');
  const int suffix = dash && dash - opcode < MAX_OPCODE_LENGTH ? tutti_name_index(async_suffixes, dash) : -1;
  g_strlcpy(base, opcode, suffix < 0 ? MAX_OPCODE_LENGTH : (gsize)(dash - opcode) + 1);
  return suffix;
}

tutti_opcode tutti_opcode_stem(const char *opcode) {
  char base[MAX_OPCODE_LENGTH];
  split_suffix(opcode, base);
  return tutti_opcode_named(base);
}

tutti_hlo_kind tutti_opcode_classify(const char *opcode, tutti_op *out_op) {
  const tutti_hlo_kind plain = plain_kinds[tutti_opcode_named(opcode)];
  if (plain != TUTTI_HLO_OTHER) return plain;
  char base[MAX_OPCODE_LENGTH];
  const int suffix = split_suffix(opcode, base), op = tutti_name_index(tutti_op_names, base);
  *out_op = (tutti_op)MAX(op, 0);
  if (suffix < 0) return op < 0 ? TUTTI_HLO_OTHER : TUTTI_HLO_COLLECTIVE;
  const tutti_opcode stem = tutti_opcode_named(base);
  /* Their starts and dones do not follow async-start's shapes and rules. */
  if (stem == TUTTI_OPCODE_COPY || stem == TUTTI_OPCODE_SEND || stem == TUTTI_OPCODE_RECV) return TUTTI_HLO_OTHER;
  if (suffix == START) return op < 0 ? TUTTI_HLO_ASYNC_START : TUTTI_HLO_COLLECTIVE_START;
  return suffix == UPDATE ? TUTTI_HLO_ASYNC_UPDATE : TUTTI_HLO_DONE;
}

bool tutti_target_names_collective(const tutti_span *custom_call_target) {
  g_autofree char *target = tutti_attribute_text(custom_call_target);
  const tutti_hlo_kind kind = target ? tutti_opcode_classify(target, &(tutti_op){0}) : TUTTI_HLO_OTHER;
  return kind == TUTTI_HLO_COLLECTIVE || kind == TUTTI_HLO_COLLECTIVE_START;
}

bool tutti_opcode_exists(const char *opcode) {
  const tutti_opcode own = tutti_opcode_named(opcode), code = own ? own : tutti_opcode_stem(opcode);
  return code && !tutti_opcode_has(code, TUTTI_TRAIT_PLAN_ONLY);
}

const char *tutti_opcode_canonicalize(tutti_arena *arena, const char *opcode) {
  const tutti_opcode code = tutti_opcode_spelled(opcode);
  if (code) return tutti_opcode_name(code);
  g_autofree char *lower = g_ascii_strdown(opcode, -1);
  for (const char *const *suffix = async_suffixes; *suffix; suffix++) {
    if (!g_str_has_suffix(lower, *suffix + 1)) continue;
    g_autofree char *rest = g_strndup(lower, strlen(lower) - strlen(*suffix + 1));
    const tutti_opcode stem = tutti_opcode_spelled(rest);
    if (stem) return tutti_arena_printf(arena, "%s%s", tutti_opcode_name(stem), *suffix);
  }
  return opcode;
}

bool tutti_has_dedicated_async_opcode(tutti_op op) {
  return op == TUTTI_ALL_REDUCE || op == TUTTI_ALL_GATHER || op == TUTTI_PERMUTE;
}

tutti_error *tutti_check_opcode_spelling(const tutti_instruction *instruction) {
  enum { MIN_TYPO_LENGTH = 8 };
  if (tutti_is_collective(instruction) || strlen(instruction->opcode) < MIN_TYPO_LENGTH ||
      tutti_opcode_exists(instruction->opcode))
    return NULL;
  char base[MAX_OPCODE_LENGTH];
  split_suffix(instruction->opcode, base);
  return tutti_nearest_name(tutti_op_names, base) ? tutti_unknown_name("opcode", tutti_op_names, base) : NULL;
}
