/* Detects the input's format, calls its reader, and runs the passes that give a verified module. */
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

/* Returns the first character outside comments, or NUL. So JSON after a comment gets a JSON error, not an HLO one. */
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

/* A full tree of XLA's JSON takes ten times the file's size, and is slower to free than to read. So each instruction is
 * parsed, read and freed in turn. Sets no module unless the whole text was parsed. */
static tutti_error *read_proto_streaming(const char *text, size_t size, const char *file, tutti_module **out_module) {
  enum { DEPTH_OF_A_COMPUTATION = 3 };
  g_autoptr(json_t) skeleton = NULL;
  g_autoptr(tutti_json_stream) stream = tutti_json_stream_create(
      text, size, file, (tutti_json_stream_options){DEPTH_OF_A_COMPUTATION, "instructions", "shape"}, &skeleton);
  if (!is_proto(skeleton)) return NULL;
  g_autoptr(tutti_module) module = tutti_module_create(file);
  TUTTI_TRY(tutti_read_proto_json(module, skeleton, stream));
  if (tutti_json_stream_is_complete(stream)) *out_module = g_steal_pointer(&module);
  return NULL;
}

static tutti_error *read_any_format(const char *text, size_t size, const char *file, tutti_module **out_module) {
  g_autoptr(tutti_module) module = tutti_module_create(file);
  g_autoptr(json_t) json = NULL;
  const char first = first_character(text, text + size);
  if (!first) return tutti_invalid("%s: expected a program, found nothing", file);
  if (first == '{') TUTTI_TRY(read_proto_streaming(text, size, file, out_module));
  if (*out_module) return NULL;
  if (first == '{' || first == '[') TUTTI_TRY(tutti_json_parse(text, size, file, NULL, &json));
  TUTTI_TRY(!json            ? tutti_read_text(module, text, size)
            : is_proto(json) ? tutti_read_proto_json(module, json, NULL)
                             : tutti_read_tutti_json(module, json));
  *out_module = g_steal_pointer(&module);
  return NULL;
}

static tutti_error *read_binary(tutti_decoded decoded, tutti_binary_format format, const char *file,
                                tutti_module **out_module) {
  if (format == TUTTI_BINARY_XSPACE || format == TUTTI_BINARY_PGLE)
    return tutti_invalid("%s: expected a program, found a profile; tutti_profile_parse() reads one", file);
  *out_module = tutti_module_create(file);
  return tutti_read_binary_proto(*out_module, decoded.text, decoded.size, format);
}

/* Searches the text for an embedded module only if reading it fails, so a clean file costs nothing extra. */
static tutti_error *read_bytes(const char *bytes, size_t size, const char *file, tutti_module **out_module) {
  g_auto(tutti_decoded) decoded = {0};
  TUTTI_TRY(tutti_decode(bytes, size, file, &decoded));
  const tutti_binary_format format = tutti_binary_format_of(decoded.text, decoded.size);
  if (format) return read_binary(decoded, format, file, out_module);
  TUTTI_TRY(tutti_within(tutti_refuse_unsupported_format(decoded.text, decoded.size), file));
  g_autoptr(tutti_error) first_error = read_any_format(decoded.text, decoded.size, file, out_module);
  g_autofree char *copy = first_error ? g_try_malloc0(decoded.size + 1) : NULL;
  bool changed = false;
  if (copy) {
    tutti_normalize_text(memcpy(copy, decoded.text, decoded.size));
    TUTTI_TRY(tutti_extract_module(copy, file, &changed));
  }
  return changed ? read_any_format(copy, strlen(copy), file, out_module) : g_steal_pointer(&first_error);
}

bool tutti_is_program(const char *bytes, size_t size) {
  static const char *const marks[] = {"HloModule", "ENTRY ", "parameter(0)", "constant(", "\"instructions\""};
  g_auto(tutti_decoded) decoded = {0};
  g_autoptr(tutti_error) error = tutti_decode(bytes, size, "", &decoded);
  if (error) return false;
  const tutti_binary_format format = tutti_binary_format_of(decoded.text, decoded.size);
  if (format) return format != TUTTI_BINARY_XSPACE && format != TUTTI_BINARY_PGLE;
  for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
    if (memmem(decoded.text, decoded.size, marks[i], strlen(marks[i]))) return true;
  return false;
}

tutti_error *tutti_module_finish(tutti_module *module) {
  tutti_hash_set_clear(&module->interned); /* Only the readers look in it. */
  TUTTI_TRY(tutti_module_sort(module));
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
  module->grid_is_overridden = (given.replicas && given.replicas != module->grid.replicas) ||
                               (given.partitions && given.partitions != module->grid.partitions);
  if (given.replicas) module->grid.replicas = given.replicas;
  if (given.partitions) module->grid.partitions = given.partitions;
  if (!module->grid.replicas) module->grid.replicas = given.default_replicas;
  if (!module->grid.partitions) module->grid.partitions = given.default_partitions;
  TUTTI_TRY(tutti_module_finish(module));
  *out_module = g_steal_pointer(&module);
  return NULL;
}
