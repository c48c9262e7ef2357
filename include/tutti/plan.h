/* A plan: who talks to whom, by which algorithm, and the thunks that do it. */
#ifndef TUTTI_PLAN_H
#define TUTTI_PLAN_H

#include <stdbool.h>
#include <stddef.h>

#include "tutti/groups.h"
#include "tutti/log.h"
#include "tutti/module.h"
#include "tutti/topology.h"
#include "tutti/types.h"

typedef struct tutti_plan tutti_plan; /* Immutable, so threads may share one. */

/* It overrules what the program says, and the loop's condition never runs. */
typedef struct tutti_trip_count {
  const char *loop; /* The name of a while; NULL for all whose count can be neither read nor derived. */
  int64_t trips;
  uint64_t reserved[4];
} tutti_trip_count;

/* It overrules the general wish for one collective, and likewise applies only if the collective has that algorithm. */
typedef struct tutti_forced_algorithm {
  const char *collective; /* Its name in the plan. Needed. */
  tutti_algorithm algorithm;
  uint64_t reserved[4];
} tutti_forced_algorithm;

typedef struct tutti_plan_options {
  const tutti_topology *topology;     /* NULL is the mi300x preset. */
  const tutti_assignment *assignment; /* NULL gives device d the global id d. */
  tutti_library library;
  tutti_algorithm algorithm; /* Applies to the collectives that have it; the rest choose freely. */
  tutti_protocol protocol;
  const tutti_trip_count *trip_counts;
  int trip_count_count;
  const tutti_forced_algorithm *forced; /* Of several for one name, the last counts. */
  int forced_count;
  bool reproducible; /* Reductions fold unreduced inputs in rank order, whatever algorithm or library is asked for. */
  bool optimize;     /* Runs the passes of tutti/optimize.h. Without it, the program's own order is kept. */
  int64_t memory_limit; /* On the optimized peak, in bytes. 0 is the unoptimized peak; combining may add 1 MiB. */
  tutti_logger logger;
  uint64_t reserved[16];
} tutti_plan_options;

/* Plans `module`. All arguments are borrowed for this call only, and `options` may be NULL. Thread-safe; touches no
 * device. The caller releases *out_plan with tutti_plan_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_create(const tutti_module *module, const tutti_plan_options *options,
                                         tutti_plan **out_plan);
TUTTI_API void tutti_plan_free(tutti_plan *plan);

typedef struct tutti_replay_options {
  const tutti_topology *topology; /* To predict times for. NULL is the source's, if a preset, or else mi300x. */
  double scale;                   /* Of all sizes: at most 1. 0 is 1. */
  int64_t most_trips;             /* Of any loop. 0 limits only those that may not end. */
  uint64_t reserved[8];
} tutti_replay_options;

/* A plan of the communication alone, in its order and with its loops. It still computes what feeds predicates and
 * offsets, reads only the inputs that those need, and has no outputs. Unless `most_trips` is given, a loop that is not
 * shown to end stops after 1,000 trips, and the plan's warning names it. Release it with tutti_plan_free(). */
TUTTI_API tutti_error *tutti_plan_create_replay(const tutti_plan *source, const tutti_replay_options *options,
                                                tutti_plan **out_plan);

/* The plan file. Equal plans give equal bytes. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_plan_to_json(const tutti_plan *plan);
/* Whether `text` is a plan file rather than a program. */
TUTTI_API bool tutti_plan_is_saved(const char *text, size_t size);
/* Reads a plan file, and checks that running it stays within its own buffers. `file` is for errors. */
TUTTI_API tutti_error *tutti_plan_parse(const char *text, size_t size, const char *file, tutti_plan **out_plan);
/* For people: a table of all collectives; the same, or a summary if it is long; and the list of buffers and thunks.
 * Release the text with tutti_text_free(). */
TUTTI_API char *tutti_plan_to_table(const tutti_plan *plan);
TUTTI_API char *tutti_plan_to_summary(const tutti_plan *plan);
TUTTI_API char *tutti_plan_to_listing(const tutti_plan *plan);
/* For people: the replica and the partition of each of these global ids, and its group and rank in each set of groups.
 * NULL `ids` lists all devices, or the first and the last few if that would be long. Release *out_text with
 * tutti_text_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_to_rank_table(const tutti_plan *plan, const int *ids, int count, char **out_text);

/* Strings and arrays below live as long as the plan. */
typedef struct tutti_plan_info {
  const char *name;
  int replicas, partitions;
  int inputs, outputs; /* Array leaves of the entry's parameters and of its result, depth first. */
  int collectives, sends;
  double step_time_us; /* tutti_plan_step_time() has its parts. */
  int64_t peak_bytes;  /* Of each device. */
  const char *warning; /* That the plan is probably not what was wanted, or NULL. */
  int note_count;
  const char *const *notes; /* What was assumed, inferred or left out. */
  bool is_reproducible;
  int thunks, allocations, transfers; /* For tutti/thunks.h. The last counts sends and receives. */
  /* The notes that say which forced algorithms gave way to reproducible ones. A saved plan does not mark them. */
  int first_fallback, fallback_count;
  uint64_t reserved[7];
} tutti_plan_info;

typedef struct tutti_collective_info {
  const char *name;
  tutti_op op;
  int64_t bytes;
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  double time_us;
  double bytes_inside, bytes_between; /* As in tutti_candidate. */
  int channels;
  int64_t executions; /* With loops' trips multiplied in; -1 if that is unknown. */
  tutti_group_mode mode;
  const tutti_groups *groups; /* Of global ids. */
  const tutti_groups *pairs;  /* Of a permute: source and target, as ranks within each group. Else NULL. */
  tutti_reducer reducer;
  double prescale, postscale;   /* For each input, and for the total. They are 1 unless it scales. */
  bool is_mean;                 /* The total is also divided by the size of the group. */
  bool is_packed;               /* The operands of its start are priced as one, copied side by side. */
  const char *op_name, *source; /* From its metadata, or NULL. */
  bool has_dynamic_root;        /* The last input of its start has an s32 for each output: the root's rank. */
  uint64_t reserved[7];
} tutti_collective_info;

TUTTI_API tutti_plan_info tutti_plan_describe(const tutti_plan *plan);
/* The global id, which groups and messages use, of device number replica * partitions + partition. */
TUTTI_API int tutti_plan_device_id(const tutti_plan *plan, int device);
/* `index` must be below the count that tutti_plan_describe() gives. */
TUTTI_API tutti_array_info tutti_plan_input(const tutti_plan *plan, int index);
TUTTI_API tutti_array_info tutti_plan_output(const tutti_plan *plan, int index);
/* For making up inputs that agree with `sharding` and `parameter_replication`: give `device` the same data as the
 * device returned, which may be itself. Both are numbered replica * partitions + partition. An input that is replicated
 * over only some partitions gets the same data on all. */
TUTTI_API int tutti_plan_input_origin(const tutti_plan *plan, int index, int device);
/* The sends come after the collectives, each as the permute that it is priced as. */
TUTTI_API tutti_collective_info tutti_plan_collective(const tutti_plan *plan, int index);

#endif
