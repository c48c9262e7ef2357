/* Compute thunks run on the host, on row-major arrays. An array that has another layout, is on a GPU or overlaps an
 * output is copied through the device's workspace. */
#ifndef TUTTI_RUNTIME_EXECUTOR_COMPUTE_THUNKS_H
#define TUTTI_RUNTIME_EXECUTOR_COMPUTE_THUNKS_H

#include "runtime/executor/executable.h"

/* The result is shared by all devices, and lives in the executable. It raises the executable's `workspace_bytes`. */
TUTTI_MUST_USE tutti_error *tutti_compute_prepare(tutti_executable *executable, int index,
                                                  const tutti_compute **out_compute);
TUTTI_MUST_USE tutti_error *tutti_compute_run(const tutti_executable *executable, const tutti_loaded_device *device,
                                              const tutti_compute *compute);

#endif
