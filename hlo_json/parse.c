/* From bytes to a verified module. */
#include <string.h>

#include "base/encoding.h"
#include "hlo_json/readers.h"

/* tutti JSON may have "computations" too, but as an object, and always beside "instructions". */
static bool is_proto(const json_t *json) {
  return json_is_array(json_object_get(json, "computations"))
             ? !json_object_get(json, "instructions")
             : json_object_get(json, "hloModule") || json_object_get(json, "hlo_module");
}

static tutti_error *read_any_form(tutti_module *module, const char *text, size_t size) {
  size_t first = 0;
  while (first < size && g_ascii_isspace(text[first])) first++;
  if (first == size) return tutti_invalid("%s: expected a program, found nothing", module->file);
  const char *zero = memchr(text, '\0', size);
  if (zero)
    return tutti_invalid("%s: expected HLO text or JSON in UTF-8, found binary data (a zero byte at offset %td)",
                         module->file, zero - text);
  if (text[first] != '{' && text[first] != '[') return tutti_read_text(module, text, size);
  g_autoptr(json_t) json = NULL;
  TUTTI_TRY(tutti_json_parse(text, size, module->file, NULL, &json));
  return is_proto(json) ? tutti_read_proto(module, json) : tutti_read_tutti_json(module, json);
}

tutti_error *tutti_module_parse(const char *text, size_t size, const tutti_module_options *options,
                                tutti_module **out_module) {
  *out_module = NULL;
  const tutti_module_options given = options ? *options : (tutti_module_options){0};
  if (given.replicas < 0 || given.partitions < 0 || given.default_replicas < 0 || given.default_partitions < 0)
    return tutti_invalid("expected device counts of 0 or more, found a negative one");
  g_autoptr(tutti_module) module = tutti_module_create(given.file ? given.file : "program");
  g_auto(tutti_decoded) decoded = {0};
  TUTTI_TRY(tutti_decode(text, size, module->file, &decoded));
  TUTTI_TRY(read_any_form(module, decoded.text, decoded.size));
  module->grid_is_overruled = (given.replicas && given.replicas != module->grid.replicas) ||
                              (given.partitions && given.partitions != module->grid.partitions);
  if (given.replicas) module->grid.replicas = given.replicas;
  if (given.partitions) module->grid.partitions = given.partitions;
  if (!module->grid.replicas) module->grid.replicas = given.default_replicas;
  if (!module->grid.partitions) module->grid.partitions = given.default_partitions;
  TUTTI_TRY(tutti_module_order(module));
  TUTTI_TRY(tutti_module_find_transfers(module));
  TUTTI_TRY(tutti_module_count_devices(module));
  TUTTI_TRY(tutti_module_verify(module));
  TUTTI_TRY(tutti_module_resolve_aliases(module));
  *out_module = g_steal_pointer(&module);
  return NULL;
}
