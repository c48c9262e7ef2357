/* Runs a plan on several processes, which together are called a job. See docs/reference/transports.md.
 *
 * Every process creates a runtime with the same options. It then makes the same load, run and collect calls in the same
 * order. Each of those calls returns when all processes that share the executable have done their part. A communicator
 * (comm.h) needs no plan, and its calls may come at any time. */
#ifndef TUTTI_JOB_H
#define TUTTI_JOB_H

#include "tutti/runtime.h"

enum { TUTTI_EXCHANGE_VALUE_BYTES = 1024 };

/* A key-value store that you provide, through which the processes find each other. Keys and values are printable ASCII.
 * Each key names the process that puts it. A restarted process puts its keys again, and the store must then replace the
 * old values.
 *
 * The runtime copies the struct. It calls the callbacks only inside tutti_runtime_create() and the load calls, but they
 * and `context` must stay valid until the runtime is freed. A callback must not throw or longjmp. The runtime owns any
 * error that it returns. */
typedef struct tutti_exchange {
  int process, processes; /* The number of this process, from 0, and the number of processes, which is required. */
  void *context;
  /* Stores a value. */
  tutti_error *(*put)(void *context, const char *key, const char *value);
  /* Fetches a value, waiting up to `timeout_seconds` for `process` to put it. `out_value` has room for
   * TUTTI_EXCHANGE_VALUE_BYTES. */
  tutti_error *(*get)(void *context, int process, const char *key, double timeout_seconds, char *out_value);
  /* Optional, like PMIx_Fence(). Each process calls it after a put, before it gets the other processes' values. */
  tutti_error *(*fence)(void *context, double timeout_seconds);
  uint64_t reserved[8];
} tutti_exchange;

/* The struct and its strings need to be valid only during tutti_runtime_create(). */
struct tutti_job_options {
  /* If NULL, the runtime uses the launcher's store through PMIx. Without a launcher, the job is then this one
   * process. */
  const tutti_exchange *exchange;
  const char *transport; /* "auto", "shm", "tcp" or "verbs". NULL means "auto". */
  /* The network interfaces for TCP between hosts, separated by commas, with * as a wildcard. May be NULL. */
  const char *interface;
  /* The adapters for verbs, in the same form. NULL means all that have an active port. */
  const char *adapters;
  const char *const *transport_options; /* A NULL-terminated list of "KEY=VALUE", or NULL. */
  uint64_t reserved[8];
};

/* Return the number of this process, and the number of processes in the job. */
TUTTI_API int tutti_runtime_process(const tutti_runtime *runtime);
TUTTI_API int tutti_runtime_process_count(const tutti_runtime *runtime);
/* Returns why `process` was lost, or NULL if it is not known to be. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_runtime_why_lost(tutti_runtime *runtime, int process);
/* All-gathers one string from each process, for example to compare their settings. Every process of the job must call
 * it. `out_texts` must have room for one pointer per process. Release each with tutti_text_free(); on failure they are
 * NULL. */
TUTTI_API tutti_error *tutti_runtime_all_gather(tutti_runtime *runtime, const char *text, char **out_texts);

/* Like tutti_executable_load(), but uses only the listed processes instead of all. The list must include this process.
 * The other processes do not take part, so they may be lost ones. */
TUTTI_API tutti_error *tutti_executable_load_on(tutti_runtime *runtime, const tutti_plan *plan, const int *processes,
                                                int process_count, tutti_executable **out_executable);
/* Returns the process that owns a device. Only that process can write and read the device's data. The processes get
 * contiguous blocks of devices, in the order listed, and as equal in size as possible. */
TUTTI_API int tutti_executable_process_of(const tutti_executable *executable, int device);
/* Returns the transport between two devices: "shm", "tcp" or "verbs". Returns NULL if they are in the same process, or
 * were never connected. */
TUTTI_API const char *tutti_executable_transport(const tutti_executable *executable, int device, int other_device);
/* Receives one device's output, laid out as tutti_plan_output() describes. `data` is valid only during the call. A
 * collector must not call the runtime, throw or longjmp. If it returns an error, the runtime owns it, and
 * tutti_executable_collect() fails with it. */
typedef tutti_error *tutti_collector(void *context, int device, const void *data);
/* Gathers one output from all devices at the first process, which calls `collector` for each device in order. Every
 * process that shares the executable must make this call, but the others' collectors are not called. */
TUTTI_API tutti_error *tutti_executable_collect(tutti_executable *executable, int output, tutti_collector *collector,
                                                void *context);
/* Receives `count` elements of one device's output, from its element `first` on. The rules of a collector apply. */
typedef tutti_error *tutti_piece_collector(void *context, int device, int64_t first, int64_t count, const void *data);
/* Like tutti_executable_collect(), but gives each device's output in consecutive pieces, so that no process needs a
 * copy of all of it. An empty output is one empty piece. */
TUTTI_API tutti_error *tutti_executable_collect_pieces(tutti_executable *executable, int output,
                                                       tutti_piece_collector *collector, void *context);

#endif
