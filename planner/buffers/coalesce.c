/* Merges the buffers that can be one, so that a result is made where it is wanted and an all-reduce runs in place. */
#include "planner/buffers/liveness.h"
#include "planner/buffers/plan_builder.h"

enum { NONE = -1 };

typedef struct merger {
  tutti_draft *draft;
  tutti_life *lives;
  int *scopes;      /* By thunk. */
  int *done_of;     /* Likewise. */
  int *merged_into; /* By buffer, as is the next. */
  int *busy_until;  /* The last thunk so far that touches it, or a later done that it awaits. */
  int *touched_at;  /* The last thunk so far that touches it. */
  int *may_replace; /* Of an all-reduce's result: its operand, if nothing else was using that. */
} merger;

static int root_of(const merger *merger, int buffer) {
  while (merger->merged_into[buffer] != NONE) {
    const int parent = merger->merged_into[buffer];
    if (merger->merged_into[parent] != NONE) merger->merged_into[buffer] = merger->merged_into[parent];
    buffer = parent;
  }
  return buffer;
}

static void merge(const merger *merger, int from, int to) {
  merger->merged_into[from] = to;
  if (merger->lives[from].first >= merger->lives[to].first) return;
  merger->lives[to].first = merger->lives[from].first;
  merger->lives[to].scope = merger->lives[from].scope;
}

/* Whether `from` is all of a temporary that began in this scope and is not needed after `end`, and `to` all of
 * another buffer. */
static bool can_hand_over(const merger *merger, tutti_slice from, tutti_slice to, int at, int end) {
  const int source = root_of(merger, from.buffer), target = root_of(merger, to.buffer);
  const tutti_draft_buffer *given = tutti_draft_buffer_at(merger->draft, source);
  return source != target && given->allocation == TUTTI_TEMPORARY && given->size == from.size &&
         tutti_draft_buffer_at(merger->draft, target)->size == from.size && merger->lives[source].end == end &&
         merger->lives[source].scope == merger->scopes[at] && merger->lives[source].first < at;
}

/* The target must be idle from when the source is first written. A compute thunk may overwrite its own input, and so
 * may an all-reduce, as that of a loop's state does, if nothing else has touched that input since its start. */
static bool absorbs_copy(const merger *merger, int at) {
  const tutti_thunk *copy = tutti_draft_thunk(merger->draft, at);
  if (copy->kind != TUTTI_THUNK_COPY || !can_hand_over(merger, *copy->inputs, *copy->outputs, at, at)) return false;
  const int source = root_of(merger, copy->inputs->buffer), target = root_of(merger, copy->outputs->buffer),
            first = merger->lives[source].first;
  const bool replaces = merger->may_replace[source] == target && merger->touched_at[target] == first;
  if (!replaces &&
      merger->busy_until[target] > first - (tutti_draft_thunk(merger->draft, first)->kind != TUTTI_THUNK_COMPUTE))
    return false;
  merge(merger, source, target);
  return true;
}

static bool is_whole(const merger *merger, tutti_slice slice) {
  return tutti_draft_buffer_at(merger->draft, root_of(merger, slice.buffer))->size == slice.size;
}

static bool has_distinct_operands(const merger *merger, const tutti_thunk *start) {
  g_autoptr(GHashTable) seen = start->input_count > 1 ? g_hash_table_new(NULL, NULL) : NULL;
  for (int i = 0; seen && i < start->input_count; i++)
    if (!g_hash_table_add(seen, GINT_TO_POINTER(root_of(merger, start->inputs[i].buffer)))) return false;
  return true;
}

/* An operand that is needed no more becomes the result. So may another, if absorbs_copy() finds the result copied back
 * into it. In one-shot, peers still read an input while its owner writes the sum, unless they read a packed copy. */
static void run_in_place(const merger *merger, int at) {
  const tutti_thunk *start = tutti_draft_thunk(merger->draft, at);
  const tutti_collective *collective = &merger->draft->plan->collectives[start->start.collective];
  if (collective->op != TUTTI_ALL_REDUCE || (collective->algorithm == TUTTI_ONE_SHOT && !collective->is_packed)) return;
  const bool are_distinct = has_distinct_operands(merger, start);
  for (int i = 0; i < start->input_count; i++) {
    const int source = root_of(merger, start->inputs[i].buffer), target = root_of(merger, start->outputs[i].buffer);
    const tutti_life *life = &merger->lives[source];
    if (are_distinct && merger->busy_until[source] < at && is_whole(merger, start->inputs[i]) &&
        is_whole(merger, start->outputs[i]))
      merger->may_replace[target] = source;
    if (can_hand_over(merger, start->inputs[i], start->outputs[i], at, merger->done_of[at]) && life->last_use == at &&
        life->last_uses == 1 && merger->busy_until[source] < at && merger->busy_until[target] == NONE)
      merge(merger, source, target);
  }
}

static void mark_busy(const merger *merger, const tutti_slice *slices, int count, int at, int until) {
  for (int i = 0; i < count; i++) {
    const int buffer = root_of(merger, slices[i].buffer);
    merger->busy_until[buffer] = MAX(merger->busy_until[buffer], until);
    merger->touched_at[buffer] = at;
  }
}

static int *filled(int count, int value) {
  int *list = g_new(int, count + 1);
  for (int i = 0; i <= count; i++) list[i] = value;
  return list;
}

void tutti_draft_merge(tutti_draft *draft) {
  if (draft->is_merged) return;
  draft->is_merged = true;
  const int count = (int)draft->thunks->len, buffers = (int)draft->buffers->len;
  g_autofree int *scopes = filled(count, 0), *done_of = filled(count, NONE), *new_index = filled(count, 0);
  g_autofree int *merged_into = filled(buffers, NONE), *busy_until = filled(buffers, NONE);
  g_autofree int *touched_at = filled(buffers, NONE), *may_replace = filled(buffers, NONE);
  g_autofree tutti_life *lives = tutti_find_lives((tutti_thunk *)draft->thunks->data, count, buffers, scopes);
  const merger merger = {draft, lives, scopes, done_of, merged_into, busy_until, touched_at, may_replace};
  for (int i = 0; i < count; i++)
    if (tutti_thunk_is_done(tutti_draft_thunk(draft, i)) && tutti_draft_thunk(draft, i)->start_thunk >= 0)
      done_of[tutti_draft_thunk(draft, i)->start_thunk] = i;
  for (int i = 0; i < count; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(draft, i);
    new_index[i + 1] = new_index[i] + !absorbs_copy(&merger, i);
    if (thunk->kind == TUTTI_THUNK_START) run_in_place(&merger, i);
    const int until = MAX(done_of[i], thunk->kind == TUTTI_THUNK_WHILE ? thunk->sequence_ends[TUTTI_CONDITION] - 1 : i);
    mark_busy(&merger, thunk->inputs, thunk->input_count, i, until);
    mark_busy(&merger, thunk->outputs, thunk->output_count, i, until);
  }
  for (int i = 0; i < count; i++) {
    const tutti_thunk thunk = *tutti_draft_thunk(draft, i);
    for (int k = 0; k < thunk.input_count + thunk.output_count; k++)
      tutti_thunk_slice(&thunk, k)->buffer = root_of(&merger, tutti_thunk_slice(&thunk, k)->buffer);
    if (new_index[i + 1] > new_index[i]) *tutti_draft_thunk(draft, new_index[i]) = thunk;
  }
  for (int i = 0; i < (int)draft->fences->len; i++) {
    const tutti_fence *fence = tutti_draft_fence(draft, i);
    for (int k = 0; k < fence->count; k++) fence->slices[k].buffer = root_of(&merger, fence->slices[k].buffer);
  }
  g_array_set_size(draft->thunks, (guint)new_index[count]);
  tutti_draft_renumber(draft, new_index);
}
