/* A source or target of a step (see steps.h). This header includes nothing, so that GPU code can use it. */
#ifndef TUTTI_STEP_END_H
#define TUTTI_STEP_END_H

enum { TUTTI_MAX_LANES = 4, TUTTI_MAX_LINKS = 2 };

/* The scratch buffer holds partial results. It has room for one slice of each chunk, and only one lane of its rank may
 * use it. */
typedef enum tutti_buffer { TUTTI_INPUT, TUTTI_OUTPUT, TUTTI_SCRATCH } tutti_buffer;

typedef enum tutti_end_kind {
  TUTTI_END_LOCAL, /* A chunk of this rank's buffer. */
  TUTTI_END_PEER,  /* A chunk of the peer's buffer. */
  TUTTI_END_FIFO,  /* The next slot of the FIFO from or to the peer. */
} tutti_end_kind;

typedef struct tutti_end {
  tutti_end_kind kind;
  int peer; /* The peer's rank. */
  tutti_buffer buffer;
  union {
    /* For TUTTI_END_LOCAL and TUTTI_END_PEER. */
    int chunk;
    int link; /* For TUTTI_END_FIFO: which of the FIFOs between the two ranks. Each serves one lane at either end. */
  };
} tutti_end;

#endif
