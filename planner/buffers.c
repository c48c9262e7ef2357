/* Gives buffers their places. First it merges those that can be one, so that a result is made where it is wanted and an
 * all-reduce runs in place. Then temporaries share one allocation, each taking memory that the dead have left. */
#include "planner/draft.h"
#include "planner/lives.h"

enum { ALIGNMENT = 64, NONE = -1 };

typedef struct merger {
  tutti_draft *draft;
  tutti_life *lives;
  int *scopes;      /* By thunk. */
  int *done_of;     /* Likewise. */
  int *merged_into; /* By buffer, as is the next. */
  int *busy_until;  /* The last thunk so far that touches it, or the done that it awaits. */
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

/* The target must be idle from when the source is first written. A compute thunk may overwrite its own input. */
static bool absorbs_copy(const merger *merger, int at) {
  const tutti_thunk *copy = tutti_draft_thunk(merger->draft, at);
  if (copy->kind != TUTTI_THUNK_COPY || !can_hand_over(merger, *copy->inputs, *copy->outputs, at, at)) return false;
  const int source = root_of(merger, copy->inputs->buffer), target = root_of(merger, copy->outputs->buffer),
            first = merger->lives[source].first;
  if (merger->busy_until[target] > first - (tutti_draft_thunk(merger->draft, first)->kind != TUTTI_THUNK_COMPUTE))
    return false;
  merge(merger, source, target);
  return true;
}

/* In one-shot, peers still read an input while its owner writes the sum, unless they read a packed copy. */
static void run_in_place(const merger *merger, int at) {
  const tutti_thunk *start = tutti_draft_thunk(merger->draft, at);
  const tutti_collective *collective = &merger->draft->plan->collectives[start->start.collective];
  if (collective->op != TUTTI_ALL_REDUCE || (collective->algorithm == TUTTI_ONE_SHOT && !collective->is_packed)) return;
  for (int i = 0; i < start->input_count; i++) {
    const int source = root_of(merger, start->inputs[i].buffer), target = root_of(merger, start->outputs[i].buffer);
    const tutti_life *life = &merger->lives[source];
    if (can_hand_over(merger, start->inputs[i], start->outputs[i], at, merger->done_of[at]) && life->last_use == at &&
        life->last_uses == 1 && merger->busy_until[source] < at && merger->busy_until[target] == NONE)
      merge(merger, source, target);
  }
}

static void mark_busy(const merger *merger, const tutti_slice *slices, int count, int until) {
  for (int i = 0; i < count; i++) {
    int *busy = &merger->busy_until[root_of(merger, slices[i].buffer)];
    *busy = MAX(*busy, until);
  }
}

static int *filled(int count, int value) {
  int *list = g_new(int, count + 1);
  for (int i = 0; i <= count; i++) list[i] = value;
  return list;
}

static void merge_buffers(tutti_draft *draft) {
  const int count = (int)draft->thunks->len, buffers = (int)draft->buffers->len;
  g_autofree int *scopes = filled(count, 0), *done_of = filled(count, NONE), *new_index = filled(count, 0);
  g_autofree int *merged_into = filled(buffers, NONE), *busy_until = filled(buffers, NONE);
  g_autofree tutti_life *lives = tutti_find_lives((tutti_thunk *)draft->thunks->data, count, buffers, scopes);
  const merger merger = {draft, lives, scopes, done_of, merged_into, busy_until};
  for (int i = 0; i < count; i++)
    if (tutti_thunk_is_done(tutti_draft_thunk(draft, i)) && tutti_draft_thunk(draft, i)->start_thunk >= 0)
      done_of[tutti_draft_thunk(draft, i)->start_thunk] = i;
  for (int i = 0; i < count; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(draft, i);
    new_index[i + 1] = new_index[i] + !absorbs_copy(&merger, i);
    if (thunk->kind == TUTTI_THUNK_START) run_in_place(&merger, i);
    const int until = MAX(done_of[i], thunk->kind == TUTTI_THUNK_WHILE ? thunk->sequence_ends[TUTTI_CONDITION] - 1 : i);
    mark_busy(&merger, thunk->inputs, thunk->input_count, until);
    mark_busy(&merger, thunk->outputs, thunk->output_count, until);
  }
  for (int i = 0; i < count; i++) {
    const tutti_thunk thunk = *tutti_draft_thunk(draft, i);
    for (int k = 0; k < thunk.input_count + thunk.output_count; k++)
      tutti_thunk_slice(&thunk, k)->buffer = root_of(&merger, tutti_thunk_slice(&thunk, k)->buffer);
    if (new_index[i + 1] > new_index[i]) *tutti_draft_thunk(draft, new_index[i]) = thunk;
  }
  g_array_set_size(draft->thunks, (guint)new_index[count]);
  tutti_draft_renumber(draft, new_index);
}

typedef struct gap {
  int64_t offset, size;
} gap;

/* `gaps` are in order, and the last has no end. The tightest that fits is taken. */
static int64_t take_room(GArray *gaps, int64_t size) {
  guint best = gaps->len - 1;
  for (guint i = 0; i + 1 < gaps->len; i++)
    if (g_array_index(gaps, gap, i).size >= size &&
        g_array_index(gaps, gap, i).size < g_array_index(gaps, gap, best).size)
      best = i;
  gap *chosen = &g_array_index(gaps, gap, best);
  const int64_t offset = chosen->offset;
  *chosen = (gap){offset + size, chosen->size - size};
  if (!chosen->size) g_array_remove_index(gaps, best);
  return offset;
}

static void leave_room(GArray *gaps, gap freed) {
  guint place = 0;
  while (g_array_index(gaps, gap, place).offset < freed.offset) place++;
  g_array_insert_val(gaps, place, freed);
  for (guint right = place + 1; right > 0 && right >= place; right--) {
    gap *left = &g_array_index(gaps, gap, right - 1);
    if (left->offset + left->size != left[1].offset) continue;
    left->size += left[1].size;
    g_array_remove_index(gaps, right);
  }
}

static int64_t room_for(const tutti_draft *draft, int buffer) {
  return (tutti_draft_buffer_at(draft, buffer)->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Gives the size of the allocation, or -1 if that is beyond the limit. */
static int64_t place_temporaries(const tutti_draft *draft, int64_t *offsets) {
  const int count = (int)draft->thunks->len, buffers = (int)draft->buffers->len;
  g_autofree tutti_life *lives = tutti_find_lives((tutti_thunk *)draft->thunks->data, count, buffers, NULL);
  g_autofree int *born_at = filled(count, NONE), *dying_at = filled(count, NONE), *next_born = filled(buffers, NONE),
                 *next_dying = filled(buffers, NONE);
  for (int buffer = buffers - 1; buffer >= 0; buffer--) {
    if (lives[buffer].first < 0 || tutti_draft_buffer_at(draft, buffer)->allocation != TUTTI_TEMPORARY ||
        !room_for(draft, buffer))
      continue;
    next_born[buffer] = born_at[lives[buffer].first];
    next_dying[buffer] = dying_at[lives[buffer].end];
    born_at[lives[buffer].first] = dying_at[lives[buffer].end] = buffer;
  }
  g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(gap));
  g_array_append_vals(gaps, (&(gap){0, INT64_MAX}), 1);
  int64_t peak = 0;
  for (int i = 0; i < count; i++) {
    for (int buffer = born_at[i]; buffer != NONE; buffer = next_born[buffer]) {
      if (room_for(draft, buffer) > TUTTI_MAX_SHAPE_BYTES - g_array_index(gaps, gap, gaps->len - 1).offset) return -1;
      offsets[buffer] = take_room(gaps, room_for(draft, buffer));
      peak = MAX(peak, offsets[buffer] + tutti_draft_buffer_at(draft, buffer)->size);
    }
    for (int buffer = dying_at[i]; buffer != NONE; buffer = next_dying[buffer])
      leave_room(gaps, (gap){offsets[buffer], room_for(draft, buffer)});
  }
  return peak;
}

tutti_error *tutti_draft_finish(tutti_draft *draft) {
  tutti_plan *plan = draft->plan;
  merge_buffers(draft);
  g_autofree int64_t *offsets = g_new0(int64_t, draft->buffers->len + 1);
  const int64_t peak = place_temporaries(draft, offsets);
  if (peak < 0) return tutti_invalid("the temporaries of one device are larger than the limit of 2^62 bytes");
  const int shared = (int)draft->allocations->len;
  for (guint i = 0; i < draft->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(draft, (int)i);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      tutti_slice *slice = tutti_thunk_slice(thunk, k);
      slice->allocation = tutti_draft_buffer_at(draft, slice->buffer)->allocation;
      slice->offset += offsets[slice->buffer];
      if (slice->allocation == TUTTI_TEMPORARY) slice->allocation = shared;
      if (slice->allocation == (int)draft->allocations->len) g_array_append_val(draft->allocations, peak);
    }
  }
  plan->buffer_count = (int)draft->buffers->len;
  plan->allocation_count = (int)draft->allocations->len;
  plan->allocations = tutti_arena_keep(plan->arena, draft->allocations);
  plan->thunk_count = (int)draft->thunks->len;
  plan->thunks = tutti_arena_keep(plan->arena, draft->thunks);
  return NULL;
}
