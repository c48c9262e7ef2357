/* Drops the collectives whose results are there already, or are not used. Values are numbered by a digest of how they
 * come about, so operands may be equal without being the same buffer. */
#include "base/hash.h"
#include "planner/optimize/passes.h"

typedef struct numberer {
  const tutti_workbench *bench;
  uint64_t *graph_digests;
  GHashTable *values; /* By buffer, if this sequence has written it. */
  uint64_t digest;    /* Of the item at hand. */
} numberer;

static uint64_t value_of(const numberer *numberer, tutti_slice slice) {
  const uint64_t *known = g_hash_table_lookup(numberer->values, GINT_TO_POINTER(slice.buffer));
  const uint64_t whole = known ? *known : tutti_hash_int('b', (uint64_t)slice.buffer);
  return tutti_hash_int(tutti_hash_int(whole, (uint64_t)slice.offset), (uint64_t)slice.size);
}

static uint64_t digest_of_transpose(const tutti_transpose *transpose) {
  return tutti_hash_bytes(tutti_hash_int((uint64_t)transpose->from_bits << 8, (uint64_t)transpose->to_bits),
                          transpose->axes, (size_t)transpose->axis_count * sizeof *transpose->axes);
}

static uint64_t digest_of_operation(const numberer *numberer, const tutti_item *item) {
  const tutti_outline *outline = numberer->bench->outline;
  const tutti_thunk *thunk = &item->thunk;
  const uint64_t unique = (uintptr_t)item;
  if (item->liberty != TUTTI_PURE) return unique;
  if (tutti_thunk_has_compute_op(thunk)) return tutti_compute_op_digest(thunk->compute_op, numberer->graph_digests);
  switch (thunk->kind) {
    case TUTTI_THUNK_TRANSPOSE: return digest_of_transpose(thunk->transpose);
    case TUTTI_THUNK_CONSTANT:
      return thunk->data ? tutti_hash_bytes(0, thunk->data, (size_t)thunk->outputs->size) : unique;
    case TUTTI_THUNK_START:
      if (tutti_collective_of(outline, item)->op == TUTTI_RAGGED_ALL_TO_ALL) return unique;
      return tutti_hash_bytes(tutti_manner_of(outline, item), thunk->start.types,
                              (size_t)thunk->input_count * sizeof(tutti_type));
    default: return 0;
  }
}

/* A part of a buffer leaves the rest as it was. */
static void number_output(void *context, tutti_slice slice, bool writes) {
  numberer *numberer = context;
  if (!writes) return;
  const bool is_whole = slice.size == tutti_draft_buffer_at(numberer->bench->outline->draft, slice.buffer)->size;
  const bool is_fresh = !g_hash_table_contains(numberer->values, GINT_TO_POINTER(slice.buffer));
  numberer->digest = tutti_hash_int(tutti_hash_int(numberer->digest, (uint64_t)slice.offset), (uint64_t)slice.size);
  const uint64_t value =
      is_whole || is_fresh ? numberer->digest : tutti_hash_int(numberer->digest, value_of(numberer, slice));
  g_hash_table_insert(numberer->values, GINT_TO_POINTER(slice.buffer), g_memdup2(&value, sizeof value));
}

/* The first one's results must then last until the second's would have. */
static bool stand_in(const tutti_workbench *bench, const tutti_item *first, tutti_item *second) {
  tutti_life *lives = bench->headroom->lives;
  const tutti_slice *kept = first->thunk.outputs, *dropped = second->thunk.outputs;
  int from = second->first;
  double bytes = 0;
  for (int i = 0; i < first->thunk.output_count; i++) {
    from = MIN(from, lives[kept[i].buffer].end + 1);
    bytes += (double)kept[i].size;
  }
  if (!tutti_headroom_allows(bench->headroom, from, second->first, bytes)) return false;
  tutti_headroom_take(bench->headroom, from, second->first, bytes);
  for (int i = 0; i < first->thunk.output_count; i++) {
    bench->outline->buffer_for[dropped[i].buffer] = kept[i].buffer;
    lives[kept[i].buffer].end = MAX(lives[kept[i].buffer].end, lives[dropped[i].buffer].end);
  }
  return second->is_dropped = second->done->is_dropped = true;
}

static int drop_duplicates(const tutti_workbench *bench, const GPtrArray *sequence, uint64_t *graph_digests) {
  g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) last_with = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  numberer numberer = {bench, graph_digests, values, 0};
  int dropped = 0;
  for (guint i = 0; i < sequence->len; i++) {
    tutti_item *item = sequence->pdata[i];
    if (item->thunk.kind == TUTTI_THUNK_DONE) continue;
    uint64_t digest = tutti_hash_int(digest_of_operation(&numberer, item), item->thunk.kind);
    for (int k = 0; k < item->thunk.input_count; k++)
      digest = tutti_hash_int(digest, value_of(&numberer, item->thunk.inputs[k]));
    numberer.digest = digest;
    tutti_visit_slices(item, number_output, &numberer);
    if (!tutti_is_free_start(item)) continue;
    const tutti_item *equal = g_hash_table_lookup(last_with, &digest);
    if (equal && equal->done->first < item->done->first && stand_in(bench, equal, item))
      dropped++;
    else
      g_hash_table_replace(last_with, g_memdup2(&digest, sizeof digest), item);
  }
  return dropped;
}

/* The dead go first, lest one of them be kept to stand for a living one. */
int tutti_drop_collectives(const tutti_workbench *bench) {
  g_autofree uint64_t *graph_digests = g_new0(uint64_t, bench->before->graph_count + 1);
  int dropped = tutti_drop_dead(bench->outline);
  for (guint i = 0; i < bench->outline->sequences->len; i++)
    dropped += drop_duplicates(bench, bench->outline->sequences->pdata[i], graph_digests);
  return dropped + tutti_drop_dead(bench->outline);
}
