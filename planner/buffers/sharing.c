/* Decides which buffers share their bytes, in XLA's order: in-place updates, then outputs, then elementwise kernels. */
#include "planner/buffers/sharing.h"

#include "base/numeric.h"
#include "planner/buffers/in_place.h"

enum { NONE = -1, MANY = -2 };
/* These keep the searches linear. The first is pooled, and the largest temporaries use it first. */
enum { BORROWING_TRIES_PER_BUFFER = 4, BORROWING_TRIES = 4096, MAX_SHARING_SLICES = 32 };

static const tutti_logical_buffer *buffer_at(const tutti_colocation *colocation, int buffer) {
  return tutti_plan_builder_buffer(colocation->builder, buffer);
}

/* Inside an asynchronous update of host memory, XLA may leave the memory space out of the result's shape. */
static void keep_on_host(const tutti_colocation *colocation, tutti_slice input, tutti_slice output) {
  tutti_logical_buffer *result =
      tutti_plan_builder_buffer(colocation->builder, tutti_colocation_root(colocation, output.buffer));
  if (result->allocation == TUTTI_TEMPORARY) result->is_on_host |= buffer_at(colocation, input.buffer)->is_on_host;
}

/* Also sets each buffer's writer, which is MANY if it has several, or takes part in an update. */
static void update_in_place(const tutti_colocation *colocation, int *writer_of) {
  g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(tutti_in_place_pair));
  for (int at = 0; at < (int)colocation->builder->thunks->len; at++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(colocation->builder, at);
    for (const tutti_slice *output = thunk->outputs; output < thunk->outputs + thunk->output_count; output++)
      writer_of[output->buffer] = writer_of[output->buffer] == NONE ? at : MANY;
    if (thunk->kind != TUTTI_THUNK_COMPUTE) continue;
    tutti_list_in_place_pairs(thunk->compute_op, g_array_set_size(pairs, 0));
    for (guint i = 0; i < pairs->len; i++) {
      const tutti_in_place_pair pair = g_array_index(pairs, tutti_in_place_pair, i);
      if (pair.input >= thunk->input_count || pair.output >= thunk->output_count) continue;
      const tutti_slice input = thunk->inputs[pair.input], output = thunk->outputs[pair.output];
      keep_on_host(colocation, input, output);
      if (tutti_colocate(colocation, input, output)) writer_of[input.buffer] = writer_of[output.buffer] = MANY;
    }
  }
}

/* XLA frees the operands of a call or a conditional only when that has ended. */
static void hold_operands_of_calls(const tutti_colocation *colocation) {
  const tutti_thunk *thunks = (const tutti_thunk *)colocation->builder->thunks->data;
  g_autofree int *written_at = g_new0(int, colocation->builder->buffers->len + 1);
  g_autoptr(GArray) callers = g_array_new(FALSE, FALSE, sizeof(int)); /* Around the thunk, outermost first. */
  for (int at = 0; at < (int)colocation->builder->thunks->len; at++) {
    const tutti_thunk *thunk = &thunks[at];
    while (callers->len && tutti_thunk_after(thunks, g_array_index(callers, int, callers->len - 1)) <= at)
      g_array_set_size(callers, callers->len - 1);
    for (int i = 0; callers->len && i < thunk->input_count; i++)
      for (const int *caller = (int *)callers->data; caller < (int *)callers->data + callers->len; caller++) {
        if (*caller < written_at[thunk->inputs[i].buffer] || thunk->kind == TUTTI_THUNK_WHILE) continue;
        tutti_keep_live(colocation, thunk->inputs[i].buffer, *caller, tutti_thunk_after(thunks, *caller) - 1);
        break;
      }
    for (int i = 0; i < thunk->output_count; i++) written_at[thunk->outputs[i].buffer] = at;
    if (thunk->sequence_count && thunk->kind != TUTTI_THUNK_WHILE) g_array_append_val(callers, at);
  }
}

/* A plan copies to the host at once, but XLA holds the source until the copy's done. */
static void hold_sources_of_host_copies(const tutti_colocation *colocation) {
  g_autoptr(GHashTable) awaited_at = g_hash_table_new(NULL, NULL); /* By event: the next thunk that awaits it. */
  for (int at = (int)colocation->builder->thunks->len - 1; at >= 0; at--) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(colocation->builder, at);
    if (thunk->awaits_event) g_hash_table_insert(awaited_at, GINT_TO_POINTER(thunk->awaits_event), GINT_TO_POINTER(at));
    const int done = thunk->records_event
                         ? GPOINTER_TO_INT(g_hash_table_lookup(awaited_at, GINT_TO_POINTER(thunk->records_event)))
                         : 0;
    for (int i = 0; done && i < thunk->input_count; i++) tutti_keep_live(colocation, thunk->inputs[i].buffer, at, done);
  }
}

static int larger_first(gconstpointer a, gconstpointer b, gpointer colocation) {
  return TUTTI_COMPARE(buffer_at(colocation, *(const int *)b)->size, buffer_at(colocation, *(const int *)a)->size);
}

/* Whether a pinned buffer is dead for the whole of some thunk. */
static bool has_gap(const tutti_buffer_set *set) {
  int last = -1;
  for (int i = 0; i < set->count; last = tutti_thunk_at(set->segments[i++].end))
    if (tutti_thunk_at(set->segments[i].begin) > last + 1) return true;
  return false;
}

/* An output is dead until it is written, and a donated input after its last read. Each temporary, largest first, takes
 * the smallest of them that is free throughout its life. */
static void borrow_outputs(const tutti_colocation *colocation) {
  const int count = (int)colocation->builder->buffers->len;
  g_autofree int *lenders = g_new(int, count + 1), *borrowers = g_new(int, count + 1);
  int lender_count = 0, borrower_count = 0;
  for (int i = 0; i < count; i++) {
    const tutti_logical_buffer *buffer = buffer_at(colocation, i);
    if (!colocation->sets[i].count || !buffer->size || buffer->is_on_host) continue;
    if (buffer->allocation == TUTTI_TEMPORARY)
      borrowers[borrower_count++] = i;
    else if (has_gap(&colocation->sets[i]))
      lenders[lender_count++] = i;
  }
  if (!lender_count) return;
  g_qsort_with_data(lenders, lender_count, sizeof(int), larger_first, (void *)colocation);
  g_qsort_with_data(borrowers, borrower_count, sizeof(int), larger_first, (void *)colocation);
  int64_t tries = BORROWING_TRIES + BORROWING_TRIES_PER_BUFFER * (int64_t)borrower_count;
  for (int i = 0, large_enough = 0; i < borrower_count && tries > 0; i++) {
    while (large_enough < lender_count && larger_first(&lenders[large_enough], &borrowers[i], (void *)colocation) <= 0)
      large_enough++;
    for (int k = large_enough - 1; k >= 0 && !tutti_colocate_within(colocation, borrowers[i], lenders[k]); k--) tries--;
  }
}

/* XLA lets an elementwise kernel reuse only a temporary that holds one value. */
static bool is_plain_temporary(const tutti_colocation *colocation, const int *writer_of, tutti_slice slice) {
  return writer_of[slice.buffer] >= 0 &&
         buffer_at(colocation, tutti_colocation_root(colocation, slice.buffer))->allocation == TUTTI_TEMPORARY;
}

/* It also wants the operand itself, and not a bitcast or a member of a tuple. */
static bool is_direct_operand(const tutti_colocation *colocation, const int *writer_of, const tutti_thunk *thunk,
                              int input) {
  const tutti_thunk *writer = tutti_plan_builder_thunk(colocation->builder, writer_of[thunk->inputs[input].buffer]);
  return writer->kind == TUTTI_THUNK_COMPUTE
             ? tutti_shape_compatible(writer->compute_op->shape, thunk->compute_op->operand_shapes[input])
             : writer->kind == TUTTI_THUNK_COPY || writer->kind == TUTTI_THUNK_TRANSPOSE;
}

static void overwrite_operands(const tutti_colocation *colocation, const int *writer_of, int at) {
  const tutti_thunk *thunk = tutti_plan_builder_thunk(colocation->builder, at);
  if (thunk->kind != TUTTI_THUNK_COMPUTE || thunk->input_count != thunk->compute_op->operand_count) return;
  for (int input = 0; input < MIN(thunk->input_count, MAX_SHARING_SLICES); input++) {
    const tutti_slice operand = thunk->inputs[input];
    const tutti_buffer_set *set = &colocation->sets[tutti_colocation_root(colocation, operand.buffer)];
    if (!set->count || set->segments[set->count - 1].end != tutti_point(at, TUTTI_AT_READ) ||
        !is_plain_temporary(colocation, writer_of, operand))
      continue;
    for (int output = 0; output < MIN(thunk->output_count, MAX_SHARING_SLICES); output++)
      if (thunk->outputs[output].size == operand.size &&
          is_plain_temporary(colocation, writer_of, thunk->outputs[output]) &&
          is_direct_operand(colocation, writer_of, thunk, input) &&
          tutti_can_share_buffer(thunk->compute_op, (tutti_in_place_pair){input, output}) &&
          tutti_colocate(colocation, operand, thunk->outputs[output]))
        break;
  }
}

void tutti_share_buffers(const tutti_colocation *colocation) {
  const tutti_plan_builder *builder = colocation->builder;
  g_autofree int *writer_of = g_new(int, builder->buffers->len + 1);
  for (guint i = 0; i < builder->buffers->len; i++) writer_of[i] = NONE;
  update_in_place(colocation, writer_of);
  if (!builder->is_compiled) return;
  hold_operands_of_calls(colocation);
  hold_sources_of_host_copies(colocation);
  borrow_outputs(colocation);
  for (int at = 0; at < (int)builder->thunks->len; at++) overwrite_operands(colocation, writer_of, at);
}
