/* Affine analysis of scalar ops. The evaluator computes the values. This file adds the step per trip, and the first
 * trip in which a result stops being affine. */
#include "thunks/eval/affine.h"

#include <float.h>
#include <string.h>

/* Holds the values of every integer type, and their differences. */
__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

enum { MAX_OPERANDS = 8, SCRATCH_BYTES = 64 << 10, MAX_TABLE_BYTES = 64 << 10 };
enum { LESS = 1, EQUAL = 2, GREATER = 4 };

struct tutti_affine_evaluator {
  tutti_evaluator *evaluator;
  GHashTable *compiled_ops; /* By op. An op that cannot run here has a NULL `run`. */
  char *scratch;
};

static const tutti_affine unknown = {0}, irregular = {.is_irregular = true};

tutti_affine_evaluator *tutti_affine_evaluator_create(void) {
  const tutti_affine_evaluator made = {tutti_evaluator_create(), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                       g_malloc(SCRATCH_BYTES)};
  return g_memdup2(&made, sizeof made);
}

void tutti_affine_evaluator_free(tutti_affine_evaluator *evaluator) {
  tutti_evaluator_free(evaluator->evaluator);
  g_hash_table_unref(evaluator->compiled_ops);
  g_free(evaluator->scratch);
  g_free(evaluator);
}

static uint64_t mask_of(int64_t size) { return UINT64_MAX >> (64 - 8 * size); }

tutti_affine tutti_affine_invariant(const void *bytes, int64_t size) {
  tutti_affine affine = {.has_value = bytes && size <= (int64_t)sizeof affine.value};
  if (affine.has_value) memcpy(&affine.value, bytes, (size_t)size);
  if (!affine.has_value) affine.array = bytes;
  return affine;
}

tutti_affine tutti_affine_through(const void *first, const void *second, int64_t size) {
  tutti_affine affine = tutti_affine_invariant(first, size);
  if (memcmp(first, second, (size_t)size) == 0) return affine;
  if (!affine.has_value) return irregular;
  affine.step = (tutti_affine_invariant(second, size).value - affine.value) & mask_of(size);
  return affine;
}

void tutti_affine_advance(void *bytes, int64_t size, uint64_t step, uint64_t trips) {
  if (step) memcpy(bytes, &(uint64_t){tutti_affine_invariant(bytes, size).value + trips * step}, (size_t)size);
}

static uint64_t gcd(uint64_t a, uint64_t b) { return b ? gcd(b, a % b) : a; }

void tutti_affine_range_narrow(tutti_affine_range *range, tutti_affine_range other) {
  range->trips = MIN(range->trips, other.trips);
  range->is_piecewise |= other.is_piecewise;
  if (__builtin_mul_overflow(range->period / gcd(range->period, other.period), other.period, &range->period))
    range->period = UINT64_MAX;
}

/* Limits the range to `trips`. A negative count means no limit. */
static void end_range_at(tutti_affine_frame *frame, wide trips) {
  const uint64_t end = trips < 0 ? TUTTI_ALL_TRIPS : (uint64_t)MIN(trips, (wide)TUTTI_ALL_TRIPS - 1);
  tutti_affine_range_narrow(&frame->range, (tutti_affine_range){end, 1, true});
}

/* An affine integer with the bounds of its type. The step is the representative with the smaller magnitude. */
typedef struct line {
  wide value, step, min, max;
} line;

static line line_of(tutti_affine affine, tutti_type type) {
  const wide count = (wide)mask_of(tutti_type_size(type)) + 1,
             min = tutti_kind_of(type) == TUTTI_KIND_SIGNED ? -count / 2 : 0;
  return (line){affine.value - (affine.value >= min + count ? count : 0),
                affine.step - (affine.step >= count / 2 ? count : 0), min, min + count - 1};
}

/* The least t with low <= t * step % modulus <= high, or -1, for 0 < low <= high < modulus. If the first round steps
 * over the interval, the count of rounds solves a smaller problem of the same form, as in Euclid's algorithm. */
static wide first_multiple_in(wide step, wide modulus, wide low, wide high) {
  if (!step) return -1;
  if (low % step == 0 || low / step < high / step) return (low + step - 1) / step;
  const wide rounds = first_multiple_in(modulus % step, step, step - high % step, step - low % step);
  if (rounds < 0) return -1;
  return (wide)(((unsigned_wide)modulus * (unsigned_wide)rounds + (unsigned_wide)(low + step - 1)) /
                (unsigned_wide)step);
}

/* Ends the range when `x` first enters [low, high], after any number of wraparounds. The interval may be empty, and
 * must not contain the current value. */
static void end_on_entering(tutti_affine_frame *frame, line x, wide low, wide high) {
  const wide count = x.max - x.min + 1;
  end_range_at(frame, low > high ? -1
                                 : first_multiple_in((x.step + count) % count, count, (low - x.value + count) % count,
                                                     (high - x.value + count) % count));
}

static void end_on_leaving(tutti_affine_frame *frame, line x, wide low, wide high) {
  end_range_at(frame, !x.step ? -1 : ((x.step > 0 ? high : low) - x.value) / x.step + 1);
}

static int relation_of(wide a, wide b) { return a < b ? LESS : a == b ? EQUAL : GREATER; }

/* Returns whether the relation of `a` to `b` is one of `accepted`, and ends the range where that changes. */
static bool compare(tutti_affine_frame *frame, line a, line b, int accepted) {
  const bool holds = accepted & relation_of(a.value, b.value);
  const int others = holds ? ~accepted : accepted;
  if (!a.step && !b.step) return holds;
  if (!a.step) return compare(frame, b, a, (accepted & EQUAL) | (accepted & LESS) << 2 | (accepted & GREATER) >> 2);
  if (!frame->is_convex && !(accepted & LESS) == !(accepted & GREATER))
    a.step -= b.step, b.step = 0; /* Subtracting keeps equality. */
  if (!frame->is_convex && !b.step) {
    if (others & LESS) end_on_entering(frame, a, a.min, b.value - 1);
    if (others & EQUAL) end_on_entering(frame, a, b.value, b.value);
    if (others & GREATER) end_on_entering(frame, a, b.value + 1, a.max);
    return holds;
  }
  const line gap = {a.value - b.value, .step = a.step - b.step};
  const wide far = a.max - a.min;
  end_on_leaving(frame, a, a.min, a.max);
  end_on_leaving(frame, b, b.min, b.max);
  end_on_leaving(frame, gap, gap.value < 0 ? -far : gap.value > 0, gap.value > 0 ? far : -(gap.value < 0));
  return holds;
}

/* The step of x / divisor or of x % divisor. Both are linear between two multiples of the divisor, and also across them
 * if the step is a multiple of it. */
static tutti_affine divide(tutti_affine_frame *frame, line x, wide divisor, bool gives_remainder) {
  if (divisor <= 0) return irregular;
  end_on_leaving(frame, x, x.value < 0 ? x.min : 0, x.value < 0 ? -1 : x.max);
  if (x.step % divisor == 0) return (tutti_affine){.step = gives_remainder ? 0 : (uint64_t)(x.step / divisor)};
  const wide multiple = x.value / divisor * divisor;
  end_on_leaving(frame, x, x.value < 0 ? multiple - divisor + 1 : multiple,
                 x.value < 0 ? multiple : multiple + divisor - 1);
  const uint64_t period = (uint64_t)divisor / gcd((uint64_t)divisor, (uint64_t)(x.step < 0 ? -x.step : x.step));
  tutti_affine_range_narrow(&frame->range, (tutti_affine_range){TUTTI_ALL_TRIPS, period, true});
  return (tutti_affine){.step = gives_remainder ? (uint64_t)x.step : 0};
}

/* The step of x % modulus, for a power of two that is at most the size of the type's range. */
static wide step_of_low_bits(tutti_affine_frame *frame, line x, wide modulus) {
  const wide rest = x.step & (modulus - 1), step = rest > modulus / 2 ? rest - modulus : rest;
  if (!step || modulus > x.max - x.min) return step;
  end_on_leaving(frame, (line){x.value & (modulus - 1), .step = step}, 0, modulus - 1);
  const uint64_t period = (uint64_t)modulus / gcd((uint64_t)modulus, (uint64_t)rest);
  tutti_affine_range_narrow(&frame->range, (tutti_affine_range){TUTTI_ALL_TRIPS, period, true});
  return step;
}

/* The step of x & mask. A run of ones from bit `low` up to `high` contributes x % 2^high - x % 2^low. */
static wide step_of_mask(tutti_affine_frame *frame, line x, wide mask) {
  wide step = 0;
  mask &= x.max - x.min;
  for (wide bit = 1, edges = mask ^ mask << 1; bit <= edges; bit <<= 1)
    if (edges & bit) step += (mask & bit ? -1 : 1) * step_of_low_bits(frame, x, bit);
  return step;
}

static int64_t size_of(const tutti_shape *shape) {
  return tutti_shape_is_array(shape) ? tutti_plain_bytes(shape) : INT64_MAX;
}

/* A result of more than 8 bytes is known only if the caller gives a `buffer` for it. */
static tutti_affine evaluate(const tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands,
                             char *buffer) {
  uint64_t value = 0;
  if (op->code == TUTTI_OPCODE_CONSTANT) return tutti_affine_invariant(op->data, size_of(op->shape));
  if (op->operand_count > MAX_OPERANDS || (!buffer && size_of(op->shape) > (int64_t)sizeof value)) return unknown;
  const char *inputs[MAX_OPERANDS];
  for (int i = 0; i < op->operand_count; i++) {
    const int64_t size = size_of(op->operand_shapes[i]);
    inputs[i] = size > (int64_t)sizeof value ? operands[i].array
                : operands[i].has_value      ? (const char *)&operands[i].value
                                             : NULL;
    if (!inputs[i] || size == INT64_MAX) return unknown;
  }
  tutti_compiled_op *compiled = g_hash_table_lookup(frame->evaluator->compiled_ops, op);
  if (!compiled) {
    g_hash_table_insert(frame->evaluator->compiled_ops, (void *)op, compiled = g_new0(tutti_compiled_op, 1));
    g_autoptr(tutti_error) error = tutti_eval_compile(frame->evaluator->evaluator, op, compiled);
    if (error || compiled->scratch_bytes > SCRATCH_BYTES) compiled->run = NULL;
  }
  if (!compiled->run) return unknown;
  char *output = buffer ? buffer : (char *)&value;
  compiled->run(compiled, &(tutti_frame){inputs, &output, frame->evaluator->scratch, frame->replica, frame->partition});
  return buffer ? tutti_affine_invariant(buffer, size_of(op->shape)) : (tutti_affine){value, .has_value = true};
}

/* Finds the relations that a compare accepts by evaluating it on samples. */
static int accepted_by(const tutti_affine_frame *frame, const tutti_compute_op *comparison) {
  int accepted = 0;
  for (uint64_t i = 0; i < 3; i++)
    if (evaluate(frame, comparison, (tutti_affine[]){{i, .has_value = true}, {1, .has_value = true}}, NULL).value)
      accepted |= LESS << i;
  return accepted;
}

static tutti_affine stepping(wide step) { return (tutti_affine){.step = (uint64_t)step}; }

static tutti_affine step_of_unary(tutti_affine_frame *frame, const tutti_compute_op *op, line x) {
  const line zero = {0, 0, x.min, x.max};
  if (op->code == TUTTI_OPCODE_CONVERT && op->shape->type == TUTTI_PRED) {
    compare(frame, x, zero, EQUAL);
    return stepping(0);
  }
  if (!tutti_type_is_index(op->shape->type)) return irregular;
  switch (op->code) {
    case TUTTI_OPCODE_CONVERT:
      if (tutti_type_size(op->shape->type) > tutti_type_size(op->operand_shapes[0]->type))
        end_on_leaving(frame, x, x.min, x.max);
      return stepping(x.step);
    case TUTTI_OPCODE_NEGATE:
    case TUTTI_OPCODE_NOT: return stepping(-x.step);
    case TUTTI_OPCODE_ABS: return stepping(compare(frame, x, zero, LESS) ? -x.step : x.step);
    case TUTTI_OPCODE_SIGN: compare(frame, x, zero, relation_of(x.value, 0)); return stepping(0);
    case TUTTI_OPCODE_BITCAST:
    case TUTTI_OPCODE_BITCAST_CONVERT:
    case TUTTI_OPCODE_BROADCAST:
    case TUTTI_OPCODE_COPY:
    case TUTTI_OPCODE_RESHAPE:
    case TUTTI_OPCODE_SLICE: return stepping(x.step);
    default: return irregular;
  }
}

/* A shift to the right divides the bits as an unsigned number. If it is arithmetic, their top one is flipped. */
static tutti_affine step_of_shift(tutti_affine_frame *frame, const tutti_compute_op *op, line x, line bits) {
  if (bits.step || bits.value < 0 || bits.value >= (wide)8 * tutti_type_size(op->shape->type)) return irregular;
  if (op->code == TUTTI_OPCODE_SHIFT_LEFT) return stepping((uint64_t)x.step << bits.value);
  const wide count = x.max - x.min + 1, bias = op->code == TUTTI_OPCODE_SHIFT_RIGHT_ARITHMETIC ? count / 2 : 0;
  return divide(frame, (line){(x.value + count + bias) % count, x.step, 0, count - 1}, (wide)1 << bits.value, false);
}

static tutti_affine step_of_binary(tutti_affine_frame *frame, const tutti_compute_op *op, line a, line b) {
  const line varying = a.step ? a : b, other = a.step ? b : a;
  switch (op->code) {
    case TUTTI_OPCODE_COMPARE: compare(frame, a, b, accepted_by(frame, op)); return stepping(0);
    case TUTTI_OPCODE_ADD: return stepping(a.step + b.step);
    case TUTTI_OPCODE_SUBTRACT: return stepping(a.step - b.step);
    case TUTTI_OPCODE_MINIMUM: return stepping(compare(frame, a, b, LESS) ? a.step : b.step);
    case TUTTI_OPCODE_MAXIMUM: return stepping(compare(frame, a, b, LESS) ? b.step : a.step);
    case TUTTI_OPCODE_MULTIPLY:
      return other.step || frame->refuses_products ? irregular : stepping(varying.step * other.value);
    case TUTTI_OPCODE_AND: return other.step ? irregular : stepping(step_of_mask(frame, varying, other.value));
    case TUTTI_OPCODE_OR: return other.step ? irregular : stepping(step_of_mask(frame, varying, ~other.value));
    case TUTTI_OPCODE_XOR:
      return other.step ? irregular : stepping(varying.step - 2 * step_of_mask(frame, varying, other.value));
    case TUTTI_OPCODE_DIVIDE:
    case TUTTI_OPCODE_REMAINDER:
      return b.step ? irregular : divide(frame, a, b.value, op->code == TUTTI_OPCODE_REMAINDER);
    case TUTTI_OPCODE_SHIFT_LEFT:
    case TUTTI_OPCODE_SHIFT_RIGHT_ARITHMETIC:
    case TUTTI_OPCODE_SHIFT_RIGHT_LOGICAL: return step_of_shift(frame, op, a, b);
    default: return irregular;
  }
}

/* The bits of a float as an integer, with the bounds of its binade: the normal numbers of its sign and exponent. Any
 * other number is alone in its bounds. */
static line binade_of(tutti_affine affine, tutti_type type) {
  const wide size = (wide)1 << ((type == TUTTI_F32 ? FLT_MANT_DIG : DBL_MANT_DIG) - 1);
  line x = line_of(affine, type == TUTTI_F32 ? TUTTI_U32 : TUTTI_U64);
  const wide exponents = (x.max + 1) / size / 2, exponent = x.value / size % exponents;
  const bool is_normal = exponent > 0 && exponent < exponents - 1;
  x.min = is_normal ? x.value - x.value % size : x.value;
  x.max = is_normal ? x.min + size - 1 : x.value;
  return x;
}

/* Floats are evenly spaced within a binade. So adding an invariant adds the same to the bits of each, but for a tie,
 * which rounds to even bits. A sum at the lower bound may have been rounded with the finer spacing below it. */
static tutti_affine step_of_floats(tutti_affine_frame *frame, const tutti_compute_op *op,
                                   const tutti_affine *operands) {
  const tutti_type type = op->operand_shapes[0]->type;
  const int index = !operands[0].step;
  const bool adds = op->code == TUTTI_OPCODE_ADD || (op->code == TUTTI_OPCODE_SUBTRACT && index == 0);
  if (operands[0].is_irregular || operands[1].is_irregular || operands[!index].step ||
      (!adds && op->code != TUTTI_OPCODE_COMPARE))
    return irregular;
  const line x = binade_of(operands[index], type);
  end_on_leaving(frame, x, x.min, x.max);
  if (!adds) {
    const wide bound = operands[!index].value;
    end_on_leaving(frame, x,
                   x.value > bound   ? bound + 1
                   : x.value < bound ? x.min
                                     : bound,
                   x.value < bound   ? bound - 1
                   : x.value > bound ? x.max
                                     : bound);
    return stepping(0);
  }
  tutti_affine neighbours[] = {operands[0], operands[1]};
  neighbours[index].value++;
  const line sum = {evaluate(frame, op, operands, NULL).value, .step = x.step};
  const bool is_tie = evaluate(frame, op, neighbours, NULL).value != sum.value + 1;
  if (sum.value <= x.min || MAX(sum.value, x.value) >= x.max || (is_tie && x.step % 2))
    end_range_at(frame, 1);
  else
    end_on_leaving(frame, sum, x.min + 1, x.max);
  return stepping(x.step);
}

static tutti_affine step_of(tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands) {
  line lines[MAX_OPERANDS] = {0};
  if (op->shape->elements != 1) return irregular;
  if (op->operand_count == 2 && (op->operand_shapes[0]->type == TUTTI_F32 || op->operand_shapes[0]->type == TUTTI_F64))
    return step_of_floats(frame, op, operands);
  for (int i = 0; i < op->operand_count; i++) {
    const tutti_shape *shape = op->operand_shapes[i];
    if (operands[i].is_irregular || shape->elements != 1 || !tutti_type_is_index(shape->type)) return irregular;
    lines[i] = line_of(operands[i], shape->type);
  }
  if (op->operand_count == 1) return step_of_unary(frame, op, lines[0]);
  if (op->operand_count == 2) return step_of_binary(frame, op, lines[0], lines[1]);
  if (op->code != TUTTI_OPCODE_CLAMP) return irregular;
  const line raised = lines[compare(frame, lines[0], lines[1], LESS)];
  return stepping(compare(frame, raised, lines[2], LESS) ? raised.step : lines[2].step);
}

static tutti_affine apply(tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands,
                          char *buffer);

static tutti_affine apply_graph(tutti_affine_frame *frame, const tutti_compute_graph *graph,
                                const tutti_affine *arguments) {
  g_autofree tutti_affine *values = g_new0(tutti_affine, graph->op_count);
  g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
  for (int i = 0; i <= graph->root; i++) {
    const tutti_compute_op *op = &graph->ops[i];
    g_autofree tutti_affine *operands = g_new0(tutti_affine, op->operand_count + 1);
    for (int k = 0; k < op->operand_count; k++) operands[k] = values[op->operands[k]];
    const int64_t size = size_of(op->shape);
    char *buffer = size > (int64_t)sizeof(uint64_t) && size <= MAX_TABLE_BYTES ? g_malloc((gsize)size) : NULL;
    if (buffer) g_ptr_array_add(tables, buffer);
    values[i] = op->code == TUTTI_OPCODE_PARAMETER ? arguments[op->number] : apply(frame, op, operands, buffer);
  }
  values[graph->root].array = NULL;
  return values[graph->root];
}

static tutti_affine apply(tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands,
                          char *buffer) {
  bool varies = false;
  for (int i = 0; i < op->operand_count; i++) varies |= tutti_affine_varies(operands[i]);
  if (varies && (op->code == TUTTI_OPCODE_FUSION || op->code == TUTTI_OPCODE_CALL))
    return apply_graph(frame, op->callees[0], operands);
  if (op->code == TUTTI_OPCODE_SELECT && op->operand_shapes[0]->elements == 1 && operands->has_value &&
      !tutti_affine_varies(*operands))
    return operands[operands->value ? 1 : 2];
  tutti_affine result = evaluate(frame, op, operands, buffer);
  if (!varies) return result;
  const tutti_affine stepped = result.has_value ? step_of(frame, op, operands) : irregular;
  if (stepped.is_irregular) return irregular;
  result.step = stepped.step & mask_of(tutti_type_size(op->shape->type));
  return result;
}

tutti_affine tutti_affine_apply(tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands) {
  return apply(frame, op, operands, NULL);
}
