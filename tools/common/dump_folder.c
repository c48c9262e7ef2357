#include "tools/common/dump_folder.h"

#include <string.h>

#include "tools/common/program.h"

static int by_name(gconstpointer a, gconstpointer b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static GPtrArray *files_matching(GDir *folder, const char *pattern) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  g_dir_rewind(folder);
  for (const char *name; (name = g_dir_read_name(folder));) {
    if (name[0] == '.') continue; /* Such as macOS's copies of attributes. */
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (g_regex_match_simple(pattern, valid, 0, 0)) g_ptr_array_add(names, g_strdup(name));
  }
  g_ptr_array_sort(names, by_name);
  return names;
}

/* XLA writes each module at several stages, of which only the last has its collectives, and reports beside them. */
static GPtrArray *find_modules(GDir *folder) {
  static const char *const patterns[] = {
      "after_optimizations\\.txt(\\.gz)?$", "after_optimizations\\.hlo\\.pb(\\.gz)?$",
      "(before_optimizations\\.txt|\\.hlo|\\.hlo\\.txt|\\.hlo\\.json)(\\.gz)?$", "\\.hlo\\.pb(\\.gz)?$"};
  for (size_t i = 0;; i++) {
    GPtrArray *names = files_matching(folder, patterns[i]);
    if (names->len || i + 1 == G_N_ELEMENTS(patterns)) return names;
    g_ptr_array_unref(names);
  }
}

bool cli_is_dump_folder(const char *path) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR)) return false;
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  g_autoptr(GPtrArray) names = folder ? find_modules(folder) : NULL;
  return !names || names->len || !tutti_is_profile_folder(path);
}

/* XLA names a file like module_0012.jit_step.sm_9.0_gpu_after_optimizations.txt. */
cli_status cli_find_dumped_module(const cli_options *options, const char *path, char **out_file) {
  const char *module = cli_value(options, "module");
  if (!module) return cli_fail(CLI_BAD_INPUT, "%s is a folder; tutti plan lists the modules in it", path);
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
  if (!folder) return cli_fail(CLI_BAD_INPUT, "%s", error->message);
  g_autoptr(GPtrArray) names = find_modules(folder);
  g_autofree char *part = g_strconcat(".", module, ".", NULL);
  const char *found = NULL;
  for (guint i = 0; i < names->len; i++) {
    const char *name = names->pdata[i];
    if (!strstr(name, part) && !g_str_has_prefix(name, part + 1)) continue;
    if (found)
      return cli_fail(CLI_BAD_INPUT, "%s: both %s and %s are called %s; name one of the files", path, found, name,
                      module);
    found = name;
  }
  if (!found)
    return cli_fail(CLI_BAD_INPUT, "%s: expected a module called %s, found none; tutti plan lists them", path, module);
  *out_file = g_build_filename(path, found, NULL);
  return CLI_OK;
}

static json_t *describe(const char *path, const tutti_plan_info *info) {
  return json_pack("{sosisisisisf}", "file", cli_json_text(path), "replicas", info->replicas, "partitions",
                   info->partitions, "collectives", info->collectives, "sends", info->sends, "step_time_us",
                   info->step_time_us);
}

static void print_modules(const json_t *modules, guint count) {
  size_t index;
  const json_t *module;
  g_autoptr(tutti_table) table = tutti_table_create("rrrl");
  tutti_table_row(table, (const char *[]){"devices", "collectives", "step time", "file"});
  json_array_foreach (modules, index, module) {
    int replicas, partitions, collectives, sends;
    double time_us;
    const char *file;
    json_unpack((json_t *)module, "{sssisisisisf}", "file", &file, "replicas", &replicas, "partitions", &partitions,
                "collectives", &collectives, "sends", &sends, "step_time_us", &time_us);
    tutti_table_cell(table, "%d", replicas * partitions);
    tutti_table_cell(table, "%d", collectives + sends);
    tutti_table_cell(table, "%s", tutti_time_label(time_us).text);
    tutti_table_cell(table, "%s", file);
  }
  if (json_array_size(modules)) cli_print_table(table);
  printf("Modules with collectives: %zu of %u.%s\n", json_array_size(modules), count,
         json_array_size(modules) ? " Name a file to see its plan." : "");
}

/* A module that cannot be planned is reported, and the rest are still listed. */
cli_status cli_list_dump_folder(const cli_options *options) {
  const char *path = cli_operand(options);
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
  if (!folder) return cli_fail(CLI_BAD_INPUT, "%s", error->message);
  for (const char *const *name = (const char *[]){"output", "trace", "profile", NULL}; *name; name++)
    if (cli_is_given(options, *name))
      return cli_fail(CLI_BAD_INPUT, "--%s: %s is a folder; name one of its modules", *name, path);
  g_autoptr(GPtrArray) names = find_modules(folder);
  if (!names->len)
    return cli_fail(CLI_BAD_INPUT,
                    "%s: expected a folder with the *after_optimizations.txt files that --xla_dump_to and "
                    "--xla_dump_hlo_as_text write, or with the .xplane.pb files of a profile; found none",
                    path);
  g_autoptr(json_t) modules = json_array();
  guint planned = 0;
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *file = g_build_filename(path, names->pdata[i], NULL);
    g_autoptr(tutti_plan) plan = NULL;
    if (cli_plan_file(options, file, NULL, &plan) != CLI_OK) continue;
    const tutti_plan_info info = tutti_plan_describe(plan);
    if (info.collectives || info.sends) json_array_append_new(modules, describe(file, &info));
    planned++;
  }
  if (!planned) return CLI_BAD_INPUT;
  if (cli_wants_json(options))
    cli_print_json(json_pack("{sO}", "modules", modules));
  else
    print_modules(modules, planned);
  return planned == names->len ? CLI_OK : CLI_BAD_INPUT;
}
