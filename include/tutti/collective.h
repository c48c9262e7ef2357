/* What a collective does, and the ways in which it can be carried out. */
#ifndef TUTTI_COLLECTIVE_H
#define TUTTI_COLLECTIVE_H

#include <stdbool.h>

#include "tutti/error.h"

typedef enum tutti_op {
  TUTTI_ALL_REDUCE,
  TUTTI_ALL_GATHER,
  TUTTI_REDUCE_SCATTER,
  TUTTI_ALL_TO_ALL,
  TUTTI_RAGGED_ALL_TO_ALL,
  TUTTI_PERMUTE,
  /* These two have a root: the first rank of each group, or else a rank that the program gives at run time. */
  TUTTI_BROADCAST,
  TUTTI_REDUCE, /* collective-reduce. The root gets the result, and all others get zeros. */
} tutti_op;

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

typedef enum tutti_algorithm {
  TUTTI_ALGORITHM_AUTO,
  TUTTI_RING,
  TUTTI_TREE,             /* Two binary trees, each carrying half of the data. */
  TUTTI_ONE_SHOT,         /* Every rank reads all that it needs from its peers; in an all-gather, it writes to all. */
  TUTTI_TWO_SHOT,         /* Every rank makes one share of the result and writes it to all. */
  TUTTI_DIRECT,           /* All-to-all and permute: each piece goes straight to its target. */
  TUTTI_HIERARCHICAL,     /* Inside each node, then along the rails between them, then inside again. */
  TUTTI_HALVING_DOUBLING, /* Ranks pair up at doubling distances. */
  TUTTI_NVLS,             /* The node's switch reduces. tutti prices this and the next, but cannot run them. */
  TUTTI_COLLNET,          /* The network's switches reduce. */
  TUTTI_COPY,             /* Every group is a single device. It cannot be asked for. */
} tutti_algorithm;

typedef enum tutti_protocol {
  TUTTI_PROTOCOL_AUTO,
  TUTTI_SIMPLE,      /* Data, then a counter; or direct access to the peer's buffer. */
  TUTTI_LL,          /* Every 8 bytes carry their own flag. */
  TUTTI_LL128,       /* Every line carries its own flag. */
  TUTTI_NO_PROTOCOL, /* Goes with TUTTI_COPY. */
} tutti_protocol;

/* Whose algorithms to choose among. */
typedef enum tutti_library { TUTTI_LIBRARY_TUTTI, TUTTI_LIBRARY_NCCL } tutti_library;

/* False for those that reduce in a switch. If a plan that has one is run, a ring stands in. */
TUTTI_API bool tutti_algorithm_is_executable(tutti_algorithm algorithm);

/* Names are those of HLO and of the command line: "all-reduce", "one-shot", "ll128", "nccl". */
TUTTI_API const char *tutti_op_name(tutti_op op);
TUTTI_API const char *tutti_reducer_name(tutti_reducer reducer);
TUTTI_API const char *tutti_algorithm_name(tutti_algorithm algorithm);
TUTTI_API const char *tutti_protocol_name(tutti_protocol protocol);
TUTTI_API const char *tutti_library_name(tutti_library library);
TUTTI_API tutti_error *tutti_op_parse(const char *name, tutti_op *out_op);
TUTTI_API tutti_error *tutti_algorithm_parse(const char *name, tutti_algorithm *out_algorithm);
TUTTI_API tutti_error *tutti_protocol_parse(const char *name, tutti_protocol *out_protocol);
TUTTI_API tutti_error *tutti_library_parse(const char *name, tutti_library *out_library);

#endif
