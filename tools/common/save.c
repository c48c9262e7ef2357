#include "tools/common/save.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/paths.h"
#include "tools/common/signals.h"

typedef struct staged_file {
  char *path;      /* As the user gave it. */
  char *target;    /* With links followed. */
  char *temporary; /* The new contents, beside the target. */
  char *backup;    /* Where the old contents are during a commit; NULL if there are none. */
} staged_file;

struct cli_transaction {
  GArray *files;
};

static staged_file *file_at(const cli_transaction *transaction, guint index) {
  return &g_array_index(transaction->files, staged_file, index);
}

static cli_status cannot_save(const char *path) {
  return cli_fail(CLI_FAILED, "cannot save %s: %s", path, cli_strerror(errno));
}

cli_transaction *cli_transaction_create(void) {
  cli_transaction *transaction = g_new(cli_transaction, 1);
  transaction->files = g_array_new(FALSE, FALSE, sizeof(staged_file));
  return transaction;
}

void cli_transaction_free(cli_transaction *transaction) {
  GPtrArray *to_remove = cli_defer_signals();
  for (guint i = 0; i < transaction->files->len; i++) {
    const staged_file *file = file_at(transaction, i);
    unlink(file->temporary); /* It is gone already if it was committed. */
    g_ptr_array_remove(to_remove, file->temporary);
    g_free(file->path), g_free(file->target), g_free(file->temporary), g_free(file->backup);
  }
  cli_resume_signals();
  g_array_unref(transaction->files);
  g_free(transaction);
}

cli_status cli_check_writable(const char *path) {
  if (g_str_equal(path, "-")) return cli_fail(CLI_BAD_INPUT, "expected the name of a file to save to, found -");
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) return cli_fail(CLI_FAILED, "cannot save %s: it is a folder", path);
  /* A rename would replace even a file that its owner has made read-only. */
  if (access(path, W_OK) != 0 && errno != ENOENT) return cannot_save(path);
  g_autofree char *target = cli_replaceable_file(path), *folder = target ? g_path_get_dirname(target) : NULL;
  return folder && access(folder, W_OK | X_OK) != 0 ? cannot_save(path) : CLI_OK;
}

/* Gives a descriptor, or -1 with errno set. */
static int create_temporary(cli_transaction *transaction, const char *path, const char *target) {
  struct stat old;
  const bool replaces = stat(target, &old) == 0;
  g_autofree char *folder = g_path_get_dirname(target), *temporary = g_build_filename(folder, ".tutti-XXXXXX", NULL);
  GPtrArray *to_remove = cli_defer_signals();
  const int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor >= 0) {
    const staged_file file = {g_strdup(path), g_strdup(target), g_strdup(temporary), NULL};
    g_array_append_val(transaction->files, file);
    g_ptr_array_add(to_remove, file.temporary);
  }
  cli_resume_signals();
  if (descriptor < 0 || !replaces) return descriptor;
  /* Only root can keep the owner. If the group cannot be kept either, its rights must not pass to another. */
  const bool keeps_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
  fchmod(descriptor, old.st_mode & (keeps_group ? 0777 : 0707));
  return descriptor;
}

cli_status cli_transaction_add(cli_transaction *transaction, const char *path, cli_writer *write, const void *context) {
  CLI_TRY(cli_check_writable(path));
  g_autofree char *target = cli_replaceable_file(path);
  const bool replaces = target && g_file_test(target, G_FILE_TEST_EXISTS);
  const int descriptor =
      target ? create_temporary(transaction, path, target) : open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!file) return cannot_save(path);
  const cli_status status = write(context, file);
  /* Without the fsync, a power cut could lose both the old contents and the new. */
  const bool is_written = fflush(file) == 0 && !ferror(file) && (!replaces || fsync(descriptor) == 0);
  return fclose(file) == 0 && is_written ? status : cannot_save(path);
}

static cli_status write_text(const void *text, FILE *file) {
  fputs(text, file);
  return CLI_OK;
}

cli_status cli_transaction_add_text(cli_transaction *transaction, const char *path, const char *text) {
  return cli_transaction_add(transaction, path, write_text, text);
}

/* All old files leave before a new one comes, so not even SIGKILL leaves a mix of both. One file needs no backup. */
static cli_status replace_all(const cli_transaction *transaction, guint *out_replaced) {
  const guint count = transaction->files->len;
  for (guint i = 0; count > 1 && i < count; i++) {
    staged_file *file = file_at(transaction, i);
    g_autofree char *backup = g_strconcat(file->temporary, ".old", NULL);
    if (rename(file->target, backup) == 0)
      file->backup = g_steal_pointer(&backup);
    else if (errno != ENOENT)
      return cannot_save(file->path);
  }
  for (; *out_replaced < count; ++*out_replaced) {
    const staged_file *file = file_at(transaction, *out_replaced);
    if (rename(file->temporary, file->target) != 0) return cannot_save(file->path);
  }
  return CLI_OK;
}

cli_status cli_transaction_commit(cli_transaction *transaction) {
  guint replaced = 0;
  cli_defer_signals();
  const cli_status status = replace_all(transaction, &replaced);
  for (guint i = 0; i < transaction->files->len; i++) {
    const staged_file *file = file_at(transaction, i);
    if (!file->backup) {
      if (status != CLI_OK && i < replaced) unlink(file->target);
    } else if (status == CLI_OK) {
      unlink(file->backup);
    } else if (rename(file->backup, file->target) != 0) {
      cli_error("cannot put %s back: %s; its contents are in %s", file->path, cli_strerror(errno), file->backup);
    }
  }
  cli_resume_signals();
  return status;
}

cli_status cli_save(const char *path, const char *text) {
  g_autoptr(cli_transaction) transaction = cli_transaction_create();
  CLI_TRY(cli_transaction_add_text(transaction, path, text));
  return cli_transaction_commit(transaction);
}
