/* Which keys an instruction of tutti JSON may have. */
#ifndef TUTTI_HLO_JSON_JSON_KEYS_H
#define TUTTI_HLO_JSON_JSON_KEYS_H

#include "hlo_json/module.h"

/* A key that the opcode does not take is an error that suggests the nearest one that it does. */
TUTTI_MUST_USE tutti_error *tutti_check_instruction_keys(tutti_node node, const tutti_instruction *instruction);

#endif
