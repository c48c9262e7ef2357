/* Lets SIGINT and SIGTERM end a run as a failure, so that the other processes hear of it and drafts are removed. At any
 * other time, and the second time, they end the process as usual. */
#ifndef TUTTI_TOOLS_INTERRUPT_H
#define TUTTI_TOOLS_INTERRUPT_H

#include "tools/cli.h"

/* It lasts to the end of its scope, which the executable must outlast, when kept in a g_auto(cli_guard). */
typedef bool cli_guard;
cli_guard cli_guard_run(tutti_executable *executable);
void cli_end_guard(const cli_guard *guard);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cli_guard, cli_end_guard)

#endif
