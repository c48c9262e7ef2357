/* Replica groups, and the devices that they stand for. It needs no program. All calls are thread-safe. */
#ifndef TUTTI_GROUPS_H
#define TUTTI_GROUPS_H

#include <stddef.h>

#include "tutti/collective.h"

/* Lists of ids, each in rank order; or source-target pairs. It is a view, so you may make one over your own arrays. */
typedef struct tutti_groups {
  int count;
  const int *starts; /* Group g is ids[starts[g]] up to ids[starts[g + 1]], and starts[0] is 0. */
  const int *ids;
} tutti_groups;

static inline int tutti_group_size(const tutti_groups *groups, int group) {
  return groups->starts[group + 1] - groups->starts[group];
}
static inline const int *tutti_group(const tutti_groups *groups, int group) {
  return groups->ids + groups->starts[group];
}

/* What the ids in replica_groups and source_target_pairs stand for. */
typedef enum tutti_group_mode {
  TUTTI_CROSS_REPLICA,               /* Replicas; each partition has its own groups. */
  TUTTI_CROSS_PARTITION,             /* Partitions; each replica has its own groups. */
  TUTTI_CROSS_REPLICA_AND_PARTITION, /* Replicas, each bringing all of its partitions. */
  TUTTI_FLATTENED_ID,                /* replica * partitions + partition. */
} tutti_group_mode;

/* "cross_replica", as in the plan file. */
TUTTI_API const char *tutti_group_mode_name(tutti_group_mode mode);
/* The mode that XLA gives a collective with these attributes. */
TUTTI_API tutti_group_mode tutti_group_mode_of(tutti_op op, bool has_channel_id, bool use_global_device_ids);

typedef struct tutti_assignment tutti_assignment; /* The global id of each replica's partitions. Immutable. */

/* `global_ids` has one for each device, by replica and then by partition, and is copied. NULL gives device d the id d.
 * Release *out_assignment with tutti_assignment_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_assignment_create(int replicas, int partitions, const int *global_ids,
                                               tutti_assignment **out_assignment);
/* The same from JSON such as [[0,2],[1,3]], which has a list for each replica. `file` is for errors. */
TUTTI_API tutti_error *tutti_assignment_parse(const char *text, size_t size, const char *file,
                                              tutti_assignment **out_assignment);
TUTTI_API int tutti_assignment_replicas(const tutti_assignment *assignment);
TUTTI_API int tutti_assignment_partitions(const tutti_assignment *assignment);
TUTTI_API void tutti_assignment_free(tutti_assignment *assignment);

/* The next three borrow their arguments for the call. Release *out_groups with tutti_groups_free(); on failure it is
 * NULL. */

/* Reads any of HLO's spellings, such as {{0,2},{1,3}} or [2,2]<=[2,2]T(1,0). */
TUTTI_API tutti_error *tutti_groups_parse(const char *text, tutti_groups **out_groups);
/* The groups of global ids that `written` stands for. If that is NULL or has no groups, it means all ids. It may leave
 * ids out, as a broadcast does. It fails without an `assignment`, which has the counts. */
TUTTI_API tutti_error *tutti_groups_resolve(const tutti_groups *written, tutti_group_mode mode,
                                            const tutti_assignment *assignment, tutti_groups **out_groups);
/* Only the group of one device, without expanding the others. The count is 0 if it is in none. */
TUTTI_API tutti_error *tutti_groups_resolve_one(const tutti_groups *written, tutti_group_mode mode,
                                                const tutti_assignment *assignment, int global_id,
                                                tutti_groups **out_groups);
TUTTI_API void tutti_groups_free(tutti_groups *groups);

/* Whether one set is the other's transpose, as the rows and the columns of a mesh are: rank j of group i in one is rank
 * i of group j in the other. This is XLA's definition. */
TUTTI_API bool tutti_groups_orthogonal(const tutti_groups *a, const tutti_groups *b);
/* HLO's iota spelling, such as [4,2]<=[2,4]T(1,0), where there is one and the list is longer than `width`. Otherwise
 * the list, cut short near `width` characters. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_groups_to_text(const tutti_groups *groups, size_t width);

#endif
