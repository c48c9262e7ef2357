/* Reads HLO text, both as XLA prints it and as people write it for XLA's parser. */
#include "hlo_json/text/reader.h"

#include <string.h>

#include "base/io/encoding.h"
#include "hlo_json/readers.h"

void tutti_text_set_position(reader *reader, const char *at, tutti_instruction *instruction) {
  for (const char *end; (end = memchr(reader->counted_to, '\n', (size_t)(at - reader->counted_to))); reader->line++)
    reader->counted_to = reader->line_start = end + 1;
  reader->counted_to = at;
  instruction->line = reader->line;
  instruction->column = (int)(at - reader->line_start) + 1;
}

/* Also true at the end of the text, so that the error reports the end. */
static bool opcode_is_next(tutti_scanner ahead) {
  tutti_scan_name(&ahead);
  return tutti_scan_peek(&ahead) == '(' || !*ahead.at;
}

static tutti_error *define_name(reader *reader, tutti_span name, const tutti_instruction *instruction) {
  const uint64_t hash = hash_span(name);
  const tutti_instruction *earlier = tutti_hash_set_find(&reader->scope.instructions, hash, is_named, &name);
  if (earlier)
    return tutti_scan_fail(&reader->scanner, name.start, "expected a new name, found that of line %d", earlier->line);
  tutti_hash_set_add(&reader->scope.instructions, hash, instruction);
  return NULL;
}

/* Scans the shape and the opcode, and adds the instruction. `name` is where it begins. */
static tutti_error *scan_head(reader *reader, tutti_computation *computation, tutti_span name,
                              tutti_instruction **out_instruction) {
  tutti_scanner *scanner = &reader->scanner;
  tutti_scan_peek(scanner);
  const tutti_span head = {scanner->at, strcspn(scanner->at, "(\n")};
  cached_piece *cached = head.length && head.start[head.length] == '(' ? cache_entry(reader->heads, head) : NULL;
  if (cached && tutti_spans_equal(cached->text, head)) {
    scanner->at += head.length;
    *out_instruction = tutti_computation_add_like(computation, scanner->subject, cached->model);
    return NULL;
  }
  const bool has_shape = tutti_shape_is_next(scanner);
  if (!has_shape && !opcode_is_next(*scanner) && computation->instructions->len)
    return tutti_assume_error(tutti_scan_fail(
        scanner, name.start, "expected a shape and an opcode; if this is an attribute, a comma is missing before it"));
  const tutti_shape *shape = NULL;
  if (has_shape) TUTTI_TRY(tutti_shape_scan(scanner, &reader->shapes, &shape));
  tutti_span opcode;
  TUTTI_TRY(scan_name(reader, "an opcode", &opcode));
  *out_instruction = tutti_computation_add(computation, scanner->subject, span_string(reader, opcode));
  (*out_instruction)->shape = shape;
  if (cached && scanner->at == head.start + head.length) *cached = (cached_piece){head, *out_instruction};
  return NULL;
}

static tutti_error *scan_instruction(reader *reader, tutti_computation *computation) {
  tutti_scanner *scanner = &reader->scanner;
  const bool is_root = tutti_scan_keyword(scanner, "ROOT");
  tutti_span name;
  TUTTI_TRY(scan_name(reader, "an instruction or '}'", &name));
  scanner->subject = copy_span(reader, name);
  TUTTI_TRY(tutti_scan_expect(scanner, '='));
  tutti_instruction *instruction = NULL;
  TUTTI_TRY(scan_head(reader, computation, name, &instruction));
  tutti_text_set_position(reader, name.start - (name.start[-1] == '%'), instruction);
  TUTTI_TRY(tutti_text_scan_arguments(reader, instruction));
  TUTTI_TRY(tutti_text_scan_attributes(reader, instruction));
  tutti_text_move_after_operands(instruction);
  TUTTI_TRY(define_name(reader, name, instruction));
  if (is_root && computation->root)
    return tutti_scan_fail(scanner, name.start, "expected one ROOT, found this and %s", computation->root->name);
  if (is_root) computation->root = instruction;
  scanner->subject = NULL;
  return NULL;
}

/* Names are long, and g_str_hash() takes them a byte at a time. */
static guint hash_name(gconstpointer name) { return (guint)tutti_hash_text(0, name); }

tutti_error *tutti_text_scan_body(reader *reader, tutti_computation *computation) {
  tutti_scanner *scanner = &reader->scanner;
  if (!tutti_scan_accept(scanner, '{')) return tutti_scan_expected(scanner, "'{' to begin an HLO computation");
  const scope outer = reader->scope;
  const char *subject = scanner->subject;
  if (outer.depth == TUTTI_MAX_NESTING)
    return tutti_scan_fail(scanner, scanner->at, "computations nest deeper than the limit of %d levels",
                           TUTTI_MAX_NESTING);
  reader->scope = (scope){.depth = outer.depth + 1};
  tutti_error *error;
  do error = scan_instruction(reader, computation);
  while (!error && !tutti_scan_accept(scanner, '}'));
  if (!error && !computation->root)
    computation->root = tutti_instruction_at(computation, computation->instructions->len - 1);
  if (!error) error = tutti_text_check_elided_predecessors(reader, computation);
  tutti_hash_set_clear(&reader->scope.instructions);
  g_clear_pointer(&reader->scope.elements, g_hash_table_unref);
  g_clear_pointer(&reader->scope.elided_predecessors, g_array_unref);
  reader->scope = outer;
  scanner->subject = subject;
  return error;
}

/* Scans the ", key=value" pairs after the module's name or a computation's body. Most are ignored. */
static tutti_error *scan_outer_attributes(reader *reader) {
  tutti_scanner *scanner = &reader->scanner;
  while (tutti_scan_accept(scanner, ',')) {
    tutti_span name, value = {"", 0};
    TUTTI_TRY(scan_name(reader, "the name of an attribute", &name));
    TUTTI_TRY(tutti_scan_expect(scanner, '='));
    if (tutti_span_is(name, "replica_count"))
      TUTTI_TRY(scan_count(scanner, 1, TUTTI_MAX_DEVICES, &reader->module->grid.replicas));
    else if (tutti_span_is(name, "num_partitions"))
      TUTTI_TRY(scan_count(scanner, 1, TUTTI_MAX_DEVICES, &reader->module->grid.partitions));
    else
      TUTTI_TRY(tutti_scan_value(scanner, &value));
    if (tutti_span_is(name, "is_scheduled")) reader->module->is_scheduled = tutti_span_is(value, "true");
    if (tutti_span_is(name, "entry_computation_layout")) reader->entry_layout = value.start;
    if (tutti_span_is(name, "input_output_alias")) reader->module->alias_text = copy_span(reader, value);
  }
  return NULL;
}

/* (x: f32[], y: f32[]) -> f32[] repeats what the instructions say. */
static tutti_error *skip_signature(reader *reader) {
  tutti_scanner *scanner = &reader->scanner;
  if (tutti_scan_peek(scanner) != '(') return NULL;
  reader->has_signatures = true;
  TUTTI_TRY(tutti_scan_brackets(scanner));
  TUTTI_TRY(tutti_scan_expect(scanner, '-'));
  TUTTI_TRY(tutti_scan_expect(scanner, '>'));
  return tutti_shape_scan(scanner, &reader->shapes, &(const tutti_shape *){NULL});
}

static tutti_error *scan_computation(reader *reader) {
  tutti_scanner *scanner = &reader->scanner;
  const bool is_entry = tutti_scan_keyword(scanner, "ENTRY");
  tutti_span name;
  TUTTI_TRY(scan_name(reader, "the name of a computation", &name));
  tutti_computation *computation = tutti_module_add(reader->module, copy_span(reader, name));
  if (!g_hash_table_insert(reader->computations, (void *)computation->name, computation))
    return tutti_scan_fail(scanner, name.start, "expected a new name for the computation, found %s again",
                           computation->name);
  if (is_entry && reader->module->entry)
    return tutti_scan_fail(scanner, name.start, "expected one ENTRY, found %s and %s", reader->module->entry->name,
                           computation->name);
  if (is_entry) reader->module->entry = computation;
  TUTTI_TRY(skip_signature(reader));
  TUTTI_TRY(tutti_text_scan_body(reader, computation));
  reader->last = computation;
  reader->has_whole_entry |= is_entry;
  return scan_outer_attributes(reader);
}

/* Scans the numbered rows of file names, functions and stack frames, which metadata refers to. */
static tutti_error *scan_source_tables(reader *reader) {
  static const char *const names[] = {"FileNames", "FunctionNames", "FileLocations", "StackFrames"};
  tutti_scanner *scanner = &reader->scanner;
  for (int table = 0; table < TUTTI_SOURCE_TABLES; table++) {
    if (!tutti_scan_keyword(scanner, names[table])) continue;
    while (g_ascii_isdigit(tutti_scan_peek(scanner))) {
      tutti_span row;
      TUTTI_TRY(tutti_scan_int(scanner, 0, INT64_MAX, &(int64_t){0}));
      TUTTI_TRY(tutti_scan_value(scanner, &row));
      row.start = copy_span(reader, row);
      g_array_append_val(reader->module->source_tables[table], row);
    }
  }
  return NULL;
}

static tutti_error *resolve_references(reader *reader) {
  for (guint i = 0; i < reader->references->len; i++) {
    const reference *reference = &g_array_index(reader->references, struct reference, i);
    tutti_callee *callee = &reference->user->callees[reference->callee];
    callee->computation = g_hash_table_lookup(reader->computations, span_string(reader, reference->name));
    reader->scanner.subject = reference->user->name;
    if (!callee->computation)
      return tutti_scan_fail(&reader->scanner, reference->name.start,
                             "%s: expected the name of a computation, found \"%.80s\"", callee->role,
                             reader->word->str);
  }
  return NULL;
}

static tutti_error *scan_to_end(reader *reader) {
  tutti_module *module = reader->module;
  tutti_scanner ahead = reader->scanner;
  if (tutti_scan_keyword(&ahead, "#loc") || (tutti_scan_keyword(&ahead, "module") && tutti_scan_peek(&ahead) == '@'))
    return tutti_invalid("%s: expected HLO, found StableHLO; in JAX, use jit(f).lower(...).compile().as_text()",
                         module->file);
  reader->has_header = tutti_scan_keyword(&reader->scanner, "HloModule");
  if (reader->has_header) {
    tutti_span name;
    TUTTI_TRY(scan_name(reader, "the name of the module", &name));
    module->name = copy_span(reader, name);
    tutti_scan_accept(&reader->scanner, ':'); /* The oldest dumps have a colon here. */
    TUTTI_TRY(scan_outer_attributes(reader));
  }
  TUTTI_TRY(scan_source_tables(reader));
  do TUTTI_TRY(scan_computation(reader));
  while (tutti_scan_peek(&reader->scanner));
  return NULL;
}

static tutti_error *scan_module(reader *reader) {
  tutti_module *module = reader->module;
  TUTTI_TRY(tutti_text_report_truncation(reader, scan_to_end(reader)));
  if (!module->entry) TUTTI_TRY(tutti_text_check_unmarked_entry(reader));
  if (!module->entry) module->entry = reader->last;
  if (!reader->has_header) module->name = module->entry->name;
  return resolve_references(reader);
}

tutti_error *tutti_read_text(tutti_module *module, const char *text, size_t size) {
  g_autofree char *copy = g_malloc(size + 1); /* The scanner needs a NUL at the end. */
  memcpy(copy, text, size);
  copy[size] = '\0';
  tutti_normalize_text(copy);
  g_autoptr(GHashTable) computations = g_hash_table_new(hash_name, g_str_equal);
  g_autoptr(GHashTable) groups = g_hash_table_new(hash_name, g_str_equal);
  g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(reference));
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  g_autoptr(GArray) attributes = g_array_sized_new(FALSE, FALSE, sizeof(tutti_attribute), 1);
  enum { RECENT_SHAPES = 2048 };
  g_autofree struct tutti_spelled_shape *shapes = g_new0(struct tutti_spelled_shape, RECENT_SHAPES);
  g_autofree cached_piece *heads = g_new0(cached_piece, CACHED_PIECES), *tails = g_new0(cached_piece, CACHED_PIECES);
  g_autoptr(GString) word = g_string_new(NULL);
  return scan_module(&(reader){.module = module,
                               .scanner = {.text = copy, .at = copy, .file = module->file},
                               .shapes = {module->arena, shapes, RECENT_SHAPES},
                               .computations = computations,
                               .groups = groups,
                               .heads = heads,
                               .tails = tails,
                               .references = references,
                               .operands = operands,
                               .attributes = attributes,
                               .word = word,
                               .counted_to = copy,
                               .line_start = copy,
                               .line = 1});
}
