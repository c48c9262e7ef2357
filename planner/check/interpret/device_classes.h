/* Partitions of the devices into equivalence classes. They are interned and operations on them are memoized, so the
 * cost of repeating an operation does not grow with the number of devices. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_DEVICE_CLASSES_H
#define TUTTI_PLANNER_CHECK_INTERPRET_DEVICE_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct tutti_classes {
  int count;
  const int *class_of; /* By device. Classes are numbered in the order of their first devices. */
  const int *first;    /* By class. */
} tutti_classes;

typedef struct tutti_class_store {
  tutti_arena *arena;
  int devices;
  int64_t work; /* Done by the whole check. It replaces a time limit, so that verdicts are repeatable. */
  GHashTable *interned, *memoized;
  const tutti_classes *one, *each; /* All devices in one class, and each in its own. */
} tutti_class_store;

tutti_class_store tutti_class_store_create(int devices);
void tutti_class_store_clear(tutti_class_store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_class_store, tutti_class_store_clear)

/* Devices with equal labels share a class. */
const tutti_classes *tutti_classes_by(tutti_class_store *store, const uint64_t *labels);
/* Devices share a class if they do in both. */
const tutti_classes *tutti_classes_meet(tutti_class_store *store, const tutti_classes *a, const tutti_classes *b);
/* Joins the classes that have equal labels. */
const tutti_classes *tutti_classes_join(tutti_class_store *store, const tutti_classes *classes, const uint64_t *labels);
/* Two of `groups` share a class if their devices, rank by rank, do so in `classes`. `rank_of` is by device. */
const tutti_classes *tutti_classes_of_groups(tutti_class_store *store, const tutti_classes *groups, const int *rank_of,
                                             const tutti_classes *classes);

#endif
