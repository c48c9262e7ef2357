#include "hlo_json/opcodes.h"

#include <string.h>

#include "base/names.h"

/* clang-format off */
#define ELEMENTWISE \
    "abs", "acos", "acosh", "add", "and", "asin", "asinh", "atan2", "atanh", "cbrt", "ceil", "cosh", "cosine", \
    "count-leading-zeros", "divide", "erf", "exponential", "exponential-minus-one", "floor", "log", "log-plus-one", \
    "logistic", "maximum", "minimum", "multiply", "negate", "not", "opt-barrier", "or", "popcnt", "power", \
    "reduce-precision", "remainder", "round-nearest-afz", "round-nearest-even", "rsqrt", "select", "shift-left", \
    "shift-right-arithmetic", "shift-right-logical", "sign", "sine", "sinh", "sqrt", "subtract", "tan", "tanh", "xor"

const char *const tutti_elementwise_names[] = {ELEMENTWISE, NULL};

const char *const tutti_opcode_names[] = {
    "add-dependency", "after-all", "all-gather", "all-gather-done", "all-gather-start", "all-reduce", "all-reduce-done",
    "all-reduce-start", "all-to-all", "async-done", "async-start", "async-update", "batch-norm-grad",
    "batch-norm-inference", "batch-norm-training", "bitcast", "bitcast-convert", "broadcast", "call", "cholesky",
    "clamp", "collective-broadcast", "collective-permute", "collective-permute-done", "collective-permute-start",
    "compare", "complex", "compute", "concatenate", "conditional", "constant", "convert", "convolution", "copy",
    "copy-done", "copy-start", "custom-call", "domain", "dot", "dynamic-reshape", "dynamic-slice",
    "dynamic-update-slice", "fft", "fusion", "gather", "get-dimension-size", "get-tuple-element", "imag", "infeed",
    "iota", "is-finite", "map", "outfeed", "pad", "parameter", "partition-id", "ragged-all-to-all", "ragged-dot",
    "real", "recv", "recv-done", "reduce", "reduce-scatter", "reduce-window", "replica-id", "reshape", "reverse", "rng",
    "rng-bit-generator", "rng-get-and-update-state", "scaled-dot", "scan", "scatter", "select-and-scatter", "send",
    "send-done", "set-dimension-size", "slice", "sort", "stochastic-convert", "topk", "transpose", "triangular-solve",
    "tuple", "while", ELEMENTWISE, NULL};

const char *const tutti_callee_roles[] = {
    "to_apply", "calls", "body", "condition", "true_computation", "false_computation", "branch_computations",
    "called_computations", "select", "scatter", NULL};
/* clang-format on */

/* In the order of tutti_hlo_kind, from TUTTI_HLO_PARAMETER on. */
static const char *const plain_names[] = {"parameter", "constant", "tuple",      "get-tuple-element", "copy",
                                          "reshape",   "bitcast",  "replica-id", "partition-id",      NULL};
static const char *const async_suffixes[] = {"-start", "-update", "-done", NULL};
/* Their starts and dones have other shapes and rules than async-start's. */
static const char *const separately_async[] = {"copy", "send", "recv", NULL};

enum { START, UPDATE, DONE, LONGEST_OPCODE = 64 };

/* Which suffix the opcode has, or -1. `base` gets the rest. */
static int split_suffix(const char *opcode, char *base) {
  const char *dash = strrchr(opcode, '-');
  const int suffix = dash && dash - opcode < LONGEST_OPCODE ? tutti_name_index(async_suffixes, dash) : -1;
  g_strlcpy(base, opcode, suffix < 0 ? LONGEST_OPCODE : (gsize)(dash - opcode) + 1);
  return suffix;
}

tutti_hlo_kind tutti_classify(const char *opcode, tutti_op *out_op) {
  const int plain = tutti_name_index(plain_names, opcode);
  if (plain >= 0) return (tutti_hlo_kind)(TUTTI_HLO_PARAMETER + plain);
  char base[LONGEST_OPCODE];
  const int suffix = split_suffix(opcode, base), op = tutti_name_index(tutti_op_names, base);
  *out_op = (tutti_op)MAX(op, 0);
  if (suffix < 0) return op < 0 ? TUTTI_HLO_OTHER : TUTTI_HLO_COLLECTIVE;
  if (tutti_name_index(separately_async, base) >= 0) return TUTTI_HLO_OTHER;
  if (suffix == START) return op < 0 ? TUTTI_HLO_ASYNC_START : TUTTI_HLO_COLLECTIVE_START;
  return suffix == UPDATE ? TUTTI_HLO_ASYNC_UPDATE : TUTTI_HLO_DONE;
}

bool tutti_opcode_exists(const char *opcode) {
  char base[LONGEST_OPCODE];
  split_suffix(opcode, base);
  return tutti_name_index(tutti_opcode_names, opcode) >= 0 || tutti_name_index(tutti_opcode_names, base) >= 0;
}

const char *tutti_opcode_respell(tutti_arena *arena, const char *opcode) {
  const int index = tutti_spelling_index(tutti_opcode_names, opcode);
  if (index >= 0) return tutti_opcode_names[index];
  g_autofree char *lower = g_ascii_strdown(opcode, -1);
  for (const char *const *suffix = async_suffixes; *suffix; suffix++) {
    if (!g_str_has_suffix(lower, *suffix + 1)) continue;
    g_autofree char *rest = g_strndup(lower, strlen(lower) - strlen(*suffix + 1));
    const int base = tutti_spelling_index(tutti_opcode_names, rest);
    if (base >= 0) return tutti_arena_printf(arena, "%s%s", tutti_opcode_names[base], *suffix);
  }
  return opcode;
}

bool tutti_has_own_async_form(tutti_op op) {
  return op == TUTTI_ALL_REDUCE || op == TUTTI_ALL_GATHER || op == TUTTI_PERMUTE;
}

tutti_error *tutti_check_opcode_spelling(const tutti_instruction *instruction) {
  enum { SHORTEST_SLIP = 8 };
  if (tutti_is_collective(instruction) || strlen(instruction->opcode) < SHORTEST_SLIP ||
      tutti_opcode_exists(instruction->opcode))
    return NULL;
  char base[LONGEST_OPCODE];
  split_suffix(instruction->opcode, base);
  return tutti_nearest_name(tutti_op_names, base) ? tutti_unknown_name("opcode", tutti_op_names, base) : NULL;
}
