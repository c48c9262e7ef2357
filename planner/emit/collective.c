/* Emits start and done thunks. A collective works on flat buffers with one contiguous piece per rank. Pieces along any
 * other dimension are packed before the start, or unpacked after the done. */
#include "planner/emit/dynamic_sizes.h"
#include "planner/emit/gathered_reduction.h"

typedef struct result_buffer {
  tutti_value value;             /* Its slice is where the collective writes. */
  const tutti_transpose *unpack; /* The transpose from there to the value's shape, or NULL. */
  const tutti_shape *reduced;    /* For a gathered reduction, what its compute makes of the value. */
  const tutti_value *own_sizes;  /* Of a dynamic operand. */
  tutti_value *received_sizes;   /* By dimension, if the sizes travel with the data. */
} result_buffer;

struct tutti_in_flight {
  tutti_thunk start; /* Kept here until it is issued. Its name is NULL if the collective became copies. */
  int start_thunk;
  int count;
  result_buffer *result_buffers;
  const tutti_shape *const *results; /* The declared shapes. A reduction may work in a wider type. */
  const tutti_instruction *instruction;
  const tutti_collective *chosen;
};

typedef struct staging {
  tutti_emitter *emitter;
  int ranks, dimension;
  int input_count, output_count;
  tutti_slice *inputs, *outputs;
  tutti_type *types;
} staging;

/* A piece must start on a byte boundary, so an odd number of 4-bit elements is sent unpacked. */
static const tutti_shape *whole_bytes(const staging *staging, const tutti_shape *piece) {
  return piece->elements % 8 * piece->element_bits % 8 ? tutti_shape_plain(staging->emitter->scratch, piece) : piece;
}

static tutti_slice pack(const staging *staging, tutti_value whole, const tutti_shape *piece) {
  const tutti_transpose transpose = tutti_transpose_to_pieces(whole.shape, piece, staging->dimension, staging->ranks);
  return tutti_emit_reordered(staging->emitter, &transpose, whole.slice, staging->ranks * piece->bytes);
}

static result_buffer result_in_pieces(const staging *staging, const tutti_shape *piece, const tutti_shape *whole) {
  const tutti_transpose transpose = tutti_transpose_from_pieces(piece, whole, staging->dimension, staging->ranks);
  return (result_buffer){{whole, .slice = tutti_emit_buffer(staging->emitter, staging->ranks * piece->bytes)},
                         .unpack = tutti_transpose_keep(staging->emitter->scratch, &transpose)};
}

static result_buffer result_whole(const staging *staging, const tutti_shape *shape) {
  return (result_buffer){{shape, .slice = tutti_emit_buffer(staging->emitter, shape->bytes)}, .unpack = NULL};
}

static void add_input(staging *staging, tutti_type type, tutti_slice slice) {
  staging->types[staging->input_count] = type;
  staging->inputs[staging->input_count++] = slice;
}

static result_buffer stage_operand(staging *staging, tutti_op op, tutti_value operand, const tutti_shape *result) {
  const tutti_shape *piece = operand.shape;
  if (op == TUTTI_REDUCE_SCATTER) piece = result;
  if (op == TUTTI_ALL_TO_ALL)
    piece = tutti_shape_part(staging->emitter->scratch, piece, staging->dimension, staging->ranks);
  const bool splits = op == TUTTI_REDUCE_SCATTER || op == TUTTI_ALL_TO_ALL,
             joins = op == TUTTI_ALL_GATHER || op == TUTTI_ALL_TO_ALL;
  if (splits || joins) piece = whole_bytes(staging, piece);
  if (tutti_op_reduces(op) && piece->element_bits < 8)
    piece = tutti_shape_plain(staging->emitter->scratch, piece); /* The reduction kernels need whole bytes. */
  add_input(staging, piece->type,
            splits ? pack(staging, operand, piece) : tutti_emit_in_layout(staging->emitter, operand, piece).slice);
  const result_buffer result_buffer = joins ? result_in_pieces(staging, piece, result) : result_whole(staging, piece);
  staging->outputs[staging->output_count++] = result_buffer.value.slice;
  return result_buffer;
}

/* The operands are packed contiguously. The results are slices of the output, so they need no copy. */
static void stage_tuple_all_to_all(staging *staging, const tutti_value *operands, result_buffer *result_buffers) {
  const tutti_shape *piece = whole_bytes(staging, operands[0].shape);
  const int64_t size = piece->bytes;
  const tutti_slice input = tutti_emit_buffer(staging->emitter, staging->ranks * size);
  const tutti_slice output = tutti_emit_buffer(staging->emitter, staging->ranks * size);
  for (int rank = 0; rank < staging->ranks; rank++) {
    const tutti_transpose transpose = tutti_transpose_between(piece, operands[rank].shape, piece);
    tutti_emit_move(staging->emitter, &transpose, operands[rank].slice,
                    (tutti_slice){0, rank * size, size, input.buffer});
    result_buffers[rank] = (result_buffer){{piece, .slice = {0, rank * size, size, output.buffer}}, .unpack = NULL};
  }
  add_input(staging, piece->type, input);
  staging->outputs[staging->output_count++] = output;
}

/* Output rows that no rank sends keep the values of the second operand. Returns the bytes per row. */
static int64_t stage_ragged(staging *staging, const tutti_value *operands, result_buffer *result_buffer) {
  tutti_emitter *emitter = staging->emitter;
  for (int i = 0; i <= TUTTI_RAGGED_INPUTS; i++) {
    const tutti_shape *plain = tutti_shape_plain(emitter->scratch, operands[i].shape);
    if (operands[i].sizes) tutti_refuse_sizes(emitter, tutti_op_name(TUTTI_RAGGED_ALL_TO_ALL));
    if (i == 1)
      result_buffer->value = tutti_emit_copy(emitter, operands[i], plain);
    else
      add_input(staging, plain->type, tutti_emit_in_layout(emitter, operands[i], plain).slice);
  }
  staging->outputs[staging->output_count++] = result_buffer->value.slice;
  const tutti_shape *rows = result_buffer->value.shape;
  int64_t row_bytes = tutti_type_size(rows->type);
  for (int i = 1; i < rows->rank; i++) row_bytes *= rows->dims[i];
  return row_bytes;
}

/* A reduction's operand is widened if the kernels lack its type, or gathered if they lack its reducer. */
static result_buffer stage_any_operand(staging *staging, const tutti_in_flight *in_flight, tutti_value operand,
                                       const tutti_shape *result) {
  tutti_emitter *emitter = staging->emitter;
  const tutti_collective *chosen = in_flight->chosen;
  const tutti_shape *reduced = chosen->is_gathered ? result : NULL;
  if (reduced) {
    operand = tutti_emit_contribution(emitter, in_flight->instruction, chosen, operand, reduced, &result);
  } else if (tutti_op_reduces(chosen->op)) {
    operand = tutti_emit_in_type(emitter, operand, tutti_reduction_type(operand.shape->type));
    result = tutti_shape_retyped(emitter->scratch, result, operand.shape->type);
  }
  result_buffer staged = stage_operand(staging, chosen->op, operand, result);
  staged.reduced = reduced;
  return staged;
}

/* A permute or a broadcast gives a device another's array, and so that array's sizes. Each is sent plus 1, since a
 * device with no source gets zeros. In other collectives all ranks must have equal sizes, along dimensions that stay
 * whole. */
static void stage_sizes(staging *staging, const tutti_in_flight *in_flight, tutti_value operand,
                        result_buffer *result_buffer) {
  tutti_emitter *emitter = staging->emitter;
  const tutti_hlo_collective *written = in_flight->instruction->collective;
  const bool cuts =
      written->op == TUTTI_ALL_GATHER || written->op == TUTTI_REDUCE_SCATTER || written->op == TUTTI_ALL_TO_ALL;
  result_buffer->own_sizes = operand.sizes;
  if ((cuts && written->dimension >= 0 && operand.sizes[written->dimension].shape) ||
      (written->op == TUTTI_BROADCAST && written->has_dynamic_root)) {
    tutti_refuse_sizes(emitter, in_flight->instruction->opcode);
    return;
  }
  if (written->op != TUTTI_PERMUTE && written->op != TUTTI_BROADCAST) return;
  result_buffer->received_sizes = tutti_new_values(emitter, (size_t)operand.shape->rank);
  for (int i = 0; i < operand.shape->rank; i++) {
    if (!operand.sizes[i].shape) continue;
    const tutti_value sent = tutti_emit_binary(emitter, TUTTI_OPCODE_ADD, operand.sizes[i], tutti_emit_s32(emitter, 1));
    result_buffer->received_sizes[i] = stage_operand(staging, written->op, sent, sent.shape).value;
  }
}

static void restore_sizes(tutti_emitter *emitter, const result_buffer *result_buffer, tutti_value *result) {
  for (int i = 0; i < result->shape->rank; i++) {
    tutti_value size = result_buffer->own_sizes[i];
    if (size.shape && result_buffer->received_sizes) {
      const tutti_value one = tutti_emit_s32(emitter, 1), sent = result_buffer->received_sizes[i];
      const tutti_value is_absent = tutti_emit_binary(emitter, TUTTI_OPCODE_COMPARE, sent, one),
                        received = tutti_emit_binary(emitter, TUTTI_OPCODE_SUBTRACT, sent, one);
      size = tutti_emit_op(emitter, TUTTI_OPCODE_SELECT, one.shape, NULL, TUTTI_VALUES(is_absent, size, received));
    }
    tutti_limit_size(emitter, result, i, size);
  }
}

tutti_in_flight *tutti_stage_start(tutti_emitter *emitter, const tutti_instruction *collective, tutti_value *operands,
                                   tutti_start start) {
  const tutti_collective *chosen = &emitter->plan->collectives[start.collective];
  const tutti_shape *result = tutti_result_shape(collective);
  const tutti_shape *const *declared =
      tutti_shape_is_tuple(result) ? result->members : tutti_arena_copy(emitter->scratch, &result, 1, sizeof(void *));
  const tutti_shape **results = tutti_arena_new(emitter->scratch, const tutti_shape *, (size_t)result->leaves);
  for (int i = 0; i < result->leaves; i++) {
    if (tutti_type_bits(declared[i]->type) > tutti_type_bits(operands[i].shape->type))
      operands[i] = tutti_emit_in_type(emitter, operands[i], declared[i]->type);
    results[i] = tutti_shape_retyped(emitter->scratch, declared[i], operands[i].shape->type);
  }
  tutti_in_flight *in_flight = tutti_arena_new(emitter->scratch, tutti_in_flight, 1);
  *in_flight = (tutti_in_flight){
      {0},      -1,         result->leaves, tutti_arena_new(emitter->scratch, result_buffer, (size_t)result->leaves),
      declared, collective, chosen};
  if (chosen->algorithm == TUTTI_COPY) {
    for (int i = 0; i < in_flight->count; i++)
      in_flight->result_buffers[i] =
          (result_buffer){tutti_emit_copy(emitter, operands[i], results[i]), .own_sizes = operands[i].sizes};
    return in_flight;
  }
  size_t most = 0;
  for (int i = 0; i < collective->operand_count; i++)
    most += 1 + (size_t)(operands[i].sizes ? operands[i].shape->rank : 0);
  staging staging = {.emitter = emitter,
                     .ranks = tutti_group_size(emitter->plan->group_sets[chosen->groups], 0),
                     .dimension = chosen->is_gathered ? 0 : collective->collective->dimension,
                     .inputs = tutti_arena_new(emitter->scratch, tutti_slice, most),
                     .outputs = tutti_arena_new(emitter->scratch, tutti_slice, most),
                     .types = tutti_arena_new(emitter->plan->arena, tutti_type, most)};
  if (chosen->op == TUTTI_RAGGED_ALL_TO_ALL)
    start.row_bytes = stage_ragged(&staging, operands, in_flight->result_buffers);
  else if (chosen->op == TUTTI_ALL_TO_ALL && staging.dimension < 0)
    stage_tuple_all_to_all(&staging, operands, in_flight->result_buffers);
  else
    for (int i = 0; i < in_flight->count; i++)
      in_flight->result_buffers[i] = stage_any_operand(&staging, in_flight, operands[i], results[i]);
  for (int i = 0; chosen->op != TUTTI_RAGGED_ALL_TO_ALL && i < in_flight->count; i++)
    if (operands[i].sizes) stage_sizes(&staging, in_flight, operands[i], &in_flight->result_buffers[i]);
  if (chosen->has_dynamic_root) {
    const tutti_value roots = operands[in_flight->count];
    add_input(&staging, roots.shape->type,
              tutti_emit_in_layout(emitter, roots, tutti_shape_plain(emitter->scratch, roots.shape)).slice);
  }
  start.types = staging.types;
  in_flight->start = (tutti_thunk){TUTTI_THUNK_START, emitter->name,   staging.input_count, staging.output_count,
                                   staging.inputs,    staging.outputs, .start = start};
  return in_flight;
}

const tutti_in_flight *tutti_issue_start(tutti_emitter *emitter, tutti_in_flight *in_flight) {
  const tutti_thunk *start = &in_flight->start;
  if (!start->name) return in_flight;
  in_flight->start_thunk = (int)emitter->builder->thunks->len;
  tutti_plan_builder_add(emitter->builder, start->kind, start->name, start->inputs, start->input_count, start->outputs,
                         start->output_count)
      ->start = start->start;
  return in_flight;
}

const tutti_value *tutti_emit_done(tutti_emitter *emitter, const tutti_in_flight *in_flight) {
  if (in_flight->start_thunk >= 0)
    tutti_emit(emitter, TUTTI_THUNK_DONE, NULL, 0, NULL, 0)->start_thunk = in_flight->start_thunk;
  tutti_value *values = tutti_arena_new(emitter->scratch, tutti_value, (size_t)in_flight->count);
  for (int i = 0; i < in_flight->count; i++) {
    const result_buffer *result_buffer = &in_flight->result_buffers[i];
    values[i] = result_buffer->value;
    if (result_buffer->unpack)
      values[i].slice = tutti_emit_reordered(emitter, result_buffer->unpack, values[i].slice, values[i].shape->bytes);
    if (result_buffer->reduced)
      values[i] =
          tutti_emit_fold(emitter, in_flight->instruction, in_flight->chosen, values[i], result_buffer->reduced);
    values[i] = tutti_emit_in_type(emitter, values[i], in_flight->results[i]->type);
    if (result_buffer->own_sizes) restore_sizes(emitter, result_buffer, &values[i]);
  }
  return values;
}
