/* Which roots give one rank the same steps. A runtime binds a schedule for each class and picks one at each call, so a
 * dynamic root needs no schedule for each root. In a ring or a tree, a rank's steps depend only on which of its
 * neighbours leads to the root, so it has a few classes however large its group is. In a direct algorithm it accesses
 * the root itself, and every root is a class. */
#ifndef TUTTI_THUNKS_ALGORITHMS_ROOT_CLASSES_H
#define TUTTI_THUNKS_ALGORITHMS_ROOT_CLASSES_H

#include "base/arena.h"
#include "thunks/algorithms/algorithm.h"

/* The roots from `first` up to the next range's. */
typedef struct tutti_root_range {
  int first, root_class;
} tutti_root_range;

typedef struct tutti_root_classes {
  int count, range_count;
  const int *min_roots; /* Of each class, in ascending order. */
  const tutti_root_range *ranges;
} tutti_root_classes;

/* The roots of a class give the same steps on each of the first `channels`. Without a dynamic root there is one class.
 * The pattern's own root and channel do not matter. */
tutti_root_classes tutti_root_classes_find(tutti_arena *arena, const tutti_pattern *pattern, int channels, int rank);
int tutti_root_class_of(const tutti_root_classes *classes, int root);

#endif
