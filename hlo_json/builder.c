/* The builder API. It builds the JSON tree of a tutti JSON program, so that the JSON reader infers and verifies for
 * both. */
#include "tutti/builder.h"

#include <math.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/float_mode.h"
#include "hlo_json/readers.h"

struct tutti_builder {
  json_t *root;
  GPtrArray *instructions; /* By tutti_ref; 0 is the root. `root` owns them. */
  GPtrArray *open_lists;   /* A stack of instruction lists: the entry's, then each open computation's. */
  GPtrArray *lists;        /* By tutti_ref: the list that holds the instruction. */
  GHashTable *names;       /* All instruction names. A generated one maps to the JSON string that its users share. */
  tutti_error *error;
};

static const char *name_of(const json_t *object) { return json_string_value(json_object_get(object, "name")); }

/* Keeps the first error for tutti_builder_finish(). Takes ownership of `error`. */
static void record_error(tutti_builder *builder, const json_t *object, tutti_error *error) {
  if (builder->error)
    tutti_error_free(error);
  else
    builder->error = tutti_within(error, name_of(object));
}

tutti_builder *tutti_builder_create(const char *name, int replicas, int partitions) {
  tutti_builder *builder = g_new(tutti_builder, 1);
  *builder = (tutti_builder){json_pack("{so}", "name", tutti_json_text(name ? name : "program")), g_ptr_array_new(),
                             g_ptr_array_new(), .lists = g_ptr_array_new(),
                             .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  if (replicas) json_object_set_new(builder->root, "replicas", json_integer(replicas));
  if (partitions) json_object_set_new(builder->root, "partitions", json_integer(partitions));
  json_object_update_new(builder->root, json_pack("{s{}s[]}", "computations", "instructions"));
  g_ptr_array_add(builder->instructions, builder->root);
  g_ptr_array_add(builder->lists, NULL);
  g_ptr_array_add(builder->open_lists, json_object_get(builder->root, "instructions"));
  return builder;
}

void tutti_builder_free(tutti_builder *builder) {
  if (!builder) return;
  json_decref(builder->root);
  g_ptr_array_unref(builder->instructions);
  g_ptr_array_unref(builder->open_lists);
  g_ptr_array_unref(builder->lists);
  g_hash_table_unref(builder->names);
  tutti_error_free(builder->error);
  g_free(builder);
}

static void make_unique(tutti_builder *builder, json_t *generated) {
  GString *text = g_string_new(json_string_value(generated));
  while (g_hash_table_contains(builder->names, text->str)) g_string_append_c(text, '_');
  json_string_set(generated, text->str);
  g_hash_table_insert(builder->names, g_string_free(text, FALSE), generated);
}

/* A generated name is changed if the caller uses the same one, even later. */
static json_t *register_name(tutti_builder *builder, const char *name, const char *opcode, tutti_ref ref) {
  g_autofree char *suggestion = g_strdup_printf("%s.%d", opcode ? opcode : "", ref);
  json_t *text = tutti_json_text(name ? name : suggestion);
  json_t *generated = name ? g_hash_table_lookup(builder->names, name) : text;
  if (name) g_hash_table_insert(builder->names, g_strdup(name), NULL);
  if (generated) make_unique(builder, generated);
  return text;
}

tutti_ref tutti_build(tutti_builder *builder, const char *name, const char *opcode, const char *shape,
                      const tutti_ref *operands, int operand_count) {
  const tutti_ref ref = (tutti_ref)builder->instructions->len;
  json_t *list = builder->open_lists->pdata[builder->open_lists->len - 1],
         *names = operand_count > 0 ? json_array() : NULL;
  json_t *object = json_pack("{soso*so*so*}", "name", register_name(builder, name, opcode, ref), "op",
                             opcode ? tutti_json_text(opcode) : NULL, "shape", shape ? tutti_json_text(shape) : NULL,
                             "operands", names);
  for (int i = 0; i < operand_count; i++)
    if (operands[i] > 0 && operands[i] < ref && builder->lists->pdata[operands[i]] == list)
      json_array_append(names, json_object_get(builder->instructions->pdata[operands[i]], "name"));
    else
      record_error(builder, object,
                   tutti_invalid("operands[%d]: expected an earlier instruction of the same computation", i));
  json_array_append_new(list, object);
  g_ptr_array_add(builder->instructions, object);
  g_ptr_array_add(builder->lists, list);
  return ref;
}

static bool is_given(tutti_builder *builder, const char *what, const char *text) {
  if (!text) record_error(builder, builder->root, tutti_invalid("expected an attribute's %s, found NULL", what));
  return text;
}

/* Takes ownership of `value`. The builder points into its lists, so they cannot be replaced. */
static void set(tutti_builder *builder, tutti_ref instruction, const char *key, json_t *value) {
  g_autoptr(json_t) given = value;
  if (!is_given(builder, "key", key)) return;
  if (instruction < 0 || instruction >= (int)builder->instructions->len) {
    record_error(builder, builder->root, tutti_invalid("%s: there is no instruction %d", key, instruction));
    return;
  }
  json_t *object = builder->instructions->pdata[instruction];
  if (g_strv_contains((const char *[]){"name", "instructions", "computations", NULL}, key))
    record_error(builder, object, tutti_invalid("%s is no attribute", key));
  else if (json_object_set(object, key, given) != 0)
    record_error(builder, object, tutti_invalid("%s: expected a key in UTF-8, and a finite value", key));
}

/* JSON can hold NaN and infinity only as strings. The same goes for a u64 above 2^63. */
static json_t *real_json(double value) {
  return isfinite(value) ? json_real(value) : json_string(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
}

static json_t *element_json(tutti_type type, const char *element) {
  if (tutti_kind_of(type) == TUTTI_KIND_COMPLEX)
    return json_pack(
        "[oo]", real_json(tutti_type_load(type, element)),
        real_json(tutti_type_load(type == TUTTI_C64 ? TUTTI_F32 : TUTTI_F64, element + tutti_type_size(type) / 2)));
  if (tutti_kind_of(type) == TUTTI_KIND_FLOAT) return real_json(tutti_type_load(type, element));
  if (tutti_type_size(type) < 8) return json_integer((json_int_t)tutti_type_load(type, element));
  int64_t bits;
  memcpy(&bits, element, sizeof bits);
  return type == TUTTI_U64 && bits < 0 ? json_sprintf("%" PRIu64, (uint64_t)bits) : json_integer(bits);
}

static json_t *values_json(const tutti_shape *shape, int dimension, const char **next) {
  if (dimension == shape->rank)
    return element_json(shape->type, (*next += tutti_type_size(shape->type)) - tutti_type_size(shape->type));
  json_t *list = json_array();
  for (int64_t i = 0; i < shape->dims[dimension]; i++)
    json_array_append_new(list, values_json(shape, dimension + 1, next));
  return list;
}

tutti_ref tutti_build_constant(tutti_builder *builder, const char *name, const char *shape, const void *data) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  const tutti_ref ref = tutti_build(builder, name, "constant", shape, NULL, 0);
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tutti_shape *array;
  tutti_error *error = tutti_within(tutti_shape_parse(shape ? shape : "", arena, &array), "shape");
  if (!error && (!tutti_shape_is_array(array) || (!data && array->elements)))
    error = tutti_invalid("expected the shape and the data of one array");
  if (error)
    record_error(builder, builder->instructions->pdata[ref], error);
  else
    set(builder, ref, "value", array->elements ? values_json(array, 0, &(const char *){data}) : json_integer(0));
  return ref;
}

static tutti_error *check_collective(tutti_op op, const tutti_collective_options *options) {
  TUTTI_TRY(TUTTI_CHECK_RESERVED(options));
  if ((unsigned)op >= TUTTI_OP_COUNT || (unsigned)options->mode > TUTTI_FLATTENED_ID ||
      (unsigned)options->reducer >= TUTTI_OTHER_REDUCER)
    return tutti_invalid("expected an operation, a group mode and a reducer, found %d, %d and %d", (int)op,
                         (int)options->mode, (int)options->reducer);
  if (options->mode !=
      tutti_group_mode_of(op, options->mode != TUTTI_CROSS_REPLICA, options->mode == TUTTI_FLATTENED_ID))
    return tutti_invalid("%s cannot have the mode %s", tutti_op_name(op), tutti_group_mode_name(options->mode));
  return options->groups ? tutti_groups_check_view(options->groups) : NULL;
}

/* HLO requires explicit groups in the flattened-id mode. */
static void set_group_of_all(tutti_builder *builder, tutti_ref collective) {
  const double devices = json_number_value(json_object_get(builder->root, "replicas")) *
                         json_number_value(json_object_get(builder->root, "partitions"));
  if (devices == 0)
    record_error(builder, builder->instructions->pdata[collective],
                 tutti_invalid("expected groups, or a builder with both of its counts, for the mode flattened_id"));
  else
    set(builder, collective, "replica_groups", json_sprintf("[1,%.0f]<=[%.0f]", devices, devices));
}

tutti_ref tutti_build_collective(tutti_builder *builder, const char *name, tutti_op op, const tutti_ref *operands,
                                 int operand_count, const tutti_collective_options *options) {
  const tutti_collective_options given = options ? *options : (tutti_collective_options){0};
  tutti_error *error = check_collective(op, &given);
  const tutti_ref ref =
      tutti_build(builder, name, error ? "collective" : tutti_op_name(op), NULL, operands, operand_count);
  if (error) {
    record_error(builder, builder->instructions->pdata[ref], error);
    return ref;
  }
  if (given.groups)
    set(builder, ref, op == TUTTI_PERMUTE ? "source_target_pairs" : "replica_groups",
        tutti_groups_to_json(given.groups));
  if (given.mode == TUTTI_FLATTENED_ID && !(given.groups && given.groups->count)) set_group_of_all(builder, ref);
  /* The id only selects the mode. All collectives share it, so that those in different branches can match. */
  if (given.mode != TUTTI_CROSS_REPLICA) set(builder, ref, "channel_id", json_integer(1));
  if (given.mode == TUTTI_FLATTENED_ID) set(builder, ref, "use_global_device_ids", json_true());
  if (given.has_dynamic_root) set(builder, ref, "has_dynamic_root", json_true());
  if (tutti_op_reduces(op))
    set(builder, ref, "reduce", json_string(tutti_reducer_name(given.reducer ? given.reducer : TUTTI_SUM)));
  if (op == TUTTI_ALL_GATHER || op == TUTTI_REDUCE_SCATTER || (op == TUTTI_ALL_TO_ALL && operand_count == 1))
    set(builder, ref, "dimensions", json_pack("[i]", given.dimension));
  return ref;
}

void tutti_builder_set_text(tutti_builder *builder, tutti_ref instruction, const char *key, const char *text) {
  set(builder, instruction, key, text ? tutti_json_text(text) : json_null());
}

void tutti_builder_set_number(tutti_builder *builder, tutti_ref instruction, const char *key, double number) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  set(builder, instruction, key,
      number == trunc(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number) : json_real(number));
}

void tutti_builder_set_integers(tutti_builder *builder, tutti_ref instruction, const char *key, const int64_t *values,
                                int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(list, json_integer(values[i]));
  set(builder, instruction, key, list);
}

void tutti_builder_set_json(tutti_builder *builder, tutti_ref instruction, const char *key, const char *json) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  TUTTI_IN_C_LOCALE;
  if (!is_given(builder, "key", key) || !is_given(builder, "JSON", json)) return;
  json_error_t failure;
  json_t *value = json_loads(json, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &failure);
  if (value)
    set(builder, instruction, key, value);
  else
    record_error(builder, builder->root, tutti_invalid("%s: column %d: %s", key, failure.column, failure.text));
}

void tutti_builder_begin(tutti_builder *builder, const char *computation) {
  json_t *named = json_object_get(builder->root, "computations");
  if (!computation || json_object_get(named, computation) || json_object_set_new(named, computation, json_array()) != 0)
    record_error(builder, builder->root,
                 tutti_invalid("expected a new name for a computation, found \"%s\"", computation ? computation : ""));
  json_t *list = computation ? json_object_get(named, computation) : NULL;
  g_ptr_array_add(builder->open_lists, list ? list : builder->open_lists->pdata[0]);
}

void tutti_builder_end(tutti_builder *builder) {
  if (builder->open_lists->len > 1)
    g_ptr_array_set_size(builder->open_lists, (int)builder->open_lists->len - 1);
  else
    record_error(builder, builder->root, tutti_invalid("tutti_builder_end() has no tutti_builder_begin()"));
}

tutti_error *tutti_builder_finish(const tutti_builder *builder, tutti_module **out_module) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_module = NULL;
  if (builder->error) return tutti_error_copy(builder->error);
  if (builder->open_lists->len > 1)
    return tutti_invalid("%s: a tutti_builder_begin() has no tutti_builder_end()", name_of(builder->root));
  g_autoptr(tutti_module) module = tutti_module_create(name_of(builder->root));
  TUTTI_TRY(tutti_read_tutti_json(module, builder->root));
  TUTTI_TRY(tutti_module_finish(module));
  *out_module = g_steal_pointer(&module);
  return NULL;
}

char *tutti_builder_to_json(const tutti_builder *builder) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  GString *text = g_string_new(NULL);
  tutti_json_append(text, builder->root, JSON_INDENT(1));
  return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
