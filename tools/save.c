/* Files are written whole or not at all. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tools/cli.h"

static cli_status replace(const char *path, const char *target, const char *text, int mode) {
  g_autoptr(GError) error = NULL;
  const GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
  if (g_file_set_contents_full(target, text, -1, flags, mode, &error)) return CLI_OK;
  const char *cause = g_strrstr(error->message, ": "); /* The rest names GLib's temporary file. */
  return cli_fail(CLI_FAILED, "cannot save %s: %s", path, cause ? cause + 2 : error->message);
}

static cli_status write_through(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  const bool written = file && fputs(text, file) >= 0;
  return file && fclose(file) == 0 && written ? CLI_OK
                                              : cli_fail(CLI_FAILED, "cannot save %s: %s", path, g_strerror(errno));
}

/* The file that a chain of links leads to, which need not exist. NULL if that is an open descriptor's, as for
 * /dev/stdout: the shell that opened it would not see a replacement. */
static char *final_target(const char *path) {
  enum { MOST_LINKS = 40 };
  g_autofree char *target = g_strdup(path);
  for (int links = 0; links < MOST_LINKS; links++) {
    g_autofree char *link = g_file_read_link(target, NULL), *folder = g_path_get_dirname(target);
    if (!link) return g_steal_pointer(&target);
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder) || g_str_has_prefix(real_folder, "/proc/")) return NULL;
    g_free(target);
    target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(real_folder, link, NULL);
  }
  return NULL;
}

/* A link stays a link, and a pipe or a device stays what it is. */
cli_status cli_save(const char *path, const char *text) {
  if (g_str_equal(path, "-")) return cli_fail(CLI_BAD_INPUT, "expected the name of a file to save to, found -");
  g_autofree char *target = final_target(path);
  struct stat status;
  if (target && stat(target, &status) != 0) return replace(path, target, text, 0666);
  return target && S_ISREG(status.st_mode) ? replace(path, target, text, (int)status.st_mode & 0777)
                                           : write_through(path, text);
}
