/* A visitor lowers one call of a computation: it emits thunks for each instruction in order. */
#ifndef TUTTI_PLANNER_EMIT_VISITOR_H
#define TUTTI_PLANNER_EMIT_VISITOR_H

#include "planner/emit/emitter.h"

typedef struct tutti_visitor tutti_visitor;

/* What was emitted for one instruction. */
typedef struct tutti_emitted {
  const tutti_value *leaves;
  const tutti_in_flight *in_flight; /* Replaces `leaves` for a collective between its start and done. */
  tutti_visitor *suspended;         /* Replaces `leaves` for an async computation in progress. */
  int first_thunk, end_thunk;
  int event; /* For a start: the event that its copy over the host link records, or 0. */
  /* Most results are one array that fills a buffer, and need no value. This is that buffer plus one, or 0. It replaces
   * `leaves` until tutti_leaves_of() is called. */
  int filled_buffer;
} tutti_emitted;

static inline bool tutti_has_result(const tutti_emitted *emitted) { return emitted->leaves || emitted->filled_buffer; }

struct tutti_visitor {
  tutti_emitter *emitter;
  const tutti_computation *computation;
  tutti_emitted *emitted;        /* By instruction index. */
  tutti_pending_transfer *sends; /* A linked list. */
  tutti_carried *carried;        /* A linked list. */
  bool is_waiting;               /* It is suspended, with communication in flight. */
};

/* The value of an instruction is passed as an array with one tutti_value per leaf. */

const tutti_value *tutti_leaves_of(const tutti_visitor *visitor, const tutti_instruction *instruction);
static inline const tutti_value *tutti_operand_leaves(const tutti_visitor *visitor,
                                                      const tutti_instruction *instruction, int operand) {
  return tutti_leaves_of(visitor, instruction->operands[operand]);
}

/* visitor.c */
/* `arguments` has the leaves of all parameters in order. */
tutti_visitor *tutti_visitor_begin(tutti_emitter *emitter, const tutti_computation *computation,
                                   const tutti_value *arguments);
void tutti_visit_instruction(tutti_visitor *visitor, const tutti_instruction *instruction);
/* Emits the remaining instructions, and returns the computation's result. */
const tutti_value *tutti_visitor_finish(tutti_visitor *visitor);
/* Returns the leaves of all operands in order. */
tutti_value *tutti_all_operand_leaves(const tutti_visitor *visitor, const tutti_instruction *instruction);
void tutti_copy_operand_leaves(const tutti_visitor *visitor, const tutti_instruction *instruction, tutti_value *next);

typedef const tutti_value *tutti_instruction_emitter(tutti_visitor *visitor, const tutti_instruction *instruction);
/* control_flow.c */
tutti_instruction_emitter tutti_emit_while, tutti_emit_conditional, tutti_emit_call;
/* compute.c */
tutti_instruction_emitter tutti_emit_compute, tutti_emit_custom_call, tutti_emit_rng_state, tutti_emit_rng;
tutti_instruction_emitter tutti_emit_dimension_size, tutti_emit_reshape_to_sizes;
/* For an instruction that computes one array of a static size. Returns its buffer. */
int tutti_emit_into_buffer(tutti_visitor *visitor, const tutti_instruction *instruction);
bool tutti_has_dynamic_operand(const tutti_visitor *visitor, const tutti_instruction *instruction);
/* send_recv.c */
tutti_instruction_emitter tutti_emit_transfer, tutti_emit_transfer_done;
/* Emits a done for each send that had none in this computation. */
void tutti_close_sends(tutti_visitor *visitor);
/* Emits a done for each pending receive that an async computation returns. Returns its result with the received
 * data. */
const tutti_value *tutti_close_receives(const tutti_visitor *visitor, const tutti_value *result);
/* control_deps.c. Call it after the instruction is emitted. */
void tutti_emit_control_dep(const tutti_visitor *visitor, const tutti_instruction *instruction);
/* async.c */
tutti_instruction_emitter tutti_emit_collective, tutti_emit_async_done, tutti_emit_group_call;
tutti_emitted tutti_emit_async_start(tutti_visitor *visitor, const tutti_instruction *start);
/* Completes a collective in flight or a suspended computation, and returns its result. */
const tutti_value *tutti_finish_async(tutti_emitter *emitter, const tutti_emitted *started);
/* events.c. Call the first after an instruction is emitted. */
void tutti_emit_events(tutti_visitor *visitor, const tutti_instruction *instruction);
/* The plan waits for an operation before the program does. Makes the last done from `first_thunk` on record an event,
 * and returns the result, marked with that event. */
const tutti_value *tutti_defer_wait(tutti_emitter *emitter, int first_thunk, const tutti_value *result, int count);
/* A done that reads the target may be waiting for the source's event. */
void tutti_carry_event(tutti_emitter *emitter, const tutti_value *source, tutti_value *target);
/* Gives the merged events their final numbers. */
void tutti_number_events(tutti_emitter *emitter);
/* carried_state.c */
/* Returns placeholders for the result of an issued start. */
const tutti_value *tutti_carry(tutti_visitor *visitor, const tutti_instruction *start, tutti_emitted started);
/* Replace the placeholders that an instruction reads, or that the computation returns. They emit the dones that this
 * needs. */
void tutti_resolve_operands(tutti_visitor *visitor, const tutti_instruction *user);
void tutti_resolve_result(tutti_visitor *visitor);
const tutti_instruction *tutti_skip_async_updates(const tutti_instruction *state);

#endif
