#include "tools/common/run_data.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "tools/common/npy.h"
#include "tools/common/paths.h"
#include "tools/common/runtime_setup.h"

typedef struct device_file {
  const npy_file *file;
  int device;
} device_file;

static tutti_error *read_piece(void *context, int64_t first, int64_t count, void *data) {
  const device_file *from = context;
  npy_read(from->file, from->device, first, count, data);
  return NULL;
}

cli_status cli_read_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                           const char *folder) {
  const int count = tutti_plan_describe(plan).inputs;
  if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) return cli_fail(CLI_BAD_INPUT, "--inputs: %s is not a folder", folder);
  for (int input = 0; input < count; input++) {
    g_autofree char *path = cli_array_path(folder, input);
    g_auto(npy_file) file = {0};
    CLI_TRY(npy_open(path, tutti_plan_input(plan, input), cli_device_count(plan), &file));
    for (int device = 0; device < file.devices; device++)
      if (cli_owns_device(runtime, executable, device))
        CLI_TRY(cli_check(tutti_executable_fill(executable, input, device, read_piece, &(device_file){&file, device}),
                          NULL));
  }
  g_autofree char *extra = cli_array_path(folder, count);
  if (g_file_test(extra, G_FILE_TEST_EXISTS))
    cli_note("warning: %s is not read, since the program has no input %d", extra, count);
  return CLI_OK;
}

static bool has_ragged_collective(const tutti_plan *plan) {
  for (int i = 0; i < tutti_plan_describe(plan).collectives; i++)
    if (tutti_plan_collective(plan, i).op == TUTTI_RAGGED_ALL_TO_ALL) return true;
  return false;
}

/* By input: whether a dynamic root is computed from it. The caller frees the list. */
static bool *find_inputs_of_roots(const tutti_plan *plan) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  g_autoptr(GHashTable) buffers = g_hash_table_new(NULL, NULL);
  g_autofree bool *is_read = g_new0(bool, info.allocations + 1);
  for (bool has_grown = true; has_grown;) { /* A loop carries values backwards. */
    has_grown = false;
    for (int index = info.thunks - 1; index >= 0; index--) {
      const tutti_thunk_info thunk = tutti_plan_thunk(plan, index);
      const bool has_roots =
          thunk.kind == TUTTI_THUNK_START && tutti_plan_collective(plan, thunk.collective).has_dynamic_root;
      int first = thunk.input_count - has_roots;
      for (int i = 0; i < thunk.output_count; i++)
        if (g_hash_table_contains(buffers, GINT_TO_POINTER(thunk.outputs[i].buffer))) first = 0;
      for (int i = first; i < thunk.input_count; i++) {
        has_grown |= g_hash_table_add(buffers, GINT_TO_POINTER(thunk.inputs[i].buffer));
        is_read[thunk.inputs[i].allocation] = true;
      }
    }
  }
  bool *feeds_root = g_new0(bool, info.inputs + 1);
  for (int input = 0; input < info.inputs; input++) {
    const int allocation = tutti_plan_input_storage(plan, input).allocation;
    feeds_root[input] = allocation >= 0 && is_read[allocation];
  }
  return feeds_root;
}

enum { PERIOD = 4093, MAX_ELEMENT_BYTES = 16 };

/* Seeded data repeats these elements. */
typedef struct pattern {
  int64_t element_bytes;
  char bytes[PERIOD * MAX_ELEMENT_BYTES];
} pattern;

static void seed(tutti_array_info info, int input, int device, pattern *out_pattern) {
  const int64_t size = out_pattern->element_bytes = tutti_type_size(info.type);
  g_autoptr(GRand) random = g_rand_new_with_seed_array((guint32[]){(guint32)input, (guint32)device}, 2);
  for (int64_t i = 0; i < MIN(info.elements, PERIOD); i++)
    tutti_type_store(info.type, g_rand_int_range(random, 0, info.type == TUTTI_PRED ? 2 : 8),
                     out_pattern->bytes + i * size);
}

static tutti_error *repeat_pattern(void *context, int64_t first, int64_t count, void *data) {
  const pattern *from = context;
  const int64_t size = from->element_bytes;
  for (int64_t done = 0, length; done < count; done += length) {
    const int64_t phase = (first + done) % PERIOD;
    length = MIN(PERIOD - phase, count - done);
    memcpy((char *)data + done * size, from->bytes + phase * size, (size_t)(length * size));
  }
  return NULL;
}

cli_status cli_seed_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable) {
  const bool keeps_integers_zero = has_ragged_collective(plan);
  if (keeps_integers_zero)
    cli_note(
        "warning: integer inputs stay 0, since a ragged-all-to-all needs offsets that agree; --inputs gives real ones");
  g_autofree bool *feeds_root = find_inputs_of_roots(plan);
  bool has_warned = false;
  for (int input = 0; input < tutti_plan_describe(plan).inputs; input++) {
    const tutti_array_info info = tutti_plan_input(plan, input);
    if (feeds_root[input] && !has_warned)
      cli_note("warning: inputs that decide a dynamic root stay 0, such as input %d; --inputs gives real ones", input);
    has_warned |= feeds_root[input];
    if (feeds_root[input]) continue;
    if (keeps_integers_zero && info.type >= TUTTI_S8 && info.type <= TUTTI_U64) continue;
    for (int device = 0; device < cli_device_count(plan); device++) {
      if (!cli_owns_device(runtime, executable, device)) continue;
      pattern data;
      seed(info, input, tutti_plan_input_origin(plan, input, device), &data);
      CLI_TRY(cli_check(tutti_executable_fill(executable, input, device, repeat_pattern, &data), NULL));
    }
  }
  return CLI_OK;
}

typedef struct array_file {
  FILE *file;
  size_t element_bytes;
} array_file;

static tutti_error *append_piece(void *context, G_GNUC_UNUSED int device, G_GNUC_UNUSED int64_t first, int64_t count,
                                 const void *data) {
  const array_file *to = context;
  if (!ferror(to->file)) fwrite(data, to->element_bytes, (size_t)count, to->file);
  return NULL;
}

typedef struct result {
  const tutti_plan *plan;
  tutti_executable *executable;
  int output;
} result;

static cli_status write_arrays(const void *context, FILE *file) {
  const result *from = context;
  const tutti_array_info info = tutti_plan_output(from->plan, from->output);
  g_autoptr(GString) header = npy_header(info, cli_device_count(from->plan));
  fwrite(header->str, 1, header->len, file);
  array_file to = {file, (size_t)tutti_type_size(info.type)};
  return cli_check(tutti_executable_collect_pieces(from->executable, from->output, append_piece, &to), NULL);
}

cli_status cli_write_outputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                             const char *folder, cli_transaction *files) {
  const bool writes = tutti_runtime_process(runtime) == 0;
  for (int output = 0; output < tutti_plan_describe(plan).outputs; output++) {
    g_autofree char *path = cli_array_path(folder, output);
    CLI_TRY(writes ? cli_transaction_add(files, path, write_arrays, &(result){plan, executable, output})
                   : cli_check(tutti_executable_collect_pieces(executable, output, NULL, NULL), NULL));
  }
  return CLI_OK;
}

/* The lowest N of an N.npy in the folder that is at least `count`, or -1. */
static int first_array_from(const char *folder, int count) {
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  int first = -1;
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    const int index = (int)g_ascii_strtoll(name, NULL, 10);
    g_autofree char *plain = g_strdup_printf("%d.npy", index);
    if (g_str_equal(name, plain) && index >= count && (first < 0 || index < first)) first = index;
  }
  return first;
}

cli_status cli_claim_outputs(const tutti_plan *plan, const char *folder) {
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return cli_fail(CLI_BAD_INPUT, "--outputs: cannot make the folder %s: %s", folder, g_strerror(errno));
  /* Some network file systems have no locks, which is no reason to refuse. */
  if (flock(open(folder, O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return cli_fail(CLI_FAILED, "--outputs: another run is writing to %s; wait for it, or choose another folder",
                    folder);
  const int count = tutti_plan_describe(plan).outputs, stale = first_array_from(folder, count);
  if (stale >= 0)
    return cli_fail(CLI_BAD_INPUT,
                    "--outputs: %s has %d.npy from another run, and this program has only %d result%s; empty the "
                    "folder, or choose another",
                    folder, stale, count, count == 1 ? "" : "s");
  for (int output = 0; output < count; output++) {
    g_autofree char *path = cli_array_path(folder, output);
    CLI_TRY(cli_check_writable(path));
  }
  return CLI_OK;
}

enum { MAX_VALUES = 6 };

/* Devices are compared by a hash, so that the command holds no second copy of a result. */
typedef struct comparison {
  char first[MAX_VALUES * MAX_ELEMENT_BYTES];
  tutti_array_info info;
  uint64_t first_hash, hash;
  int equal;
} comparison;

static uint64_t add_to_hash(uint64_t hash, const char *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, data + at, MIN(bytes - at, sizeof word));
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    hash ^= hash >> 32;
  }
  return hash;
}

static tutti_error *compare_with_first(void *context, int device, int64_t first, int64_t count, const void *data) {
  comparison *so_far = context;
  const size_t bytes = (size_t)(count * tutti_type_size(so_far->info.type));
  if (device == 0 && first == 0) memcpy(so_far->first, data, MIN(bytes, sizeof so_far->first));
  so_far->hash = add_to_hash(first ? so_far->hash : 0, data, bytes);
  if (first + count < so_far->info.elements) return NULL;
  if (device == 0) so_far->first_hash = so_far->hash;
  so_far->equal += so_far->hash == so_far->first_hash;
  return NULL;
}

static cli_status preview(const tutti_plan *plan, tutti_executable *executable, int output) {
  const tutti_array_info info = tutti_plan_output(plan, output);
  g_autofree char *shape = cli_array_text(info);
  comparison all = {.info = info};
  CLI_TRY(cli_check(tutti_executable_collect_pieces(executable, output, compare_with_first, &all), NULL));
  const int equal = all.equal;
  if (!equal) return CLI_OK; /* Another process has collected it. */
  printf("output %d: %s; device 0 has {", output, shape);
  for (int64_t i = 0; i < MIN(info.elements, MAX_VALUES); i++) {
    const char *element = all.first + i * tutti_type_size(info.type);
    printf("%s%.7g", i ? ", " : "", tutti_type_load(info.type, element));
    if (info.type == TUTTI_C64 || info.type == TUTTI_C128)
      printf("%+.7gi",
             tutti_type_load(info.type == TUTTI_C64 ? TUTTI_F32 : TUTTI_F64, element + tutti_type_size(info.type) / 2));
  }
  fputs(info.elements > MAX_VALUES ? ", ...}" : "}", stdout);
  if (equal == cli_device_count(plan))
    puts(", as every device does");
  else
    printf(", and %d of the others differ%s\n", cli_device_count(plan) - equal,
           cli_device_count(plan) - equal == 1 ? "s" : "");
  return CLI_OK;
}

cli_status cli_preview_outputs(const tutti_plan *plan, tutti_executable *executable) {
  enum { MAX_OUTPUTS = 8 };
  const int count = tutti_plan_describe(plan).outputs;
  for (int output = 0; output < MIN(count, MAX_OUTPUTS); output++) CLI_TRY(preview(plan, executable, output));
  if (count > MAX_OUTPUTS) printf("and %d more; --outputs saves them all\n", count - MAX_OUTPUTS);
  return CLI_OK;
}
