#include "tools/common/bench_case.h"

#include <string.h>

#include "tools/common/runtime_setup.h"

/* Inputs repeat with a prime period, which makes them quick to fill and check while a misplaced chunk still shows. */
enum { PERIOD = 1021, MAX_ELEMENT_BYTES = 16, ALL_RANKS = -1, NO_RANK = -2 };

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

char *bench_program(const bench_case *each) {
  const tutti_op op = each->op;
  const int64_t input = op == TUTTI_ALL_GATHER ? each->elements / each->ranks : each->elements;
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
  const int64_t period_bytes = (int64_t)PERIOD * tutti_type_size(each->type);
  const int limit = exact_limit(each->type);
  g_autofree char *data = NULL;
  CLI_TRY(cli_allocate(info, &data));
  for (int rank = 0; rank < each->ranks; rank++) {
    if (!cli_owns_device(runtime, executable, rank)) continue;
    g_autofree char *pattern = make_pattern(each, limit, rank);
    for (int64_t offset = 0; offset < info.bytes; offset += period_bytes)
      memcpy(data + offset, pattern, (size_t)MIN(period_bytes, info.bytes - offset));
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
  if (is_reducing(each->op)) return each->op == TUTTI_REDUCE && rank != each->root ? NO_RANK : ALL_RANKS;
  if (each->op == TUTTI_PERMUTE) return (rank + each->ranks - 1) % each->ranks;
  return each->op == TUTTI_BROADCAST ? each->root : piece;
}

typedef struct audit {
  const bench_case *each;
  int64_t elements;
  GPtrArray *patterns;
  int64_t wrong;
} audit;

static tutti_error *audit_rank(void *context, int rank, const void *data) {
  audit *audit = context;
  const bench_case *each = audit->each;
  const bool splits = has_piece_for_each_rank(each->op);
  const int pieces = splits && each->op != TUTTI_REDUCE_SCATTER ? each->ranks : 1;
  const int64_t size = tutti_type_size(each->type), length = audit->elements / pieces;
  const int64_t first = splits && each->op != TUTTI_ALL_GATHER ? rank * length : 0;
  for (int piece = 0; piece < pieces; piece++)
    audit->wrong += count_differences((const char *)data + piece * length * size, length,
                                      audit->patterns->pdata[source_of(each, rank, piece) - NO_RANK], first, size);
  return NULL;
}

cli_status bench_count_wrong(const bench_case *each, const tutti_plan *plan, tutti_executable *executable,
                             int64_t *out_wrong) {
  const int limit = exact_limit(each->type);
  g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
  for (int rank = NO_RANK; rank < each->ranks; rank++) g_ptr_array_add(patterns, make_pattern(each, limit, rank));
  audit all = {each, tutti_plan_output(plan, 0).elements, patterns, 0};
  CLI_TRY(cli_check(tutti_executable_collect(executable, 0, audit_rank, &all), NULL));
  *out_wrong = all.wrong;
  return CLI_OK;
}
