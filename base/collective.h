/* The words that modules, plans and the runtime share. Each list of names ends with NULL. */
#ifndef TUTTI_BASE_COLLECTIVE_H
#define TUTTI_BASE_COLLECTIVE_H

#include <stdbool.h>

#include "base/type.h"
#include "tutti/collective.h"

/* What the ids in replica_groups and source_target_pairs stand for. */
typedef enum tutti_group_mode {
  TUTTI_CROSS_REPLICA,               /* Replicas; each partition has its own groups. */
  TUTTI_CROSS_PARTITION,             /* Partitions; each replica has its own groups. */
  TUTTI_CROSS_REPLICA_AND_PARTITION, /* Replicas, each bringing all of its partitions. */
  TUTTI_FLATTENED_ID,                /* replica * partitions + partition. */
} tutti_group_mode;

typedef enum tutti_reducer {
  TUTTI_NO_REDUCER,
  TUTTI_SUM,
  TUTTI_PRODUCT,
  TUTTI_MIN,
  TUTTI_MAX,
  TUTTI_AND,
  TUTTI_OR,
  TUTTI_XOR,
  TUTTI_OTHER_REDUCER, /* Can be priced, not run. */
} tutti_reducer;

/* Factors around a sum of floats. */
typedef struct tutti_scale {
  double before; /* For each input, which is rounded to its type again. */
  double after;  /* For the total, before it is rounded. */
  bool is_mean;  /* `after` is also divided by the size of the group. */
} tutti_scale;
#define TUTTI_NO_SCALE ((tutti_scale){1, 1, false})

/* The devices of a program. Device d is replica * partitions + partition. */
typedef struct tutti_grid {
  int replicas, partitions;
} tutti_grid;

/* Where the program declares an input to be equal. */
typedef struct tutti_sharing {
  bool across_replicas, across_partitions;
} tutti_sharing;

extern const char *const tutti_op_names[], *const tutti_algorithm_names[], *const tutti_protocol_names[];
extern const char *const tutti_library_names[], *const tutti_group_mode_names[], *const tutti_reducer_names[];

static inline int tutti_grid_size(tutti_grid grid) { return grid.replicas * grid.partitions; }
static inline bool tutti_op_reduces(tutti_op op) { return op == TUTTI_ALL_REDUCE || op == TUTTI_REDUCE_SCATTER; }

/* Fails unless elements of the type can be scaled around that reducer. */
TUTTI_MUST_USE tutti_error *tutti_check_scalable(tutti_reducer reducer, tutti_type type);

/* How many ids there are to list under `mode`. */
int tutti_mode_id_count(tutti_group_mode mode, tutti_grid grid);

#endif
