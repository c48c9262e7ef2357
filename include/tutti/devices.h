/* What a runtime has to run on. */
#ifndef TUTTI_DEVICES_H
#define TUTTI_DEVICES_H

#include "tutti/runtime.h"

/* "host", "hip", "cuda", "simt" and NULL. For one that cannot be used here, tutti_runtime_create() says why. */
TUTTI_API const char *const *tutti_backend_names(void);

/* A GPU, or the CPU. The device with global id g runs on processor g modulo their count. */
typedef struct tutti_processor_info {
  const char *name, *architecture;
  const char *pci_address; /* Empty if it has none. */
  int64_t memory_bytes;
  int cores; /* Or compute units, or multiprocessors. */
  int wave;  /* Threads that run in lockstep. */
  uint64_t reserved[4];
} tutti_processor_info;

/* How one processor reaches another, or itself. */
typedef struct tutti_link_info {
  const char *kind; /* "local", "xgmi", "nvlink" or "pcie". */
  int hops;
  double gb_per_s;        /* 0 if the driver does not tell. */
  bool has_peer_memory;   /* FIFOs lie in the receiver's memory. Otherwise they lie in the host's. */
  bool has_direct_access; /* Steps may touch the other's buffers. */
  bool keeps_lines;       /* LL128 is known to be safe. */
  bool needs_flush;       /* A sender must flush the receiver's host data path. */
  uint64_t reserved[4];
} tutti_link_info;

/* Strings live as long as the runtime. Indices must be below the count. */
TUTTI_API int tutti_runtime_processor_count(const tutti_runtime *runtime);
TUTTI_API tutti_processor_info tutti_runtime_processor(const tutti_runtime *runtime, int index);
TUTTI_API tutti_link_info tutti_runtime_link(const tutti_runtime *runtime, int from, int to);
/* The topology to plan for, if the plan has that many devices: JSON for tutti_topology_parse(). Release it with
 * tutti_text_free(). */
TUTTI_API char *tutti_runtime_topology(const tutti_runtime *runtime, int devices);

#endif
