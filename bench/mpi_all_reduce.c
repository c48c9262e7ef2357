/* The peer of `tutti bench all-reduce`: MPI_Allreduce of f32, timed the same way.
 *
 *     mpirun -n 2 mpi_all_reduce BATCH_MS BYTES...
 *
 * It prints a JSON object a line, with `bytes`, `time_us` and `wrong`. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { BATCHES = 5, HUGE_PAGE = 2 << 20, PERIOD = 1021 };

/* Aligned and on huge pages, as tutti's own buffers are. */
static float *allocate(size_t bytes) {
  const size_t rounded = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  float *memory = aligned_alloc(HUGE_PAGE, rounded);
  if (!memory) {
    perror("mpi_all_reduce");
    exit(1);
  }
  if (bytes >= HUGE_PAGE) madvise(memory, rounded, MADV_HUGEPAGE);
  return memory;
}

/* The slowest rank's mean, in microseconds. */
static double time_batch(const float *input, float *output, int count, long repeat) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double started = MPI_Wtime();
  for (long i = 0; i < repeat; i++) MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  double mean_us = (MPI_Wtime() - started) * 1e6 / (double)repeat;
  MPI_Allreduce(MPI_IN_PLACE, &mean_us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return mean_us;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double measure(const float *input, float *output, int count, double batch_us) {
  double times[BATCHES], each_us;
  time_batch(input, output, count, 1);
  for (long repeat = 1;; repeat *= 4) {
    each_us = time_batch(input, output, count, repeat);
    if (each_us * (double)repeat >= batch_us / 4) break;
  }
  for (int batch = 0; batch < BATCHES; batch++)
    times[batch] = time_batch(input, output, count, lround(fmax(batch_us / each_us, 1)));
  qsort(times, BATCHES, sizeof *times, ascending);
  return times[BATCHES / 2];
}

static void run_size(size_t bytes, double batch_us, int rank, int ranks) {
  const int count = (int)(bytes / sizeof(float)), rank_sum = ranks * (ranks - 1) / 2;
  float *input = allocate(bytes), *output = allocate(bytes);
  for (int i = 0; i < count; i++) input[i] = (float)(i % PERIOD + rank), output[i] = -1;
  const double time_us = measure(input, output, count, batch_us);
  long wrong = 0;
  for (int i = 0; i < count; i++) wrong += output[i] != (float)(ranks * (i % PERIOD) + rank_sum);
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("{\"bytes\": %zu, \"time_us\": %.6f, \"wrong\": %ld}\n", bytes, time_us, wrong);
  free(input);
  free(output);
}

int main(int count, char **arguments) {
  int rank, ranks;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int i = 2; i < count; i++)
    run_size(strtoul(arguments[i], NULL, 10), 1000 * strtod(arguments[1], NULL), rank, ranks);
  MPI_Finalize();
  return 0;
}
