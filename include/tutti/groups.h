/* Replica groups and device assignments, and how groups resolve to devices. No module or plan is needed. All calls are
 * thread-safe. */
#ifndef TUTTI_GROUPS_H
#define TUTTI_GROUPS_H

#include <stddef.h>

#include "tutti/collective.h"

/* A list of groups, each with its ids in rank order, or a list of source-target pairs. The struct does not own its
 * arrays, so you may point it at your own. */
typedef struct tutti_groups {
  int count;
  const int *starts; /* Group g is ids[starts[g]] to ids[starts[g + 1] - 1]. starts[0] is 0. */
  const int *ids;
} tutti_groups;

static inline int tutti_group_size(const tutti_groups *groups, int group) {
  return groups->starts[group + 1] - groups->starts[group];
}
static inline const int *tutti_group(const tutti_groups *groups, int group) {
  return groups->ids + groups->starts[group];
}

/* What the ids in replica_groups and source_target_pairs mean. */
typedef enum tutti_group_mode {
  TUTTI_CROSS_REPLICA,               /* Replica ids. The groups are repeated for each partition. */
  TUTTI_CROSS_PARTITION,             /* Partition ids. The groups are repeated for each replica. */
  TUTTI_CROSS_REPLICA_AND_PARTITION, /* Replica ids. A group has all partitions of its replicas. */
  TUTTI_FLATTENED_ID,                /* replica * partitions + partition. */
} tutti_group_mode;

/* Returns the mode's name in the plan file, such as "cross_replica". */
TUTTI_API const char *tutti_group_mode_name(tutti_group_mode mode);
/* Returns the mode that XLA gives a collective with these attributes. */
TUTTI_API tutti_group_mode tutti_group_mode_of(tutti_op op, bool has_channel_id, bool use_global_device_ids);

typedef struct tutti_assignment tutti_assignment; /* Maps (replica, partition) to a global id. Immutable. */

/* Makes a device assignment. global_ids[replica * partitions + partition] is the global id of that device; the array is
 * copied. If it is NULL, device d gets the id d. Release *out_assignment with tutti_assignment_free(); on failure it is
 * NULL. */
TUTTI_API tutti_error *tutti_assignment_create(int replicas, int partitions, const int *global_ids,
                                               tutti_assignment **out_assignment);
/* Like tutti_assignment_create(), but reads JSON with a list of global ids for each replica, such as [[0,2],[1,3]].
 * `file` names the text in error messages. */
TUTTI_API tutti_error *tutti_assignment_parse(const char *text, size_t size, const char *file,
                                              tutti_assignment **out_assignment);
TUTTI_API int tutti_assignment_replicas(const tutti_assignment *assignment);
TUTTI_API int tutti_assignment_partitions(const tutti_assignment *assignment);
TUTTI_API void tutti_assignment_free(tutti_assignment *assignment);

/* The next three calls keep no reference to their arguments. Release *out_groups with tutti_groups_free(); on failure
 * it is NULL. */

/* Parses replica groups in any HLO syntax, such as {{0,2},{1,3}} or [2,2]<=[2,2]T(1,0). */
TUTTI_API tutti_error *tutti_groups_parse(const char *text, tutti_groups **out_groups);
/* Converts replica groups, as a program writes them, to groups of global ids. If `written` is NULL or empty, it means
 * one group of all ids. It may omit ids, as a broadcast may. `assignment` is required, because it has the device
 * counts. */
TUTTI_API tutti_error *tutti_groups_resolve(const tutti_groups *written, tutti_group_mode mode,
                                            const tutti_assignment *assignment, tutti_groups **out_groups);
/* Like tutti_groups_resolve(), but gives only the group that contains `global_id`, without expanding the others. The
 * result has 0 groups if the device is in none. */
TUTTI_API tutti_error *tutti_groups_resolve_one(const tutti_groups *written, tutti_group_mode mode,
                                                const tutti_assignment *assignment, int global_id,
                                                tutti_groups **out_groups);
TUTTI_API void tutti_groups_free(tutti_groups *groups);

/* Returns whether `a` is the transpose of `b`, as the rows of a mesh are of its columns: rank j of group i in `a` is
 * rank i of group j in `b`. This is XLA's definition. */
TUTTI_API bool tutti_groups_orthogonal(const tutti_groups *a, const tutti_groups *b);
/* Formats groups as a list. If the list is longer than `width` characters, it uses HLO's iota syntax where that is
 * possible, such as [4,2]<=[2,4]T(1,0), and otherwise truncates the list near `width`. Release the text with
 * tutti_text_free(). */
TUTTI_API char *tutti_groups_to_text(const tutti_groups *groups, size_t width);

#endif
