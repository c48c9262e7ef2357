/* Generates the HLO text and the inputs of random programs. */
#include "tests/support/random_program.h"

typedef struct generator {
  GRand *random;
  tutti_arena *arena;
  tutti_grid grid;
  GString *reducers, *starts, *dones, *results;
  int parameters;
} generator;

static int below(const generator *generator, int count) { return g_rand_int_range(generator->random, 0, count); }
#define PICK(generator, list) (list)[below(generator, G_N_ELEMENTS(list))]

static void shuffle(const generator *generator, int *values, int count) {
  for (int i = 0; i < count; i++) {
    const int other = below(generator, i + 1);
    values[i] = values[other];
    values[other] = i;
  }
}

static void choose_pairs(const generator *generator, random_collective *c, int ids, GString *attributes) {
  shuffle(generator, c->source_of, ids);
  g_string_append(attributes, ", source_target_pairs={");
  for (int id = 0, listed = 0; id < ids; id++) {
    c->place_of[id] = id;
    if (below(generator, 5) == 0) c->source_of[id] = -1;
    if (c->source_of[id] >= 0)
      g_string_append_printf(attributes, "%s{%d,%d}", listed++ ? "," : "", c->source_of[id], id);
  }
  g_string_append_c(attributes, '}');
}

static void choose_groups(const generator *generator, random_collective *c, int ids, GString *attributes) {
  for (int id = 0; id < ids; id++) c->place_of[id] = id;
  if (c->mode != TUTTI_FLATTENED_ID && below(generator, 4) == 0) return;
  int order[MAX_DEVICES] = {0}, size = 1 + below(generator, ids);
  while (ids % size) size++;
  shuffle(generator, order, ids);
  const bool may_be_uneven = tutti_op_is_elementwise(c->op);
  const int listed = tutti_op_has_root(c->op) ? 1 + below(generator, ids) : ids;
  for (int i = 0, group = 0, place = 0; i < ids; i++, place++) {
    if (i && (may_be_uneven ? below(generator, 5) == 0 : place == size)) group++, place = 0;
    c->group_of[order[i]] = i < listed ? group : -1;
    c->place_of[order[i]] = place;
    if (i < listed)
      g_string_append_printf(attributes, "%s%d", i == 0 ? ", replica_groups={{" : place ? "," : "},{", order[i]);
  }
  g_string_append(attributes, "}}");
}

static void choose_participants(const generator *generator, random_collective *c, GString *attributes) {
  const bool has_global_ids = tutti_op_reduces(c->op) || c->op == TUTTI_ALL_GATHER;
  c->mode = below(generator, 3) == 0 ? TUTTI_CROSS_REPLICA
            : !has_global_ids        ? TUTTI_CROSS_PARTITION
            : below(generator, 2)    ? TUTTI_FLATTENED_ID
                                     : TUTTI_CROSS_REPLICA_AND_PARTITION;
  if (c->mode != TUTTI_CROSS_REPLICA) g_string_append(attributes, ", channel_id=1");
  if (c->mode == TUTTI_FLATTENED_ID) g_string_append(attributes, ", use_global_device_ids=true");
  (c->op == TUTTI_PERMUTE ? choose_pairs : choose_groups)(generator, c, tutti_mode_id_count(c->mode, generator->grid),
                                                          attributes);
}

static tutti_type choose_type(const generator *generator, const random_collective *c) {
  for (;;) {
    const tutti_type type = (tutti_type)(1 + below(generator, TUTTI_TYPE_COUNT - 1));
    if (c->reducer ? tutti_reduce_kernel(TUTTI_ISA_PORTABLE, type, c->reducer) != NULL : tutti_type_size(type) > 0)
      return type;
  }
}

static void allocate(const generator *generator, random_array *array, int rank) {
  array->elements = 1;
  for (int i = 0; i < rank; i++) array->elements *= array->dims[i];
  for (int device = 0; device < tutti_grid_size(generator->grid); device++)
    array->data[device] =
        tutti_arena_alloc(generator->arena, (size_t)array->elements, (size_t)tutti_type_size(array->type));
}

/* Floats get values whose reductions are exact in any order, even in 8 bits. All else gets any bits. */
static void fill(const generator *generator, random_array *array, tutti_reducer reducer) {
  const int64_t size = tutti_type_size(array->type);
  const int bits = array->type == TUTTI_PRED ? 1 : MIN(tutti_type_bits(array->type), 8);
  for (int device = 0; device < tutti_grid_size(generator->grid); device++)
    for (int64_t i = 0; i < array->elements; i++) {
      char *element = array->data[device] + i * size;
      for (int k = 0; k < size; k++) element[k] = (char)below(generator, 1 << bits);
      if (!reducer || tutti_kind_of(array->type) < TUTTI_KIND_FLOAT) continue;
      const int sign = below(generator, 2) ? 1 : -1, rare = (device + i) % 4 == 0;
      tutti_type_store(array->type,
                       reducer == TUTTI_SUM       ? rare * (1 + below(generator, 2))
                       : reducer == TUTTI_PRODUCT ? sign * (1 + rare)
                                                  : sign * (1 + below(generator, 8)),
                       element);
    }
}

static void append_shape(const generator *generator, GString *text, const random_array *array, int rank) {
  int order[MAX_DIMS] = {0};
  shuffle(generator, order, rank);
  g_string_append_printf(text, "%s[", tutti_type_name(array->type));
  for (int i = 0; i < rank; i++) g_string_append_printf(text, "%s%" PRId64, i ? "," : "", array->dims[i]);
  g_string_append(text, "]{");
  for (int i = 0; i < rank; i++) g_string_append_printf(text, "%s%d", i ? "," : "", order[i]);
  const int bits = array->type == TUTTI_PRED ? 1 : tutti_type_bits(array->type);
  if (bits < 8 && below(generator, 3)) g_string_append_printf(text, ":E(%d)", bits);
  g_string_append_c(text, '}');
}

static void choose_arrays(const generator *generator, random_collective *c, int ranks) {
  static const int long_sizes[] = {0, 1, 2, 7, 13, 64, 67, 257, 521}, short_sizes[] = {1, 1, 2, 3};
  const bool is_tuple_form = c->dimension < 0;
  c->operand_count = c->result_count = is_tuple_form               ? ranks
                                       : c->op == TUTTI_ALL_TO_ALL ? 1
                                                                   : 1 + below(generator, 3) / 2;
  for (int i = 0; i < c->operand_count; i++) {
    random_array *operand = &c->operands[i], *result = &c->results[i];
    operand->type = choose_type(generator, c);
    for (int d = 0, longest = below(generator, c->rank); d < c->rank; d++)
      operand->dims[d] = d == longest ? PICK(generator, long_sizes) : PICK(generator, short_sizes);
    if (is_tuple_form) *operand = c->operands[0];
    *result = *operand;
    if (!is_tuple_form && (c->op == TUTTI_REDUCE_SCATTER || c->op == TUTTI_ALL_TO_ALL))
      operand->dims[c->dimension] *= ranks;
    if (!is_tuple_form && (c->op == TUTTI_ALL_GATHER || c->op == TUTTI_ALL_TO_ALL)) result->dims[c->dimension] *= ranks;
    allocate(generator, operand, c->rank);
    fill(generator, operand, c->reducer);
  }
}

static void set_entry(random_collective *c, int table, int device, int index, int value) {
  random_array *array = &c->operands[table];
  tutti_type_store(array->type, value, array->data[device] + (ptrdiff_t)index * tutti_type_size(array->type));
}

/* Slice k of a sender goes to rank k / slices. Each lands in a region of its own, at a random row of it. */
static void choose_ragged_arrays(const generator *generator, random_collective *c, int ranks) {
  static const int region_sizes[] = {1, 5, 90};
  static const tutti_type table_types[] = {TUTTI_S32, TUTTI_S64, TUTTI_U16};
  const tutti_type table_type = PICK(generator, table_types);
  const int slices = 1 + below(generator, 2), region = PICK(generator, region_sizes), entries = slices * ranks;
  c->operand_count = 6, c->result_count = 1, c->rank = 2;
  c->results[0] =
      (random_array){.type = choose_type(generator, c), .dims = {(int64_t)entries * region, 1 + below(generator, 3)}};
  for (int i = 0; i < c->operand_count; i++) {
    c->operands[i] = i < 2 ? c->results[0] : (random_array){.type = table_type, .dims = {entries, 1}};
    allocate(generator, &c->operands[i], c->rank);
    if (i < 2) fill(generator, &c->operands[i], TUTTI_NO_REDUCER);
  }
  for (int sender = 0; sender < tutti_grid_size(generator->grid); sender++) {
    int members[MAX_DEVICES], rank = 0;
    reference_group(c, generator->grid, sender, members);
    while (members[rank] != sender) rank++;
    for (int k = 0; k < entries; k++) {
      const int rows = below(generator, region + 1), slot = rank * slices + k % slices;
      set_entry(c, 2, sender, k, below(generator, entries * region - rows + 1));
      set_entry(c, 3, sender, k, rows);
      set_entry(c, 4, sender, k, (entries - 1 - slot) * region + below(generator, region - rows + 1));
      set_entry(c, 5, members[k / slices], slot, rows);
    }
  }
}

/* Each group has roots of its own. A device outside all groups has one that no group could have. */
static void choose_roots(const generator *generator, random_collective *c, GString *attributes) {
  c->has_dynamic_root = below(generator, 3);
  if (c->has_dynamic_root || below(generator, 2))
    g_string_append_printf(attributes, ", has_dynamic_root=%s", c->has_dynamic_root ? "true" : "false");
  if (!c->has_dynamic_root) return;
  const int table = c->operand_count++;
  c->operands[table] = (random_array){.type = TUTTI_S32, .dims = {c->result_count}};
  allocate(generator, &c->operands[table], 1);
  for (int device = 0; device < tutti_grid_size(generator->grid); device++)
    for (int i = 0; i < c->result_count; i++) {
      int members[MAX_DEVICES];
      const int size = reference_group(c, generator->grid, device, members), root = size ? below(generator, size) : -1;
      set_entry(c, table, device, i, root);
      for (int rank = 0; rank < size; rank++) set_entry(c, table, members[rank], i, root);
    }
}

static void choose_reducer(const generator *generator, random_collective *c, int index, GString *attributes) {
  static const char *const opcodes[] = {"add", "multiply", "minimum", "maximum", "and", "or", "xor"};
  c->reducer = below(generator, 2) ? TUTTI_SUM : (tutti_reducer)(TUTTI_SUM + below(generator, G_N_ELEMENTS(opcodes)));
  g_string_append_printf(generator->reducers, "r%d { x = s32[] parameter(0) y = s32[] parameter(1) z = %s(x, y) }\n",
                         index, opcodes[c->reducer - TUTTI_SUM]);
  g_string_append_printf(attributes, ", to_apply=r%d", index);
}

static void append_result_shape(const generator *generator, GString *text, const random_collective *c) {
  const bool is_tuple = c->result_count > 1 || c->dimension < 0;
  g_string_append(text, is_tuple ? "(" : "");
  for (int i = 0; i < c->result_count; i++)
    append_shape(generator, g_string_append(text, i ? ", " : ""), &c->results[i], c->rank);
  g_string_append(text, is_tuple ? ")" : "");
}

/* An asynchronous one is done only after all have started. The entry's result has layouts of its own. */
static void write_collective(generator *generator, random_collective *c, int index, const char *attributes) {
  g_autoptr(GString) operands = g_string_new(NULL);
  g_autoptr(GString) shape = g_string_new(NULL);
  for (int i = 0; i < c->operand_count; i++, generator->parameters++) {
    g_string_append_printf(operands, "%sp%d", i ? ", " : "", generator->parameters);
    g_string_append_printf(generator->starts, "p%d = ", generator->parameters);
    append_shape(generator, generator->starts, &c->operands[i],
                 c->has_dynamic_root && i == c->result_count ? 1 : c->rank);
    g_string_append_printf(generator->starts, " parameter(%d)\n", generator->parameters);
  }
  append_result_shape(generator, shape, c);
  append_result_shape(generator, g_string_append(generator->results, index ? ", " : ""), c);
  const char *opcode = tutti_op_name(c->op);
  if (below(generator, 2)) {
    g_string_append_printf(generator->starts, "c%d = %s %s(%s)%s\n", index, shape->str, opcode, operands->str,
                           attributes);
  } else {
    g_string_append_printf(generator->starts, "s%d = %s-start(%s)%s\n", index, opcode, operands->str, attributes);
    g_autofree char *done = g_strdup_printf("c%d = %s %s-done(s%d)\n", index, shape->str, opcode, index);
    g_string_insert(generator->dones, below(generator, 2) ? 0 : -1, done);
  }
}

static void make_collective(generator *generator, random_collective *c, int index) {
  g_autoptr(GString) attributes = g_string_new(NULL);
  c->op = below(generator, 5) ? (tutti_op)below(generator, TUTTI_OP_COUNT) : TUTTI_ALL_REDUCE;
  choose_participants(generator, c, attributes);
  if (tutti_op_reduces(c->op)) choose_reducer(generator, c, index, attributes);
  c->rank = 1 + below(generator, MAX_DIMS);
  c->dimension = c->op == TUTTI_ALL_TO_ALL && below(generator, 3) == 0 ? -1 : below(generator, c->rank);
  if (c->dimension >= 0 && c->op >= TUTTI_ALL_GATHER && c->op <= TUTTI_ALL_TO_ALL)
    g_string_append_printf(attributes, ", dimensions={%d}", c->dimension);
  int members[MAX_DEVICES];
  const int ranks = reference_group(c, generator->grid, 0, members);
  (c->op == TUTTI_RAGGED_ALL_TO_ALL ? choose_ragged_arrays : choose_arrays)(generator, c, ranks);
  if (tutti_op_has_root(c->op)) choose_roots(generator, c, attributes);
  for (int i = 0; i < c->result_count; i++) allocate(generator, &c->results[i], c->rank);
  write_collective(generator, c, index, attributes->str);
}

random_program *make_random_program(GRand *random, tutti_arena *arena, int most_devices) {
  g_autoptr(GString) reducers = g_string_new(NULL);
  g_autoptr(GString) starts = g_string_new(NULL);
  g_autoptr(GString) dones = g_string_new(NULL);
  g_autoptr(GString) results = g_string_new(NULL);
  generator generator = {random, arena, {1, 1}, reducers, starts, dones, results, 0};
  generator.grid.replicas = 1 + below(&generator, MIN(most_devices, 7));
  generator.grid.partitions = 1 + below(&generator, MIN(most_devices / generator.grid.replicas, 7));
  random_program *program = tutti_arena_new(arena, random_program, 1);
  program->grid = generator.grid;
  program->count = 1 + below(&generator, MAX_COLLECTIVES);
  for (int i = 0; i < program->count; i++) make_collective(&generator, &program->collectives[i], i);
  program->text = tutti_arena_printf(arena, "%sENTRY e {\n%s%sROOT all = (%s) tuple(%.*s)\n}", reducers->str,
                                     starts->str, dones->str, results->str, 4 * program->count - 2, "c0, c1, c2");
  return program;
}
