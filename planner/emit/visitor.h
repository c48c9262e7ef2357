/* One run through a computation, which turns its instructions into thunks. */
#ifndef TUTTI_PLANNER_EMIT_VISITOR_H
#define TUTTI_PLANNER_EMIT_VISITOR_H

#include "planner/emit/emitter.h"

typedef struct tutti_walk tutti_walk;

typedef struct tutti_outcome {
  const tutti_value *leaves;
  const tutti_in_flight *in_flight; /* Instead, for a collective between its start and its done. */
  tutti_walk *suspended;            /* Or for an asynchronous computation. */
  int first_thunk, end_thunk;
} tutti_outcome;

struct tutti_walk {
  tutti_emitter *emitter;
  const tutti_computation *computation;
  tutti_outcome *outcomes; /* By instruction index. */
  tutti_origin *sends;     /* A list. */
  tutti_carried *carried;  /* A list. */
};

/* A value is an array of its leaves. */

static inline const tutti_value *tutti_operand_leaves(const tutti_walk *walk, const tutti_instruction *instruction,
                                                      int operand) {
  return walk->outcomes[instruction->operands[operand]->index].leaves;
}

/* emit_walk.c */
/* `arguments` has the leaves of all parameters in order. */
tutti_walk *tutti_walk_begin(tutti_emitter *emitter, const tutti_computation *computation,
                             const tutti_value *arguments);
void tutti_walk_instruction(tutti_walk *walk, const tutti_instruction *instruction);
/* Does the instructions that are not done yet, and gives the result. */
const tutti_value *tutti_walk_finish(tutti_walk *walk);
/* The leaves of all operands in order. */
tutti_value *tutti_all_operand_leaves(const tutti_walk *walk, const tutti_instruction *instruction);

typedef const tutti_value *tutti_instruction_emitter(tutti_walk *walk, const tutti_instruction *instruction);
/* emit_control.c */
tutti_instruction_emitter tutti_emit_while, tutti_emit_conditional, tutti_emit_call;
/* emit_compute.c */
tutti_instruction_emitter tutti_emit_compute, tutti_emit_custom_call, tutti_emit_rng_state;
/* emit_dynamic.c: for an instruction that has been walked, and for a walk that is finished. */
void tutti_carry_sizes(tutti_walk *walk, const tutti_instruction *instruction);
void tutti_check_sizes(const tutti_walk *walk);
/* emit_transfer.c */
tutti_instruction_emitter tutti_emit_transfer, tutti_emit_transfer_done;
/* Waits for the sends that had no done in this computation. */
void tutti_close_sends(tutti_walk *walk);
/* Waits for the receives that an asynchronous computation returns unfinished. Gives its result with their data. */
const tutti_value *tutti_close_receives(const tutti_walk *walk, const tutti_value *result);
/* emit_fence.c: for an instruction that has been walked. */
void tutti_emit_fence(const tutti_walk *walk, const tutti_instruction *instruction);
/* emit_async.c */
tutti_instruction_emitter tutti_emit_collective, tutti_emit_async_done, tutti_emit_group_call;
tutti_outcome tutti_emit_async_start(tutti_walk *walk, const tutti_instruction *start);
/* Waits for a collective in flight or a suspended computation, and gives its result. */
const tutti_value *tutti_finish_async(tutti_emitter *emitter, const tutti_outcome *begun);
/* emit_carried.c */
/* Gives placeholders for the result of a start that has begun. */
const tutti_value *tutti_carry(tutti_walk *walk, const tutti_instruction *start, tutti_outcome begun);
/* These replace the placeholders that an instruction reads, or that the computation returns, and wait if they must. */
void tutti_settle_operands(tutti_walk *walk, const tutti_instruction *user);
void tutti_settle_result(tutti_walk *walk);
const tutti_instruction *tutti_before_updates(const tutti_instruction *state);

#endif
