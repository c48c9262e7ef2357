/* Running compute thunks and host transfers with your own code. */
#ifndef TUTTI_HANDLER_H
#define TUTTI_HANDLER_H

#include "tutti/runtime.h"

/* One execution of one thunk on one device. All of it is valid for the call only. */
typedef struct tutti_task {
  const char *name, *opcode;
  const char *target; /* Of a custom call; else NULL. */
  int thunk;          /* Its index in the plan file's `thunks`, which has its body. */
  int replica, partition;
  /* The arrays among the operands and in the result, depth first. They are in host memory on every back end, and no
   * output overlaps an input. */
  int input_count, output_count;
  const tutti_array_info *input_infos, *output_infos;
  const void *const *inputs;
  void *const *outputs;
  /* As HLO text spells them, with a string's quotes taken off. */
  int attribute_count;
  const char *const *attribute_names, *const *attribute_values;
  uint64_t reserved[4];
} tutti_task;

/* Each device's own thread calls it, so calls may overlap. It must fill the outputs, and must not call the runtime,
 * except to abort, nor throw or longjmp. To fail the run, it returns an error from tutti_error_create(), which the
 * runtime takes over. The run gives the code and the message of the first device that failed of its own accord.
 *
 * The thread has the default floating-point mode, which a handler must leave as it is, and a stack of 8 MiB. Under
 * `ulimit -v`, an executable's stacks shrink to fit an eighth of the limit, but not below 1 MiB each. */
typedef tutti_error *tutti_handler(void *context, const tutti_task *task);

/* These hold for plans that are loaded from now on, and come before the built-in handlers. A NULL `handler` takes one
 * back. A target comes before the opcode "custom-call". The opcodes "infeed", "outfeed", "send" and "recv" get the
 * transfers with the host. What is inside a fusion is no thunk, and so is not offered. The name is copied.
 * `context` must last until every executable that was loaded with the handler has finished its last run. */
TUTTI_API void tutti_runtime_handle_opcode(tutti_runtime *runtime, const char *opcode, tutti_handler *handler,
                                           void *context);
TUTTI_API void tutti_runtime_handle_target(tutti_runtime *runtime, const char *target, tutti_handler *handler,
                                           void *context);

/* The value of an attribute, such as "channel_id"; or NULL. */
TUTTI_API const char *tutti_task_attribute(const tutti_task *task, const char *name);

#endif
