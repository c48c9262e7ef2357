/* Reading an opcode: its spellings, and the shorthands for asynchronous operations. */
#ifndef TUTTI_HLO_JSON_OPCODE_SPELLING_H
#define TUTTI_HLO_JSON_OPCODE_SPELLING_H

#include "hlo_json/module.h"

/* Attributes whose values are computations. It ends with NULL. */
extern const char *const tutti_callee_roles[];

/* The opcode without its -start, -update or -done. */
tutti_opcode tutti_opcode_stem(const char *opcode);
/* *out_op is set for a collective or its start. */
tutti_hlo_kind tutti_classify(const char *opcode, tutti_op *out_op);
/* Before XLA's passes, JAX's explicit starts are custom calls whose target is a collective's opcode. */
bool tutti_target_names_collective(const tutti_span *custom_call_target);
/* Whether HLO has the opcode, perhaps as a shorthand for async-start, -update or -done around another. */
bool tutti_opcode_exists(const char *opcode);
/* HLO's spelling of all_reduce, ALL-REDUCE or AllReduceStart. An opcode that HLO does not have stays as it is. */
const char *tutti_opcode_respell(tutti_arena *arena, const char *opcode);
/* Whether a start or done has an opcode of its own in HLO, rather than being such a shorthand. */
bool tutti_has_own_async_form(tutti_op op);

/* HLO grows, so an unknown opcode is kept. But one that is a slip away from a collective is refused, since leaving it
 * out would give a plausible and wrong plan. */
TUTTI_MUST_USE tutti_error *tutti_check_opcode_spelling(const tutti_instruction *instruction);

#endif
