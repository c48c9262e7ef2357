/* Helpers for protobuf JSON. Its keys are in snake or camel case, and it omits zeros and empty values. */
#ifndef TUTTI_HLO_JSON_PROTO_PROTO_H
#define TUTTI_HLO_JSON_PROTO_PROTO_H

#include "hlo_json/module.h"

/* `name` is in snake case. */
tutti_node tutti_proto_field(const tutti_node *message, const char *name);
TUTTI_MUST_USE tutti_error *tutti_proto_message(tutti_node node);
TUTTI_MUST_USE tutti_error *tutti_proto_list(tutti_node node, size_t *out_count);
TUTTI_MUST_USE tutti_error *tutti_proto_int(const tutti_node *message, const char *name, int64_t max,
                                            int64_t *out_value);
/* Reads at most TUTTI_MAX_RANK non-negative numbers. */
TUTTI_MUST_USE tutti_error *tutti_proto_ints(const tutti_node *message, const char *name, int64_t *out_values,
                                             int *out_count);

TUTTI_MUST_USE tutti_error *tutti_proto_shape(tutti_node node, tutti_arena *arena, const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_proto_literal(tutti_node node, tutti_instruction *constant);
/* Reads a collective's groups, pairs and other attributes. `group_cache` maps JSON text to groups already expanded. */
TUTTI_MUST_USE tutti_error *tutti_proto_collective(const tutti_node *node, tutti_instruction *instruction,
                                                   GHashTable *group_cache);
/* Whether it is a field's default. Protobuf treats that as absent, and some printers write every default. */
bool tutti_proto_is_default(const json_t *value);
/* Refuses a misspelt field, and records an unknown one. See unknown_attributes.h. */
TUTTI_MUST_USE tutti_error *tutti_proto_check_field(tutti_instruction *instruction, const char *name,
                                                    const json_t *value);

/* Appends the HLO attributes that correspond to one field of an instruction. */
void tutti_proto_add_attributes(tutti_arena *arena, tutti_opcode opcode, const char *name, tutti_node value,
                                GArray *attributes);
/* Reads the module's stack frame tables and input-output aliases. */
void tutti_proto_read_tables(tutti_module *module, const tutti_node *node);

#endif
