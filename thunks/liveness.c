/* Most buffers are written once and then only read, all in one scope, and one forward pass finds their segment. The
 * accesses of the others are listed, and walked backwards through the loops and conditionals around them. */
#include "thunks/liveness.h"

enum { NONE = -1, LISTED = -2 };

/* The whole list, a branch, or a loop's condition or body. */
typedef struct scope {
  int parent, owner; /* The enclosing scope, and the loop or conditional in it. */
  int entry, exit;   /* Points. */
} scope;

typedef struct use {
  int at, until; /* Points. */
  int scope;
  int input;  /* Its index among the thunk's inputs, or NONE. */
  bool kills; /* It overwrites the whole buffer. */
  int buffer;
} use;

/* The uses of a buffer so far, while they are one write and reads in the same scope. */
typedef struct summary {
  tutti_live_segment segment;
  int scope; /* NONE before the first use, and LISTED once the uses are of any other form. */
} summary;

typedef struct analysis {
  const tutti_thunk *thunks;
  const tutti_buffer_facts *buffers;
  int *done_of;       /* By thunk; 0 if it has none. */
  summary *summaries; /* By buffer. */
  GArray *uses;       /* The listed ones. Those of each buffer are in order of time. */
  scope *scopes;
  int scope_count;
  const use *first_use; /* Of the buffer being walked. NULL if it is live in. */
  /* Segments are found last to first, so they fill their array downwards. The buffer's own end at `top`. */
  tutti_live_segment *bottom, *top;
} analysis;

/* Lists the summary first, as a write and at most one read that keep the buffer live in the same way. */
__attribute__((noinline)) static void list_use(const analysis *self, use next) {
  summary *earlier = &self->summaries[next.buffer];
  const tutti_live_segment live = earlier->segment;
  const bool has_reader = live.last_reader != NONE;
  const use summed[] = {
      {live.begin, has_reader ? live.begin : live.end, earlier->scope, NONE, true, next.buffer},
      {tutti_point(live.last_reader, TUTTI_AT_READ), live.end, earlier->scope, live.input, false, next.buffer}};
  if (earlier->scope >= 0) g_array_append_vals(self->uses, summed, 1 + has_reader);
  g_array_append_val(self->uses, next);
  earlier->scope = LISTED;
}

static inline void add_use(const analysis *self, use use) {
  summary *own = &self->summaries[use.buffer];
  if (own->scope == NONE && use.kills)
    *own = (summary){{use.at, use.until, NONE, NONE}, use.scope};
  else if (own->scope == use.scope && use.input != NONE)
    own->segment = (tutti_live_segment){own->segment.begin, MAX(own->segment.end, use.until),
                                        own->segment.end < use.at ? tutti_thunk_at(use.at) : NONE, use.input};
  else
    list_use(self, use);
}

static void add_uses(const analysis *self, int index, int scope) {
  const tutti_thunk *thunk = &self->thunks[index];
  const int read = tutti_point(index, TUTTI_AT_READ), write = tutti_point(index, TUTTI_AT_WRITE),
            until = tutti_point(MAX(self->done_of[index], index), TUTTI_AT_WRITE);
  /* A ragged all-to-all keeps the rows that no rank sends. */
  const bool keeps_rows = thunk->kind == TUTTI_THUNK_START && thunk->start.row_bytes;
  for (int i = 0; i < thunk->input_count; i++)
    add_use(self,
            (use){read, thunk->kind == TUTTI_THUNK_COMPUTE ? read : until, scope, i, false, thunk->inputs[i].buffer});
  for (const tutti_slice *output = thunk->outputs; output < thunk->outputs + thunk->output_count; output++)
    add_use(self, (use){write, until, scope, NONE, !keeps_rows && output->size == self->buffers[output->buffer].size,
                        output->buffer});
}

static void list_uses(analysis *self, int parent, int owner, int first, int end) {
  const int own = self->scope_count++;
  self->scopes[own] = (scope){parent, owner, tutti_point(first, TUTTI_AT_ENTRY), tutti_point(end, TUTTI_AT_ENTRY) - 1};
  for (int i = first; i < end;) {
    const tutti_thunk *thunk = &self->thunks[i];
    const bool is_loop = thunk->kind == TUTTI_THUNK_WHILE,
               has_scopes = is_loop || thunk->kind == TUTTI_THUNK_CONDITIONAL;
    if (!is_loop) add_uses(self, i, own);
    for (int k = 0; has_scopes && k < thunk->sequence_count; k++) {
      const int inner = self->scope_count;
      list_uses(self, own, i, tutti_sequence_start(self->thunks, i, k), thunk->sequence_ends[k]);
      const int exit = self->scopes[inner].exit;
      if (is_loop && k == TUTTI_CONDITION && thunk->input_count)
        add_use(self, (use){exit, exit, inner, NONE, false, thunk->inputs->buffer});
    }
    i = has_scopes ? tutti_thunk_after(self->thunks, i) : i + 1;
  }
}

/* Marks points as live. No call begins later than the one before. */
static void cover(analysis *self, tutti_live_segment segment) {
  if (segment.begin > segment.end) return;
  for (; self->bottom < self->top && self->bottom->begin <= segment.end + 1; self->bottom++) {
    tutti_live_segment later = *self->bottom;
    if (tutti_point(later.last_reader, TUTTI_AT_READ) <= segment.end) later.last_reader = NONE;
    segment = (tutti_live_segment){segment.begin, MAX(segment.end, later.end), later.last_reader, later.input};
  }
  *--self->bottom = segment;
}

static void cover_if(analysis *self, bool is_live, int begin, int end) {
  if (is_live) cover(self, (tutti_live_segment){begin, end, NONE, NONE});
}

/* The scope directly inside `outer` that has this use. */
static int scope_within(const analysis *self, int outer, const use *use) {
  int inner = use->scope;
  while (self->scopes[inner].parent != outer) inner = self->scopes[inner].parent;
  return inner;
}

static const use *first_from(const use *first, const use *end, int point) {
  while (end > first && end[-1].at >= point) end--;
  return end;
}

/* These three take the buffer's uses within a part of the list, and whether it is live after that part. They return
 * whether it is live before. */
static bool walk_scope(analysis *self, int index, const use *first, const use *end, bool is_live);

static bool walk_control_flow(analysis *self, int outer, int owner, const use *first, const use *end, bool is_live) {
  const tutti_thunk *thunk = &self->thunks[owner];
  const bool is_loop = thunk->kind == TUTTI_THUNK_WHILE;
  const bool begins_by_killing = first->kills && self->scopes[first->scope].owner == owner;
  const bool is_live_at_back_edge = is_live || (first != self->first_use && !begins_by_killing);
  bool is_live_in = is_loop && is_live_at_back_edge; /* For a loop: before the part that has been walked. */
  int cursor = tutti_point(tutti_thunk_after(self->thunks, owner), TUTTI_AT_ENTRY) - 1, walked = 0;
  for (; end > first; walked++) {
    const int index = scope_within(self, outer, end - 1);
    const scope *inner = &self->scopes[index];
    const bool is_condition =
        is_loop && inner->exit < tutti_point(thunk->sequence_ends[TUTTI_CONDITION], TUTTI_AT_ENTRY);
    const use *own = first_from(first, end, is_condition ? 0 : inner->entry);
    cover_if(self, is_loop ? is_live_in : is_live, inner->exit + 1, cursor);
    if (is_loop)
      is_live_in = walk_scope(self, index, own, end, is_live_in || is_live);
    else
      is_live_in |= walk_scope(self, index, own, end, is_live);
    cursor = inner->entry - 1;
    end = own;
  }
  /* A loop may run no trip, and a branch may leave the buffer alone. */
  if (is_loop || walked < thunk->sequence_count) is_live_in |= is_live;
  cover_if(self, is_loop ? is_live_in : is_live, tutti_point(owner + 1, TUTTI_AT_ENTRY), cursor);
  cover_if(self, is_live_in, tutti_point(owner, TUTTI_AT_EXIT), tutti_point(owner, TUTTI_AT_EXIT));
  return is_live_in;
}

static bool walk_scope(analysis *self, int index, const use *first, const use *end, bool is_live) {
  int cursor = self->scopes[index].exit;
  while (end > first) {
    if (end[-1].scope == index) {
      const use *last = --end;
      const int reader = is_live || last->input == NONE ? NONE : tutti_thunk_at(last->at);
      cover(self,
            (tutti_live_segment){last->at, is_live ? MAX(cursor, last->until) : last->until, reader, last->input});
      is_live = !last->kills;
      cursor = last->at - 1;
      continue;
    }
    const int owner = self->scopes[scope_within(self, index, end - 1)].owner;
    const use *inside = first_from(first, end, tutti_point(owner, TUTTI_AT_EXIT));
    cover_if(self, is_live, tutti_point(tutti_thunk_after(self->thunks, owner), TUTTI_AT_ENTRY), cursor);
    is_live = walk_control_flow(self, index, owner, inside, end, is_live);
    cursor = tutti_point(owner, TUTTI_AT_WRITE);
    end = inside;
  }
  cover_if(self, is_live, self->scopes[index].entry, cursor);
  return is_live;
}

static void walk_buffer(analysis *self, tutti_buffer_facts facts, const use *first, const use *end) {
  cover_if(self, facts.is_never_dead, 0, self->scopes->exit);
  if (facts.is_never_dead || (first == end && !facts.is_live_in)) return;
  /* Scopes are numbered in preorder, so the later of two is not the one that encloses both. */
  int common = facts.is_live_in || facts.is_live_out ? 0 : first->scope;
  for (int other = common ? end[-1].scope : 0; other != common;) {
    int *later = other > common ? &other : &common;
    *later = self->scopes[*later].parent;
  }
  self->first_use = facts.is_live_in ? NULL : first;
  walk_scope(self, common, first, end, facts.is_live_out);
  if (facts.is_live_in) return;
  /* A buffer that is written in parts holds nothing before the first of them. */
  while (self->bottom->end < first->at) self->bottom++;
  self->bottom->begin = MAX(self->bottom->begin, first->at);
}

/* Returns the listed uses ordered by buffer, and sets where those of each end. The caller frees the list. */
static use *sort_by_buffer(const GArray *uses, int buffer_count, int *ends) {
  const use *listed = (const use *)uses->data;
  use *sorted = g_new(use, uses->len + 1);
  for (guint i = 0; i < uses->len; i++) ends[listed[i].buffer + 1]++;
  for (int i = 0; i < buffer_count; i++) ends[i + 1] += ends[i];
  for (guint i = 0; i < uses->len; i++) sorted[ends[listed[i].buffer]++] = listed[i];
  return sorted;
}

static tutti_liveness find_segments(analysis *self, int buffer_count) {
  enum { BOUNDARIES_PER_SCOPE = 8 };
  int *first_segment = g_new0(int, buffer_count + 1); /* It begins as the ends of the uses. */
  g_autofree use *uses = sort_by_buffer(self->uses, buffer_count, first_segment);
  /* A segment begins at a use, or at a boundary of a scope or of its owner. */
  const size_t room = self->uses->len + BOUNDARIES_PER_SCOPE * (size_t)self->scope_count;
  g_clear_pointer(&self->uses, g_array_unref);
  g_autofree tutti_live_segment *own = g_new(tutti_live_segment, room);
  size_t count = 0, capacity = (size_t)buffer_count + 1;
  tutti_live_segment *segments = g_new(tutti_live_segment, capacity);
  for (int i = 0, first_use = 0; i < buffer_count; i++) {
    self->bottom = self->top = own + room;
    if (self->summaries[i].scope >= 0) *--self->bottom = self->summaries[i].segment;
    if (self->summaries[i].scope == LISTED)
      walk_buffer(self, self->buffers[i], uses + first_use, uses + first_segment[i]);
    first_use = first_segment[i];
    first_segment[i] = (int)count;
    for (; self->bottom < self->top; self->bottom++) {
      if (count == capacity) segments = g_renew(tutti_live_segment, segments, capacity += capacity / 4 + 1);
      segments[count++] = *self->bottom;
    }
  }
  first_segment[buffer_count] = (int)count;
  return (tutti_liveness){first_segment, segments};
}

tutti_liveness tutti_find_liveness(const tutti_thunk *thunks, int thunk_count, const tutti_buffer_facts *buffers,
                                   int buffer_count) {
  g_autofree int *done_of = g_new0(int, thunk_count + 1);
  int sequences = 0;
  for (int i = 0; i < thunk_count; i++) {
    sequences += thunks[i].sequence_count;
    if (tutti_thunk_is_done(&thunks[i]) && thunks[i].start_thunk >= 0) done_of[thunks[i].start_thunk] = i;
  }
  g_autofree summary *summaries = g_new0(summary, buffer_count + 1);
  for (int i = 0; i < buffer_count; i++)
    summaries[i] =
        (summary){.scope = buffers[i].is_live_in || buffers[i].is_live_out || buffers[i].is_never_dead ? LISTED : NONE};
  g_autofree scope *scopes = g_new(scope, sequences + 1);
  analysis self = {thunks, buffers, done_of, summaries, g_array_new(FALSE, FALSE, sizeof(use)), .scopes = scopes};
  list_uses(&self, NONE, NONE, 0, thunk_count);
  return find_segments(&self, buffer_count);
}

void tutti_liveness_clear(tutti_liveness *liveness) {
  g_free(liveness->first_segment);
  g_free(liveness->segments);
}

tutti_slice *tutti_plan_buffer_extents(const tutti_plan *plan) {
  tutti_slice *extents = g_new0(tutti_slice, plan->buffer_count + 1);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
      const tutti_slice slice = *tutti_thunk_slice(thunk, i);
      tutti_slice *extent = &extents[slice.buffer];
      if (!extent->size) *extent = slice;
      if (extent->allocation != slice.allocation) continue; /* Only in an edited plan. */
      const int64_t end = MAX(extent->offset + extent->size, slice.offset + slice.size);
      extent->offset = MIN(extent->offset, slice.offset);
      extent->size = end - extent->offset;
    }
  return extents;
}

tutti_liveness tutti_plan_liveness(const tutti_plan *plan, const tutti_slice *extents) {
  g_autofree tutti_buffer_facts *facts = g_new0(tutti_buffer_facts, plan->buffer_count + 1);
  for (int i = 0; i < plan->buffer_count; i++) facts[i].size = extents[i].size;
  return tutti_find_liveness(plan->thunks, plan->thunk_count, facts, plan->buffer_count);
}
