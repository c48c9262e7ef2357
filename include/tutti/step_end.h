/* What a step reads from or writes to. It includes nothing, so that device code may use it. */
#ifndef TUTTI_STEP_END_H
#define TUTTI_STEP_END_H

enum { TUTTI_MAX_LANES = 4, TUTTI_MAX_LINKS = 2 };

/* Scratch holds partial results. It has room for one slice of each chunk, and only one lane of its rank may use it. */
typedef enum tutti_buffer { TUTTI_INPUT, TUTTI_OUTPUT, TUTTI_SCRATCH } tutti_buffer;

typedef enum tutti_end_kind {
  TUTTI_END_LOCAL, /* A chunk of our own buffer. */
  TUTTI_END_PEER,  /* A chunk of the peer's buffer. */
  TUTTI_END_FIFO,  /* The next slot from, or to, the peer. */
} tutti_end_kind;

typedef struct tutti_end {
  tutti_end_kind kind;
  int peer; /* A rank. */
  tutti_buffer buffer;
  union {
    int chunk;
    int link; /* Which of the FIFOs from one rank to another. Each serves one lane at either end. */
  };
} tutti_end;

#endif
