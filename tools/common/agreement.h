/* Makes sure that all processes of a job were asked to do the same. Each comes to the same verdict. */
#ifndef TUTTI_TOOLS_COMMON_AGREEMENT_H
#define TUTTI_TOOLS_COMMON_AGREEMENT_H

#include "tools/common/options.h"

cli_status cli_compare_options(const cli_options *options, tutti_runtime *runtime);
/* The folder's path may differ, but not the contents of its first `count` arrays. */
cli_status cli_compare_inputs(tutti_runtime *runtime, const char *folder, int count);

#endif
