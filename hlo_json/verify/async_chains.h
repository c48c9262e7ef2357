/* Follows asynchronous chains from a start through its updates to its done. The state may pass through other
 * instructions and through loops. */
#ifndef TUTTI_HLO_JSON_VERIFY_ASYNC_CHAINS_H
#define TUTTI_HLO_JSON_VERIFY_ASYNC_CHAINS_H

#include "hlo_json/module.h"

/* Whether it is XLA's control_dep custom call, which orders its operands without reading them. */
bool tutti_is_control_dependency(const tutti_instruction *instruction);
/* Whether it forwards an operand, or part of one, without reading it. */
bool tutti_forwards_state(const tutti_instruction *instruction);

/* Sets the `loop` of each body. */
void tutti_module_find_loops(tutti_module *module);
/* Returns the start or update that a done or update continues. In a loop, that is the one of the first iteration. If
 * there is none, returns the instruction where the search ended. The module need not be verified. */
const tutti_instruction *tutti_async_producer(const tutti_instruction *continuation);
/* Checks that each start has one done, and sets `is_read_in_flight`. */
TUTTI_MUST_USE tutti_error *tutti_check_async_chains(const tutti_module *module);

#endif
