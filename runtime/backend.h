/* What the executor needs from a back end: one const table for each. Calls on a device or its operations come from
 * that device's thread while a plan runs; all others come from one thread while none does. */
#ifndef TUTTI_RUNTIME_BACKEND_H
#define TUTTI_RUNTIME_BACKEND_H

#include "runtime/wait.h"
#include "thunks/plan.h"

typedef struct tutti_backend tutti_backend;
typedef struct tutti_communicator tutti_communicator; /* The connections of one clique. */
typedef struct tutti_device tutti_device;             /* One device's memory and work, for one executable. */
typedef struct tutti_operation tutti_operation; /* One rank's part in one start thunk. It belongs to its device. */

/* One start thunk on one group. The arrays have an entry for each rank. */
typedef struct tutti_call {
  const tutti_thunk *thunk;
  const tutti_collective *collective;
  tutti_communicator *communicator;
  const int *node_of;
  tutti_device *const *devices;
} tutti_call;

typedef struct tutti_backend_ops {
  const char *name;
  void (*close)(tutti_backend *backend);
  bool (*can_reduce)(const tutti_backend *backend, tutti_type type, tutti_reducer reducer);
  /* Fails, before anything is allocated, if that many devices with that much memory each are too many. */
  tutti_error *(*check_capacity)(const tutti_backend *backend, int devices, double bytes_each);

  /* `parent` is NULL, or a communicator of a superset all of whose ranks are splitting it now. The key outlives the
   * communicator. */
  tutti_error *(*connect)(tutti_backend *backend, const tutti_clique_key *key, tutti_communicator *parent,
                          tutti_communicator **out_communicator);
  void (*disconnect)(tutti_communicator *communicator);

  /* Gives each of the plan's allocations memory, and its address in `out_bases`. */
  tutti_error *(*open_device)(tutti_backend *backend, const tutti_plan *plan, const tutti_watch *watch,
                              char **out_bases, tutti_device **out_device);
  void (*close_device)(tutti_device *device);
  /* Makes every rank's operation, and whatever connections they need. */
  tutti_error *(*prepare)(const tutti_call *call, tutti_operation **out_operations);

  /* `start` does not block, and allocates nothing. A communicator runs operations in the order of their starts.
   * `bases` stays valid until `finish`, during which all of the device's started operations make progress. */
  void (*start)(tutti_operation *operation, char *const *bases);
  tutti_error *(*finish)(tutti_operation *operation);

  /* `write` and `read` have host memory on one side; `write` takes NULL for zeros. */
  void (*write)(tutti_device *device, char *to, const void *from, int64_t bytes);
  void (*read)(tutti_device *device, void *to, const char *from, int64_t bytes);
  void (*copy)(tutti_device *device, char *to, const char *from, int64_t bytes);
  void (*transpose)(tutti_device *device, char *to, const char *from, const tutti_transpose *transpose);
  void (*convert)(tutti_device *device, char *to, const char *from, tutti_conversion conversion, int64_t to_bytes);
} tutti_backend_ops;

/* Each back end's own struct begins with this. */
struct tutti_backend {
  const tutti_backend_ops *ops;
};

#endif
