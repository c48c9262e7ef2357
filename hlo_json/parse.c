/* From bytes to a verified module. */
#include <string.h>

#include "base/float_mode.h"
#include "base/io/encoding.h"
#include "hlo_json/proto/json_stream.h"
#include "hlo_json/readers.h"
#include "hlo_json/text/detect_format.h"
#include "hlo_json/text/extract_module.h"

/* tutti JSON may have "computations" too, but as an object, and always beside "instructions". */
static bool is_proto(const json_t *json) {
  return json_is_array(json_object_get(json, "computations"))
             ? !json_object_get(json, "instructions")
             : json_object_get(json, "hloModule") || json_object_get(json, "hlo_module");
}

/* NUL if there is none. Comments are passed over, so that one before JSON is refused as that and not as bad HLO. */
static char first_character(const char *at, const char *end) {
  for (; at < end; at++) {
    const bool is_block = end - at >= 2 && at[0] == '/' && at[1] == '*';
    if (!is_block && *at != '/' && *at != '#' && !g_ascii_isspace(*at)) return *at;
    if (g_ascii_isspace(*at)) continue;
    at = is_block ? memmem(at, (size_t)(end - at), "*/", 2) : memchr(at, '\n', (size_t)(end - at));
    if (!at) return '/';
    at += is_block;
  }
  return '\0';
}

/* As a tree, XLA's JSON takes ten times its size, and longer to free than to read. So each instruction is parsed, read
 * and freed in turn. It gives no module unless that has covered the whole text. */
static tutti_error *read_proto_in_pieces(const char *text, size_t size, const char *file, tutti_module **out_module) {
  enum { DEPTH_OF_A_COMPUTATION = 3 };
  g_autoptr(json_t) frame = NULL;
  g_autoptr(tutti_json_stream) pieces =
      tutti_pieces_cut(text, size, file, (tutti_cutting){DEPTH_OF_A_COMPUTATION, "instructions", "shape"}, &frame);
  if (!is_proto(frame)) return NULL;
  g_autoptr(tutti_module) module = tutti_module_create(file);
  TUTTI_TRY(tutti_read_proto(module, frame, pieces));
  if (tutti_pieces_are_all_parsed(pieces)) *out_module = g_steal_pointer(&module);
  return NULL;
}

static tutti_error *read_any_form(const char *text, size_t size, const char *file, tutti_module **out_module) {
  g_autoptr(tutti_module) module = tutti_module_create(file);
  g_autoptr(json_t) json = NULL;
  const char first = first_character(text, text + size);
  if (!first) return tutti_invalid("%s: expected a program, found nothing", file);
  if (first == '{') TUTTI_TRY(read_proto_in_pieces(text, size, file, out_module));
  if (*out_module) return NULL;
  if (first == '{' || first == '[') TUTTI_TRY(tutti_json_parse(text, size, file, NULL, &json));
  TUTTI_TRY(!json            ? tutti_read_text(module, text, size)
            : is_proto(json) ? tutti_read_proto(module, json, NULL)
                             : tutti_read_tutti_json(module, json));
  *out_module = g_steal_pointer(&module);
  return NULL;
}

/* Only text that fails as it stands is searched for a program, so a clean file pays nothing. */
static tutti_error *read_bytes(const char *bytes, size_t size, const char *file, tutti_module **out_module) {
  g_auto(tutti_decoded) decoded = {0};
  TUTTI_TRY(tutti_decode(bytes, size, file, &decoded));
  TUTTI_TRY(tutti_within(tutti_refuse_foreign(decoded.text, decoded.size), file));
  g_autoptr(tutti_error) as_it_stands = read_any_form(decoded.text, decoded.size, file, out_module);
  g_autofree char *copy = as_it_stands ? g_try_malloc0(decoded.size + 1) : NULL;
  bool changed = false;
  if (copy) {
    tutti_tidy(memcpy(copy, decoded.text, decoded.size));
    TUTTI_TRY(tutti_blank_surroundings(copy, file, &changed));
  }
  return changed ? read_any_form(copy, strlen(copy), file, out_module) : g_steal_pointer(&as_it_stands);
}

tutti_error *tutti_module_finish(tutti_module *module) {
  TUTTI_TRY(tutti_module_order(module));
  TUTTI_TRY(tutti_module_normalize(module));
  TUTTI_TRY(tutti_module_find_transfers(module));
  TUTTI_TRY(tutti_module_count_devices(module));
  TUTTI_TRY(tutti_module_verify(module));
  return tutti_module_resolve_aliases(module);
}

tutti_error *tutti_module_parse(const char *text, size_t size, const tutti_module_options *options,
                                tutti_module **out_module) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_module = NULL;
  const tutti_module_options given = options ? *options : (tutti_module_options){0};
  TUTTI_TRY(TUTTI_CHECK_RESERVED(&given));
  if (given.replicas < 0 || given.partitions < 0 || given.default_replicas < 0 || given.default_partitions < 0)
    return tutti_invalid("expected device counts of 0 or more, found a negative one");
  g_autoptr(tutti_module) module = NULL;
  TUTTI_TRY(read_bytes(text, size, given.file ? given.file : "program", &module));
  module->grid_is_overruled = (given.replicas && given.replicas != module->grid.replicas) ||
                              (given.partitions && given.partitions != module->grid.partitions);
  if (given.replicas) module->grid.replicas = given.replicas;
  if (given.partitions) module->grid.partitions = given.partitions;
  if (!module->grid.replicas) module->grid.replicas = given.default_replicas;
  if (!module->grid.partitions) module->grid.partitions = given.default_partitions;
  TUTTI_TRY(tutti_module_finish(module));
  *out_module = g_steal_pointer(&module);
  return NULL;
}
