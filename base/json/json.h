/* Reading JSON with errors that name the path: "net.json: instructions[2]: ar: replica_groups[0][2]: expected ...". */
#ifndef TUTTI_BASE_JSON_JSON_H
#define TUTTI_BASE_JSON_JSON_H

#include "base/hlo/collective.h"
#include "base/hlo/groups.h"
#include "base/hlo/shape.h"
#include "base/json/syntax.h"

/* A JSON value and its path. Nodes live on the stack, and the path is formatted only for an error. */
typedef struct tutti_node tutti_node;
struct tutti_node {
  json_t *json; /* NULL if absent or null. */
  const tutti_node *parent;
  const char *key; /* NULL for an item of a list. */
  size_t index;
  bool is_label; /* `key` names a file or an instruction, not a member. */
};

/* Compact JSON. The caller frees the text. */
char *tutti_json_to_text(const json_t *json);
void tutti_json_append(GString *text, const json_t *json, size_t flags);
/* A JSON string. Invalid UTF-8 is replaced. */
json_t *tutti_json_text(const char *text);
/* Lenient conversions, which accept 4, "4" and 4.0, and true and "True". They return false on failure. */
bool tutti_json_integer(const json_t *json, int64_t *out_value);
bool tutti_json_flag(const json_t *json, bool *out_value);

static inline tutti_node tutti_node_root(json_t *json, const char *file) {
  return (tutti_node){.json = json, .key = file, .is_label = true};
}
static inline tutti_node tutti_node_label(const tutti_node *node, const char *label) {
  return (tutti_node){.json = node->json, .parent = node, .key = label, .is_label = true};
}
tutti_node tutti_node_key(const tutti_node *object, const char *key);
tutti_node tutti_node_item(const tutti_node *list, size_t index);

/* Prefixes `error` with the node's path. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_node_locate(tutti_node node, tutti_error *error);
TUTTI_ALWAYS_FAILS tutti_error *tutti_node_expected(tutti_node node, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each of these fails if the value is absent or of another kind. A number may be written as a string, or as 4.0. */
TUTTI_MUST_USE tutti_error *tutti_node_int(tutti_node node, int64_t min, int64_t max, int64_t *out_value);
TUTTI_MUST_USE tutti_error *tutti_node_int32(tutti_node node, int min, int max, int *out_value);
TUTTI_MUST_USE tutti_error *tutti_node_number(tutti_node node, double *out_value); /* Finite, and not negative. */
TUTTI_MUST_USE tutti_error *tutti_node_bool(tutti_node node, bool *out_value);
TUTTI_MUST_USE tutti_error *tutti_node_string(tutti_node node, const char **out_value); /* Borrowed from the JSON. */
TUTTI_MUST_USE tutti_error *tutti_node_text(tutti_node node, tutti_arena *arena, const char **out_value);
TUTTI_MUST_USE tutti_error *tutti_node_name(tutti_node node, const char *what, const char *const *names,
                                            int *out_index);
TUTTI_MUST_USE tutti_error *tutti_node_shape(tutti_node node, tutti_arena *arena, const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_node_base64(tutti_node node, tutti_arena *arena, const void **out_data,
                                              size_t *out_size);
TUTTI_MUST_USE tutti_error *tutti_node_list(tutti_node node, size_t *out_count);
TUTTI_MUST_USE tutti_error *tutti_node_ints(tutti_node node, int64_t min, int64_t max, int capacity,
                                            int64_t *out_values, int *out_count);
/* A list of lists of ids. */
TUTTI_MUST_USE tutti_error *tutti_node_groups(tutti_node node, tutti_arena *arena, const tutti_groups **out_groups);
/* Reads the members "prescale" and "postscale". *out_scale is NULL if they have no effect. */
TUTTI_MUST_USE tutti_error *tutti_node_scale(tutti_node object, bool is_mean, tutti_arena *arena,
                                             const tutti_scale **out_scale);
TUTTI_MUST_USE tutti_error *tutti_node_object(tutti_node node);
/* Renames each key that is another spelling of one of `names`, which ends with NULL. Two spellings are an error. */
TUTTI_MUST_USE tutti_error *tutti_node_respell(tutti_node object, const char *const *names);
/* The same, and any other key is an error unless its value is null. */
TUTTI_MUST_USE tutti_error *tutti_node_only_keys(tutti_node object, const char *const *names);

/* A list of lists. */
json_t *tutti_groups_to_json(const tutti_groups *groups);

#endif
