/* Reading an output without a copy. */
#ifndef TUTTI_RUNTIME_EXECUTOR_INPUT_OUTPUT_H
#define TUTTI_RUNTIME_EXECUTOR_INPUT_OUTPUT_H

#include "runtime/executor/executable.h"

/* How many elements of an input or an output to move at a time. */
int64_t tutti_piece_elements(const tutti_executable *executable, const tutti_port *port);
/* Points *out_data at the elements themselves if the output is row-major in host memory. Otherwise it reads them into
 * `spare`. The range is all of the output, or one of its pieces. */
TUTTI_MUST_USE tutti_error *tutti_view_output(tutti_executable *executable, int output, int device, int64_t first,
                                              int64_t count, void *spare, const void **out_data);

#endif
