/* A block's threads: what they share, how they wait, and how they give up together. */
#ifndef TUTTI_KERNELS_GPU_BLOCK_H
#define TUTTI_KERNELS_GPU_BLOCK_H

#include "kernels/gpu/target.h"

/* Where a lane of steps stands. */
typedef struct cursor {
  int64_t offset; /* Of the slice within each chunk. Channels take slices in turn. */
  int step;
} cursor;

/* An end of the current step, as all threads need it. */
typedef struct open_end {
  char *address;
  uint64_t step; /* Of a FIFO. */
} open_end;

enum { IS_WIRE = 1 /* In the lines of LL or LL128. */, IS_INPUT = 2 /* Not yet scaled or reduced. */ };

typedef struct block_memory {
  tutti_gpu_launch launch;
  tutti_gpu_report *report;
  int device, channel;
  uint32_t steps;
  tutti_gpu_work works[TUTTI_GPU_WORK_BATCH];
  open_end ends[TUTTI_GPU_MOST_ENDS];
  uint8_t traits[TUTTI_GPU_MOST_ENDS];
  cursor cursors[TUTTI_MAX_LANES];
  int chosen_lane;
  uint32_t excuses[2]; /* Votes alternate between the two, so that a quick thread cannot spoil the last one. */
} block_memory;

/* An excuse is why a thread gave up: QUIT, plus 1 + the rank that it was waiting for if it knows. */
enum { NOBODY = -1, QUIT = 1, STEPS_PER_BEAT = 64 };

/* Registers are for tiles, so all else that lasts is in the block's memory. */
typedef struct thread {
  block_memory *shared;
  uint32_t votes;
  uint32_t excuse; /* Unless it is 0, the thread waits for nothing more, and makes for the next vote. */
} thread;

TUTTI_INLINE bool leads(void) { return gpu_thread() == 0; }
TUTTI_INLINE int thread_count(const thread *self) { return self->shared->launch.threads; }

TUTTI_INLINE int smaller(int a, int b) { return a < b ? a : b; }

/* A barrier after which all threads agree on whether to go on. */
TUTTI_INLINE bool all_go_on(thread *self) {
  uint32_t *excuse = &self->shared->excuses[self->votes++ % 2];
  if (self->excuse) gpu_note(excuse, self->excuse);
  gpu_barrier();
  self->excuse = (uint32_t)gpu_uniform((int)*excuse);
  return !self->excuse;
}

/* Only after a vote do all threads agree on this. */
TUTTI_INLINE bool has_stopped(const thread *self) { return gpu_uniform((int)self->excuse); }

TUTTI_INLINE void heed_abort(thread *self) {
  if (gpu_peek32(&self->shared->launch.control->aborted)) self->excuse = QUIT;
}

TUTTI_INLINE void abort_all(thread *self) {
  gpu_poke32(&self->shared->launch.control->aborted, 1);
  self->excuse = QUIT;
}

/* Called for each step of progress. Now and then it tells the host, and heeds an abort that no spin has noticed. */
TUTTI_INLINE void beat(thread *self) {
  if (!leads() || ++self->shared->steps % STEPS_PER_BEAT) return;
  gpu_poke(&self->shared->report->beats, gpu_nanoseconds());
  heed_abort(self);
}

/* Starts as zeros. */
typedef struct spin {
  uint32_t turns, pulse;
  uint64_t since;
} spin;

/* Lets a little time pass, unless it is time to give up. `peer` is read only then. */
TUTTI_INLINE bool keep_waiting(thread *self, spin *wait, const int *peer) {
  gpu_pause();
  if (++wait->turns % GPU_TURNS_PER_LOOK) return !self->excuse;
  const tutti_gpu_launch *launch = &self->shared->launch;
  const uint32_t pulse = gpu_peek32(&launch->control->pulse);
  const uint64_t now = gpu_nanoseconds();
  if (!wait->since || pulse != wait->pulse) wait->since = now;
  wait->pulse = pulse;
  if (now - wait->since > launch->patience_ns) abort_all(self);
  heed_abort(self);
  if (self->excuse) self->excuse = (uint32_t)(QUIT + 1 + (peer ? *peer : NOBODY));
  return !self->excuse;
}

TUTTI_INLINE void trace(const thread *self, int done, tutti_gpu_event event) {
  if (!leads()) return;
  const uint64_t position = self->shared->launch.first + done;
  const uint64_t awaited = self->excuse ? self->excuse - QUIT : 0;
  gpu_poke(&self->shared->report->trace[(2 * position + (event != TUTTI_GPU_STARTED)) % TUTTI_GPU_TRACE_LENGTH],
           position << TUTTI_GPU_TRACE_POSITION_SHIFT | (uint64_t)event << TUTTI_GPU_TRACE_EVENT_SHIFT | awaited);
}

#endif
