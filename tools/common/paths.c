#include "tools/common/paths.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *follow_links(const char *path, bool *out_is_descriptor) {
  enum { MAX_LINKS = 40 };
  char *target = g_strdup(path);
  *out_is_descriptor = false;
  for (int links = 0; links < MAX_LINKS; links++) {
    g_autofree char *link = g_file_read_link(target, NULL), *folder = g_path_get_dirname(target);
    char real_folder[PATH_MAX];
    if (!link || !realpath(folder, real_folder)) break;
    *out_is_descriptor |= g_str_has_prefix(real_folder, "/proc/");
    g_free(target);
    target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(real_folder, link, NULL);
  }
  return target;
}

static bool is_regular_or_missing(const char *path) {
  struct stat status;
  return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

char *cli_replaceable_file(const char *path) {
  bool is_descriptor;
  g_autofree char *target = follow_links(path, &is_descriptor);
  return !is_descriptor && is_regular_or_missing(path) ? g_steal_pointer(&target) : NULL;
}

const char *cli_file_name(const char *path) { return g_str_equal(path, "-") ? "standard input" : path; }

char *cli_array_path(const char *folder, int index) {
  g_autofree char *name = g_strdup_printf("%d.npy", index);
  return g_build_filename(folder, name, NULL);
}

/* The path once its missing folders are made, with every link resolved. */
static char *resolve(const char *path) {
  g_auto(GStrv) names = g_strsplit(path, "/", -1);
  char *resolved = g_path_is_absolute(path) ? g_strdup("/") : g_get_current_dir();
  for (char **name = names; *name; name++) {
    bool is_descriptor;
    char real[PATH_MAX];
    g_autofree char *next = g_build_filename(resolved, *name, NULL), *target = follow_links(next, &is_descriptor);
    g_free(resolved);
    resolved = realpath(target, real) ? g_strdup(real) : g_canonicalize_filename(target, NULL);
  }
  return resolved;
}

/* Equal for two paths to one file, whether or not it exists yet. */
static char *identity_of(const char *path) {
  g_autofree char *resolved = resolve(path), *folder = g_path_get_dirname(resolved),
                  *name = g_path_get_basename(resolved);
  struct stat status;
  if (stat(folder, &status) != 0) return g_steal_pointer(&resolved);
  return g_strdup_printf("%ju:%ju/%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, name);
}

/* Saving replaces a name, so its hard links keep their contents. Standard output writes into the file itself. */
static bool is_standard_output(const char *path) {
  struct stat file, output;
  return stat(path, &file) == 0 && fstat(STDOUT_FILENO, &output) == 0 && file.st_dev == output.st_dev &&
         file.st_ino == output.st_ino;
}

/* `users` maps the identity of each file so far to the words that name it. Inputs come first. */
static cli_status add_file(GHashTable *users, const char *role, const char *path, bool is_written) {
  if (!path || !is_regular_or_missing(path)) return CLI_OK;
  g_autofree char *identity = identity_of(path);
  g_autofree char *user = g_str_has_prefix(role, "standard") ? g_strdup(role) : g_strdup_printf("%s %s", role, path);
  if (is_standard_output(path))
    return cli_fail(CLI_BAD_INPUT, "standard output and %s would overwrite each other, since they are the same file",
                    user);
  const char *other = g_hash_table_lookup(users, identity);
  if (other && is_written)
    return cli_fail(CLI_BAD_INPUT, "%s would overwrite %s, which is the same file; choose another name", user, other);
  g_hash_table_insert(users, g_steal_pointer(&identity), g_steal_pointer(&user));
  return CLI_OK;
}

static cli_status add_input(GHashTable *users, const char *role, const char *path) {
  const bool is_stream = g_strcmp0(path, "-") == 0;
  return add_file(users, is_stream ? "standard input" : role, is_stream ? "/dev/stdin" : path, false);
}

static cli_status add_arrays(GHashTable *users, const char *role, const char *folder, int count, bool is_written) {
  for (int i = 0; folder && i < count; i++) {
    g_autofree char *path = cli_array_path(folder, i);
    CLI_TRY(add_file(users, role, path, is_written));
  }
  return CLI_OK;
}

cli_status cli_check_paths(const cli_options *options, int inputs, int outputs) {
  g_autoptr(GHashTable) users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (char *const *path = cli_operands(options); *path; path++) CLI_TRY(add_input(users, "the input", *path));
  for (char **source = cli_list(options, "topology"); source && *source; source++)
    if (g_str_equal(*source, "-") || g_file_test(*source, G_FILE_TEST_EXISTS))
      CLI_TRY(add_input(users, "--topology", *source));
  CLI_TRY(add_input(users, "--profile", cli_value(options, "profile")));
  CLI_TRY(add_input(users, "--device-assignment", cli_value(options, "device-assignment")));
  CLI_TRY(add_arrays(users, "--inputs", cli_value(options, "inputs"), inputs, false));
  CLI_TRY(add_arrays(users, "--outputs", cli_value(options, "outputs"), outputs, true));
  const char *output = cli_value(options, "output");
  if (g_strcmp0(output, "-") != 0) CLI_TRY(add_file(users, "-o", output, true));
  return add_file(users, "--trace", cli_value(options, "trace"), true);
}
