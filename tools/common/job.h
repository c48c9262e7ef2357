/* What the command has to do with other processes. */
#ifndef TUTTI_TOOLS_COMMON_JOB_H
#define TUTTI_TOOLS_COMMON_JOB_H

#include "tools/common/options.h"

extern const GOptionEntry cli_job_options[];

/* It borrows the texts of `options`. */
tutti_job_options cli_read_job_options(const cli_options *options);
/* Under a launcher every process but the first keeps quiet, except about its errors. */
cli_status cli_notice_launcher(void);
bool cli_drives(const tutti_runtime *runtime, const tutti_executable *executable, int device);

/* Adds to a JSON array those that carry the executable's data between processes. */
void cli_note_transports(const tutti_plan *plan, const tutti_executable *executable, json_t *transports);
/* "2 processes over shm and tcp". The caller frees the text. */
char *cli_describe_job(const tutti_runtime *runtime, const json_t *transports);
/* Says on standard error who drives each device, and over what it reaches which others. */
void cli_list_connections(const tutti_runtime *runtime, const tutti_plan *plan, const tutti_executable *executable);

#endif
