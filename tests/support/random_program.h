/* Random programs of independent collectives, with their inputs, and a naive way to get their results. */
#ifndef TUTTI_TESTS_SUPPORT_RANDOM_PROGRAM_H
#define TUTTI_TESTS_SUPPORT_RANDOM_PROGRAM_H

#include "tests/support/support.h"

enum { MAX_DEVICES = 16, MAX_OPERANDS = MAX_DEVICES, MAX_COLLECTIVES = 3, MAX_DIMS = 3 };

typedef struct random_array {
  tutti_type type;
  int64_t dims[MAX_DIMS], elements;
  char *data[MAX_DEVICES]; /* Row-major. */
} random_array;

typedef struct random_collective {
  tutti_op op;
  tutti_group_mode mode;
  tutti_reducer reducer;
  int rank, dimension;        /* The latter is -1 in the tuple form of all-to-all. */
  int group_of[MAX_DEVICES];  /* By id as written; -1 if it is in no group. */
  int place_of[MAX_DEVICES];  /* Within its group. */
  int source_of[MAX_DEVICES]; /* For a permute; -1 if nothing is sent to it. */
  bool has_dynamic_root;      /* Then the last operand has the roots. */
  int operand_count, result_count;
  random_array operands[MAX_OPERANDS], results[MAX_OPERANDS]; /* The results' data is the reference's to fill. */
} random_collective;

/* Its parameters are all operands in order, and its result all results in order. */
typedef struct random_program {
  tutti_grid grid;
  int count;
  random_collective collectives[MAX_COLLECTIVES];
  const char *text;
} random_program;

random_program *make_random_program(GRand *random, tutti_arena *arena, int most_devices);

/* These follow XLA's documentation element by element, and share no code with the planner or the kernels. */
/* The devices in the group of `device`, in rank order. Returns their number. */
int reference_group(const random_collective *collective, tutti_grid grid, int device, int *out_members);
void reference_run(random_collective *collective, tutti_grid grid);

#endif
