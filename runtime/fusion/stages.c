/* Decides which arrays are stored and in what order, and gives them their memory. */
#include "base/hlo/groups.h"
#include "runtime/fusion/expression.h"

int64_t tutti_assign_slots(const GPtrArray *slots) {
  enum { LINE_BYTES = 64 };
  g_autoptr(GPtrArray) latest = g_ptr_array_new(); /* The last slot at each offset. */
  int64_t bytes = 0;
  for (guint i = 0, k; i < slots->len; i++) {
    tutti_slot *wanted = slots->pdata[i];
    for (k = 0; k < latest->len; k++) {
      const tutti_slot *previous = latest->pdata[k];
      if (previous->last < wanted->first && previous->bytes == wanted->bytes) break;
    }
    if (k < latest->len) {
      wanted->offset = ((const tutti_slot *)latest->pdata[k])->offset;
      latest->pdata[k] = wanted;
    } else {
      wanted->offset = tutti_reserve(&bytes, tutti_round_up(wanted->bytes, LINE_BYTES));
      g_ptr_array_add(latest, wanted);
    }
  }
  return bytes;
}

static tutti_stored *scratch_array(tutti_fuser *fuser, int64_t bytes) {
  const tutti_stored fresh = {TUTTI_STORED_SCRATCH, .slot = {0, bytes, INT_MAX, 0}};
  tutti_stored *array = TUTTI_KEEP(fuser, fresh);
  g_ptr_array_add(fuser->scratch_arrays, &array->slot);
  return array;
}

void tutti_add_stage(tutti_fuser *fuser, const tutti_stage *stage, GArray *accesses, int64_t scratch_bytes) {
  for (guint i = 0; i < accesses->len; i++) {
    tutti_access *access = &g_array_index(accesses, tutti_access, i);
    tutti_slot *slot = (tutti_slot *)&access->array->slot;
    slot->last = access->stage = (int)fuser->stages->len;
    slot->first = MIN(slot->first, slot->last);
  }
  g_array_append_vals(fuser->accesses, accesses->data, accesses->len);
  g_array_append_vals(fuser->stages, stage, 1);
  fuser->stage_scratch = MAX(fuser->stage_scratch, scratch_bytes);
}

static bool is_update(const tutti_expr *value) { return value->updated && !value->stored; }

/* An update touches only its window. The copy before it costs nothing if the target is the array being updated. */
static void store_expr(tutti_fuser *fuser, tutti_expr *value, tutti_stored *target) {
  const bool updates = is_update(value);
  if (updates) store_expr(fuser, value->operands[1], target);
  tutti_add_loop_stage(fuser, updates ? value->operands : &value, &target, 1, updates ? value->updated : NULL);
}

tutti_stored *tutti_expr_materialize(tutti_fuser *fuser, tutti_expr *value) {
  if (value->stored) return value->stored;
  tutti_stored *array = scratch_array(fuser, value->elements * value->size);
  store_expr(fuser, value, array);
  return value->stored = array;
}

/* A scatter updates its results, so its operands are computed straight into them. */
void tutti_add_routine_stage(tutti_fuser *fuser, const tutti_compiled_op *routine, tutti_expr **operands, int count,
                             tutti_expr **out_results) {
  const tutti_shape *shape = routine->op->shape;
  const int updated = routine->op->code == TUTTI_OPCODE_SCATTER ? shape->leaves : 0, total = count + shape->leaves;
  tutti_stored **arrays = tutti_arena_new(fuser->evaluator->arena, tutti_stored *, (size_t)total);
  for (int i = updated; i < count; i++) arrays[i] = tutti_expr_materialize(fuser, operands[i]);
  for (int i = 0; i < shape->leaves; i++) {
    const tutti_shape *leaf = tutti_shape_leaf(shape, i);
    arrays[count + i] = scratch_array(fuser, tutti_plain_bytes(leaf));
    out_results[i] =
        tutti_expr_new(fuser,
                       (tutti_expr){TUTTI_EXPR_STORED, tutti_type_size(leaf->type),
                                    tutti_plain_bytes(leaf) ? leaf->elements : 0, .stored = arrays[count + i]},
                       NULL, 0);
    if (i < updated) store_expr(fuser, operands[i], arrays[i] = arrays[count + i]);
  }
  g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(tutti_access));
  for (int i = 0; i < total; i++)
    g_array_append_vals(accesses, (&(tutti_access){arrays[i], .is_write = i >= count}), 1);
  int64_t scratch = 0;
  tutti_reserve(&scratch, routine->scratch_bytes);
  tutti_reserve(&scratch, total * (int64_t)sizeof(char *));
  tutti_add_stage(
      fuser, &(tutti_stage){.routine = *routine, .input_count = count, .output_count = shape->leaves, .arrays = arrays},
      accesses, scratch);
}

/* Small results come first, and updates last. So reductions read an operand before another result overwrites it. */
static int in_store_order(gconstpointer a, gconstpointer b, gpointer results) {
  const tutti_expr *x = ((tutti_expr **)results)[*(const int *)a], *y = ((tutti_expr **)results)[*(const int *)b];
  return is_update(x) != is_update(y) ? is_update(x) - is_update(y) : TUTTI_COMPARE(x->elements, y->elements);
}

/* A result that a stage computes anyway goes straight to its output. Others of equal length share a loop. */
void tutti_store_outputs(tutti_fuser *fuser, tutti_expr **results, int count) {
  g_autofree int *order = g_new(int, count + 1);
  g_autoptr(GPtrArray) values = g_ptr_array_new(), targets = g_ptr_array_new();
  int left = 0;
  for (int i = 0; i < count; i++) {
    tutti_stored *array = results[i]->stored;
    if (array && array->kind == TUTTI_STORED_SCRATCH)
      array->kind = TUTTI_STORED_OUTPUT, array->index = i, array->slot.bytes = 0;
    else
      order[left++] = i;
  }
  g_qsort_with_data(order, left, sizeof(int), in_store_order, results);
  for (int i = 0; i < left; i++) {
    tutti_expr *value = results[order[i]], *next = i + 1 < left ? results[order[i + 1]] : NULL;
    const tutti_stored output = {TUTTI_STORED_OUTPUT, .index = order[i]};
    g_ptr_array_add(values, value);
    g_ptr_array_add(targets, TUTTI_KEEP(fuser, output));
    if (next && next->elements == value->elements && !value->updated && !next->updated) continue;
    if (values->len == 1)
      store_expr(fuser, value, *targets->pdata);
    else
      tutti_add_loop_stage(fuser, (tutti_expr **)values->pdata, (tutti_stored **)targets->pdata, (int)values->len,
                           NULL);
    for (guint k = 0; k < values->len; k++) ((tutti_expr *)values->pdata[k])->stored = targets->pdata[k];
    g_ptr_array_set_size(values, 0);
    g_ptr_array_set_size(targets, 0);
  }
}
