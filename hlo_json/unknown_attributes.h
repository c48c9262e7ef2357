/* XLA adds attributes often. One that tutti does not know on a collective might say who talks or what arrives, so such
 * a program is planned with a note, and cannot run. */
#ifndef TUTTI_HLO_JSON_UNKNOWN_ATTRIBUTES_H
#define TUTTI_HLO_JSON_UNKNOWN_ATTRIBUTES_H

#include "hlo_json/module.h"

/* Adds `name` to the collective's unknown attributes. A near miss of one of `known` is an error about `what`. */
TUTTI_MUST_USE tutti_error *tutti_add_unknown_attribute(tutti_instruction *collective, const char *what,
                                                        const char *const *known, const char *name);
/* Adds them to an error about the instruction, since they might be its cause. Success passes through. */
TUTTI_MUST_USE tutti_error *tutti_mention_unknown_attributes(const tutti_instruction *instruction, tutti_error *error);
/* "stride on ar.1, phase on ag.2", of the collectives that the entry can reach; or NULL. */
const char *tutti_list_unknown_attributes(const tutti_module *module, tutti_arena *arena);

#endif
