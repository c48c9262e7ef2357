/* Parses shardings as far as needed to tell replicated arrays from tiled ones. */
#include "hlo_json/replication.h"

#include <string.h>

/* The sharding of one array. OTHER covers maximal, manual and unknown shardings. A sharding by named axes may leave
 * some axes unused, so it counts as partially replicated unless it says "replicated". */
typedef enum leaf_sharding { OTHER, TILED, PARTIALLY_REPLICATED, REPLICATED } leaf_sharding;

static void append_leaf(GArray *leaves, leaf_sharding leaf) { g_array_append_val(leaves, leaf); }

/* Scans the inside of {replicated} or {devices=[2,2]<=[4] last_tile_dim_replicate}, and the closing brace. */
static tutti_error *scan_leaf(tutti_scanner *scanner, GArray *leaves) {
  leaf_sharding leaf = OTHER;
  while (!tutti_scan_accept(scanner, '}')) {
    const char next = tutti_scan_peek(scanner);
    if (!next) return tutti_scan_expected(scanner, "'}'");
    const tutti_span word = tutti_scan_name(scanner);
    if (tutti_span_is(word, "replicated") && leaf != TILED && tutti_scan_peek(scanner) != '=') leaf = REPLICATED;
    if (tutti_span_is(word, "devices")) leaf = TILED;
    if (tutti_span_is(word, "mesh") || tutti_span_is(word, "last_tile_dim_replicate") ||
        tutti_span_is(word, "last_tile_dims"))
      leaf = PARTIALLY_REPLICATED;
    if (word.length) continue;
    if (strchr("{[(", next))
      TUTTI_TRY(tutti_scan_brackets(scanner));
    else
      scanner->at++;
  }
  append_leaf(leaves, leaf);
  return NULL;
}

/* A tuple's sharding is a flat list, such as {{replicated}, {devices=[2]0,1}}. */
static tutti_error *scan_sharding(tutti_scanner *scanner, GArray *leaves) {
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  if (tutti_scan_peek(scanner) != '{') return scan_leaf(scanner, leaves);
  for (int i = 0; tutti_scan_item(scanner, i, '}'); i++) {
    TUTTI_TRY(tutti_scan_expect(scanner, '{'));
    TUTTI_TRY(scan_leaf(scanner, leaves));
  }
  return tutti_scan_close(scanner, '}');
}

/* {true,false} in text, and [true,false] in JSON. */
static tutti_error *scan_replication(tutti_scanner *scanner, GArray *leaves) {
  const char closer = tutti_scan_accept(scanner, '[') ? ']' : '}';
  if (closer == '}') TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  for (int i = 0; tutti_scan_item(scanner, i, closer); i++)
    append_leaf(leaves, tutti_span_is(tutti_scan_name(scanner), "true") ? REPLICATED : OTHER);
  return tutti_scan_close(scanner, closer);
}

/* It has no leaves if the attribute is absent or malformed. */
static GArray *read_leaves(const tutti_instruction *instruction, const char *name,
                           tutti_error *(*scan)(tutti_scanner *, GArray *)) {
  GArray *leaves = g_array_new(FALSE, FALSE, sizeof(leaf_sharding));
  g_autofree char *text = tutti_attribute_text(tutti_instruction_attribute(instruction, name));
  g_autoptr(tutti_error) error = text ? scan((tutti_scanner[]){tutti_scan_string(text)}, leaves) : NULL;
  return error ? g_array_set_size(leaves, 0) : leaves;
}

/* A single entry stands for all leaves. */
static leaf_sharding leaf_at(const GArray *leaves, int index, int count) {
  if (leaves->len != 1 && leaves->len != (guint)count) return OTHER;
  return g_array_index(leaves, leaf_sharding, leaves->len == 1 ? 0 : index);
}

tutti_replication *tutti_parameter_replication(const tutti_instruction *parameter) {
  const int count = parameter->shape->leaves;
  g_autoptr(GArray) replicas = read_leaves(parameter, "parameter_replication", scan_replication),
                    partitions = read_leaves(parameter, "sharding", scan_sharding);
  tutti_replication *replication = g_new0(tutti_replication, count + 1);
  for (int i = 0; i < count; i++)
    replication[i] =
        (tutti_replication){leaf_at(replicas, i, count) == REPLICATED, leaf_at(partitions, i, count) == REPLICATED,
                            leaf_at(partitions, i, count) == PARTIALLY_REPLICATED};
  return replication;
}

bool tutti_has_tiled_sharding(const tutti_instruction *instruction) {
  if (!tutti_instruction_attribute(instruction, "sharding")) return false;
  g_autoptr(GArray) leaves = read_leaves(instruction, "sharding", scan_sharding);
  for (guint i = 0; i < leaves->len; i++) {
    const leaf_sharding leaf = g_array_index(leaves, leaf_sharding, i);
    if (leaf == TILED || leaf == PARTIALLY_REPLICATED) return true;
  }
  return false;
}
