/* Thunks on a GPU device. Preparing makes their works; running binds those to buffers and posts them. */
#ifndef TUTTI_RUNTIME_GPU_COLLECTIVE_H
#define TUTTI_RUNTIME_GPU_COLLECTIVE_H

#include "runtime/comm/backend.h"
#include "runtime/gpu/device_set.h"

/* operation.c: collectives. */
TUTTI_MUST_USE tutti_error *tutti_gpu_prepare(tutti_call *call, tutti_operation **out_operations);
TUTTI_MUST_USE tutti_error *tutti_gpu_start(tutti_operation *opaque, char *const *bases, const int32_t *roots,
                                            uint64_t turn);
TUTTI_MUST_USE tutti_error *tutti_gpu_finish(tutti_operation *opaque);

/* move.c: what stays on its device. */
/* The work still lacks its two addresses. `bytes` is how much it writes. */
TUTTI_MUST_USE tutti_error *tutti_gpu_transpose_work(tutti_gpu_device *device, const tutti_transpose *transpose,
                                                     int64_t bytes, tutti_gpu_work *out_work);
TUTTI_MUST_USE tutti_error *tutti_gpu_prepare_move(tutti_device *opaque, const tutti_thunk *thunk, const void *data,
                                                   const void **out_prepared);
TUTTI_MUST_USE tutti_error *tutti_gpu_move(tutti_device *opaque, const tutti_thunk *thunk, const void *prepared,
                                           char *const *bases);
TUTTI_MUST_USE tutti_error *tutti_gpu_copy(tutti_device *opaque, const char *name, char *to, const char *from,
                                           int64_t bytes);

#endif
