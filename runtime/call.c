#include "runtime/call.h"

GBytes *tutti_call_identity(const tutti_call *call, tutti_protocol protocol, int channels) {
  const tutti_pattern *pattern = &call->pattern;
  const int choices[] = {(int)pattern->op, (int)pattern->algorithm, (int)protocol, channels};
  GByteArray *identity = g_byte_array_append(g_byte_array_new(), (const guint8 *)choices, sizeof choices);
  g_byte_array_append(identity, (const guint8 *)pattern->node_of, (guint)pattern->size * sizeof(int));
  g_byte_array_append(identity, (const guint8 *)pattern->source_of, (guint)pattern->size * sizeof(int));
  return g_byte_array_free_to_bytes(identity);
}

tutti_scale tutti_call_scale(const tutti_call *call) {
  const tutti_scale *scale = call->collective->scale;
  if (!scale) return TUTTI_NO_SCALE;
  return (tutti_scale){scale->before, scale->is_mean ? scale->after / call->pattern.size : scale->after, false};
}
