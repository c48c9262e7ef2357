/* The chain from a start through its updates to its done. The state between them may pass through other instructions,
 * and through a loop. */
#ifndef TUTTI_HLO_JSON_VERIFY_ASYNC_CHAINS_H
#define TUTTI_HLO_JSON_VERIFY_ASYNC_CHAINS_H

#include "hlo_json/module.h"

/* XLA's way to order instructions through operands, whose values it does not read. */
bool tutti_is_control_dependency(const tutti_instruction *instruction);
/* Whether it hands an operand on, or a part of one, without reading it. */
bool tutti_forwards_state(const tutti_instruction *instruction);

/* Sets the `loop` of each body. */
void tutti_module_find_loops(tutti_module *module);
/* The start or the update that a done or an update continues; in a loop, on the first trip. If there is none, the
 * instruction at which the search ended. The module need not be verified. */
const tutti_instruction *tutti_async_producer(const tutti_instruction *continuation);
/* Checks that each start has one done, and sets `is_read_in_flight`. */
TUTTI_MUST_USE tutti_error *tutti_check_async_chains(const tutti_module *module);

#endif
