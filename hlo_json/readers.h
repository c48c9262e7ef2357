/* The readers of the three input forms, and the passes that finish what they build. */
#ifndef TUTTI_HLO_JSON_READERS_H
#define TUTTI_HLO_JSON_READERS_H

#include "hlo_json/module.h"

struct tutti_json_stream;

/* Each fills an empty module. The device counts that the input states go into its grid; the others stay 0. */
TUTTI_MUST_USE tutti_error *tutti_read_text(tutti_module *module, const char *text, size_t size);
TUTTI_MUST_USE tutti_error *tutti_read_tutti_json(tutti_module *module, json_t *json);
/* `pieces` has the instructions, or is NULL if `json` has them. */
TUTTI_MUST_USE tutti_error *tutti_read_proto(tutti_module *module, json_t *json, struct tutti_json_stream *pieces);

/* The values of a constant whose shape is known: between the parentheses in text, and "value" in tutti JSON. */
TUTTI_MUST_USE tutti_error *tutti_literal_scan(tutti_scanner *scanner, tutti_instruction *constant);
TUTTI_MUST_USE tutti_error *tutti_literal_from_json(tutti_node value, tutti_instruction *constant);
/* One number of either JSON form, which may be a string such as "-Infinity". For a complex type it is one part. */
TUTTI_MUST_USE tutti_error *tutti_number_from_json(tutti_node node, tutti_type type, void *element);
/* How an attribute that came as JSON is kept: a string as it is, lists of integers as {1,2}, the rest as JSON. */
tutti_attribute tutti_attribute_from_json(tutti_arena *arena, const char *name, const json_t *value);

/* Runs the passes that follow, in order. */
TUTTI_MUST_USE tutti_error *tutti_module_finish(tutti_module *module);
/* Puts operands before their users and callees before their callers, keeping the written order where that allows. */
TUTTI_MUST_USE tutti_error *tutti_module_order(tutti_module *module);
/* Rewrites ordering operands, changes of precision and late binding as ordinary instructions. */
TUTTI_MUST_USE tutti_error *tutti_module_normalize(tutti_module *module);
/* Makes the sends and receives that say who talks into transfers. */
TUTTI_MUST_USE tutti_error *tutti_module_find_transfers(tutti_module *module);
/* Infers the device counts that are still 0. */
TUTTI_MUST_USE tutti_error *tutti_module_count_devices(tutti_module *module);
/* Infers the shapes that are missing, and checks shapes, operands, groups and pairs. */
TUTTI_MUST_USE tutti_error *tutti_module_verify(tutti_module *module);
/* Fills `aliased_inputs` from `alias_text`. */
TUTTI_MUST_USE tutti_error *tutti_module_resolve_aliases(tutti_module *module);

/* Each id is below `id_count`, and is listed at most once. With `must_cover`, none may be missing. */
TUTTI_MUST_USE tutti_error *tutti_check_group_ids(const tutti_groups *groups, tutti_group_mode mode, int id_count,
                                                  bool must_cover);

#endif
