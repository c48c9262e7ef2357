#include "hlo_json/replication.h"

#include <string.h>

#include "hlo_json/proto/proto.h"

enum { NOWHERE, IN_SUBGROUPS, EVERYWHERE }; /* Where a leaf is replicated. */

/* A sharding by named axes leaves `type` at its default too. */
static void list_from_proto(const tutti_node *sharding, GArray *flags) {
  const char *type = json_string_value(tutti_proto_field(sharding, "type").json);
  const tutti_node members = tutti_proto_field(sharding, "tuple_shardings");
  const bool is_replicated = json_is_object(sharding->json) && !tutti_proto_field(sharding, "named_sharding").json &&
                             (!tutti_proto_field(sharding, "type").json || g_strcmp0(type, "REPLICATED") == 0);
  const bool has_subgroups = json_is_true(tutti_proto_field(sharding, "replicate_on_last_tile_dim").json) ||
                             json_array_size(tutti_proto_field(sharding, "last_tile_dims").json);
  const int where = is_replicated ? EVERYWHERE : has_subgroups ? IN_SUBGROUPS : NOWHERE;
  if (!members.json) g_array_append_val(flags, where);
  for (size_t i = 0; i < json_array_size(members.json); i++)
    list_from_proto((tutti_node[]){tutti_node_item(&members, i)}, flags);
}

/* {replicated}, or for a tuple {{replicated}, {devices=[2]0,1}}. */
static void list_from_text(const char *text, GArray *flags) {
  const int leaf_depth = *text && text[1 + strspn(text + 1, " ")] == '{' ? 2 : 1;
  for (int depth = 0; *text; text++) {
    depth += (*text == '{') - (*text == '}');
    if (*text != '{' || depth != leaf_depth) continue;
    const bool is_replicated = g_str_has_prefix(text + 1 + strspn(text + 1, " "), "replicated");
    const bool has_subgroups = g_strstr_len(text, (gssize)strcspn(text, "}"), "last_tile_dim");
    const int where = is_replicated ? EVERYWHERE : has_subgroups ? IN_SUBGROUPS : NOWHERE;
    g_array_append_val(flags, where);
  }
}

static GArray *read_sharding(const tutti_instruction *parameter) {
  GArray *flags = g_array_new(FALSE, FALSE, sizeof(int));
  g_autofree char *text = tutti_attribute_text(tutti_instruction_attribute(parameter, "sharding"));
  g_autoptr(json_t) json = text ? tutti_json_try(text, strlen(text)) : NULL;
  if (json) list_from_proto((tutti_node[]){tutti_node_root(json, "sharding")}, flags);
  if (text && !json) list_from_text(text, flags);
  return flags;
}

/* In every form, it is a list of true and false. */
static GArray *read_replication(const tutti_instruction *parameter) {
  GArray *flags = g_array_new(FALSE, FALSE, sizeof(int));
  g_autofree char *text = tutti_attribute_text(tutti_instruction_attribute(parameter, "parameter_replication"));
  for (const char *at = text; at && *at; at++) {
    const bool is_true = g_str_has_prefix(at, "true");
    const int where = is_true ? EVERYWHERE : NOWHERE;
    if (is_true || g_str_has_prefix(at, "false")) g_array_append_val(flags, where);
  }
  return flags;
}

/* One flag may stand for all leaves. */
static int flag_of(const GArray *flags, int leaf, int leaves) {
  if (flags->len != 1 && flags->len != (guint)leaves) return NOWHERE;
  return g_array_index(flags, int, flags->len == 1 ? 0 : leaf);
}

tutti_replication *tutti_parameter_replication(const tutti_instruction *parameter) {
  const int leaves = parameter->shape->leaves;
  g_autoptr(GArray) replicas = read_replication(parameter), partitions = read_sharding(parameter);
  tutti_replication *sharing = g_new0(tutti_replication, leaves + 1);
  for (int i = 0; i < leaves; i++)
    sharing[i] =
        (tutti_replication){flag_of(replicas, i, leaves) == EVERYWHERE, flag_of(partitions, i, leaves) == EVERYWHERE,
                            flag_of(partitions, i, leaves) == IN_SUBGROUPS};
  return sharing;
}
