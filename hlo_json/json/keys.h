/* The keys that an instruction may have in tutti JSON. */
#ifndef TUTTI_HLO_JSON_JSON_KEYS_H
#define TUTTI_HLO_JSON_JSON_KEYS_H

#include "hlo_json/module.h"

/* Fails for a key that the opcode does not take, and suggests the nearest valid one. */
TUTTI_MUST_USE tutti_error *tutti_check_instruction_keys(tutti_node node, const tutti_instruction *instruction);

#endif
