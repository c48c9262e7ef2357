/* Detects HLO text that was cut off. */
#include "hlo_json/text/reader.h"

tutti_error *tutti_text_report_truncation(reader *reader, tutti_error *error) {
  const tutti_scanner *scanner = &reader->scanner;
  if (!error || scanner->has_reported_end || reader->has_whole_entry || strchr(scanner->at, '}')) return error;
  const char *after_line = scanner->at + strcspn(scanner->at, "\n");
  if (after_line[strspn(after_line, " \t\r\n")] || !(reader->has_header || reader->module->computations->len))
    return error;
  g_autoptr(tutti_error) first = error;
  return tutti_invalid("%s; the file ends there, and looks cut off", tutti_error_message(first));
}

static tutti_error *match_shape(reader *reader, tutti_scanner *layout, const tutti_shape *own, bool *matches) {
  const tutti_shape *stated;
  TUTTI_TRY(tutti_shape_scan(layout, &reader->shapes, &stated));
  *matches &= !own || tutti_shape_compatible(stated, own);
  return NULL;
}

/* entry_computation_layout={(f32[4], s32[])->f32[4]} */
static tutti_error *match_layout(reader *reader, const tutti_computation *computation, bool *out_matches) {
  g_autoptr(GHashTable) parameters = g_hash_table_new(NULL, NULL); /* Their shapes, by number. */
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(computation, i);
    if (each->kind == TUTTI_HLO_PARAMETER)
      g_hash_table_insert(parameters, GINT_TO_POINTER(each->number), (void *)each->shape);
  }
  tutti_scanner layout = reader->scanner;
  layout.at = reader->entry_layout;
  for (const char *mark = "{("; *mark; mark++) TUTTI_TRY(tutti_scan_expect(&layout, *mark));
  int count = 0;
  *out_matches = true;
  for (; tutti_scan_item(&layout, count, ')'); count++)
    TUTTI_TRY(match_shape(reader, &layout, g_hash_table_lookup(parameters, GINT_TO_POINTER(count)), out_matches));
  *out_matches &= count == (int)g_hash_table_size(parameters);
  for (const char *mark = ")->"; *mark; mark++) TUTTI_TRY(tutti_scan_expect(&layout, *mark));
  return match_shape(reader, &layout, computation->root->shape, out_matches);
}

/* The length of a name without the number that XLA appends to make it unique. */
static size_t stem_length(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot && g_ascii_isdigit(dot[1]) ? (size_t)(dot - name) : strlen(name);
}

static bool is_numbered(const char *name) { return name[stem_length(name)] != '\0'; }

static bool has_numbered_names(const tutti_module *module) {
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    if (is_numbered(computation->name)) return true;
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      if (is_numbered(each->name) && !strstr(each->name, ".anon.")) return true;
    }
  }
  return false;
}

/* XLA's printer always writes some of these things, and people seldom do. */
static bool was_printed_by_xla(const reader *reader) {
  const bool has_tables = reader->module->source_tables[TUTTI_FILE_NAMES]->len > 0;
  return reader->has_header && (has_tables || reader->entry_layout || reader->has_signatures) &&
         has_numbered_names(reader->module);
}

/* XLA's clients call the entry main, or name the module after it. */
static bool is_named_as_entry(const tutti_computation *computation) {
  const tutti_span stem = {computation->name, stem_length(computation->name)};
  const char *module = computation->module->name;
  return tutti_span_is(stem, "main") ||
         (stem.length == stem_length(module) && strncmp(module, stem.start, stem.length) == 0);
}

tutti_error *tutti_text_check_unmarked_entry(reader *reader) {
  const tutti_computation *last = reader->last;
  bool matches = true;
  if (reader->entry_layout) TUTTI_TRY(match_layout(reader, last, &matches));
  if (!matches)
    return tutti_scan_fail(&reader->scanner, reader->scanner.at,
                           "expected an ENTRY computation, found the end of the file; it looks cut off, since the last "
                           "computation, %.80s, does not match entry_computation_layout",
                           last->name);
  if (!was_printed_by_xla(reader) || is_named_as_entry(last)) return NULL;
  return tutti_scan_fail(&reader->scanner, reader->scanner.at,
                         "expected an ENTRY computation, as in every dump, found the end of the file; it looks cut "
                         "off; if %.80s is the entry, write ENTRY before it",
                         last->name);
}
