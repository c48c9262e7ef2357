/* The baseline for `tutti bench`: an f32 collective under MPI.
 *
 * Usage: mpirun -n 2 mpi_collective OP BATCH_MS BYTES...
 *
 * It prints one JSON object per line, with `bytes`, `time_us` and `wrong`. */
#include <mpi.h>
#include <string.h>

#include "bench/timing.h"

/* In the last two, an all-reduce's output is its next input: either in place, or in two buffers that swap roles. */
typedef enum op { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, IN_PLACE, SWAPPING, OPS } op;
static const char *const op_names[OPS] = {"all-reduce", "all-gather", "reduce-scatter",
                                          "all-to-all", "in-place",   "swapping"};

typedef struct job {
  op op;
  int rank, ranks;
  size_t count; /* The elements in the larger of the input and the output. */
  float *input, *output;
} job;

static void execute(job *job) {
  float *const input = job->input, *const output = job->output;
  const int count = (int)job->count, piece = count / job->ranks;
  switch (job->op) {
    case ALL_GATHER: MPI_Allgather(input, piece, MPI_FLOAT, output, piece, MPI_FLOAT, MPI_COMM_WORLD); break;
    case REDUCE_SCATTER: MPI_Reduce_scatter_block(input, output, piece, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); break;
    case ALL_TO_ALL: MPI_Alltoall(input, piece, MPI_FLOAT, output, piece, MPI_FLOAT, MPI_COMM_WORLD); break;
    case IN_PLACE: MPI_Allreduce(MPI_IN_PLACE, input, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); break;
    default: MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (job->op == SWAPPING) job->input = output, job->output = input;
}

static double time_batch(void *job, long repeat) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double started = MPI_Wtime();
  for (long i = 0; i < repeat; i++) execute(job);
  double mean_us = (MPI_Wtime() - started) * 1e6 / (double)repeat;
  MPI_Allreduce(MPI_IN_PLACE, &mean_us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return mean_us;
}

static void fill(const job *job) {
  for (size_t i = 0; i < job->count; i++) job->input[i] = peer_input(job->rank, i), job->output[i] = -1;
}

static long count_wrong(const job *job) {
  const size_t piece = job->count / (size_t)job->ranks, own = (size_t)job->rank * piece;
  const float *result = job->op >= IN_PLACE ? job->input : job->output;
  long wrong = 0;
  for (size_t i = 0; i < (job->op == REDUCE_SCATTER ? piece : job->count); i++)
    wrong += result[i] != (job->op == ALL_GATHER       ? peer_input((int)(i / piece), i % piece)
                           : job->op == ALL_TO_ALL     ? peer_input((int)(i / piece), own + i % piece)
                           : job->op == REDUCE_SCATTER ? peer_sum(job->ranks, own + i)
                                                       : peer_sum(job->ranks, i));
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  return wrong;
}

static void run_size(job job, size_t bytes, double batch_us) {
  job.count = bytes / sizeof(float);
  job.input = peer_allocate(bytes);
  job.output = peer_allocate(bytes);
  fill(&job);
  const double time_us = peer_measure(time_batch, &job, batch_us);
  if (job.op >= IN_PLACE) fill(&job), execute(&job); /* The sums have overflowed. */
  const long wrong = count_wrong(&job);
  if (job.rank == 0) peer_report(bytes, time_us, wrong);
  free(job.input);
  free(job.output);
}

int main(int count, char **arguments) {
  job job = {0};
  while (job.op < OPS && (count < 4 || strcmp(op_names[job.op], arguments[1]) != 0)) job.op++;
  if (job.op == OPS) {
    fputs("usage: mpi_collective OP BATCH_MS BYTES...\n", stderr);
    return 2;
  }
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
  for (int i = 3; i < count; i++) run_size(job, strtoul(arguments[i], NULL, 10), 1000 * strtod(arguments[2], NULL));
  MPI_Finalize();
  return 0;
}
