/* A program of collectives, read and verified. */
#ifndef TUTTI_MODULE_H
#define TUTTI_MODULE_H

#include <stddef.h>

#include "tutti/error.h"

typedef struct tutti_module tutti_module; /* Immutable, so threads may share one. */

typedef struct tutti_module_options {
  const char *file;                         /* What errors call the text. NULL is "program". */
  int replicas, partitions;                 /* 0 takes the count from the program, or infers it from the groups. */
  int default_replicas, default_partitions; /* Unless 0, these stand in for inferring. */
  uint64_t reserved[8];
} tutti_module_options;

/* Reads tutti JSON, XLA's protobuf JSON or HLO text, telling which from the content. `text` is borrowed for this call
 * only, and `options` may be NULL. The caller releases *out_module with tutti_module_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_module_parse(const char *text, size_t size, const tutti_module_options *options,
                                          tutti_module **out_module);
/* Replicas times partitions. */
TUTTI_API int tutti_module_device_count(const tutti_module *module);
TUTTI_API void tutti_module_free(tutti_module *module);

#endif
