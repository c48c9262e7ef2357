/* Times f32 collectives, with one call for each. It is linked once with tutti and once with each MPI, so that both
 * sides have the same loop, buffers, statistics and check.
 *
 * Usage: mpirun -n 2 PROGRAM TRANSPORT BATCH_MS BYTES[,BYTES...] OP/LOOP/MEMORY...
 *
 * MEMORY is private, which is from malloc(), or shared. It prints one JSON object per line, with `bytes`, `time_us` and
 * `wrong`, for each size of each case. */
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "bench/library.h"
#include "bench/timing.h"

typedef enum loop {
  PLAIN,
  TOUCHED,  /* The input is written before each call, and the output is read after it. */
  IN_PLACE, /* Each output is the next input. */
  PROGRAM,  /* A call is one run of a loaded program. */
  OVERLAP,  /* The caller sleeps between start and wait, as long as a plain call takes. The time is what that adds,
             * for each microsecond of a plain call. */
  SLEEP,    /* Only sleeps. */
  LOOPS
} loop;
static const char *const op_names[OPS] = {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"};
static const char *const loop_names[LOOPS] = {"plain", "touched", "in-place", "program", "overlap", "sleep"};

typedef struct job {
  library_call call;
  loop loop;
  int rank, ranks;
  bool is_private;
  size_t inputs, outputs; /* In elements. */
  float offset;           /* Of all inputs from their first values: 0 or 1. */
  uint32_t digest;        /* Of the outputs read. */
  struct timespec sleep;
  double slept_us, awake_us; /* In the last batch: the total, and the slowest rank's mean. */
} job;

static void touch_and_execute(job *job) {
  const float change = job->offset == 0 ? 1 : -1;
  float *input = job->call.input;
  for (size_t i = 0, count = job->inputs; i < count; i++) input[i] += change;
  job->offset += change;
  library_execute(&job->call);
  uint32_t digest = 0;
  for (size_t i = 0; i < job->outputs; i++) {
    uint32_t bits;
    memcpy(&bits, job->call.output + i, sizeof bits);
    digest += bits;
  }
  job->digest += digest;
}

static void overlap(job *job) {
  library_start(&job->call);
  job->slept_us -= peer_now_us();
  nanosleep(&job->sleep, NULL);
  job->slept_us += peer_now_us();
  library_wait();
}

static void execute(job *job) {
  switch (job->loop) {
    case TOUCHED: touch_and_execute(job); break;
    case PROGRAM: library_run(&job->call); break;
    case SLEEP: nanosleep(&job->sleep, NULL); break;
    case OVERLAP: overlap(job); break;
    default: library_execute(&job->call);
  }
}

static double time_batch(void *context, long repeat) {
  job *job = context;
  job->slept_us = library_max(0); /* As a barrier. */
  const double started_us = peer_now_us();
  for (long i = 0; i < repeat; i++) execute(job);
  const double total_us = peer_now_us() - started_us;
  job->awake_us = library_max((total_us - job->slept_us) / (double)repeat);
  return library_max(total_us / (double)repeat);
}

static void fill(const job *job) {
  for (size_t i = 0; i < job->outputs; i++) job->call.output[i] = -1;
  for (size_t i = 0; i < job->inputs; i++) job->call.input[i] = peer_input(job->rank, i);
}

static long count_wrong(const job *job) {
  const library_op op = job->call.op;
  const bool sums = op == ALL_REDUCE || op == REDUCE_SCATTER;
  const size_t length = sums ? job->outputs : (size_t)job->call.piece;
  const size_t first = op == REDUCE_SCATTER || op == ALL_TO_ALL ? (size_t)job->rank * length : 0;
  long wrong = 0;
  for (int source = 0; source < (sums ? 1 : job->ranks); source++) {
    float wanted[PEER_PERIOD];
    for (size_t i = 0; i < PEER_PERIOD; i++)
      wanted[i] = sums ? peer_sum(job->ranks, first + i) + job->offset * (float)job->ranks
                       : peer_input(source, first + i) + job->offset;
    for (size_t i = 0; i < length; i++)
      wrong += job->call.output[(size_t)source * length + i] != wanted[i % PEER_PERIOD];
  }
  return lround(library_max((double)wrong));
}

static double measure_overlap(job job, double batch_us) {
  job.loop = PLAIN;
  const long plain_ns = lround(1000 * peer_measure(time_batch, &job, batch_us));
  job.sleep = (struct timespec){plain_ns / 1000000000, plain_ns % 1000000000};
  job.loop = SLEEP;
  const double sleep_us = peer_measure(time_batch, &job, batch_us);
  fill(&job);
  job.loop = OVERLAP;
  /* An idle core can be slow to wake, so the difference alone may miss time that was spent in the calls. */
  const double added_us = peer_measure(time_batch, &job, batch_us) - sleep_us;
  return fmax(added_us, job.awake_us) * 1000 / (double)plain_ns;
}

static float *allocate(const job *job, size_t count) {
  float *memory = job->is_private ? malloc(count * sizeof(float)) : library_allocate(count * sizeof(float));
  if (memory) return memory;
  perror("cannot allocate a buffer");
  exit(1);
}

static void run_size(job job, size_t bytes, double batch_us) {
  library_call *call = &job.call;
  call->count = (int)(bytes / sizeof(float));
  call->piece = call->count / job.ranks;
  job.inputs = (size_t)(call->op == ALL_GATHER ? call->piece : call->count);
  job.outputs = (size_t)(call->op == REDUCE_SCATTER ? call->piece : call->count);
  call->input = allocate(&job, job.inputs);
  call->output = job.loop == IN_PLACE ? call->input : allocate(&job, job.outputs);
  fill(&job);
  if (job.loop == PROGRAM) library_load(call);
  const double time_us =
      job.loop == OVERLAP ? measure_overlap(job, batch_us) : peer_measure(time_batch, &job, batch_us);
  if (job.loop == IN_PLACE) fill(&job), execute(&job); /* The sums have overflowed. */
  const long wrong = count_wrong(&job);
  if (job.rank == 0) peer_report(bytes, time_us, wrong);
  if (job.loop != IN_PLACE) (job.is_private ? free : library_free)(call->output);
  (job.is_private ? free : library_free)(call->input);
}

static bool read_case(const char *text, job *job) {
  for (job->call.op = ALL_REDUCE; job->call.op < OPS; job->call.op++)
    for (job->loop = PLAIN; job->loop <= (job->call.op == ALL_REDUCE ? OVERLAP : TOUCHED); job->loop++)
      for (int is_private = 0; is_private < 2; is_private++) {
        char name[64];
        snprintf(name, sizeof name, "%s/%s/%s", op_names[job->call.op], loop_names[job->loop],
                 is_private ? "private" : "shared");
        job->is_private = is_private;
        if (strcmp(name, text) == 0) return true;
      }
  return false;
}

int main(int count, char **arguments) {
  enum { TRANSPORT = 1, BATCH_MS, SIZES, CASES };
  job job = {0};
  bool is_valid = count > CASES;
  for (int i = CASES; i < count; i++) is_valid &= read_case(arguments[i], &job);
  if (!is_valid) {
    fprintf(stderr, "usage: %s TRANSPORT BATCH_MS BYTES[,BYTES...] OP/LOOP/MEMORY...\n", arguments[0]);
    return 2;
  }
  library_open(arguments[TRANSPORT], &job.rank, &job.ranks);
  for (int i = CASES; i < count && read_case(arguments[i], &job); i++) {
    /* By default a sleep may last 50 us longer, which would hide more than was asked. */
    prctl(PR_SET_TIMERSLACK, job.loop == OVERLAP);
    for (char *size = arguments[SIZES]; *size; size += *size != 0)
      run_size(job, strtoul(size, &size, 10), 1000 * strtod(arguments[BATCH_MS], NULL));
  }
  library_close();
  return 0;
}
