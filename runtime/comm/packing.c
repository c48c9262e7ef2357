/* Lays out the staging buffer of a packed collective. */
#include "runtime/comm/packing.h"

#include "thunks/comm/staging.h"

static void lay_out(const tutti_slice *slices, int count, int pieces, int64_t offset, tutti_packed_layout *layouts) {
  const int64_t stride = tutti_slices_bytes(slices, count) / pieces;
  for (int i = 0; i < count; offset += layouts[i++].piece_bytes)
    layouts[i] = (tutti_packed_layout){pieces, slices[i].size / pieces, offset, stride};
}

const tutti_packing *tutti_packing_of(tutti_arena *arena, const tutti_call *call) {
  const tutti_thunk *thunk = call->thunk;
  const tutti_op op = call->pattern.op;
  const int count = thunk->input_count, ranks = call->pattern.size;
  tutti_packed_layout *layouts = tutti_arena_new(arena, tutti_packed_layout, 2 * (size_t)count);
  const tutti_packing packing = {tutti_packed_bytes(tutti_slices_bytes(thunk->inputs, count)), layouts};
  lay_out(thunk->inputs, count, op == TUTTI_REDUCE_SCATTER || op == TUTTI_ALL_TO_ALL ? ranks : 1, 0, layouts);
  lay_out(thunk->outputs, count, op == TUTTI_ALL_GATHER || op == TUTTI_ALL_TO_ALL ? ranks : 1, packing.output_offset,
          layouts + count);
  return tutti_arena_copy(arena, &packing, 1, sizeof packing);
}

int64_t tutti_packing_room(const tutti_plan *plan, const tutti_thunk *start, tutti_queue_finder *queue_of) {
  int64_t most = 0;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    const int64_t bytes = tutti_packing_bytes(plan, thunk);
    if (bytes > most && queue_of(plan, &thunk->start) == queue_of(plan, &start->start)) most = bytes;
  }
  return most;
}
