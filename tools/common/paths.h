/* Which file a path leads to, and whether a command would write over one that it reads or writes. */
#ifndef TUTTI_TOOLS_COMMON_PATHS_H
#define TUTTI_TOOLS_COMMON_PATHS_H

#include "tools/common/options.h"

/* The regular file at the end of a chain of links, which need not exist. NULL for a pipe or a device, and for an open
 * descriptor such as /dev/stdout: the shell that opened that would not see a replacement. The caller frees it. */
char *cli_replaceable_file(const char *path);
/* Of array `index` in the folder of --inputs or --outputs. The caller frees it. */
char *cli_array_path(const char *folder, int index);

/* Fails if a file that the command writes is also one that it reads, or is written twice. The operands must be files.
 * `inputs` and `outputs` count the arrays in the folders of --inputs and --outputs. */
cli_status cli_check_paths(const cli_options *options, int inputs, int outputs);
/* The name of an input in messages. */
const char *cli_file_name(const char *path);

#endif
