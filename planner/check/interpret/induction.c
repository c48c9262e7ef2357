/* Proves the steps of induction variables. It assumes that each tracked buffer changes by as much as it did in the
 * recording, and the replay must give that step again. A tracked buffer that fails is marked irregular, and the replay
 * is repeated. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

typedef struct replay {
  tutti_interpreter *interp;
  tutti_logged_op *first, *end;
  tutti_induction *induction;
  int width;                     /* The number of classes. */
  size_t size;                   /* Of the lists by tracked buffer and class. */
  tutti_affine *tracked_buffers; /* By tracked buffer and class. */
  bool *is_written;              /* By tracked buffer and class. */
  GPtrArray *repeated;     /* Copies of `tracked_buffers`, from the start of each inner repetition that is under way. */
  bool is_between_margins; /* The outermost of those is of the inner level, and this replay of the outer. */
} replay;

static const tutti_affine invariant = {0}, irregular = {.is_irregular = true};

tutti_op_log tutti_op_log_create(void) {
  return (tutti_op_log){g_array_new(FALSE, FALSE, sizeof(tutti_logged_op)), g_ptr_array_new(),
                        .evaluator = tutti_affine_evaluator_create()};
}

void tutti_op_log_clear(tutti_op_log *op_log) {
  g_array_unref(op_log->entries);
  g_ptr_array_unref(op_log->values);
  tutti_affine_evaluator_free(op_log->evaluator);
}

void tutti_induction_clear(tutti_induction *induction) { g_free(induction->changes); }

void tutti_op_log_add(tutti_interpreter *interp, tutti_logged_op entry, const tutti_abstract_value *const *values) {
  tutti_op_log *op_log = interp->op_log;
  op_log->transfers += entry.kind == TUTTI_LOGGED_TRANSFER;
  if (!op_log->recordings) return;
  entry.guard = interp->guard;
  entry.first_value = op_log->values->len;
  g_array_append_val(op_log->entries, entry);
  for (int i = 0; i < entry.input_count + entry.output_count; i++) g_ptr_array_add(op_log->values, (void *)values[i]);
}

guint tutti_op_log_start(tutti_interpreter *interp, tutti_recording_level level) {
  interp->op_log->recordings++;
  tutti_op_log_add(interp, (tutti_logged_op){.kind = TUTTI_LOGGED_START, .level = level}, NULL);
  return interp->op_log->entries->len - 1;
}

void tutti_op_log_stop(tutti_interpreter *interp, guint first, bool is_repeated) {
  tutti_op_log *op_log = interp->op_log;
  if (is_repeated) {
    g_array_index(op_log->entries, tutti_logged_op, first).kind = TUTTI_LOGGED_REPEATED;
    tutti_op_log_add(interp, (tutti_logged_op){.kind = TUTTI_LOGGED_SKIP}, NULL);
  }
  if (--op_log->recordings) return;
  g_array_set_size(op_log->entries, 0);
  g_ptr_array_set_size(op_log->values, 0);
}

static const tutti_abstract_value *value_of(const replay *replay, const tutti_logged_op *entry, int index) {
  return replay->interp->op_log->values->pdata[entry->first_value + index];
}

static tutti_value_id id_in(const replay *replay, const tutti_abstract_value *value, int cls) {
  return tutti_value_at(value, replay->induction->classes->first[cls]);
}

static bool is_whole(const replay *replay, int tracked, tutti_slice slice) {
  return slice.size == replay->interp->control_slice.tracked_buffers[tracked].size;
}

/* An unknown value counts as an invariant, since it is equally unknown in each trip. */
static tutti_affine read_input(const replay *replay, const tutti_logged_op *entry, int index, int cls) {
  const tutti_slice slice = entry->inputs[index];
  const int tracked = replay->interp->control_slice.tracked_index_of[slice.buffer] - 1;
  const size_t position = (size_t)tracked * (size_t)replay->width + (size_t)cls;
  const tutti_affine change = replay->tracked_buffers[position];
  const tutti_value_id id = id_in(replay, value_of(replay, entry, index), cls);
  replay->induction->carries_irregular |= change.is_irregular && !replay->is_written[position] && tutti_is_known(id);
  if (change.is_irregular || (change.step && !is_whole(replay, tracked, slice))) return irregular;
  if (!tutti_is_known(id)) return invariant;
  tutti_affine affine = tutti_affine_invariant(tutti_interned_bytes(replay->interp->value_store, id), slice.size);
  affine.step = change.step;
  return affine;
}

static void write_outputs(const replay *replay, const tutti_logged_op *entry, int cls, tutti_affine result) {
  const tutti_value_id presence = id_in(replay, entry->guard, cls);
  for (int i = 0; presence != TUTTI_FALSE && i < entry->output_count; i++) {
    const int tracked = replay->interp->control_slice.tracked_index_of[entry->outputs[i].buffer] - 1;
    if (tracked < 0) continue;
    const size_t position = (size_t)tracked * (size_t)replay->width + (size_t)cls;
    const tutti_affine old = replay->tracked_buffers[position];
    if (is_whole(replay, tracked, entry->outputs[i])) {
      /* Where data decides, the other branch's result may be the one that stays. */
      const bool may_stay = presence != TUTTI_TRUE && replay->is_written[position];
      replay->tracked_buffers[position] = may_stay && old.is_irregular ? irregular : result;
      replay->is_written[position] = true;
    } else if (tutti_affine_varies(old) || tutti_affine_varies(result)) {
      replay->tracked_buffers[position] = irregular;
    }
  }
}

/* The result of a non-affine operation on operands that vary. An irregular operand could make an unknown result differ
 * between devices on which it has been equal so far. */
static tutti_affine result_without_step(const replay *replay, const tutti_logged_op *entry, int cls,
                                        bool is_irregular) {
  for (int i = 0; i < entry->output_count; i++)
    if (tutti_is_known(id_in(replay, value_of(replay, entry, entry->input_count + i), cls))) return irregular;
  return is_irregular && replay->width > 1 ? irregular : invariant;
}

static tutti_affine compute(const replay *replay, tutti_logged_op *entry, int cls, bool was_piecewise) {
  g_autofree tutti_affine *operands = g_new(tutti_affine, entry->input_count + 1);
  bool varies = false, is_irregular = false;
  for (int i = 0; i < entry->input_count; i++) {
    operands[i] = read_input(replay, entry, i, cls);
    varies |= tutti_affine_varies(operands[i]);
    is_irregular |= operands[i].is_irregular;
  }
  if (!varies) return invariant;
  if (!entry->op || !tutti_is_known(id_in(replay, value_of(replay, entry, entry->input_count), cls)))
    return result_without_step(replay, entry, cls, is_irregular);
  const int device = replay->induction->classes->first[cls], partitions = replay->interp->plan->grid.partitions;
  tutti_affine_frame frame = {replay->interp->op_log->evaluator,  (uint32_t)(device / partitions),
                              (uint32_t)(device % partitions),    TUTTI_WHOLE_RANGE,
                              replay->first->level != TUTTI_FLAT, replay->is_between_margins};
  const tutti_affine result = tutti_affine_apply(&frame, entry->op, operands);
  /* A value that is piecewise in the counters of two loops may change in the skipped trips of the inner one. It
   * cannot if both ranges are convex, because the log has a trip on each side of them. */
  if (frame.range.is_piecewise && was_piecewise && replay->repeated->len > (guint)replay->is_between_margins)
    return irregular;
  entry->is_piecewise |= frame.range.is_piecewise;
  tutti_affine_range_narrow(&replay->induction->range, frame.range);
  return result;
}

/* Returns false if the entry is a predicate that may change in another trip. */
static bool replay_entry(const replay *replay, tutti_logged_op *entry, tutti_affine *results) {
  const bool was_piecewise = entry->is_piecewise;
  bool varies = false, is_irregular = false;
  for (int cls = 0; cls < replay->width; cls++) {
    results[cls] = id_in(replay, entry->guard, cls) == TUTTI_FALSE ? invariant
                   : entry->kind == TUTTI_LOGGED_COMPUTE           ? compute(replay, entry, cls, was_piecewise)
                                                                   : read_input(replay, entry, 0, cls);
    varies |= tutti_affine_varies(results[cls]);
    is_irregular |= results[cls].is_irregular;
  }
  for (int cls = 0; entry->kind == TUTTI_LOGGED_COLLECTIVE && varies && cls < replay->width; cls++)
    results[cls] = result_without_step(replay, entry, cls, is_irregular);
  return entry->kind != TUTTI_LOGGED_PREDICATE || !varies;
}

/* Marks the tracked buffers that disagree with `others`. Returns false if there are none. */
static bool mark_irregular(const replay *replay, tutti_affine *tracked_buffers, const tutti_affine *others) {
  bool has_marked = false;
  for (size_t i = 0; i < replay->size; i++)
    if (!tracked_buffers[i].is_irregular && (others[i].is_irregular || others[i].step != tracked_buffers[i].step)) {
      tracked_buffers[i] = irregular;
      has_marked = true;
    }
  return has_marked;
}

static bool replay_operation(const replay *replay, tutti_logged_op *entry, int parts) {
  g_autofree tutti_affine *results = g_new0(tutti_affine, (gsize)parts * (gsize)replay->width);
  for (int i = 0; i < parts; i++)
    if (!replay_entry(replay, entry + i, results + (ptrdiff_t)i * replay->width)) return false;
  for (int i = 0; i < parts * replay->width; i++)
    write_outputs(replay, entry + i / replay->width, i % replay->width, results[i]);
  replay->interp->classes->work += 2 * (int64_t)parts * replay->width;
  return true;
}

static bool replay_once(replay *replay) {
  memcpy(replay->tracked_buffers, replay->induction->changes, replay->size * sizeof *replay->tracked_buffers);
  memset(replay->is_written, false, replay->size);
  replay->interp->classes->work += (int64_t)replay->size / 4;
  for (tutti_logged_op *entry = replay->first, *next; entry < replay->end; entry = next) {
    for (next = entry + 1; next < replay->end && next->is_further_part;) next++;
    switch (entry->kind) {
      case TUTTI_LOGGED_TRANSFER: return false;
      case TUTTI_LOGGED_START: break;
      case TUTTI_LOGGED_REPEATED:
        if (!replay->repeated->len)
          replay->is_between_margins = replay->first->level == TUTTI_OUTER && entry->level == TUTTI_INNER;
        g_ptr_array_add(replay->repeated,
                        g_memdup2(replay->tracked_buffers, replay->size * sizeof *replay->tracked_buffers));
        replay->interp->classes->work += (int64_t)replay->size / 4;
        break;
      case TUTTI_LOGGED_SKIP: /* Only steps that the inner repetition preserves stay valid. */
        mark_irregular(replay, replay->tracked_buffers, replay->repeated->pdata[replay->repeated->len - 1]);
        g_ptr_array_set_size(replay->repeated, (int)replay->repeated->len - 1);
        replay->is_between_margins &= replay->repeated->len > 0;
        break;
      default:
        if (!replay_operation(replay, entry, (int)(next - entry))) return false;
    }
  }
  return true;
}

static void refine_classes(const replay *replay, const tutti_classes *classes) {
  replay->induction->classes = tutti_classes_meet(replay->interp->classes, replay->induction->classes, classes);
}

static void summarize_value(const replay *replay, const tutti_abstract_value *value, bool is_guard) {
  uint64_t digest = tutti_hash_int(replay->induction->digest, (uintptr_t)value->classes);
  bool has_known = false;
  for (int i = 0; value->ids && i < value->classes->count; i++) {
    if (!tutti_is_known(value->ids[i])) continue;
    digest = tutti_hash_int(tutti_hash_int(digest, (uint64_t)i), is_guard ? value->ids[i] : 0);
    has_known = true;
  }
  if (has_known) refine_classes(replay, value->classes);
  /* Known values may be equal on two devices by chance, so their classes count only beside unknown ones. */
  bool is_all_known = value->ids != NULL;
  for (int i = 0; is_all_known && i < value->classes->count; i++) is_all_known = tutti_is_known(value->ids[i]);
  replay->induction->digest = is_all_known && !is_guard ? tutti_hash_int(replay->induction->digest, 1) : digest;
}

/* Computes the induction's classes and digest. */
static void summarize(const replay *replay, const tutti_abstract_value *const *head) {
  const tutti_interpreter *interp = replay->interp;
  for (const tutti_logged_op *entry = replay->first; entry < replay->end; entry++) {
    if (entry->own) refine_classes(replay, entry->own);
    summarize_value(replay, entry->guard, true);
    for (int i = 0; i < entry->input_count + entry->output_count; i++)
      summarize_value(replay, value_of(replay, entry, i), false);
  }
  for (int i = 0; i < interp->control_slice.tracked_count; i++) {
    if (head[i] == interp->values[i]) continue;
    if (head[i]->ids) refine_classes(replay, head[i]->classes);
    if (interp->values[i]->ids) refine_classes(replay, interp->values[i]->classes);
  }
}

static tutti_affine guess_step(const replay *replay, int tracked, int cls, const tutti_abstract_value *head) {
  const tutti_interpreter *interp = replay->interp;
  const tutti_value_id first = id_in(replay, head, cls), second = id_in(replay, interp->values[tracked], cls);
  if (first == second || id_in(replay, interp->guard, cls) == TUTTI_FALSE) return invariant;
  if (!tutti_is_known(first) || !tutti_is_known(second))
    return tutti_is_known(first) || tutti_is_known(second) ? irregular : invariant;
  return tutti_affine_through(tutti_interned_bytes(interp->value_store, first),
                              tutti_interned_bytes(interp->value_store, second),
                              interp->control_slice.tracked_buffers[tracked].size);
}

static void prove(replay *replay, const tutti_abstract_value *const *head) {
  const tutti_interpreter *interp = replay->interp;
  tutti_induction *induction = replay->induction;
  g_autofree tutti_affine *tracked_buffers = replay->tracked_buffers = g_new(tutti_affine, replay->size + 1);
  g_autofree bool *is_written = g_new(bool, replay->size + 1);
  g_autoptr(GPtrArray) repeated = g_ptr_array_new_with_free_func(g_free);
  replay->is_written = is_written;
  replay->repeated = repeated;
  g_autofree bool *was_piecewise = g_new(bool, replay->end - replay->first);
  for (const tutti_logged_op *entry = replay->first; entry < replay->end; entry++)
    was_piecewise[entry - replay->first] = entry->is_piecewise;
  induction->changes = g_new(tutti_affine, replay->size + 1);
  for (size_t i = 0; i < replay->size; i++)
    induction->changes[i] =
        guess_step(replay, (int)(i / replay->width), (int)(i % replay->width), head[i / replay->width]);
  do {
    for (tutti_logged_op *entry = replay->first; entry < replay->end; entry++)
      entry->is_piecewise = was_piecewise[entry - replay->first];
    induction->range.trips = TUTTI_ALL_TRIPS;
    if (interp->classes->work > TUTTI_MAX_WORK / 2 || !replay_once(replay)) {
      induction->range.trips = 1;
      return;
    }
    for (size_t i = 0; i < replay->size; i++)
      if (!tutti_is_known(id_in(replay, interp->values[i / replay->width], (int)(i % replay->width))))
        tracked_buffers[i].step = 0;
  } while (mark_irregular(replay, induction->changes, tracked_buffers));
}

tutti_induction tutti_find_induction(tutti_interpreter *interp, guint first, const tutti_abstract_value *const *head) {
  enum { MAX_LIST = 1 << 20 };
  GArray *entries = interp->op_log->entries;
  const int64_t work_before = interp->classes->work;
  tutti_induction induction = {{1, 1, false}, .classes = interp->classes->one};
  replay replay = {interp, &g_array_index(entries, tutti_logged_op, first),
                   &g_array_index(entries, tutti_logged_op, entries->len), .induction = &induction};
  summarize(&replay, head);
  replay.width = induction.classes->count;
  replay.size = (size_t)interp->control_slice.tracked_count * (size_t)replay.width;
  if (replay.size <= MAX_LIST) prove(&replay, head);
  interp->op_log->work += interp->classes->work - work_before;
  return induction;
}
