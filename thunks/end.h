/* What a step reads from or writes to. GPU kernels include this too, so it needs no library. */
#ifndef TUTTI_THUNKS_END_H
#define TUTTI_THUNKS_END_H

enum { TUTTI_MAX_LANES = 4, TUTTI_MAX_LINKS = 2 };

typedef enum tutti_buffer { TUTTI_INPUT, TUTTI_OUTPUT } tutti_buffer;

typedef enum tutti_end_kind {
  TUTTI_END_LOCAL, /* A chunk of our own buffer. */
  TUTTI_END_PEER,  /* A chunk of the peer's buffer. */
  TUTTI_END_FIFO,  /* The next slot from, or to, the peer. */
} tutti_end_kind;

typedef struct tutti_end {
  tutti_end_kind kind;
  int peer;
  tutti_buffer buffer;
  int chunk;
} tutti_end;

#endif
