/* The folder that --xla_dump_to fills. */
#ifndef TUTTI_TOOLS_COMMON_DUMP_FOLDER_H
#define TUTTI_TOOLS_COMMON_DUMP_FOLDER_H

#include "tools/common/options.h"

/* Lists the modules in the operand that have collectives. */
cli_status cli_list_dump_folder(const cli_options *options);

#endif
