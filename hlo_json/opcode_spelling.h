/* Classifies opcode strings, including other spellings and the shorthands for asynchronous operations. */
#ifndef TUTTI_HLO_JSON_OPCODE_SPELLING_H
#define TUTTI_HLO_JSON_OPCODE_SPELLING_H

#include "hlo_json/module.h"

/* The attributes whose values are computations. The list ends with NULL. */
extern const char *const tutti_callee_roles[];

/* The opcode without its -start, -update or -done. */
tutti_opcode tutti_opcode_stem(const char *opcode);
/* Sets *out_op for a collective or its start. */
tutti_hlo_kind tutti_opcode_classify(const char *opcode, tutti_op *out_op);
/* Before XLA's passes, JAX's explicit starts are custom calls whose target is a collective's opcode. */
bool tutti_target_names_collective(const tutti_span *custom_call_target);
/* Whether HLO has the opcode, perhaps as a shorthand for async-start, -update or -done around another. */
bool tutti_opcode_exists(const char *opcode);
/* Returns HLO's spelling of all_reduce, ALL-REDUCE or AllReduceStart. An unknown opcode is returned unchanged. */
const char *tutti_opcode_canonicalize(tutti_arena *arena, const char *opcode);
/* Whether HLO has dedicated start and done opcodes for it. For the others they are shorthands for async-start and
 * async-done. */
bool tutti_has_dedicated_async_opcode(tutti_op op);

/* XLA adds opcodes, so an unknown one is accepted. But a likely typo of a collective is an error, since ignoring it
 * would give a plausible but wrong plan. */
TUTTI_MUST_USE tutti_error *tutti_check_opcode_spelling(const tutti_instruction *instruction);

#endif
