/* It slices the condition back to the loop's state, and that state back through the body to its initial value. Then it
 * evaluates those few scalar operations, and skips over the trips in which they are affine. */
#include "planner/analysis/trip_count.h"

#include <string.h>

#include "planner/analysis/compute_ops.h"
#include "thunks/eval/affine.h"

enum { MAX_TRIPS_RUN = 1 << 20, MAX_CELLS = 256, MAX_OPERANDS = 8, SCALAR_BYTES = 16, SCRATCH_BYTES = 64 << 10 };
typedef enum part { BEFORE, CONDITION, BODY, PARTS } part;

/* One scalar. If it has no routine, it is a constant or a member of the state. */
typedef struct cell {
  char value[SCALAR_BYTES];
  int64_t size;
  tutti_compiled_op routine;
  const struct cell *operands[MAX_OPERANDS];
  const char *inputs[MAX_OPERANDS]; /* The operands' values. */
  tutti_affine affine;
  int member;                /* For a member of the state: its index. */
  struct cell *first, *next; /* For a member of the state: its initial and its next value. */
} cell;

typedef struct tracer {
  tutti_op_converter ops;
  tutti_evaluator *evaluator;
  GHashTable *cell_of[PARTS];
  GPtrArray *steps[PARTS], *state;
  int cells;
} tracer;

static cell *new_cell(const tracer *tracer, const tutti_shape *shape) {
  return tutti_arena_copy(tracer->ops.arena, &(cell){.size = tutti_type_size(shape->type)}, 1, sizeof(cell));
}

static cell *state_cell(const tracer *tracer, int member, const tutti_shape *shape) {
  for (guint i = 0; i < tracer->state->len; i++)
    if (((cell *)tracer->state->pdata[i])->member == member) return tracer->state->pdata[i];
  cell *added = new_cell(tracer, shape);
  added->member = member;
  g_ptr_array_add(tracer->state, added);
  return added;
}

static cell *trace(tracer *tracer, part where, const tutti_instruction *instruction, int member);

static cell *trace_operation(tracer *tracer, part where, const tutti_instruction *instruction) {
  const tutti_compute_op *op = tutti_compute_op_of(&tracer->ops, instruction);
  cell *made = new_cell(tracer, op->shape);
  if (instruction->kind == TUTTI_HLO_CONSTANT) {
    made->affine = tutti_affine_invariant(op->data, made->size);
    return op->data ? memcpy(made->value, op->data, (size_t)made->size), made : NULL;
  }
  g_autoptr(tutti_error) error = tutti_eval_compile(tracer->evaluator, op, &made->routine);
  if (error || made->routine.differs_by_device || made->routine.scratch_bytes > SCRATCH_BYTES ||
      op->operand_count > MAX_OPERANDS)
    return NULL;
  for (int i = 0; i < op->operand_count; i++) {
    made->operands[i] = trace(tracer, where, instruction->operands[i], -1);
    if (!made->operands[i]) return NULL;
    made->inputs[i] = made->operands[i]->value;
  }
  g_ptr_array_add(tracer->steps[where], made);
  return made;
}

/* Returns the cell for an instruction's value, or for one `member` of it. Returns NULL unless that is a scalar that can
 * be evaluated. */
static cell *trace(tracer *tracer, part where, const tutti_instruction *instruction, int member) {
  const tutti_shape *shape = member < 0 ? instruction->shape : instruction->shape->members[member];
  if (!tutti_shape_is_array(shape) || shape->elements != 1 || ++tracer->cells > MAX_CELLS) return NULL;
  if (instruction->kind == TUTTI_HLO_PARAMETER) return where == BEFORE ? NULL : state_cell(tracer, member, shape);
  if (instruction->kind == TUTTI_HLO_COPY || tutti_instruction_is(instruction, TUTTI_OPCODE_OPT_BARRIER))
    return trace(tracer, where, instruction->operands[0], member);
  if (instruction->kind == TUTTI_HLO_TUPLE) return trace(tracer, where, instruction->operands[member], -1);
  if (member >= 0) return NULL;
  if (instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT)
    return trace(tracer, where, instruction->operands[0], instruction->number);
  cell *known = g_hash_table_lookup(tracer->cell_of[where], instruction);
  if (!known)
    g_hash_table_insert(tracer->cell_of[where], (void *)instruction,
                        known = trace_operation(tracer, where, instruction));
  return known;
}

static void run_steps(const GPtrArray *steps, char *scratch) {
  for (guint i = 0; i < steps->len; i++) {
    cell *step = steps->pdata[i];
    step->routine.run(&step->routine, &(tutti_frame){step->inputs, (char *[]){step->value}, scratch, 0, 0});
  }
}

/* Returns for how many trips, starting with this one, the condition stays true and the state keeps its strides. The
 * condition and the body must have run. */
static uint64_t count_affine_trips(const tracer *tracer, tutti_affine_evaluator *evaluator, const cell *predicate) {
  tutti_affine_frame frame = {evaluator, .range = TUTTI_WHOLE_RANGE};
  cell *const *state = (cell **)tracer->state->pdata;
  for (guint i = 0; i < tracer->state->len; i++)
    state[i]->affine = tutti_affine_through(state[i]->value, state[i]->next->value, state[i]->size);
  for (part where = CONDITION; where <= BODY; where++)
    for (guint i = 0; i < tracer->steps[where]->len; i++) {
      cell *step = tracer->steps[where]->pdata[i];
      tutti_affine operands[MAX_OPERANDS];
      for (int k = 0; k < step->routine.op->operand_count; k++) operands[k] = step->operands[k]->affine;
      step->affine = tutti_affine_apply(&frame, step->routine.op, operands);
    }
  for (guint i = 0; i < tracer->state->len; i++) {
    const tutti_affine now = state[i]->affine, next = state[i]->next->affine;
    if (now.is_irregular || next.is_irregular || now.step != next.step) return 1;
  }
  return tutti_affine_varies(predicate->affine) ? 1 : frame.range.trips;
}

static void pass_state_on(const tracer *tracer, bool is_first) {
  cell *const *state = (cell **)tracer->state->pdata;
  char passed[MAX_CELLS][SCALAR_BYTES];
  for (guint i = 0; i < tracer->state->len; i++)
    memcpy(passed[i], (is_first ? state[i]->first : state[i]->next)->value, SCALAR_BYTES);
  for (guint i = 0; i < tracer->state->len; i++) memcpy(state[i]->value, passed[i], SCALAR_BYTES);
}

static int64_t count_trips(tracer *tracer, const tutti_instruction *loop) {
  const cell *predicate = trace(tracer, CONDITION, tutti_instruction_callee(loop, "condition")->root, -1);
  for (guint i = 0; predicate && i < tracer->state->len; i++) {
    cell *each = tracer->state->pdata[i];
    each->first = trace(tracer, BEFORE, loop->operands[0], each->member);
    each->next = trace(tracer, BODY, tutti_instruction_callee(loop, "body")->root, each->member);
    if (!each->first || !each->next) return -1;
  }
  if (!predicate) return -1;
  g_autofree char *scratch = g_malloc(SCRATCH_BYTES);
  g_autoptr(tutti_affine_evaluator) evaluator = tutti_affine_evaluator_create();
  run_steps(tracer->steps[BEFORE], scratch);
  pass_state_on(tracer, true);
  for (int64_t trips = 0, run = 0, next_try = 0; run <= MAX_TRIPS_RUN; run++) {
    run_steps(tracer->steps[CONDITION], scratch);
    if (!*predicate->value) return trips;
    run_steps(tracer->steps[BODY], scratch);
    uint64_t alike = 1;
    if (run == next_try) {
      alike = count_affine_trips(tracer, evaluator, predicate);
      next_try += 1 + run / 64; /* Back off, so that failed attempts cost little. */
    }
    if (__builtin_add_overflow(trips, alike, &trips)) return -1;
    pass_state_on(tracer, false);
    for (guint i = 0; alike > 1 && i < tracer->state->len; i++) {
      cell *each = tracer->state->pdata[i];
      tutti_affine_advance(each->value, each->size, each->affine.step, alike - 1);
    }
  }
  return -1;
}

int64_t tutti_derive_trip_count(const tutti_instruction *loop) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(tutti_evaluator) evaluator = tutti_evaluator_create();
  g_autoptr(GPtrArray) state = g_ptr_array_new();
  tracer tracer = {tutti_op_converter_init(loop->parent->module, arena), evaluator, .state = state};
  for (part where = BEFORE; where < PARTS; where++) {
    tracer.cell_of[where] = g_hash_table_new(NULL, NULL);
    tracer.steps[where] = g_ptr_array_new();
  }
  const int64_t trips = count_trips(&tracer, loop);
  for (part where = BEFORE; where < PARTS; where++) {
    g_hash_table_unref(tracer.cell_of[where]);
    g_ptr_array_unref(tracer.steps[where]);
  }
  tutti_op_converter_clear(&tracer.ops);
  return trips;
}
