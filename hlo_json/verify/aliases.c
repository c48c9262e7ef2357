/* Parses input_output_alias={ {0}: (1, {}, may-alias) }, which says that a result reuses a parameter's buffer. */
#include "hlo_json/readers.h"

/* Follows a shape index such as {1,0} to an array, and adds the number of leaves before it to *leaf. */
static tutti_error *scan_shape_index(tutti_scanner *scanner, const tutti_shape **shape, int *leaf) {
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  for (int i = 0; tutti_scan_item(scanner, i, '}'); i++) {
    int64_t member;
    if (!tutti_shape_is_tuple(*shape)) return tutti_scan_expected(scanner, "the end of the index");
    TUTTI_TRY(tutti_scan_int(scanner, 0, (*shape)->rank - 1, &member));
    *leaf += (*shape)->leaves_before[member];
    *shape = (*shape)->members[member];
  }
  return tutti_scan_close(scanner, '}');
}

/* If the layouts differ, the tile sizes decide which elements coincide, and tutti does not store those. */
static bool has_same_layout(const tutti_shape *a, const tutti_shape *b) {
  bool is_alike = a->rank == b->rank && a->element_bits == b->element_bits;
  for (int i = 0; is_alike && i < a->rank; i++)
    is_alike = a->dims[i] == b->dims[i] && a->minor_to_major[i] == b->minor_to_major[i];
  return is_alike;
}

static tutti_error *scan_alias(tutti_scanner *scanner, tutti_module *module, const int *leaves_before,
                               GHashTable *taken) {
  const tutti_computation *entry = module->entry;
  const tutti_shape *result = entry->root->shape, *parameter;
  int output = 0;
  int64_t number;
  TUTTI_TRY(scan_shape_index(scanner, &result, &output));
  TUTTI_TRY(tutti_scan_expect(scanner, ':'));
  TUTTI_TRY(tutti_scan_expect(scanner, '('));
  TUTTI_TRY(tutti_scan_int(scanner, 0, entry->parameter_count - 1, &number));
  TUTTI_TRY(tutti_scan_expect(scanner, ','));
  int input = leaves_before[number];
  parameter = entry->parameters[number]->shape;
  TUTTI_TRY(scan_shape_index(scanner, &parameter, &input));
  if (tutti_scan_accept(scanner, ',')) tutti_scan_name(scanner);
  TUTTI_TRY(tutti_scan_expect(scanner, ')'));
  if (!tutti_shape_is_array(result) || !tutti_shape_is_array(parameter))
    return NULL; /* Tuples and tokens take no memory. */
  if ((result->tiled || parameter->tiled) && !has_same_layout(result, parameter)) {
    module->tiled_alias = entry->parameters[number];
    if (result->bytes != parameter->bytes) return NULL; /* The sizes are equal only with tile padding. */
  }
  if (result->bytes != parameter->bytes || !g_hash_table_add(taken, GINT_TO_POINTER(input)))
    return tutti_invalid("expected result %d to take the place of a parameter of its own size, which no other takes",
                         output);
  module->aliased_inputs[output] = input;
  return NULL;
}

static tutti_error *scan_aliases(tutti_module *module) {
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  const tutti_computation *entry = module->entry;
  g_autofree int *leaves_before = g_new0(int, entry->parameter_count + 1);
  for (int i = 1; i < entry->parameter_count; i++)
    leaves_before[i] = leaves_before[i - 1] + entry->parameters[i - 1]->shape->leaves;
  tutti_scanner scanner = tutti_scan_string(module->alias_text);
  TUTTI_TRY(tutti_scan_expect(&scanner, '{'));
  for (int i = 0; tutti_scan_item(&scanner, i, '}'); i++) TUTTI_TRY(scan_alias(&scanner, module, leaves_before, taken));
  return tutti_scan_close(&scanner, '}');
}

tutti_error *tutti_module_resolve_aliases(tutti_module *module) {
  const int outputs = module->entry->root->shape->leaves;
  module->aliased_inputs = tutti_arena_new(module->arena, int, (size_t)outputs);
  for (int i = 0; i < outputs; i++) module->aliased_inputs[i] = -1;
  return module->alias_text ? tutti_within(tutti_within(scan_aliases(module), "input_output_alias"), module->file)
                            : NULL;
}
