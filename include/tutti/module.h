/* A module: a parsed and verified HLO program, and the input to the planner. */
#ifndef TUTTI_MODULE_H
#define TUTTI_MODULE_H

#include <stdbool.h>
#include <stddef.h>

#include "tutti/error.h"

typedef struct tutti_module tutti_module; /* Immutable, so threads may share one. */

typedef struct tutti_module_options {
  const char *file; /* The name of the text in error messages. NULL means "program". */
  /* Override the program's device counts. 0 uses the program's count, or else infers it from the replica groups. */
  int replicas, partitions;
  int default_replicas, default_partitions; /* If not 0, used where a count would otherwise be inferred. */
  uint64_t reserved[8];
} tutti_module_options;

/* Returns whether the bytes look like a program, without parsing them. */
TUTTI_API bool tutti_is_program(const char *bytes, size_t size);
/* Parses and verifies tutti JSON, HLO text, or XLA's HloProto or HloModuleProto as binary protobuf or as JSON. The
 * format is detected from the content. The module keeps no reference to `text`. `options` may be NULL. Release
 * *out_module with tutti_module_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_module_parse(const char *text, size_t size, const tutti_module_options *options,
                                          tutti_module **out_module);
/* Returns replicas * partitions. */
TUTTI_API int tutti_module_device_count(const tutti_module *module);
TUTTI_API void tutti_module_free(tutti_module *module);

#endif
