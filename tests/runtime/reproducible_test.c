/* Reproducible reductions give the bits of a plain loop over the ranks, however and wherever they run. */
#include <math.h>

#include "tests/support/support.h"

/* clang-format off */
static const struct sum { const char *attributes; double before, after; bool is_mean, is_product; } sums[] = {
    {"`reduce`: `sum`", 1, .after = 1},
    {"`reduce`: `mean`", 1, 1, .is_mean = true},
    {"`reduce`: `sum`, `prescale`: 0.3, `postscale`: 1.7", 0.3, .after = 1.7},
    {"`reduce`: `product`", 1, 1, .is_product = true},
};

static const tutti_type types[] = {TUTTI_BF16, TUTTI_F32, TUTTI_F16, TUTTI_F64, TUTTI_F8E5M2, TUTTI_F8E4M3FN};

/* Slots are small, so that the data takes several slices. Without direct access, every source comes through a FIFO.
 * Emulation is slow, so only one in `thinning` variants runs, unless the test is given `-m thorough`. */
static const struct machine { const char *path, *backend, *options; int ranks, type_count, max_channels, thinning; } machines[] = {
    {"/bits/host", "host", "slot_bytes=256", 7, 6, 4, 1},
    {"/bits/host-portable", "host", "slot_bytes=256 simd=off", 7, 6, 4, 1},
    {"/bits/host-64-ranks", "host", "slot_bytes=256", 64, 1, 1, 5},
    {"/bits/simt", "simt", "slot_bytes=1024", 3, 6, 2, 7},
    {"/bits/simt-fifos", "simt", "slot_bytes=1024 gpus=3 link=pcie ll128=on", 3, 6, 2, 7},
    {"/bits/simt-some-fifos", "simt", "slot_bytes=1024 gpus=2 link=none", 5, 2, 1, 5},
    {"/bits/simt-64-ranks", "simt", "gpus=2 link=none ll128=on", 64, 1, 1, 24},
};
/* clang-format on */

/* One run of elements, and the collective that reduces it. */
typedef struct part {
  const char *op;
  int first, count;
} part;
enum { PARTS = 4, ELEMENTS = 640 };

static part part_of(int index, int ranks) {
  const part parts[PARTS] = {{"all-reduce", 0, ELEMENTS},
                             {"all-reduce", 0, 3},
                             {"all-reduce", 3, ELEMENTS - 3},
                             {"reduce-scatter", 0, ELEMENTS / ranks * ranks}};
  return parts[index];
}

/* Rank order is neither the order of the devices nor that of the nodes. The ranks must not be a multiple of 11. */
static int device_of(int rank, int ranks) { return (11 * rank + 1) % ranks; }

/* Of one type: an array for each rank, and then their reduction. */
typedef struct data {
  tutti_type type;
  int ranks;
  char *bytes;
} data;

static char *element_at(const data *data, int rank, int index) {
  return data->bytes + (size_t)(rank * ELEMENTS + index) * (size_t)tutti_type_size(data->type);
}

/* Two ranks hold large values that cancel. What is added between them is lost in part, so the order shows even after
 * the total is rounded to a narrow type. */
static void draw_column(GRand *random, const data *data, int index, bool is_product) {
  static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0, 1e-39, 1e-310};
  for (int rank = 0; rank < data->ranks; rank++) {
    const double value = is_product ? g_rand_double_range(random, 0.6, 1.5)
                                    : ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -14, 2));
    const bool is_special = index < 4 * (int)G_N_ELEMENTS(specials) && (index % 4 == 0 || g_rand_boolean(random));
    tutti_type_store(data->type, is_special ? specials[index / 4] : value, element_at(data, rank, index));
  }
  if (is_product || index % 2 == 0) return;
  const int one = g_rand_int_range(random, 0, data->ranks), other = one + g_rand_int_range(random, 1, data->ranks);
  const double large = data->type == TUTTI_F8E4M3FN ? 128 : 16384;
  tutti_type_store(data->type, large, element_at(data, one, index));
  tutti_type_store(data->type, -large, element_at(data, other % data->ranks, index));
}

/* It shares no code with the kernels. An f32 operation is the f64 one, rounded again. */
static double reference(const data *data, const struct sum *sum, int index, bool backwards) {
  const tutti_type wide = data->type == TUTTI_F64 ? TUTTI_F64 : TUTTI_F32;
  double total = sum->is_product ? 1 : -0.0;
  for (int i = 0; i < data->ranks; i++) {
    const double input = tutti_type_load(data->type, element_at(data, backwards ? data->ranks - 1 - i : i, index));
    const double scaled = rounded(data->type, rounded(wide, input * rounded(wide, sum->before)));
    total = rounded(wide, sum->is_product ? total * scaled : total + scaled);
  }
  const double factor = rounded(wide, sum->is_mean ? sum->after / data->ranks : sum->after);
  total = rounded(data->type, rounded(wide, total * factor));
  return isnan(total) ? NAN : total;
}

static data draw(tutti_arena *arena, tutti_type type, int ranks, const struct sum *sum) {
  g_autoptr(GRand) random = g_rand_new_with_seed(type);
  const data data = {type, ranks,
                     tutti_arena_alloc(arena, (size_t)(ranks + 1) * ELEMENTS, (size_t)tutti_type_size(type))};
  int order_shows = 0;
  for (int i = 0; i < ELEMENTS; i++) {
    draw_column(random, &data, i, sum->is_product);
    const double total = reference(&data, sum, i, false);
    tutti_type_store(type, total, element_at(&data, ranks, i));
    order_shows += isfinite(total) && total != reference(&data, sum, i, true);
  }
  if (!sum->is_product && type != TUTTI_F8E4M3FN) g_assert_cmpint(order_shows, >, 0); /* Its sums are exact in f32. */
  return data;
}

static char *program_for(const struct machine *machine, const struct sum *sum) {
  g_autoptr(GString) group = g_string_new(NULL), results = g_string_new(NULL);
  GString *text = g_string_new("{`instructions`: [");
  for (int rank = 0; rank < machine->ranks; rank++)
    g_string_append_printf(group, "%s%d", rank ? "," : "", device_of(rank, machine->ranks));
  for (int i = 0; i < machine->type_count * PARTS; i++) {
    const part part = part_of(i % PARTS, machine->ranks);
    g_string_append_printf(text, "{`name`: `p%d`, `op`: `parameter`, `shape`: `%s[%d]`},", i,
                           tutti_type_name(types[i / PARTS]), part.count);
    g_string_append_printf(text, "{`name`: `r%d`, `op`: `%s`, `operands`: [`p%d`], `replica_groups`: [[%s]], %s%s},", i,
                           part.op, i, group->str, sum->attributes, *part.op == 'r' ? ", `dimensions`: [0]" : "");
    g_string_append_printf(results, "%s`r%d`", i ? "," : "", i);
  }
  g_string_append_printf(text, "{`name`: `all`, `op`: `tuple`, `operands`: [%s]}]}", results->str);
  return g_string_free(text, FALSE);
}

static tutti_plan *plan_on_nodes(const char *text, int ranks, tutti_plan_options options, int channels) {
  g_autoptr(tutti_topology) topology = load_topology("host");
  topology->devices_per_node = 4;
  topology->max_channels = channels;
  for (int i = 0; i < TUTTI_NO_PROTOCOL; i++) topology->protocols[i].channel_bytes = 64;
  options.topology = topology;
  return plan_program(text, ranks, 1, &options);
}

/* Counts the outputs, of all devices, whose bits are not the reference's. */
static int count_wrong(tutti_runtime *runtime, const tutti_plan *plan, const data *all) {
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  const int ranks = all->ranks;
  int wrong = 0;
  for (int i = 0; i < plan->input_count; i++)
    for (int rank = 0; rank < ranks; rank++)
      assert_ok(tutti_executable_write(executable, i, device_of(rank, ranks),
                                       element_at(&all[i / PARTS], rank, part_of(i % PARTS, ranks).first)));
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int i = 0; i < plan->output_count; i++)
    for (int rank = 0; rank < ranks; rank++) {
      const part part = part_of(i % PARTS, ranks);
      const tutti_array_info info = tutti_plan_output(plan, i);
      char got[ELEMENTS * sizeof(double)];
      assert_ok(tutti_executable_read(executable, i, device_of(rank, ranks), got));
      const int first = part.first + rank * (int)info.elements % part.count;
      wrong += memcmp(got, element_at(&all[i / PARTS], ranks, first), (size_t)info.bytes) != 0;
    }
  return wrong;
}

static void check_sum(const struct machine *machine, tutti_runtime *runtime, int which, int *variant) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autofree char *text = program_for(machine, &sums[which]);
  data all[G_N_ELEMENTS(types)] = {0};
  for (int i = 0; i < machine->type_count; i++) all[i] = draw(arena, types[i], machine->ranks, &sums[which]);
  for (int channels = 1; channels <= machine->max_channels; channels++)
    for (tutti_algorithm algorithm = TUTTI_ONE_SHOT; algorithm <= TUTTI_TWO_SHOT; algorithm++)
      for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
        if ((*variant)++ % machine->thinning && !g_test_thorough()) continue;
        const tutti_plan_options options = {.algorithm = algorithm, .protocol = protocol, .reproducible = true};
        g_autoptr(tutti_plan) plan = plan_on_nodes(text, machine->ranks, options, channels);
        g_test_message("%s by %s, %s, %d channels", sums[which].attributes, tutti_algorithm_name(algorithm),
                       tutti_protocol_name(protocol), channels);
        g_assert_cmpint(plan->collectives->algorithm, ==, algorithm);
        g_assert_cmpint(plan->collectives->channels, ==, channels);
        g_assert_cmpint(count_wrong(runtime, plan, all), ==, 0);
      }
}

static void test_bits(gconstpointer row) {
  const struct machine *machine = row;
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime(machine->backend, machine->options, 0, &runtime));
  for (int which = 0, variant = 0; which < (int)G_N_ELEMENTS(sums); which++)
    check_sum(machine, runtime, which, &variant);
}

/* Without the option each of these gives other bits, so the comparison can fail. */
static void test_others_fall_back(void) {
  const struct machine machine = {.ranks = 8, .type_count = 1};
  const tutti_algorithm others[] = {TUTTI_RING, TUTTI_TREE, TUTTI_HIERARCHICAL, TUTTI_HALVING_DOUBLING};
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autofree char *text = program_for(&machine, sums);
  const data data = draw(arena, TUTTI_BF16, machine.ranks, sums);
  assert_ok(open_runtime("host", NULL, 0, &runtime));
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(others); i++) {
    const tutti_plan_options options = {.algorithm = others[i / 2], .reproducible = i % 2};
    g_autoptr(tutti_plan) plan = plan_on_nodes(text, machine.ranks, options, 2);
    g_assert_cmpint(count_wrong(runtime, plan, &data) == 0, ==, options.reproducible);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(machines, test_bits);
  g_test_add_func("/others-fall-back", test_others_fall_back);
  return g_test_run();
}
