#include "tools/common/agreement.h"

#include <sys/stat.h>

#include "tools/common/paths.h"
#include "tools/common/planning.h"

/* Options that may differ between processes, or that the runtime compares itself when it joins the job. Every other
 * option must agree, except those for planning: the plans are compared instead. */
static const char *const own_options[] = {"timeout", "verbose", "interface",      "adapters",  "max-program-bytes",
                                          "help",    "backend", "backend-option", "transport", "transport-option",
                                          NULL};
/* The same as leaving the option out. */
static const char *const defaults[] = {"--repeat 1", "--format text", "--compute run", "--type f32", NULL};

/* Gives a list of each process's list of texts. Takes `own`. */
static cli_status gather(tutti_runtime *runtime, json_t *own, json_t **out_all) {
  const int count = tutti_runtime_process_count(runtime);
  g_autofree char **texts = g_new0(char *, count);
  char *text = json_dumps(own, JSON_COMPACT);
  tutti_error *error = tutti_runtime_all_gather(runtime, text, texts);
  free(text);
  json_decref(own);
  CLI_TRY(cli_check(error, NULL));
  *out_all = json_array();
  for (int process = 0; process < count; process++) {
    g_autoptr(cli_text) theirs = texts[process];
    json_t *list = json_loads(theirs, 0, NULL);
    json_array_append_new(*out_all, list ? list : json_array());
  }
  return CLI_OK;
}

static const char *entry_of(const json_t *all, size_t process, size_t index) {
  const char *text = json_string_value(json_array_get(json_array_get(all, process), index));
  return text ? text : "nothing";
}

typedef struct difference {
  size_t odd, usual; /* Processes. They are equal if there is no difference. */
} difference;

/* The one to name is the odd one out, which may be the first. */
static difference find_difference(const json_t *all, size_t index) {
  const size_t usual = json_array_size(all) > 2 && g_str_equal(entry_of(all, 1, index), entry_of(all, 2, index));
  for (size_t process = 0; process < json_array_size(all); process++)
    if (!g_str_equal(entry_of(all, process, index), entry_of(all, usual, index))) return (difference){process, usual};
  return (difference){0, 0};
}

/* "--repeat 3", "--force" or "no --force". */
static json_t *describe_option(const cli_options *options, const GOptionEntry *entry) {
  g_autofree char *values = entry->arg == G_OPTION_ARG_FILENAME_ARRAY && cli_is_given(options, entry->long_name)
                                ? g_strjoinv(" ", cli_list(options, entry->long_name))
                                : NULL;
  g_autoptr(GString) text = g_string_new("--");
  g_string_append(text, entry->long_name);
  const bool is_given = cli_is_given(options, entry->long_name);
  if (is_given && entry->arg != G_OPTION_ARG_NONE && !g_str_equal(entry->long_name, "inputs"))
    g_string_append_printf(text, " %s", values ? values : cli_value(options, entry->long_name));
  if (!is_given || g_strv_contains(defaults, text->str)) g_string_printf(text, "no --%s", entry->long_name);
  return cli_json_text(text->str);
}

static bool is_among(const GOptionEntry *entries, const char *name) {
  while (entries->long_name && g_strcmp0(entries->long_name, name) != 0) entries++;
  return entries->long_name != NULL;
}

/* Different planning options may still give the same plan, which is all that a load asks for. */
cli_status cli_compare_options(const cli_options *options, tutti_runtime *runtime) {
  if (tutti_runtime_process_count(runtime) == 1) return CLI_OK;
  const bool is_bench = g_str_equal(cli_subcommand(options), "bench");
  g_autofree char *command =
      g_strconcat("tutti ", cli_subcommand(options), is_bench ? " " : NULL, cli_operand(options), NULL);
  json_t *own = json_array();
  json_array_append_new(own, cli_json_text(command));
  const GOptionEntry *entries = cli_entries(options);
  for (const GOptionEntry *entry = entries; entry->long_name; entry++)
    json_array_append_new(
        own, g_strv_contains(own_options, entry->long_name) ? json_null() : describe_option(options, entry));
  const size_t count = json_array_size(own);
  g_autoptr(json_t) all = NULL;
  CLI_TRY(gather(runtime, own, &all));
  for (size_t i = 0; i < count; i++) {
    const difference found = find_difference(all, i);
    if (found.odd == found.usual) continue;
    g_autofree char *text = g_strdup_printf("process %zu has %s, but process %zu has %s", found.odd,
                                            entry_of(all, found.odd, i), found.usual, entry_of(all, found.usual, i));
    if (i == 0 || !(is_among(cli_program_options, entries[i - 1].long_name) ||
                    is_among(cli_choice_options, entries[i - 1].long_name)))
      return cli_fail(CLI_BAD_INPUT, "%s; all processes need the same", text);
    cli_note("warning: %s", text);
  }
  return CLI_OK;
}

/* Equal on all hosts that see one file through a shared file system. */
static json_t *identify_file(const char *path) {
  struct stat file;
  if (stat(path, &file) != 0) return json_null();
  return json_sprintf("%ju %jd %jd.%ld %jd.%ld", (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                      (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, (intmax_t)file.st_ctim.tv_sec,
                      file.st_ctim.tv_nsec);
}

/* It guards against stale copies, not against forgery, so the quickest of GLib's checksums will do. */
static json_t *checksum_file(const char *path) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  if (!file) return json_null();
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)g_mapped_file_get_contents(file),
                                                     g_mapped_file_get_length(file));
  return json_string(sum);
}

/* A process needs only its own rows, so a whole file is read only if the processes have copies of their own. */
cli_status cli_compare_inputs(tutti_runtime *runtime, const char *folder, int count) {
  if (tutti_runtime_process_count(runtime) == 1) return CLI_OK;
  g_autoptr(json_t) identities = NULL, checksums = NULL;
  json_t *own = json_array();
  for (int input = 0; input < count; input++) {
    g_autofree char *path = cli_array_path(folder, input);
    json_array_append_new(own, identify_file(path));
  }
  CLI_TRY(gather(runtime, own, &identities));
  own = json_array();
  for (int input = 0; input < count; input++) {
    g_autofree char *path = cli_array_path(folder, input);
    const difference found = find_difference(identities, (size_t)input);
    json_array_append_new(own, found.odd == found.usual ? json_null() : checksum_file(path));
  }
  CLI_TRY(gather(runtime, own, &checksums));
  for (int input = 0; input < count; input++) {
    const difference found = find_difference(checksums, (size_t)input);
    if (found.odd != found.usual)
      return cli_fail(
          CLI_BAD_INPUT,
          "--inputs: %d.npy of process %zu differs from that of process %zu; all processes need the same files", input,
          found.odd, found.usual);
  }
  return CLI_OK;
}
