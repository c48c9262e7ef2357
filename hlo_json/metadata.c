/* Resolves op_name and the source location, through the module's stack frame tables where it has them. */
#include "hlo_json/metadata.h"

char *tutti_instruction_op_name(const tutti_instruction *instruction) {
  return tutti_attribute_member(tutti_instruction_attribute(instruction, "metadata"), "op_name");
}

/* Returns the table row whose 1-based id is the member `key` of `referrer`, or NULL. */
static const tutti_span *row_of(const tutti_module *module, int table, const tutti_span *referrer, const char *key) {
  const GArray *rows = module->source_tables[table];
  const int64_t id = rows->len ? tutti_attribute_int_or(referrer, key, 0) : 0;
  return id >= 1 && id <= rows->len ? &g_array_index(rows, tutti_span, id - 1) : NULL;
}

char *tutti_instruction_source(const tutti_instruction *instruction) {
  const tutti_module *module = instruction->parent->module;
  const tutti_span *metadata = tutti_instruction_attribute(instruction, "metadata");
  const tutti_span *location = row_of(
      module, TUTTI_FILE_LOCATIONS, row_of(module, TUTTI_STACK_FRAMES, metadata, "stack_frame_id"), "file_location_id");
  g_autofree char *file = location ? tutti_attribute_text(row_of(module, TUTTI_FILE_NAMES, location, "file_name_id"))
                                   : tutti_attribute_member(metadata, "source_file");
  g_autofree char *line =
      location ? tutti_attribute_member(location, "line") : tutti_attribute_member(metadata, "source_line");
  return file && *file ? g_strjoin(":", file, line, NULL) : NULL;
}
