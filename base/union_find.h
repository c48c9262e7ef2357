/* Disjoint sets of indices. `parents` has an entry for each index, and a root is its own parent. */
#ifndef TUTTI_BASE_UNION_FIND_H
#define TUTTI_BASE_UNION_FIND_H

static inline int tutti_find_root(int *parents, int index) {
  while (parents[index] != index) index = parents[index] = parents[parents[index]];
  return index;
}

#endif
