/* Builds a module in memory, without writing text. Opcodes, attributes and shapes are the same as in tutti JSON
 * (docs/reference/formats.md). */
#ifndef TUTTI_BUILDER_H
#define TUTTI_BUILDER_H

#include "tutti/groups.h"
#include "tutti/module.h"

/* Use a builder from one thread at a time. It copies all arguments. Only tutti_builder_finish() can fail, and it
 * reports the first mistake of any earlier call. */
typedef struct tutti_builder tutti_builder;
typedef int tutti_ref; /* Identifies an instruction within its builder. Never 0. */

/* Starts an empty module. `name` may be NULL. If `replicas` or `partitions` is 0, it is inferred from the replica
 * groups. Release the builder with tutti_builder_free(). */
TUTTI_API tutti_builder *tutti_builder_create(const char *name, int replicas, int partitions);
TUTTI_API void tutti_builder_free(tutti_builder *builder);

/* Appends an instruction to the current computation. A computation's result is its last instruction, and its parameters
 * are numbered in the order in which they are added.
 *
 * If `name` is NULL, the builder generates a unique one. `shape` is text such as "f32[8,4]". It may be NULL if it can
 * be inferred from the operands. */
TUTTI_API tutti_ref tutti_build(tutti_builder *builder, const char *name, const char *opcode, const char *shape,
                                const tutti_ref *operands, int operand_count);
/* Appends a constant. `data` holds one array in row-major order, with tutti_type_size() bytes per element. */
TUTTI_API tutti_ref tutti_build_constant(tutti_builder *builder, const char *name, const char *shape, const void *data);

typedef struct tutti_collective_options {
  /* The replica groups, or the source-target pairs of a permute. NULL means one group of all ids; with
   * TUTTI_FLATTENED_ID, that needs both device counts in tutti_builder_create(). */
  const tutti_groups *groups;
  tutti_group_mode mode; /* What the ids in `groups` mean. */
  tutti_reducer reducer; /* For collectives that reduce. TUTTI_NO_REDUCER means the sum. */
  /* The dimension along which to gather, to scatter, or to split the operand of a one-operand all-to-all. */
  int dimension;
  /* 1 if a broadcast or reduce gets its roots at run time. Its last operand is then an s32 with the root of each other
   * operand. */
  uint64_t has_dynamic_root;
  uint64_t reserved[7];
} tutti_collective_options;

/* Appends a collective, and infers its shape. `name` and `options` may be NULL. */
TUTTI_API tutti_ref tutti_build_collective(tutti_builder *builder, const char *name, tutti_op op,
                                           const tutti_ref *operands, int operand_count,
                                           const tutti_collective_options *options);

/* Set an attribute of an instruction, such as "body", "trip_count", "flops" or "dimensions". If `instruction` is 0,
 * they set an attribute of the module, such as "input_output_alias". tutti_builder_set_json() takes any value, written
 * as JSON. */
TUTTI_API void tutti_builder_set_text(tutti_builder *builder, tutti_ref instruction, const char *key, const char *text);
TUTTI_API void tutti_builder_set_number(tutti_builder *builder, tutti_ref instruction, const char *key, double number);
TUTTI_API void tutti_builder_set_integers(tutti_builder *builder, tutti_ref instruction, const char *key,
                                          const int64_t *values, int count);
TUTTI_API void tutti_builder_set_json(tutti_builder *builder, tutti_ref instruction, const char *key, const char *json);

/* The instructions added between these two calls form a computation with the given name, such as a loop body. The pairs
 * may nest. */
TUTTI_API void tutti_builder_begin(tutti_builder *builder, const char *computation);
TUTTI_API void tutti_builder_end(tutti_builder *builder);

/* Verifies what has been built so far, and makes a module of it. The builder is unchanged and remains usable. Release
 * *out_module with tutti_module_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_builder_finish(const tutti_builder *builder, tutti_module **out_module);
/* Returns what has been built so far as tutti JSON, which the tutti command reads. It is not verified. Release the text
 * with tutti_text_free(). */
TUTTI_API char *tutti_builder_to_json(const tutti_builder *builder);

#endif
