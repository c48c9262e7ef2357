#include "runtime/call.h"

#include "runtime/hash.h"

uint32_t tutti_start_mark(const tutti_plan *plan, const tutti_thunk *thunk) {
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  const double choices[] = {collective->op,
                            tutti_algorithm_to_run(collective),
                            collective->protocol,
                            collective->channels,
                            collective->reducer,
                            scale.before,
                            scale.after,
                            scale.is_mean,
                            (double)thunk->start.row_bytes};
  uint64_t mark = tutti_mix_bytes(0, choices, sizeof choices);
  if (collective->pairs)
    mark = tutti_mix_bytes(mark, collective->pairs->ids, (size_t)tutti_groups_total(collective->pairs) * sizeof(int));
  for (int i = 0; i < thunk->input_count; i++) mark = tutti_mix(mark, (uint64_t)thunk->inputs[i].size);
  for (int i = 0; i < thunk->output_count; i++)
    mark = tutti_mix(tutti_mix(mark, (uint64_t)thunk->outputs[i].size), thunk->start.types[i]);
  return (uint32_t)mark | 1;
}

GBytes *tutti_call_identity(const tutti_call *call, tutti_protocol protocol, int channels) {
  const tutti_pattern *pattern = &call->pattern;
  const int choices[] = {(int)pattern->op, (int)pattern->algorithm, (int)protocol, channels};
  GByteArray *identity = g_byte_array_append(g_byte_array_new(), (const guint8 *)choices, sizeof choices);
  g_byte_array_append(identity, (const guint8 *)pattern->node_of, (guint)pattern->size * sizeof(int));
  g_byte_array_append(identity, (const guint8 *)pattern->source_of, (guint)pattern->size * sizeof(int));
  return g_byte_array_free_to_bytes(identity);
}

tutti_cut tutti_call_cut(const tutti_call *call, int operand, int chunks, int line_bytes) {
  enum { LARGEST_ELEMENT = 16 };
  const int64_t total = MAX(call->thunk->inputs[operand].size, call->thunk->outputs[operand].size);
  const int64_t chunk = tutti_divide_up(total, chunks);
  const bool is_ours_to_cut = call->pattern.op == TUTTI_ALL_REDUCE || call->pattern.op == TUTTI_BROADCAST;
  return (tutti_cut){is_ours_to_cut ? tutti_round_up(chunk, chunk < line_bytes ? LARGEST_ELEMENT : line_bytes) : chunk,
                     total};
}

tutti_scale tutti_call_scale(const tutti_call *call) {
  const tutti_scale *scale = call->collective->scale;
  if (!scale) return TUTTI_NO_SCALE;
  return (tutti_scale){scale->before, scale->is_mean ? scale->after / call->pattern.size : scale->after, false};
}
