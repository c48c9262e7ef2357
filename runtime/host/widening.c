/* Reductions that no kernel has run in a wider type, in a temporary buffer.
 *
 * A rare float becomes an f32, and a short integer an s64. For the exact mean, an integer of 64 bits becomes two halves
 * of an s64 each, so no sum overflows. */
#include "runtime/host/operation.h"

__extension__ typedef __int128 wide_integer;
enum { HALF = 32 };

static bool is_float(tutti_type type) { return tutti_kind_of(type) == TUTTI_KIND_FLOAT; }

static int64_t wide_bytes(tutti_type type) {
  return (int64_t)(is_float(type)                      ? sizeof(float)
                   : tutti_type_bits(type) == 2 * HALF ? 2 * sizeof(int64_t)
                                                       : sizeof(int64_t));
}

static int64_t input_count(const tutti_host_op *op) { return op->call.bytes / tutti_type_size(op->call.type); }

static int64_t output_count(const tutti_host_op *op) {
  return input_count(op) / (op->call.op == TUTTI_REDUCE_SCATTER ? op->rank->communicator->size : 1);
}

/* The wide output follows the wide input. */
static char *wide_output(const tutti_host_op *op) {
  return op->temporary + input_count(op) * wide_bytes(op->call.type);
}

static void widen(tutti_type type, const char *element, void *to) {
  if (is_float(type)) {
    *(float *)to = (float)tutti_type_load(type, element);
    return;
  }
  int64_t *words = to;
  words[0] = tutti_type_load_index(type, element);
  if (tutti_type_bits(type) < 2 * HALF) return;
  words[1] = type == TUTTI_S64 ? words[0] >> HALF : (int64_t)((uint64_t)words[0] >> HALF);
  words[0] = (uint32_t)words[0];
}

static void narrow(tutti_type type, const void *from, int divisor, char *element) {
  const int64_t *words = from;
  if (is_float(type)) {
    tutti_type_store(type, *(const float *)from, element);
  } else if (tutti_type_bits(type) < 2 * HALF) {
    tutti_type_store(type, (uint32_t)(words[0] / divisor), element);
  } else {
    const uint64_t mean = (uint64_t)((words[1] * ((wide_integer)1 << HALF) + words[0]) / divisor);
    memcpy(element, &mean, sizeof mean);
  }
}

tutti_error *tutti_widen_input(tutti_host_op *op) {
  const tutti_comm_call *call = &op->call;
  const int64_t count = input_count(op), size = tutti_type_size(call->type), wide_size = wide_bytes(call->type);
  const tutti_host *host = op->rank->communicator->host;
  const tutti_type wide_type = is_float(call->type) ? TUTTI_F32 : TUTTI_S64;
  TUTTI_TRY(tutti_host_op_allocate(op, (count + output_count(op)) * wide_size));
  for (int64_t i = 0; i < count; i++) widen(call->type, call->input + i * size, op->temporary + i * wide_size);
  op->args.buffers[TUTTI_INPUT] = op->temporary;
  op->args.buffers[TUTTI_OUTPUT] = wide_output(op);
  op->args.total_bytes = count * wide_size;
  op->args.reduce = host->reduce_kernels[wide_type][call->reducer == TUTTI_MEAN ? TUTTI_SUM : call->reducer];
  op->args.scaled_sum = call->scale.after != 1 ? tutti_scaled_sum_kernel(host->tuning.isa, wide_type) : NULL;
  return NULL;
}

void tutti_narrow_output(tutti_host_op *op) {
  const tutti_comm_call *call = &op->call;
  const int64_t count = call->output ? output_count(op) : 0, size = tutti_type_size(call->type),
                wide_size = wide_bytes(call->type);
  const int divisor = call->reducer == TUTTI_MEAN ? op->rank->communicator->size : 1;
  const char *results = wide_output(op);
  for (int64_t i = 0; i < count; i++) narrow(call->type, results + i * wide_size, divisor, call->output + i * size);
}
