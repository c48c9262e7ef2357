/* Reads an instruction's metadata: its origin in the user's model. */
#ifndef TUTTI_HLO_JSON_METADATA_H
#define TUTTI_HLO_JSON_METADATA_H

#include "hlo_json/module.h"

/* These return NULL if the metadata lacks the field. The caller frees the text. */
char *tutti_instruction_op_name(const tutti_instruction *instruction);
char *tutti_instruction_source(const tutti_instruction *instruction); /* "model.py:41". */

#endif
