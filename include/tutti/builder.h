/* Building a module in memory. Opcodes, attributes and shapes are those of tutti JSON, in docs/formats.md. */
#ifndef TUTTI_BUILDER_H
#define TUTTI_BUILDER_H

#include "tutti/groups.h"
#include "tutti/module.h"

/* One thread at a time. It copies all that it is given. Only finishing fails, and it reports the first mistake. */
typedef struct tutti_builder tutti_builder;
typedef int tutti_ref; /* An instruction of one builder. It is never 0. */

/* A count of 0 is inferred from the groups, and `name` may be NULL. Release the builder with tutti_builder_free(). */
TUTTI_API tutti_builder *tutti_builder_create(const char *name, int replicas, int partitions);
TUTTI_API void tutti_builder_free(tutti_builder *builder);

/* These add an instruction. The last of a computation is its result, and parameters are numbered in order. A NULL
 * `name` is made up, and differs from all others. `shape` is text such as "f32[8,4]", and may be NULL where it can be
 * inferred. */
TUTTI_API tutti_ref tutti_build(tutti_builder *builder, const char *name, const char *opcode, const char *shape,
                                const tutti_ref *operands, int operand_count);
/* `data` is one array, row-major, with tutti_type_size() bytes an element. */
TUTTI_API tutti_ref tutti_build_constant(tutti_builder *builder, const char *name, const char *shape, const void *data);

typedef struct tutti_collective_options {
  const tutti_groups
      *groups; /* For a permute, its pairs. NULL is all; with TUTTI_FLATTENED_ID, that needs both counts. */
  tutti_group_mode mode;
  tutti_reducer reducer;     /* Of those that reduce; TUTTI_NO_REDUCER is the sum. */
  int dimension;             /* To gather, to scatter, or to split an all-to-all's only operand along. */
  uint64_t has_dynamic_root; /* 1 if the last operand of a broadcast or a reduce is an s32 root for each other one. */
  uint64_t reserved[7];
} tutti_collective_options;

/* `options` may be NULL. */
TUTTI_API tutti_ref tutti_build_collective(tutti_builder *builder, const char *name, tutti_op op,
                                           const tutti_ref *operands, int operand_count,
                                           const tutti_collective_options *options);

/* These set an attribute, such as "body", "trip_count", "flops" or "dimensions". The last takes any value, as JSON.
 * With the instruction 0 they set one of the module, such as "input_output_alias". */
TUTTI_API void tutti_builder_set_text(tutti_builder *builder, tutti_ref instruction, const char *key, const char *text);
TUTTI_API void tutti_builder_set_number(tutti_builder *builder, tutti_ref instruction, const char *key, double number);
TUTTI_API void tutti_builder_set_integers(tutti_builder *builder, tutti_ref instruction, const char *key,
                                          const int64_t *values, int count);
TUTTI_API void tutti_builder_set_json(tutti_builder *builder, tutti_ref instruction, const char *key, const char *json);

/* Instructions between these two go into a computation of that name, such as a loop's body. They may nest. */
TUTTI_API void tutti_builder_begin(tutti_builder *builder, const char *computation);
TUTTI_API void tutti_builder_end(tutti_builder *builder);

/* Verifies what has been built so far, and leaves the builder as it is. Release *out_module with tutti_module_free();
 * on failure it is NULL. */
TUTTI_API tutti_error *tutti_builder_finish(const tutti_builder *builder, tutti_module **out_module);
/* The same as a program for the command, unverified. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_builder_to_json(const tutti_builder *builder);

#endif
