/* How a sender fills the slots of a FIFO. Ordinary stores are faster if the receiver shares the sender's cache. If not,
 * each must first take its line from the receiver's cache, and streaming stores are faster. Threads move, and a virtual
 * machine hides where its cores are, so the sender times both now and then. */
#ifndef TUTTI_RUNTIME_HOST_STORE_MODE_H
#define TUTTI_RUNTIME_HOST_STORE_MODE_H

#include "kernels/host/reduce_copy.h"
#include "runtime/util/wait.h"

enum { TUTTI_MIN_STREAMED_BYTES = 4096 };

typedef struct tutti_store_mode {
  uint32_t copies;
  int votes;         /* For streaming. It takes a few trials to change the mode, since an interrupt can spoil one. */
  float ns_per_byte; /* Of the last timed copy in the current mode. */
} tutti_store_mode;

static inline bool tutti_should_stream(const tutti_store_mode *mode, size_t bytes) {
  return mode->votes > 0 && bytes >= TUTTI_MIN_STREAMED_BYTES;
}

/* Copies into slots. Streaming also slows the receiver, so it must win by a margin. That is wider for a short message,
 * where nothing hides the receiver's trip to memory. */
static inline void tutti_fill_slots(tutti_store_mode *mode, tutti_reduce_copy_fn *copy, tutti_reduce_copy_args args) {
  enum { PERIOD = 32, USUAL = PERIOD / 2, TRIAL = USUAL + 1, MOST_VOTES = 2, SHORT_BYTES = 32 << 10 };
  const float margin = args.bytes < SHORT_BYTES ? 2 : 1.25F;
  const uint32_t turn = args.bytes >= TUTTI_MIN_STREAMED_BYTES ? mode->copies++ % PERIOD : 0;
  const bool is_timed = turn == USUAL || turn == TRIAL;
  args.bypass_cache = tutti_should_stream(mode, args.bytes) != (turn == TRIAL);
  const int64_t started_ns = is_timed ? tutti_now_ns() : 0;
  copy(&args, 0);
  if (!is_timed) return;
  const float usual = mode->ns_per_byte;
  const float own = mode->ns_per_byte = (float)(tutti_now_ns() - started_ns) / (float)args.bytes;
  if (turn == USUAL) return;
  const bool streaming_wins = args.bypass_cache ? own * margin < usual : usual * margin < own;
  mode->votes = CLAMP(mode->votes + (streaming_wins ? 1 : -1), 1 - MOST_VOTES, MOST_VOTES);
}

#endif
