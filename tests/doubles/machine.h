/* What the doubles of HIP, HSA and CUDA share: GPUs that check every use, can fail any call, and run the kernel by
 * emulation. A misuse ends the test with its reason. */
#ifndef TUTTI_TESTS_DOUBLES_MACHINE_H
#define TUTTI_TESTS_DOUBLES_MACHINE_H

#include "runtime/gpu/drivers/driver.h"

enum { DOUBLE_MOST_GPUS = 4, DOUBLE_NO_GPU = -1 };

typedef struct double_machine {
  const char *architectures[DOUBLE_MOST_GPUS + 1]; /* Of each GPU, then NULL. */
  bool has_fabric;                                 /* xGMI or NVLink. */
  bool lacks_peers, is_short_of_peers /* GPU 1 can have none. */, lacks_fine_grain, has_peers_enabled;
  int rocm;
  const char *failing; /* The function whose call number `failing_call` fails, from 1. */
  int failing_call;
  bool fails_for_good; /* So does every call after it, as after a fault. */
} double_machine;

/* For tests. Without a reset there are two GPUs on a fabric: gfx942 to HIP, and sm_90 to CUDA. */
void double_reset(const double_machine *machine);
bool double_has_failed(void);
/* The first thing that was not given back, or NULL. */
const char *double_leak(void);

/* For the doubles. */

#define REQUIRE(condition) ((condition) ? (void)0 : double_misuse(__func__, #condition))
G_GNUC_NORETURN void double_misuse(const char *function, const char *condition);

const double_machine *double_setup(void);
int double_gpu_count(void);
const char *double_architecture(int gpu, const char *by_default);
/* Counts the call, and says whether it is to fail. */
#define FAILS() double_fails(G_STRFUNC)
bool double_fails(const char *function);

typedef enum thing_kind {
  COARSE_MEMORY,
  FINE_MEMORY,
  PINNED_MEMORY,
  IMPORTED_MEMORY,
  STREAM,
  EVENT,
  SIGNAL,
  MODULE,
  CONTEXT,
  RUNTIME
} thing_kind;

typedef struct thing {
  thing_kind kind;
  int gpu;
  void *inside; /* The memory, or the emulated stream or event. */
  size_t bytes;
  bool is_used;
  int references; /* Of a context, or of HSA itself. */
} thing;

/* A handle is the thing's address. Memory goes by its own. */
thing *double_create(thing_kind kind, int gpu, size_t bytes);
thing *double_find(thing_kind kind, const void *handle);
void double_destroy(thing *gone);
/* The one allocation that has all of those bytes. */
thing *double_memory_at(const void *address, size_t bytes);
void double_free(void *address, bool is_pinned);

/* Gives false if it was enabled already. */
bool double_enable_peer(int from, int to);
bool double_reaches(int gpu, const thing *memory);

bool double_is_done(thing *stream_or_event);
void double_copy(thing *stream, void *to, const void *from, size_t bytes);
void double_record(thing *stream, thing *event);
void double_await(thing *stream, thing *event);
/* `needs_fine_grain` says that what peers poll must not be ordinary device memory. */
void double_launch(thing *stream, const thing *module, unsigned blocks, unsigned threads,
                   const tutti_gpu_launch *launch, bool needs_fine_grain);

#endif
