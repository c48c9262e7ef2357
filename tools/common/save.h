/* Saves several files, all or none. A link stays a link, a file keeps its mode, and a pipe or a device is written to
 * directly. */
#ifndef TUTTI_TOOLS_COMMON_SAVE_H
#define TUTTI_TOOLS_COMMON_SAVE_H

#include "tools/common/cli.h"

typedef struct cli_transaction cli_transaction;

cli_transaction *cli_transaction_create(void);
/* Removes whatever was not committed. */
void cli_transaction_free(cli_transaction *transaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_transaction, cli_transaction_free)

/* Writes the contents. It need not look for errors of `file`. */
typedef cli_status cli_writer(const void *context, FILE *file);
cli_status cli_transaction_add(cli_transaction *transaction, const char *path, cli_writer *write, const void *context);
cli_status cli_transaction_add_text(cli_transaction *transaction, const char *path, const char *text);
cli_status cli_transaction_commit(cli_transaction *transaction);

/* A transaction of one file. */
cli_status cli_save(const char *path, const char *text);
/* Fails if saving to `path` is bound to, so that no long run is made in vain. */
cli_status cli_check_writable(const char *path);

#endif
