/* Emulates a GPU stream with a queue of commands, which several streams may share. */
#include "runtime/gpu/drivers/simt_stream.h"

#include <string.h>

#include "base/float_mode.h"
#include "runtime/util/lock.h"

/* A completion counter that threads can wait for. Each has its own lock, so that only events order the streams, and the
 * thread sanitizer detects a missing event. */
typedef struct progress {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  uint64_t enqueued, done;
  int failure; /* An errno. */
} progress;

struct tutti_simt_event {
  progress records;
  int references; /* Its owner, and each command that names it. */
};

typedef struct command {
  enum { LAUNCH, COPY, RECORD, AWAIT, CALL, STOP } kind;
  tutti_simt_stream *stream;
  void (*function)(void *context); /* Takes `to`. */
  tutti_simt_grid grid;
  tutti_gpu_launch launch;
  void *to;
  const void *from;
  size_t bytes;
  tutti_simt_event *event; /* A reference. */
  uint64_t record;
} command;

struct tutti_simt_queue {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  GQueue commands;
  pthread_t thread;
};

struct tutti_simt_stream {
  progress commands;
  tutti_simt_queue *queue;
  bool owns_queue;
  int failure; /* Since the last record. Only the queue's thread uses it. */
};

static void init_progress(progress *progress) {
  pthread_mutex_init(&progress->lock, NULL);
  pthread_cond_init(&progress->changed, NULL);
}

static void clear_progress(progress *progress) {
  pthread_mutex_destroy(&progress->lock);
  pthread_cond_destroy(&progress->changed);
}

/* The caller holds the lock. */
static void complete(progress *progress, uint64_t count, int failure) {
  progress->done = MAX(progress->done, count);
  progress->failure = failure;
  pthread_cond_broadcast(&progress->changed);
}

static void wait_for(progress *progress, uint64_t count) {
  TUTTI_LOCK(&progress->lock);
  while (progress->done < count) pthread_cond_wait(&progress->changed, &progress->lock);
}

/* A failure is reported once, so that a later plan with fewer threads can still run. */
static tutti_error *is_done(progress *progress, bool *out_is_done) {
  pthread_mutex_lock(&progress->lock);
  *out_is_done = progress->done == progress->enqueued;
  const int failure = progress->failure;
  progress->failure = 0;
  pthread_mutex_unlock(&progress->lock);
  return failure ? tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot start a CPU thread for each GPU thread: %s",
                              g_strerror(failure))
                 : NULL;
}

static command *next_command(tutti_simt_queue *queue) {
  TUTTI_LOCK(&queue->lock);
  while (!queue->commands.length) pthread_cond_wait(&queue->changed, &queue->lock);
  return g_queue_pop_head(&queue->commands);
}

static void run_command(const command *next, tutti_simt_pool *pool) {
  tutti_simt_stream *stream = next->stream;
  if (next->kind == LAUNCH && !stream->failure) stream->failure = tutti_simt_run(pool, next->grid, &next->launch);
  if (next->kind == COPY && next->from) memcpy(next->to, next->from, next->bytes);
  if (next->kind == COPY && !next->from) memset(next->to, 0, next->bytes);
  if (next->kind == CALL) next->function(next->to);
  if (next->kind == AWAIT) wait_for(&next->event->records, next->record);
  /* Under the stream's lock, so that whoever sees the event complete also sees the stream past it. */
  pthread_mutex_lock(&stream->commands.lock);
  if (next->kind == RECORD) {
    pthread_mutex_lock(&next->event->records.lock);
    complete(&next->event->records, next->record, stream->failure);
    pthread_mutex_unlock(&next->event->records.lock);
    stream->failure = 0;
  }
  if (next->event) tutti_simt_event_free(next->event);
  complete(&stream->commands, stream->commands.done + 1, stream->failure);
  pthread_mutex_unlock(&stream->commands.lock);
}

static void *run_queue(void *queue) {
  tutti_reset_float_mode(); /* The pool's threads inherit it. */
  tutti_simt_pool *pool = tutti_simt_pool_create();
  for (;;) {
    g_autofree command *next = next_command(queue);
    if (next->kind == STOP) break;
    run_command(next, pool);
  }
  tutti_simt_pool_free(pool);
  return NULL;
}

static void push(tutti_simt_queue *queue, command next) {
  TUTTI_LOCK(&queue->lock);
  g_queue_push_tail(&queue->commands, g_memdup2(&next, sizeof next));
  pthread_cond_signal(&queue->changed);
}

static uint64_t count_commands(tutti_simt_stream *stream, int more) {
  TUTTI_LOCK(&stream->commands.lock);
  return stream->commands.enqueued += (uint64_t)more;
}

static void enqueue(tutti_simt_stream *stream, command next) {
  count_commands(stream, 1);
  next.stream = stream;
  push(stream->queue, next);
}

static void enqueue_event(tutti_simt_stream *stream, tutti_simt_event *event, bool records) {
  pthread_mutex_lock(&event->records.lock);
  const uint64_t record = event->records.enqueued += records;
  event->references++;
  pthread_mutex_unlock(&event->records.lock);
  enqueue(stream, (command){records ? RECORD : AWAIT, .event = event, .record = record});
}

tutti_error *tutti_simt_queue_create(tutti_simt_queue **out_queue) {
  g_autofree tutti_simt_queue *queue = g_new0(tutti_simt_queue, 1);
  pthread_mutex_init(&queue->lock, NULL);
  pthread_cond_init(&queue->changed, NULL);
  const int failure = pthread_create(&queue->thread, NULL, run_queue, queue);
  if (failure)
    return tutti_assume_error(
        tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot start a thread for a stream: %s", g_strerror(failure)));
  *out_queue = g_steal_pointer(&queue);
  return NULL;
}

void tutti_simt_queue_free(tutti_simt_queue *queue) {
  push(queue, (command){.kind = STOP});
  pthread_join(queue->thread, NULL);
  pthread_mutex_destroy(&queue->lock);
  pthread_cond_destroy(&queue->changed);
  g_free(queue);
}

tutti_simt_stream *tutti_simt_stream_on(tutti_simt_queue *queue) {
  tutti_simt_stream *stream = g_new0(tutti_simt_stream, 1);
  init_progress(&stream->commands);
  stream->queue = queue;
  return stream;
}

tutti_error *tutti_simt_stream_create(tutti_simt_stream **out_stream) {
  tutti_simt_queue *queue;
  *out_stream = NULL;
  TUTTI_TRY(tutti_simt_queue_create(&queue));
  *out_stream = tutti_simt_stream_on(queue);
  (*out_stream)->owns_queue = true;
  return NULL;
}

void tutti_simt_stream_call(tutti_simt_stream *stream, void (*function)(void *context), void *context) {
  enqueue(stream, (command){CALL, .function = function, .to = context});
}

void tutti_simt_stream_synchronize(tutti_simt_stream *stream) {
  wait_for(&stream->commands, count_commands(stream, 0));
}

void tutti_simt_stream_free(tutti_simt_stream *stream) {
  if (!stream) return;
  tutti_simt_stream_synchronize(stream);
  if (stream->owns_queue) tutti_simt_queue_free(stream->queue);
  clear_progress(&stream->commands);
  g_free(stream);
}

tutti_simt_event *tutti_simt_event_create(void) {
  tutti_simt_event *event = g_new0(tutti_simt_event, 1);
  init_progress(&event->records);
  event->references = 1;
  return event;
}

void tutti_simt_event_free(tutti_simt_event *event) {
  pthread_mutex_lock(&event->records.lock);
  const int left = --event->references;
  pthread_mutex_unlock(&event->records.lock);
  if (left) return;
  clear_progress(&event->records);
  g_free(event);
}

void tutti_simt_launch(tutti_simt_stream *stream, tutti_simt_grid grid, const tutti_gpu_launch *launch) {
  enqueue(stream, (command){LAUNCH, .grid = grid, .launch = *launch});
}

void tutti_simt_copy(tutti_simt_stream *stream, void *to, const void *from, int64_t bytes) {
  enqueue(stream, (command){COPY, .to = to, .from = from, .bytes = (size_t)bytes});
}

void tutti_simt_record(tutti_simt_stream *stream, tutti_simt_event *event) { enqueue_event(stream, event, true); }
void tutti_simt_await(tutti_simt_stream *stream, tutti_simt_event *event) { enqueue_event(stream, event, false); }

tutti_error *tutti_simt_stream_is_done(tutti_simt_stream *stream, bool *out_is_done) {
  return is_done(&stream->commands, out_is_done);
}
tutti_error *tutti_simt_event_is_done(tutti_simt_event *event, bool *out_is_done) {
  return is_done(&event->records, out_is_done);
}
