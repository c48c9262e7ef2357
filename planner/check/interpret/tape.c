/* The proof is by induction. Each cell is supposed to change by as much as it did in the recording, and the tape must
 * then give it that step again. A cell that fails is taken for irregular, and the tape is played once more. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

typedef struct player {
  tutti_follower *follower;
  tutti_taped *first, *end;
  tutti_induction *induction;
  int width;           /* The count of classes. */
  size_t size;         /* Of the lists by cell and class. */
  tutti_affine *cells; /* By cell and class. */
  bool *is_written;    /* Likewise. */
  GPtrArray *repeated; /* Copies of `cells`, from the start of each inner repetition that is under way. */
} player;

static const tutti_affine invariant = {0}, irregular = {.is_irregular = true};

tutti_tape tutti_tape_create(void) {
  return (tutti_tape){g_array_new(FALSE, FALSE, sizeof(tutti_taped)), g_ptr_array_new(),
                      .evaluator = tutti_affine_evaluator_create()};
}

void tutti_tape_clear(tutti_tape *tape) {
  g_array_unref(tape->entries);
  g_ptr_array_unref(tape->values);
  tutti_affine_evaluator_free(tape->evaluator);
}

void tutti_induction_clear(tutti_induction *induction) { g_free(induction->changes); }

void tutti_tape_add(tutti_follower *follower, tutti_taped entry, const tutti_spread *const *values) {
  tutti_tape *tape = follower->tape;
  tape->transfers += entry.kind == TUTTI_TAPED_TRANSFER;
  if (!tape->recordings) return;
  entry.guard = follower->guard;
  entry.first_value = tape->values->len;
  g_array_append_val(tape->entries, entry);
  for (int i = 0; i < entry.input_count + entry.output_count; i++) g_ptr_array_add(tape->values, (void *)values[i]);
}

guint tutti_tape_start(tutti_follower *follower) {
  follower->tape->recordings++;
  tutti_tape_add(follower, (tutti_taped){.kind = TUTTI_TAPED_START}, NULL);
  return follower->tape->entries->len - 1;
}

void tutti_tape_stop(tutti_follower *follower, guint first, bool is_repeated) {
  tutti_tape *tape = follower->tape;
  if (is_repeated) {
    g_array_index(tape->entries, tutti_taped, first).kind = TUTTI_TAPED_REPEATED;
    tutti_tape_add(follower, (tutti_taped){.kind = TUTTI_TAPED_SKIP}, NULL);
  }
  if (--tape->recordings) return;
  g_array_set_size(tape->entries, 0);
  g_ptr_array_set_size(tape->values, 0);
}

static const tutti_spread *value_of(const player *player, const tutti_taped *entry, int index) {
  return player->follower->tape->values->pdata[entry->first_value + index];
}

static tutti_datum datum_in(const player *player, const tutti_spread *spread, int class) {
  return tutti_spread_at(spread, player->induction->classes->first[class]);
}

static bool is_whole(const player *player, int cell, tutti_slice slice) {
  return slice.size == player->follower->relevance.cells[cell].size;
}

/* An unknown value counts as an invariant, since it is as unknown in each trip. */
static tutti_affine read_input(const player *player, const tutti_taped *entry, int index, int class) {
  const tutti_slice slice = entry->inputs[index];
  const int cell = player->follower->relevance.cell_of[slice.buffer] - 1;
  const size_t place = (size_t)cell * (size_t)player->width + (size_t) class;
  const tutti_affine change = player->cells[place];
  const tutti_datum datum = datum_in(player, value_of(player, entry, index), class);
  player->induction->carries_irregular |= change.is_irregular && !player->is_written[place] && tutti_is_known(datum);
  if (change.is_irregular || (change.step && !is_whole(player, cell, slice))) return irregular;
  if (!tutti_is_known(datum)) return invariant;
  tutti_affine affine = tutti_affine_invariant(tutti_datum_bytes(player->follower->spreads, datum), slice.size);
  affine.step = change.step;
  return affine;
}

static void write_outputs(const player *player, const tutti_taped *entry, int class, tutti_affine result) {
  const tutti_datum presence = datum_in(player, entry->guard, class);
  for (int i = 0; presence != TUTTI_FALSE && i < entry->output_count; i++) {
    const int cell = player->follower->relevance.cell_of[entry->outputs[i].buffer] - 1;
    if (cell < 0) continue;
    const size_t place = (size_t)cell * (size_t)player->width + (size_t) class;
    const tutti_affine old = player->cells[place];
    if (is_whole(player, cell, entry->outputs[i])) {
      /* Where data decides, the other branch's result may be the one that stays. */
      const bool may_stay = presence != TUTTI_TRUE && player->is_written[place];
      player->cells[place] = may_stay && old.is_irregular ? irregular : result;
      player->is_written[place] = true;
    } else if (tutti_affine_varies(old) || tutti_affine_varies(result)) {
      player->cells[place] = irregular;
    }
  }
}

/* Of an operation that has no step, on operands that vary. An irregular operand could make an unknown result differ
 * between devices on which it is equal so far. */
static tutti_affine result_without_step(const player *player, const tutti_taped *entry, int class, bool is_irregular) {
  for (int i = 0; i < entry->output_count; i++)
    if (tutti_is_known(datum_in(player, value_of(player, entry, entry->input_count + i), class))) return irregular;
  return is_irregular && player->width > 1 ? irregular : invariant;
}

static tutti_affine compute(const player *player, tutti_taped *entry, int class, bool was_piecewise) {
  g_autofree tutti_affine *operands = g_new(tutti_affine, entry->input_count + 1);
  bool varies = false, is_irregular = false;
  for (int i = 0; i < entry->input_count; i++) {
    operands[i] = read_input(player, entry, i, class);
    varies |= tutti_affine_varies(operands[i]);
    is_irregular |= operands[i].is_irregular;
  }
  if (!varies) return invariant;
  if (!entry->op || !tutti_is_known(datum_in(player, value_of(player, entry, entry->input_count), class)))
    return result_without_step(player, entry, class, is_irregular);
  const int device = player->induction->classes->first[class], partitions = player->follower->plan->grid.partitions;
  tutti_affine_frame frame = {player->follower->tape->evaluator, (uint32_t)(device / partitions),
                              (uint32_t)(device % partitions), TUTTI_WHOLE_RANGE};
  const tutti_affine result = tutti_affine_apply(&frame, entry->op, operands);
  /* What is piecewise in two loops' trips may change in the inner trips that were skipped. */
  if (frame.range.is_piecewise && was_piecewise && player->repeated->len) return irregular;
  entry->is_piecewise |= frame.range.is_piecewise;
  tutti_affine_range_narrow(&player->induction->range, frame.range);
  return result;
}

/* Gives false if the entry may go another way in another trip. */
static bool play_entry(const player *player, tutti_taped *entry, tutti_affine *results) {
  const bool was_piecewise = entry->is_piecewise;
  bool varies = false, is_irregular = false;
  for (int class = 0; class < player->width; class ++) {
    results[class] = datum_in(player, entry->guard, class) == TUTTI_FALSE ? invariant
                     : entry->kind == TUTTI_TAPED_COMPUTE                 ? compute(player, entry, class, was_piecewise)
                                                                          : read_input(player, entry, 0, class);
    varies |= tutti_affine_varies(results[class]);
    is_irregular |= results[class].is_irregular;
  }
  for (int class = 0; entry->kind == TUTTI_TAPED_COLLECTIVE && varies && class < player->width; class ++)
    results[class] = result_without_step(player, entry, class, is_irregular);
  return entry->kind != TUTTI_TAPED_PREDICATE || !varies;
}

/* Gives false if `cells` was right already. */
static bool mark_irregular(const player *player, tutti_affine *cells, const tutti_affine *others) {
  bool has_marked = false;
  for (size_t i = 0; i < player->size; i++)
    if (!cells[i].is_irregular && (others[i].is_irregular || others[i].step != cells[i].step)) {
      cells[i] = irregular;
      has_marked = true;
    }
  return has_marked;
}

static bool play_operation(const player *player, tutti_taped *entry, int parts) {
  g_autofree tutti_affine *results = g_new0(tutti_affine, (gsize)parts * (gsize)player->width);
  for (int i = 0; i < parts; i++)
    if (!play_entry(player, entry + i, results + (ptrdiff_t)i * player->width)) return false;
  for (int i = 0; i < parts * player->width; i++)
    write_outputs(player, entry + i / player->width, i % player->width, results[i]);
  player->follower->classes->work += 2 * (int64_t)parts * player->width;
  return true;
}

static bool play_once(const player *player) {
  memcpy(player->cells, player->induction->changes, player->size * sizeof *player->cells);
  memset(player->is_written, false, player->size);
  player->follower->classes->work += (int64_t)player->size / 4;
  for (tutti_taped *entry = player->first, *next; entry < player->end; entry = next) {
    for (next = entry + 1; next < player->end && next->is_further_part;) next++;
    switch (entry->kind) {
      case TUTTI_TAPED_TRANSFER: return false;
      case TUTTI_TAPED_START: break;
      case TUTTI_TAPED_REPEATED:
        g_ptr_array_add(player->repeated, g_memdup2(player->cells, player->size * sizeof *player->cells));
        player->follower->classes->work += (int64_t)player->size / 4;
        break;
      case TUTTI_TAPED_SKIP: /* It keeps only the steps that its repetition keeps. */
        mark_irregular(player, player->cells, player->repeated->pdata[player->repeated->len - 1]);
        g_ptr_array_set_size(player->repeated, (int)player->repeated->len - 1);
        break;
      default:
        if (!play_operation(player, entry, (int)(next - entry))) return false;
    }
  }
  return true;
}

static void tell_apart(const player *player, const tutti_classes *classes) {
  player->induction->classes = tutti_classes_meet(player->follower->classes, player->induction->classes, classes);
}

static void survey_value(const player *player, const tutti_spread *spread, bool is_guard) {
  uint64_t digest = tutti_hash_int(player->induction->digest, (uintptr_t)spread->classes);
  bool has_known = false;
  for (int i = 0; spread->data && i < spread->classes->count; i++) {
    if (!tutti_is_known(spread->data[i])) continue;
    digest = tutti_hash_int(tutti_hash_int(digest, (uint64_t)i), is_guard ? spread->data[i] : 0);
    has_known = true;
  }
  if (has_known) tell_apart(player, spread->classes);
  /* Known values may be equal on two devices by chance, so their classes count only beside unknown ones. */
  bool is_all_known = spread->data != NULL;
  for (int i = 0; is_all_known && i < spread->classes->count; i++) is_all_known = tutti_is_known(spread->data[i]);
  player->induction->digest = is_all_known && !is_guard ? tutti_hash_int(player->induction->digest, 1) : digest;
}

/* Finds the classes and the digest. */
static void survey(const player *player, const tutti_spread *const *head) {
  const tutti_follower *follower = player->follower;
  for (const tutti_taped *entry = player->first; entry < player->end; entry++) {
    if (entry->own) tell_apart(player, entry->own);
    survey_value(player, entry->guard, true);
    for (int i = 0; i < entry->input_count + entry->output_count; i++)
      survey_value(player, value_of(player, entry, i), false);
  }
  for (int i = 0; i < follower->relevance.cell_count; i++) {
    if (head[i] == follower->values[i]) continue;
    if (head[i]->data) tell_apart(player, head[i]->classes);
    if (follower->values[i]->data) tell_apart(player, follower->values[i]->classes);
  }
}

static tutti_affine suppose(const player *player, int cell, int class, const tutti_spread *head) {
  const tutti_follower *follower = player->follower;
  const tutti_datum first = datum_in(player, head, class), second = datum_in(player, follower->values[cell], class);
  if (first == second || datum_in(player, follower->guard, class) == TUTTI_FALSE) return invariant;
  if (!tutti_is_known(first) || !tutti_is_known(second))
    return tutti_is_known(first) || tutti_is_known(second) ? irregular : invariant;
  return tutti_affine_through(tutti_datum_bytes(follower->spreads, first), tutti_datum_bytes(follower->spreads, second),
                              follower->relevance.cells[cell].size);
}

static void prove(player *player, const tutti_spread *const *head) {
  const tutti_follower *follower = player->follower;
  tutti_induction *induction = player->induction;
  g_autofree tutti_affine *cells = player->cells = g_new(tutti_affine, player->size + 1);
  g_autofree bool *is_written = g_new(bool, player->size + 1);
  g_autoptr(GPtrArray) repeated = g_ptr_array_new_with_free_func(g_free);
  player->is_written = is_written;
  player->repeated = repeated;
  g_autofree bool *was_piecewise = g_new(bool, player->end - player->first);
  for (const tutti_taped *entry = player->first; entry < player->end; entry++)
    was_piecewise[entry - player->first] = entry->is_piecewise;
  induction->changes = g_new(tutti_affine, player->size + 1);
  for (size_t i = 0; i < player->size; i++)
    induction->changes[i] =
        suppose(player, (int)(i / player->width), (int)(i % player->width), head[i / player->width]);
  do {
    for (tutti_taped *entry = player->first; entry < player->end; entry++)
      entry->is_piecewise = was_piecewise[entry - player->first];
    induction->range.trips = TUTTI_ALL_TRIPS;
    if (follower->classes->work > TUTTI_MOST_WORK / 2 || !play_once(player)) {
      induction->range.trips = 1;
      return;
    }
    for (size_t i = 0; i < player->size; i++)
      if (!tutti_is_known(datum_in(player, follower->values[i / player->width], (int)(i % player->width))))
        cells[i].step = 0;
  } while (mark_irregular(player, induction->changes, cells));
}

tutti_induction tutti_tape_play(tutti_follower *follower, guint first, const tutti_spread *const *head) {
  enum { LARGEST_LIST = 1 << 20 };
  GArray *entries = follower->tape->entries;
  const int64_t work_before = follower->classes->work;
  tutti_induction induction = {{1, 1, false}, .classes = follower->classes->one};
  player player = {follower, &g_array_index(entries, tutti_taped, first),
                   &g_array_index(entries, tutti_taped, entries->len), .induction = &induction};
  survey(&player, head);
  player.width = induction.classes->count;
  player.size = (size_t)follower->relevance.cell_count * (size_t)player.width;
  if (player.size <= LARGEST_LIST) prove(&player, head);
  follower->tape->work += follower->classes->work - work_before;
  return induction;
}
