/* Checks that dynamic roots are in range, and that all ranks have the same ones. */
#include "runtime/comm/dynamic_root.h"

void tutti_root_check_init(tutti_root_check *check, const tutti_call *call) {
  const int operands = call->thunk->output_count;
  check->collective = (tutti_collective){.op = TUTTI_ALL_REDUCE,
                                         .reducer = TUTTI_MAX,
                                         .algorithm = tutti_root_check_algorithm(call->pattern.algorithm),
                                         .protocol = call->collective->protocol,
                                         .channels = 1};
  check->thunk = *call->thunk;
  check->thunk.input_count = check->thunk.output_count = 1;
  check->thunk.inputs = check->thunk.outputs = call->thunk->inputs + operands;
  check->thunk.start.types += operands;
  check->call = *call;
  check->call.thunk = &check->thunk;
  check->call.collective = &check->collective;
  check->call.pattern.op = check->collective.op;
  check->call.pattern.algorithm = check->collective.algorithm;
  check->call.pattern.has_dynamic_root = false;
}

tutti_error *tutti_check_root_range(const int32_t *roots, int count, int ranks, int device) {
  for (int i = 0; i < count; i++)
    if (roots[i] < 0 || roots[i] >= ranks)
      return tutti_invalid(
          "the root of operand %d is out of range on device %d: expected a rank of its group, 0..%d, found %d", i,
          device, ranks - 1, roots[i]);
  return NULL;
}

tutti_error *tutti_roots_differ(const tutti_clique_key *key, int rank, int operand, int32_t own, int32_t highest) {
  g_autofree char *clique = tutti_clique_key_to_text(key);
  return tutti_invalid(
      "the ranks of clique %s disagree on the root of operand %d: device %d has %d, but another has %d", clique,
      operand, key->devices[rank], own, highest);
}
