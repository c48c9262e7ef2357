/* Running a plan on several processes. docs/clusters.md explains it.
 *
 * Each process makes a runtime with the same options, and then makes the same loads, runs and collections in the same
 * order. Each of those calls returns once all processes that share the executable have done their part. */
#ifndef TUTTI_JOB_H
#define TUTTI_JOB_H

#include "tutti/runtime.h"

enum { TUTTI_EXCHANGE_VALUE_BYTES = 1024 };

/* A key-value store that all processes can reach. Keys and values are printable ASCII. Keys name the process that puts
 * them, and a restarted process puts its keys again, which must replace the old values. The callbacks are made only
 * from within tutti_runtime_create() and loads, and they and `context` must stay usable until the runtime is freed.
 * The struct is copied. The runtime takes over an error that they return, and they must not throw or longjmp. */
typedef struct tutti_exchange {
  int process, processes; /* This one's number, from 0, and how many there are, which is needed. */
  void *context;
  tutti_error *(*put)(void *context, const char *key, const char *value);
  /* Waits at most that long for `process` to put the key. `out_value` has room for TUTTI_EXCHANGE_VALUE_BYTES. */
  tutti_error *(*get)(void *context, int process, const char *key, double timeout_seconds, char *out_value);
  /* May be NULL. Each process calls it between a put and the gets of the other processes' values. */
  tutti_error *(*fence)(void *context, double timeout_seconds);
  uint64_t reserved[8];
} tutti_exchange;

/* It and its strings are borrowed for tutti_runtime_create() only, which copies what it keeps. */
struct tutti_job_options {
  const tutti_exchange *exchange; /* NULL is the launcher's, through PMIx. With no launcher, the job is one process. */
  const char *transport;          /* "auto", "shm", "tcp" or "verbs". NULL is "auto". */
  const char *interface;          /* For TCP between hosts: names, with commas between and * as a wildcard. Or NULL. */
  const char *adapters;           /* For verbs, likewise. NULL is all that have an active port. */
  const char *const *transport_options; /* NULL, or "KEY=VALUE" texts and then NULL. */
  uint64_t reserved[8];
};

/* This process's number, and how many the job has. */
TUTTI_API int tutti_runtime_process(const tutti_runtime *runtime);
TUTTI_API int tutti_runtime_process_count(const tutti_runtime *runtime);
/* Why a process takes no further part, or NULL if nothing of the kind is known. Release with tutti_text_free(). */
TUTTI_API char *tutti_runtime_why_lost(tutti_runtime *runtime, int process);
/* Gives every process the text of each, such as its settings, to compare. All processes of the job call it.
 * `out_texts` has room for one text a process. Release each with tutti_text_free(); on failure they are NULL. */
TUTTI_API tutti_error *tutti_runtime_all_gather(tutti_runtime *runtime, const char *text, char **out_texts);

/* As tutti_executable_load(), which uses all processes, but on those listed. This one must be among them. The others
 * take no part, and may be lost. */
TUTTI_API tutti_error *tutti_executable_load_on(tutti_runtime *runtime, const tutti_plan *plan, const int *processes,
                                                int process_count, tutti_executable **out_executable);
/* The process that drives a device. Processes take contiguous blocks in the order listed, as even as can be. Only that
 * process can write and read the device's data. */
TUTTI_API int tutti_executable_process_of(const tutti_executable *executable, int device);
/* "shm", "tcp" or "verbs"; or NULL if the two devices share a process or were never connected. */
TUTTI_API const char *tutti_executable_transport(const tutti_executable *executable, int device, int other_device);
/* Gets one device's array, laid out as tutti_plan_output() says. `data` is valid for the call only. It must not call
 * the runtime, throw or longjmp. The runtime takes over an error that it returns, and fails the collection with it. */
typedef tutti_error *tutti_collector(void *context, int device, const void *data);
/* Brings an output of every device, in order, to the collector of the first process. The others' is not called. */
TUTTI_API tutti_error *tutti_executable_collect(tutti_executable *executable, int output, tutti_collector *collector,
                                                void *context);

#endif
