/* Thunks that carry a term. They run on the host, on plain arrays: an array that is in another layout, is on a GPU, or
 * overlaps an output, goes through the device's workspace. */
#ifndef TUTTI_RUNTIME_EXECUTOR_COMPUTE_THUNKS_H
#define TUTTI_RUNTIME_EXECUTOR_COMPUTE_THUNKS_H

#include "runtime/executor/executable.h"

/* The result is shared by all devices, and lives in the executable. It raises the executable's `workspace_bytes`. */
TUTTI_MUST_USE tutti_error *tutti_compute_prepare(tutti_executable *executable, int index,
                                                  const tutti_compute **out_compute);
TUTTI_MUST_USE tutti_error *tutti_compute_run(const tutti_executable *executable, const tutti_loaded_device *device,
                                              const tutti_compute *compute);

#endif
