/* Running on your own buffers and streams. */
#ifndef TUTTI_MEMORY_H
#define TUTTI_MEMORY_H

#include "tutti/runtime.h"

typedef enum tutti_memory_space {
  TUTTI_ON_HOST,
  /* On the processor that runs the device, as from hipMalloc() or cudaMalloc(), so that its peers can reach it too. On
   * a GPU it must be aligned to 16 bytes. */
  TUTTI_ON_DEVICE,
} tutti_memory_space;

/* Later runs use `memory` for one input, or one output, of one of this process's devices, until it is bound anew. NULL
 * returns to the executable's own. Binding is cheap, and may precede every run.
 *
 * The memory is borrowed, and is touched only during runs. It is laid out as tutti_plan_input_storage() or
 * tutti_plan_output_storage() says. An input is only read, unless it is aliased: then it is also its output, and
 * binding either binds both. No output may overlap anything else that is bound.
 *
 * Runs work right in it, but they copy host memory in and out if the back end is a GPU, if processes share memory, or
 * if it is not aligned to 16 bytes. *out_is_copied, if wanted, says so. */
TUTTI_API tutti_error *tutti_executable_bind_input(tutti_executable *executable, int input, int device, void *memory,
                                                   tutti_memory_space space, bool *out_is_copied);
TUTTI_API tutti_error *tutti_executable_bind_output(tutti_executable *executable, int output, int device, void *memory,
                                                    tutti_memory_space space, bool *out_is_copied);

/* Later runs begin once the work that is already in `stream` is done, and launch their synchronous work in it. It is a
 * borrowed hipStream_t or cudaStream_t of that processor, and NULL returns to tutti's own. A run still returns only
 * when it is complete. It fails on the host back end, which has no streams. */
TUTTI_API tutti_error *tutti_executable_use_stream(tutti_executable *executable, int processor, void *stream);

#endif
