/* Parses operands and control predecessors in HLO text. Each is a name or a tuple element such as %state#1#0. An
 * operand may also be a nested instruction. */
#include "hlo_json/readers.h"
#include "hlo_json/text/reader.h"
#include "hlo_json/verify/infer.h"

static guint hash_element(gconstpointer key) {
  const tutti_instruction *element = key;
  return g_direct_hash(element->operands[0]) * 31 + (guint)element->number;
}

static gboolean same_element(gconstpointer a, gconstpointer b) {
  const tutti_instruction *one = a, *other = b;
  return one->operands[0] == other->operands[0] && one->number == other->number;
}

/* All uses of a tuple element share one get-tuple-element, which precedes the first use. */
static tutti_instruction *element_of(reader *reader, const tutti_instruction *user, tutti_instruction *tuple,
                                     int index) {
  GHashTable **known = &reader->scope.elements;
  if (!*known) *known = g_hash_table_new(hash_element, same_element);
  tutti_instruction *element = g_hash_table_lookup(*known, &(tutti_instruction){.operands = &tuple, .number = index});
  if (element) return element;
  element = tutti_computation_add(
      tuple->parent, tutti_arena_printf(reader->module->arena, "%.200s#%d", tuple->name, index), "get-tuple-element");
  tutti_instruction_set_operands(element, (void **)&tuple, 1);
  element->number = index;
  element->shape = tuple->shape ? tuple->shape->members[index] : NULL;
  element->line = user->line;
  element->column = user->column;
  g_hash_table_add(*known, element);
  return element;
}

static tutti_error *scan_indices(reader *reader, const tutti_instruction *user, tutti_instruction **value) {
  tutti_scanner *scanner = &reader->scanner;
  while (tutti_scan_accept(scanner, '#')) {
    const tutti_shape *shape = (*value)->shape;
    if (shape && (!tutti_shape_is_tuple(shape) || !shape->rank)) {
      g_autofree char *found = tutti_shape_to_text(shape);
      return tutti_scan_fail(scanner, scanner->at - 1, "expected a tuple with elements before '#', found %s of %.200s",
                             (*value)->name, found);
    }
    int index;
    TUTTI_TRY(scan_count(scanner, 0, shape ? shape->rank - 1 : INT32_MAX, &index));
    *value = element_of(reader, user, *value, index);
  }
  return NULL;
}

static tutti_error *refuse_name(reader *reader, tutti_span name) {
  tutti_scanner *scanner = &reader->scanner;
  if (!tutti_scan_peek(scanner)) return tutti_scan_expected(scanner, "more");
  return tutti_scan_fail(scanner, name.start, "expected the name of an earlier instruction, found \"%.80s\"",
                         span_string(reader, name));
}

/* A nested instruction has no attributes, since a comma could not separate them from the next operand. */
static tutti_error *scan_nested(reader *reader, const tutti_instruction *user, tutti_span opcode,
                                const tutti_shape *shape, tutti_instruction **out_nested) {
  if (reader->scope.depth == TUTTI_MAX_NESTING)
    return tutti_scan_fail(&reader->scanner, opcode.start, "operands nest deeper than the limit of %d levels",
                           TUTTI_MAX_NESTING);
  const char *word = span_string(reader, opcode);
  tutti_instruction *nested = *out_nested = tutti_computation_add(
      user->parent, tutti_arena_printf(reader->module->arena, "%.80s.anon.%d", word, ++reader->nested_count), word);
  nested->shape = shape;
  tutti_text_set_position(reader, opcode.start, nested);
  if (nested->kind == TUTTI_HLO_GET_TUPLE_ELEMENT)
    return tutti_scan_fail(&reader->scanner, opcode.start,
                           "a nested get-tuple-element cannot have its index; write the element as tuple#index");
  reader->scope.depth++;
  TUTTI_TRY(tutti_text_scan_arguments(reader, nested));
  reader->scope.depth--;
  tutti_text_move_after_operands(nested);
  return NULL;
}

static tutti_error *scan_operand(reader *reader, const tutti_instruction *user, tutti_instruction **out_operand) {
  tutti_scanner *scanner = &reader->scanner;
  const tutti_shape *stated = NULL;
  if (tutti_shape_is_next(scanner)) TUTTI_TRY(tutti_shape_scan(scanner, &reader->shapes, &stated));
  const char *start = scanner->at;
  tutti_span name;
  TUTTI_TRY(scan_name(reader, "the name of an instruction", &name));
  if (tutti_scan_peek(scanner) == '(') return scan_nested(reader, user, name, stated, out_operand);
  *out_operand = find_instruction(reader, name);
  if (!*out_operand) return refuse_name(reader, name);
  if (*scanner->at == '#') TUTTI_TRY(scan_indices(reader, user, out_operand));
  if (!stated || !(*out_operand)->shape) return NULL;
  return tutti_scan_locate(scanner, start, tutti_expect_shape((*out_operand)->name, (*out_operand)->shape, stated));
}

tutti_error *tutti_text_scan_arguments(reader *reader, tutti_instruction *instruction) {
  tutti_scanner *scanner = &reader->scanner;
  GPtrArray *stack = reader->operands;
  const guint first = stack->len;
  TUTTI_TRY(tutti_scan_expect(scanner, '('));
  if (instruction->kind == TUTTI_HLO_PARAMETER)
    TUTTI_TRY(scan_count(scanner, 0, INT32_MAX, &instruction->number));
  else if (instruction->kind == TUTTI_HLO_CONSTANT && instruction->shape)
    TUTTI_TRY(tutti_literal_scan(scanner, instruction));
  else if (instruction->kind == TUTTI_HLO_CONSTANT)
    return tutti_scan_fail(scanner, scanner->at, "expected a shape before the opcode constant, found none");
  else
    for (tutti_instruction *operand = NULL; tutti_scan_item(scanner, stack->len - first, ')');
         g_ptr_array_add(stack, operand))
      TUTTI_TRY(scan_operand(reader, instruction, &operand));
  tutti_instruction_set_operands(instruction, stack->len ? stack->pdata + first : NULL, stack->len - first);
  stack->len = first;
  return tutti_scan_close(scanner, ')');
}

void tutti_text_move_after_operands(tutti_instruction *instruction) {
  const tutti_instruction_list *list = instruction->parent->instructions;
  for (; instruction->index + 1 < (int)list->len; instruction->index++) {
    tutti_instruction *next = list->items[instruction->index + 1];
    list->items[next->index = instruction->index] = next;
  }
  list->items[instruction->index] = instruction;
}

static bool may_be_compact(reader *reader, tutti_span name) {
  if (g_str_has_prefix(span_string(reader, name), "get-tuple-element")) return true;
  for (const char *at = reader->scanner.text; !reader->is_compact && (at = strchr(at, '#')); at++)
    reader->is_compact = g_ascii_isdigit(at[1]);
  return reader->is_compact;
}

/* The compact form elides get-tuple-elements, yet XLA still prints their names as control predecessors. The text does
 * not say which tuple such a name reads. So `user` depends on all earlier tuples, directly or through the previous such
 * user. */
static tutti_error *depend_on_all_tuples(reader *reader, tutti_instruction *user, tutti_span name, GArray *list) {
  tutti_instruction *earlier_user = reader->scope.last_elided_user;
  const guint before = list->len;
  if (!may_be_compact(reader, name)) return refuse_name(reader, name);
  GArray **names = &reader->scope.elided_predecessors;
  if (!*names) *names = g_array_new(FALSE, FALSE, sizeof name);
  g_array_append_val(*names, name);
  if (earlier_user == user) return NULL;
  for (int i = earlier_user ? earlier_user->index : 0; i < user->index; i++) {
    tutti_instruction *each = tutti_instruction_at(user->parent, (guint)i);
    if (each == earlier_user || (each->shape && tutti_shape_is_tuple(each->shape) && !tutti_is_start(each)))
      g_array_append_vals(list, &each, 1);
  }
  reader->scope.last_elided_user = user;
  return list->len > before ? NULL : refuse_name(reader, name);
}

tutti_error *tutti_text_scan_predecessors(reader *reader, tutti_instruction *instruction) {
  tutti_scanner *scanner = &reader->scanner;
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(tutti_instruction *));
  g_array_append_vals(all, instruction->operands, (guint)instruction->operand_count);
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  for (int i = 0; tutti_scan_item(scanner, i, '}'); i++) {
    tutti_span name;
    TUTTI_TRY(scan_name(reader, "the name of an instruction", &name));
    tutti_instruction *predecessor = find_instruction(reader, name);
    if (!predecessor) {
      TUTTI_TRY(depend_on_all_tuples(reader, instruction, name, all));
      continue;
    }
    TUTTI_TRY(scan_indices(reader, instruction, &predecessor));
    g_array_append_vals(all, &predecessor, 1);
  }
  instruction->operands = tutti_arena_keep(reader->module->arena, all);
  instruction->predecessor_count = (int)all->len - instruction->operand_count;
  return tutti_scan_close(scanner, '}');
}

tutti_error *tutti_text_check_elided_predecessors(reader *reader, const tutti_computation *computation) {
  const GArray *names = reader->scope.elided_predecessors;
  if (!names) return NULL;
  bool prints_elements = false;
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(computation, i);
    prints_elements |= each->kind == TUTTI_HLO_GET_TUPLE_ELEMENT && each->attribute_count && each != computation->root;
  }
  for (guint i = 0; i < names->len; i++) {
    const tutti_span name = g_array_index(names, tutti_span, i);
    if (prints_elements || find_instruction(reader, name))
      return tutti_scan_fail(&reader->scanner, name.start,
                             "control-predecessors: expected the name of an earlier instruction, found \"%.80s\"",
                             span_string(reader, name));
  }
  return NULL;
}
