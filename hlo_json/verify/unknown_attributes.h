/* XLA adds attributes often. One that tutti does not know on a communicating instruction might change which devices
 * take part or what arrives. So such a program is planned with a note, and cannot run. */
#ifndef TUTTI_HLO_JSON_VERIFY_UNKNOWN_ATTRIBUTES_H
#define TUTTI_HLO_JSON_VERIFY_UNKNOWN_ATTRIBUTES_H

#include "hlo_json/module.h"

/* Whether the readers check its attribute names: a collective, a send, a receive, or a start, update or done that may
 * wrap one. */
bool tutti_checks_attribute_names(const tutti_instruction *instruction);
/* Records `name` as an unknown attribute. A near miss of a name in `known` is an error, which calls it `what`. */
TUTTI_MUST_USE tutti_error *tutti_add_unknown_attribute(tutti_instruction *instruction, const char *what,
                                                        const char *const *known, const char *name);
/* Adds the unknown attributes to an error about the instruction, since they might be its cause. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_append_unknown_attributes(const tutti_instruction *instruction, tutti_error *error);
/* Lists them as "stride on ar.1, phase on ag.2", for the communicating instructions that the entry can reach. Returns
 * NULL if there are none. */
const char *tutti_list_unknown_attributes(const tutti_module *module, tutti_arena *arena);

#endif
