/* Derives the cache key, the schedules and the scale factors of a collective call. */
#include "runtime/comm/collective_call.h"

GBytes *tutti_call_identity(const tutti_call *call, tutti_protocol protocol, int channels) {
  const tutti_pattern *pattern = &call->pattern;
  const int choices[] = {(int)pattern->op, (int)pattern->algorithm, (int)protocol, channels, pattern->has_dynamic_root};
  GByteArray *identity = g_byte_array_append(g_byte_array_new(), (const guint8 *)choices, sizeof choices);
  g_byte_array_append(identity, (const guint8 *)pattern->node_of, (guint)pattern->size * sizeof(int));
  g_byte_array_append(identity, (const guint8 *)pattern->source_of, (guint)pattern->size * sizeof(int));
  return g_byte_array_free_to_bytes(identity);
}

static bool begins_class(const tutti_root_classes *classes, int root) {
  return classes->min_roots[tutti_root_class_of(classes, root)] == root;
}

tutti_error *tutti_bind_schedules(tutti_pattern pattern, int channels, const tutti_root_classes *classes,
                                  tutti_schedule_binder *bind, void *context) {
  g_autofree int *ranks = g_new(int, pattern.size), *local = g_new(int, pattern.size);
  int local_count = 0;
  for (int rank = 0; rank < pattern.size; rank++)
    if (classes[rank].count) local[local_count++] = rank;
  for (pattern.root = 0; pattern.root < (pattern.has_dynamic_root ? pattern.size : 1); pattern.root++) {
    int count = 0;
    for (int i = 0; i < local_count; i++)
      if (begins_class(&classes[local[i]], pattern.root)) ranks[count++] = local[i];
    for (pattern.channel = 0; count && pattern.channel < channels; pattern.channel++) {
      g_autoptr(tutti_schedules) schedules =
          count == 1 ? tutti_schedules_create_for(&pattern, *ranks) : tutti_schedules_create(&pattern);
      for (const int *rank = ranks; rank < ranks + count; rank++)
        TUTTI_TRY(bind(context, schedules, *rank, tutti_root_class_of(&classes[*rank], pattern.root), pattern.channel));
    }
  }
  return NULL;
}

tutti_scale tutti_call_scale(const tutti_call *call) {
  const tutti_scale *scale = call->collective->scale;
  if (!scale) return TUTTI_NO_SCALE;
  return (tutti_scale){scale->before, scale->is_mean ? scale->after / call->pattern.size : scale->after, false};
}
