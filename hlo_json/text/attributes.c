/* Scans an instruction's attributes in HLO text. It stores all as written, and also parses those that tutti acts on. */
#include "base/names.h"
#include "hlo_json/group_forms.h"
#include "hlo_json/opcode_spelling.h"
#include "hlo_json/text/reader.h"
#include "hlo_json/verify/unknown_attributes.h"

/* Tells an inline computation from a list of names. Both are in braces. */
static bool body_is_next(tutti_scanner ahead) {
  if (!tutti_scan_accept(&ahead, '{')) return false;
  return tutti_scan_keyword(&ahead, "ROOT") || (tutti_scan_name(&ahead).length && tutti_scan_peek(&ahead) == '=');
}

static tutti_error *scan_callee(reader *reader, tutti_instruction *instruction, const char *role) {
  if (body_is_next(reader->scanner)) {
    tutti_computation *callee = tutti_module_add(reader->module, role);
    tutti_instruction_add_callee(instruction, role, callee);
    return tutti_text_scan_body(reader, callee);
  }
  reference reference = {.user = instruction, .callee = instruction->callee_count};
  TUTTI_TRY(scan_name(reader, "the name of a computation", &reference.name));
  tutti_instruction_add_callee(instruction, role, NULL);
  g_array_append_val(reader->references, reference);
  return NULL;
}

static tutti_error *scan_callees(reader *reader, tutti_instruction *instruction, const char *role) {
  if (body_is_next(reader->scanner) || !tutti_scan_accept(&reader->scanner, '{'))
    return scan_callee(reader, instruction, role);
  for (int i = 0; tutti_scan_item(&reader->scanner, i, '}'); i++) TUTTI_TRY(scan_callee(reader, instruction, role));
  return tutti_scan_close(&reader->scanner, '}');
}

/* A dump repeats a few groups thousands of times, so each distinct text is expanded once. */
static tutti_error *scan_groups(reader *reader, const tutti_groups **out_groups) {
  tutti_scanner ahead = reader->scanner;
  tutti_span text;
  g_autoptr(tutti_error) malformed = tutti_groups_skip(&ahead, &text); /* Parsing gives a better message. */
  if (!malformed &&
      g_hash_table_lookup_extended(reader->groups, span_string(reader, text), NULL, (void **)out_groups)) {
    reader->scanner = ahead;
    return NULL;
  }
  TUTTI_TRY(tutti_groups_scan(&reader->scanner, reader->module->arena, out_groups));
  if ((*out_groups)->count == 0) *out_groups = NULL;
  if (!malformed && ahead.at == reader->scanner.at)
    g_hash_table_insert(reader->groups, (void *)copy_span(reader, text), (void *)*out_groups);
  return tutti_scan_locate(&reader->scanner, reader->scanner.at,
                           tutti_module_count_group_ids(reader->module, *out_groups));
}

static tutti_error *scan_bool(tutti_scanner *scanner, bool *out_value) {
  *out_value = tutti_scan_keyword(scanner, "true");
  return *out_value || tutti_scan_keyword(scanner, "false") ? NULL : tutti_scan_expected(scanner, "true or false");
}

/* Two kinds of value contain a space: mesh-axes groups, and a literal with its shape. */
static tutti_error *skip_value(tutti_scanner *scanner, tutti_span name) {
  if (tutti_span_is(name, "replica_groups") || strncmp(scanner->at, "mesh[", strlen("mesh[")) == 0)
    return tutti_groups_skip(scanner, &(tutti_span){0});
  if (tutti_span_is(name, "literal") && tutti_shape_is_next(scanner)) {
    TUTTI_TRY(tutti_scan_value(scanner, &(tutti_span){0}));
    if (*scanner->at != ' ') return NULL;
  }
  return tutti_scan_value(scanner, &(tutti_span){0});
}

/* clang-format off */
#define COMMON_NAMES \
    "async_execution_thread", "output_to_operand_aliasing", "backend_config", "control-predecessors", \
    "frontend_attributes", "metadata", "origin", "outer_dimension_partitions", "parameter_replication", "sharding", \
    "statistics"
#define COLLECTIVE_NAMES \
    "replica_groups", "source_target_pairs", "channel_id", "use_global_device_ids", "has_dynamic_root", "dimensions", \
    "to_apply", "constrain_layout", "mode", "slice_sizes"
#define ASYNC_NAMES "calls", "async_group_id", "async_thread_name", "is_composite", "kind", "trip_count"
enum { GROUPS, PAIRS, CHANNEL, GLOBAL_IDS, DYNAMIC_ROOT, DIMENSIONS }; /* The first of COLLECTIVE_NAMES. */
static const char *const collective_names[] = {COLLECTIVE_NAMES, COMMON_NAMES, NULL};
static const char *const send_recv_names[] = {
    "channel_id", "is_host_transfer", "source_target_pairs", "validation", COMMON_NAMES, NULL};
static const char *const start_names[] = {ASYNC_NAMES, COMMON_NAMES, NULL};
/* Older XLA repeats the start's attributes on its updates and its done. */
static const char *const done_names[] = {ASYNC_NAMES, COLLECTIVE_NAMES, COMMON_NAMES, NULL};
/* clang-format on */

static const char *const *known_names(const tutti_instruction *instruction) {
  if (tutti_is_collective(instruction)) return collective_names;
  if (instruction->kind == TUTTI_HLO_OTHER) return send_recv_names;
  return tutti_is_start(instruction) ? start_names : done_names;
}

/* Scans the value of an attribute of an instruction whose attribute names are checked. */
static tutti_error *scan_checked_attribute(reader *reader, tutti_instruction *instruction, tutti_span name) {
  tutti_scanner *scanner = &reader->scanner;
  const char *const *names = known_names(instruction);
  const int index = tutti_name_index(names, span_string(reader, name));
  if (index < 0)
    TUTTI_TRY(tutti_scan_locate(scanner, name.start,
                                tutti_add_unknown_attribute(instruction, "attribute", names, reader->word->str)));
  if (!tutti_is_collective(instruction)) return skip_value(scanner, name);
  tutti_hlo_collective *collective = instruction->collective;
  switch (index) {
    case GROUPS: return scan_groups(reader, &collective->groups);
    case PAIRS: return tutti_explicit_groups_scan(scanner, reader->module->arena, &collective->pairs);
    case CHANNEL: collective->has_channel = true; return tutti_scan_int(scanner, 0, INT64_MAX, &collective->channel_id);
    case GLOBAL_IDS: return scan_bool(scanner, &collective->use_global_device_ids);
    case DYNAMIC_ROOT: return scan_bool(scanner, &collective->has_dynamic_root);
    case DIMENSIONS:
      TUTTI_TRY(tutti_scan_expect(scanner, '{'));
      if (tutti_scan_peek(scanner) != '}') TUTTI_TRY(scan_count(scanner, 0, TUTTI_MAX_RANK, &collective->dimension));
      return tutti_scan_expect(scanner, '}');
    default: return skip_value(scanner, name);
  }
}

static tutti_error *scan_attribute_value(reader *reader, tutti_instruction *instruction, tutti_span name) {
  tutti_scanner *scanner = &reader->scanner;
  for (const char *const *role = tutti_callee_roles; *role; role++)
    if (tutti_span_is(name, *role)) return scan_callees(reader, instruction, *role);
  if (tutti_span_is(name, "control-predecessors")) return tutti_text_scan_predecessors(reader, instruction);
  if (tutti_checks_attribute_names(instruction)) return scan_checked_attribute(reader, instruction, name);
  if (instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT && tutti_span_is(name, "index"))
    return scan_count(scanner, 0, INT32_MAX, &instruction->number);
  return skip_value(scanner, name);
}

/* The attributes from `first` on are those of the instruction. Interned names are equal only if their addresses are. */
static tutti_error *check_new_attribute(reader *reader, guint first, const char *at, tutti_span name) {
  enum { MAX_ATTRIBUTES = 256 };
  for (guint i = first; i < reader->attributes->len; i++)
    if (g_array_index(reader->attributes, tutti_attribute, i).name.start == name.start)
      return tutti_scan_fail(&reader->scanner, at, "expected each attribute once, found %.80s again", name.start);
  if (reader->attributes->len - first < MAX_ATTRIBUTES) return NULL;
  return tutti_scan_fail(&reader->scanner, at, "expected at most %d attributes, found more", MAX_ATTRIBUTES);
}

static tutti_error *scan_attribute(reader *reader, tutti_instruction *instruction, guint first) {
  tutti_scanner *scanner = &reader->scanner;
  tutti_module *module = reader->module;
  tutti_span name;
  TUTTI_TRY(scan_name(reader, "the name of an attribute", &name));
  tutti_attribute attribute = {tutti_module_intern(module, name), {"", 0}};
  TUTTI_TRY(check_new_attribute(reader, first, name.start, attribute.name));
  TUTTI_TRY(tutti_scan_expect(scanner, '='));
  tutti_scan_peek(scanner);
  const char *start = scanner->at;
  const guint computations = module->computations->len;
  TUTTI_TRY(scan_attribute_value(reader, instruction, name));
  if (module->computations->len == computations) /* An inline computation would be copied at each level around it. */
    attribute.value = tutti_module_intern(module, (tutti_span){start, (size_t)(scanner->at - start)});
  g_array_append_val(reader->attributes, attribute);
  return NULL;
}

static tutti_error *scan_list(reader *reader, tutti_instruction *instruction) {
  GArray *stack = reader->attributes;
  const guint first = stack->len;
  while (tutti_scan_accept(&reader->scanner, ',')) TUTTI_TRY(scan_attribute(reader, instruction, first));
  tutti_instruction_set_attributes(instruction, &g_array_index(stack, tutti_attribute, first), stack->len - first);
  stack->len = first;
  if (instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT && !tutti_instruction_attribute(instruction, "index"))
    return tutti_scan_expected(&reader->scanner, "the attribute index");
  return NULL;
}

/* The rest of the line, if it begins the attributes. A longer one seldom repeats, and may hold many instructions. */
static tutti_span tail_at(const char *at) {
  enum { MAX_LENGTH = 512 };
  const char *end = *at == ',' ? memchr(at, '\n', strnlen(at, MAX_LENGTH)) : NULL;
  return (tutti_span){at, end ? (size_t)(end - at) : 0};
}

/* Whether its attributes have set nothing but their list, and a get-tuple-element's index. */
static bool has_plain_attributes(const tutti_instruction *instruction) {
  return !instruction->callee_count && !tutti_checks_attribute_names(instruction) &&
         !tutti_instruction_attribute(instruction, "control-predecessors");
}

tutti_error *tutti_text_scan_attributes(reader *reader, tutti_instruction *instruction) {
  tutti_scanner *scanner = &reader->scanner;
  const tutti_span tail = tail_at(scanner->at);
  if (!tail.length) return scan_list(reader, instruction);
  tutti_scanner after = *scanner;
  after.at += tail.length;
  const bool is_whole = tutti_scan_peek(&after) != ',';
  cached_piece *cached = cache_entry(reader->tails, tail);
  if (is_whole && tutti_spans_equal(cached->text, tail) && cached->model->opcode == instruction->opcode) {
    *scanner = after;
    instruction->attributes = cached->model->attributes;
    instruction->attribute_count = cached->model->attribute_count;
    if (instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT) instruction->number = cached->model->number;
    return NULL;
  }
  TUTTI_TRY(scan_list(reader, instruction));
  if (scanner->at == after.at && has_plain_attributes(instruction)) *cached = (cached_piece){tail, instruction};
  return NULL;
}
