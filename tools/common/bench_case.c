#include "tools/common/bench_case.h"

#include <string.h>

#include "tools/common/runtime_setup.h"

/* Inputs repeat with a prime period, which makes them quick to fill and check while a misplaced chunk still shows. */
enum { PERIOD = 1021, MAX_ELEMENT_BYTES = 16, ALL_RANKS = -1 };

static bool is_reducing(tutti_op op) {
  return op == TUTTI_ALL_REDUCE || op == TUTTI_REDUCE_SCATTER || op == TUTTI_REDUCE;
}
static bool has_piece_for_each_rank(tutti_op op) {
  return op != TUTTI_ALL_REDUCE && op != TUTTI_PERMUTE && !bench_has_root(op);
}

bench_case bench_case_within(tutti_op op, tutti_type type, int ranks, int64_t bytes) {
  const int64_t elements = bytes / tutti_type_size(type);
  return (bench_case){op, type, ranks, .elements = has_piece_for_each_rank(op) ? elements / ranks * ranks : elements};
}

int64_t bench_input_elements(const bench_case *each) {
  return each->elements / (each->op == TUTTI_ALL_GATHER ? each->ranks : 1);
}

int64_t bench_output_elements(const bench_case *each) {
  return each->elements / (each->op == TUTTI_REDUCE_SCATTER ? each->ranks : 1);
}

/* As tutti JSON. */
static char *write_program(const bench_case *each) {
  const tutti_op op = each->op;
  const int64_t input = bench_input_elements(each);
  GString *text = g_string_new(NULL), *operands = g_string_new(NULL);
  g_string_printf(text, "{'name': 'bench', 'replicas': %d, 'partitions': 1, %s'instructions': [", each->ranks,
                  each->is_in_place ? "'input_output_alias': '{ {}: (0, {}) }', " : "");
  for (int i = 0; i < (op == TUTTI_RAGGED_ALL_TO_ALL ? 6 : 1); i++) {
    g_string_append_printf(text, "{'name': 'p%d', 'op': 'parameter', 'shape': '%s[%" PRId64 "]'},", i,
                           i < 2 ? tutti_type_name(each->type) : "s64", i < 2 ? input : each->ranks);
    g_string_append_printf(operands, "%s'p%d'", i ? ", " : "", i);
  }
  if (each->has_dynamic_root) {
    g_string_append(text, "{'name': 'root', 'op': 'parameter', 'shape': 's32[1]'},");
    g_string_append(operands, ", 'root'");
  }
  g_string_append_printf(text, "{'name': '%s', 'op': '%s', 'operands': [%s]", tutti_op_name(op), tutti_op_name(op),
                         operands->str);
  g_string_free(operands, TRUE);
  if (each->has_dynamic_root) g_string_append(text, ", 'has_dynamic_root': true");
  if (is_reducing(op)) g_string_append(text, ", 'reduce': 'sum'");
  if (has_piece_for_each_rank(op) && op != TUTTI_RAGGED_ALL_TO_ALL) g_string_append(text, ", 'dimensions': [0]");
  for (int rank = 0; op == TUTTI_PERMUTE && rank < each->ranks; rank++)
    g_string_append_printf(text, "%s[%d, %d]", rank ? ", " : ", 'source_target_pairs': [", rank,
                           (rank + 1) % each->ranks);
  g_string_append(text, op == TUTTI_PERMUTE ? "]}]}" : "}]}");
  return g_strdelimit(g_string_free(text, FALSE), "'", '"');
}

cli_status bench_plan(const bench_case *each, const tutti_plan_options *choices, tutti_plan **out_plan) {
  g_autofree char *program = write_program(each);
  g_autoptr(tutti_module) module = NULL;
  CLI_TRY(cli_check(tutti_module_parse(program, strlen(program), NULL, &module), NULL));
  return cli_check(tutti_plan_create(module, choices, out_plan), NULL);
}

/* Every integer up to this is exact in the type. */
static int exact_limit(tutti_type type) {
  enum { ENOUGH = 1 << 13 };
  char element[MAX_ELEMENT_BYTES];
  for (int value = 1; value < ENOUGH; value++) {
    tutti_type_store(type, value, element);
    if (tutti_type_load(type, element) != value) return MAX(value - 1, 1);
  }
  return ENOUGH;
}

/* Sums must be exact in any order. Where the type is too narrow for all ranks to add something, they take turns. */
static int input_value(const bench_case *each, int limit, int rank, int index) {
  const guint noise = ((guint)rank * PERIOD + (guint)index + 1) * 2654435761U >> 12;
  if (!is_reducing(each->op)) return (int)(noise % (guint)(limit + 1));
  const int adders = MIN(each->ranks, limit);
  return (rank + index) % each->ranks < adders ? 1 + (int)(noise % (guint)(limit / adders)) : 0;
}

/* Two periods of a rank's input, of the sum of all, or of zeros, so that any one period is contiguous. The caller frees
 * them. */
static char *make_pattern(const bench_case *each, int limit, int rank) {
  const size_t size = (size_t)tutti_type_size(each->type);
  char *pattern = g_malloc(2 * size * PERIOD);
  for (int index = 0; index < PERIOD; index++) {
    int value = 0;
    for (int adder = MAX(rank, 0); adder < (rank == ALL_RANKS ? each->ranks : rank + 1); adder++)
      value += input_value(each, limit, adder, index);
    tutti_type_store(each->type, value, pattern + (size_t)index * size);
  }
  memcpy(pattern + PERIOD * size, pattern, PERIOD * size);
  return pattern;
}

void bench_fill_array(const bench_case *each, int rank, char *data, int64_t elements) {
  const int64_t size = tutti_type_size(each->type);
  g_autofree char *pattern = make_pattern(each, exact_limit(each->type), rank);
  for (int64_t done = 0; done < elements; done += PERIOD)
    memcpy(data + done * size, pattern, (size_t)(MIN(PERIOD, elements - done) * size));
}

/* Equal slices, which make the result that of a plain all-to-all. */
static cli_status fill_ragged_tables(const bench_case *each, tutti_executable *executable, int rank) {
  enum { INPUT_OFFSETS = 2, SEND_SIZES, OUTPUT_OFFSETS, RECEIVE_SIZES };
  g_autofree int64_t *table = g_new(int64_t, each->ranks);
  for (int input = INPUT_OFFSETS; input <= RECEIVE_SIZES; input++) {
    for (int peer = 0; peer < each->ranks; peer++)
      table[peer] = each->elements / each->ranks * (input == INPUT_OFFSETS ? peer : input == OUTPUT_OFFSETS ? rank : 1);
    CLI_TRY(cli_check(tutti_executable_write(executable, input, rank, table), NULL));
  }
  return CLI_OK;
}

cli_status bench_fill(const bench_case *each, const tutti_runtime *runtime, const tutti_plan *plan,
                      tutti_executable *executable) {
  const tutti_array_info info = tutti_plan_input(plan, 0);
  g_autofree char *data = g_try_malloc((gsize)MAX(info.bytes, 1));
  if (!data) return cli_fail(CLI_FAILED, "no memory for an array of %s", tutti_bytes_label(info.bytes).text);
  for (int rank = 0; rank < each->ranks; rank++) {
    if (!cli_owns_device(runtime, executable, rank)) continue;
    bench_fill_array(each, rank, data, info.elements);
    CLI_TRY(cli_check(tutti_executable_write(executable, 0, rank, data), NULL));
    if (each->op == TUTTI_RAGGED_ALL_TO_ALL) CLI_TRY(fill_ragged_tables(each, executable, rank));
    if (each->has_dynamic_root)
      CLI_TRY(cli_check(tutti_executable_write(executable, 1, rank, &(int32_t){each->root}), NULL));
  }
  return CLI_OK;
}

/* `data` should be the pattern from its element `first` on. */
static int64_t count_differences(const char *data, int64_t elements, const char *pattern, int64_t first, int64_t size) {
  const char *wanted = pattern + first % PERIOD * size;
  int64_t wrong = 0;
  for (int64_t done = 0; done < elements; done += PERIOD) {
    const int64_t count = MIN(PERIOD, elements - done);
    if (memcmp(data + done * size, wanted, (size_t)(count * size)) == 0) continue;
    for (int64_t i = 0; i < count; i++) wrong += memcmp(data + (done + i) * size, wanted + i * size, (size_t)size) != 0;
  }
  return wrong;
}

static int source_of(const bench_case *each, int rank, int piece) {
  if (is_reducing(each->op)) return each->op == TUTTI_REDUCE && rank != each->root ? BENCH_NO_RANK : ALL_RANKS;
  if (each->op == TUTTI_PERMUTE) return (rank + each->ranks - 1) % each->ranks;
  return each->op == TUTTI_BROADCAST ? each->root : piece;
}

int64_t bench_count_wrong_in(const bench_case *each, int rank, const char *output) {
  const bool splits = has_piece_for_each_rank(each->op);
  const int pieces = splits && each->op != TUTTI_REDUCE_SCATTER ? each->ranks : 1, limit = exact_limit(each->type);
  const int64_t size = tutti_type_size(each->type), length = bench_output_elements(each) / pieces;
  const int64_t first = splits && each->op != TUTTI_ALL_GATHER ? rank * length : 0;
  int64_t wrong = 0;
  for (int piece = 0; piece < pieces; piece++) {
    g_autofree char *pattern = make_pattern(each, limit, source_of(each, rank, piece));
    wrong += count_differences(output + piece * length * size, length, pattern, first, size);
  }
  return wrong;
}

typedef struct wrong_count {
  const bench_case *each;
  int64_t wrong;
} wrong_count;

static tutti_error *count_wrong_of_rank(void *context, int rank, const void *data) {
  wrong_count *all = context;
  all->wrong += bench_count_wrong_in(all->each, rank, data);
  return NULL;
}

cli_status bench_count_wrong(const bench_case *each, tutti_executable *executable, int64_t *out_wrong) {
  wrong_count all = {each, 0};
  CLI_TRY(cli_check(tutti_executable_collect(executable, 0, count_wrong_of_rank, &all), NULL));
  *out_wrong = all.wrong;
  return CLI_OK;
}
