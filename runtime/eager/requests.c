/* Starts calls, alone or in groups, and waits for them. */
#include "runtime/eager/comm.h"

static inline bool is_broken(const tutti_comm *comm) {
  return atomic_load_explicit(&comm->clique->limits.aborted, memory_order_relaxed) ||
         tutti_job_is_inherited(comm->clique->runtime->job);
}

static inline tutti_error *poll_request(tutti_request *request, tutti_poll *out_poll) {
  tutti_comm *comm = request->comm;
  if (atomic_load_explicit(&comm->is_cancelled, memory_order_relaxed)) return tutti_comm_fail(comm, NULL);
  if (is_broken(comm)) TUTTI_TRY(tutti_check_not_inherited(comm->clique->runtime->job));
  *out_poll = (tutti_poll){0};
  tutti_error *error = request->plane->ops->poll(request->plane->endpoint, request->ticket, out_poll);
  if (error || (!out_poll->is_done && is_broken(comm))) return tutti_comm_fail(comm, error);
  if (out_poll->has_progressed) tutti_wait_restart(&request->wait);
  request->wait.bell = out_poll->bell;
  return NULL;
}

static tutti_error *leave(tutti_comm *comm, const tutti_comm_plane *plane) {
  tutti_error *error = plane->ops->leave ? plane->ops->leave(plane->endpoint) : NULL;
  return error ? tutti_comm_fail(comm, error) : NULL;
}

static inline tutti_error *wait_for(tutti_request *request) {
  for (tutti_poll poll = {0};;) {
    TUTTI_TRY(poll_request(request, &poll));
    if (poll.is_done) return poll.must_leave ? leave(request->comm, request->plane) : NULL;
    if (poll.has_progressed || tutti_wait_spin(&request->wait, &request->comm->clique->limits)) continue;
    tutti_check_stall(request);
    tutti_wait_pause(&request->wait);
  }
}

static tutti_request *keep_request(const tutti_request *request) {
  tutti_comm *comm = request->comm;
  pthread_mutex_lock(&comm->lock);
  tutti_request *kept = comm->spare_requests ? comm->spare_requests : tutti_arena_new(comm->arena, tutti_request, 1);
  comm->spare_requests = kept->next_spare;
  pthread_mutex_unlock(&comm->lock);
  *kept = *request;
  return kept;
}

static void release_request(tutti_request *request) {
  tutti_comm *comm = request->comm;
  TUTTI_LOCK(&comm->lock);
  request->next_spare = comm->spare_requests;
  comm->spare_requests = request;
}

/* Returns the last collective, or NULL. */
static inline const tutti_comm_call *number_collectives(const tutti_comm *comm, tutti_comm_call *calls, int count) {
  const tutti_comm_call *last = NULL;
  uint64_t seq_num = atomic_load_explicit(&comm->status->words[TUTTI_LAST_CALL], memory_order_relaxed);
  for (tutti_comm_call *call = calls; call < calls + count; call++) {
    if (call->kind >= TUTTI_CALL_SEND) continue;
    call->summary.seq_num = ++seq_num;
    call->signature =
        tutti_hash_int(tutti_hash_int(tutti_hash_int(0, call->summary.what), seq_num), (uint64_t)call->summary.count);
    /* These tags are below TUTTI_ANY_TAG, and match only those of the same collective. */
    for (int i = 0; i < call->transfer_count; i++)
      ((tutti_comm_call *)call->transfers)[i].tag = -2 - (int64_t)(call->signature >> 2);
    last = call;
  }
  return last;
}

tutti_error *tutti_comm_start(tutti_comm *comm, int plane, tutti_comm_call *calls, int count, void *stream,
                              tutti_request **out_request) {
  if (is_broken(comm)) return tutti_comm_fail(comm, NULL);
  const tutti_comm_call *last = number_collectives(comm, calls, count);
  tutti_request request = {comm, &comm->planes[plane], .ticket = NULL};
  tutti_error *error = request.plane->ops->enqueue(request.plane->endpoint, calls, count, stream,
                                                   stream && !out_request ? NULL : &request.ticket);
  if (error) return tutti_error_code(error) == TUTTI_ERROR_UNSUPPORTED ? error : tutti_comm_fail(comm, error);
  if (last) tutti_publish_call(&comm->status->words[TUTTI_LAST_CALL], &last->summary);
  if (!request.ticket && !stream) return NULL;
  if (!out_request && !stream) return wait_for(&request);
  TUTTI_TRY(leave(comm, request.plane));
  if (request.ticket) *out_request = keep_request(&request);
  return NULL;
}

tutti_error *tutti_comm_agree_on_host(void *context, const tutti_comm_call *call) {
  tutti_comm *comm = context;
  const tutti_comm_call barrier = {TUTTI_CALL_BARRIER, .signature = call->signature, .summary = call->summary};
  tutti_request request = {comm, &comm->planes[TUTTI_HOST_PLANE], .ticket = NULL};
  tutti_publish_call(&comm->status->words[TUTTI_LAST_CALL], &call->summary);
  TUTTI_TRY(request.plane->ops->enqueue(request.plane->endpoint, &barrier, 1, NULL, &request.ticket));
  return request.ticket ? wait_for(&request) : NULL;
}

tutti_error *tutti_request_wait(tutti_request *request) {
  if (!request) return NULL;
  tutti_wait_restart(&request->wait);
  tutti_error *error = wait_for(request);
  release_request(request);
  return error;
}

static tutti_error *test_request(tutti_request *request, bool *out_is_done) {
  tutti_poll poll;
  TUTTI_TRY(poll_request(request, &poll));
  if (!poll.is_done) {
    tutti_wait_skip_spin(&request->wait);
    tutti_check_stall(request);
  }
  *out_is_done = poll.is_done;
  return poll.must_leave ? leave(request->comm, request->plane) : NULL;
}

tutti_error *tutti_request_test(tutti_request *request, bool *out_is_done) {
  tutti_error *error = request ? test_request(request, out_is_done) : NULL;
  if (error || !request) *out_is_done = true;
  if (request && *out_is_done) release_request(request);
  return error;
}

static tutti_error *wait_until(tutti_request *request, int64_t deadline_us, bool *out_is_done) {
  for (tutti_poll poll;;) {
    TUTTI_TRY(poll_request(request, &poll));
    *out_is_done = poll.is_done;
    if (poll.is_done) return poll.must_leave ? leave(request->comm, request->plane) : NULL;
    if (!poll.has_progressed) {
      if (tutti_wait_spin(&request->wait, &request->comm->clique->limits)) continue;
      tutti_check_stall(request);
    }
    if (g_get_monotonic_time() >= deadline_us) return leave(request->comm, request->plane);
    if (!poll.has_progressed) tutti_wait_pause(&request->wait);
  }
}

tutti_error *tutti_request_wait_for(tutti_request *request, double seconds, bool *out_is_done) {
  *out_is_done = true;
  if (!request) return NULL;
  const int64_t now_us = g_get_monotonic_time();
  /* The progress thread may have advanced the call since the last wait. */
  if (now_us - request->returned_us > G_USEC_PER_SEC) tutti_wait_restart(&request->wait);
  tutti_error *error =
      seconds > 0 ? wait_until(request, tutti_deadline_us(seconds), out_is_done) : test_request(request, out_is_done);
  if (error) *out_is_done = true;
  if (*out_is_done)
    release_request(request);
  else
    request->returned_us = g_get_monotonic_time();
  return error;
}

tutti_error *tutti_comm_synchronize(tutti_comm *comm) {
  return is_broken(comm) ? tutti_comm_fail(comm, NULL) : wait_for(&(tutti_request){comm, comm->planes, .ticket = NULL});
}

tutti_error *tutti_comm_check(tutti_comm *comm) {
  return is_broken(comm) ? tutti_comm_fail(comm, NULL)
                         : test_request(&(tutti_request){comm, comm->planes, .ticket = NULL}, &(bool){0});
}

/* A connection may still owe its peer a credit for a call that is complete. */
bool tutti_comm_drain(tutti_comm *comm) {
  enum { POLLS = 100, PAUSE_US = 200 };
  tutti_poll poll = {0};
  for (int i = 0; i < POLLS && !poll.is_done; i++) {
    if (i) g_usleep(PAUSE_US);
    g_autoptr(tutti_error) error = poll_request(&(tutti_request){comm, comm->planes, .ticket = NULL}, &poll);
    if (error) return false;
    if (!poll.is_only_sending) continue;
    error = tutti_comm_synchronize(comm);
    return !error;
  }
  return poll.is_done;
}

typedef struct group {
  pthread_t thread;
  int depth; /* 0 if it is spare. */
  GArray *calls;
  tutti_error *error;
} group;

static void clear_call(void *call) { g_free((void *)((tutti_comm_call *)call)->transfers); }

void tutti_comm_group_free(void *data) {
  g_array_unref(((group *)data)->calls);
  tutti_error_free(((group *)data)->error);
  g_free(data);
}

/* The caller holds the lock. Returns this thread's group, or else a spare one or NULL. */
static group *find_group(const tutti_comm *comm) {
  group *spare = NULL;
  for (guint i = 0; i < comm->groups->len; i++) {
    group *each = comm->groups->pdata[i];
    if (each->depth && pthread_equal(each->thread, pthread_self())) return each;
    if (!each->depth) spare = each;
  }
  return spare;
}

static group *open_group(tutti_comm *comm) {
  TUTTI_LOCK(&comm->lock);
  group *found = find_group(comm);
  if (found && !found->depth) found = NULL;
  return found;
}

void tutti_comm_group_start(tutti_comm *comm) {
  TUTTI_LOCK(&comm->lock);
  group *own = find_group(comm);
  if (!own) {
    g_ptr_array_add(comm->groups, own = g_new0(group, 1));
    own->calls = g_array_new(FALSE, FALSE, sizeof(tutti_comm_call));
    g_array_set_clear_func(own->calls, clear_call);
  }
  own->thread = pthread_self();
  own->depth++;
  atomic_fetch_add(&comm->open_groups, 1);
}

tutti_error *tutti_comm_group_end(tutti_comm *comm, void *stream, tutti_request **out_request) {
  group *own = open_group(comm);
  if (out_request) *out_request = NULL;
  if (!own) return tutti_invalid("this thread has started no group on the communicator");
  tutti_error *error = NULL;
  if (own->depth == 1) {
    error = tutti_within(g_steal_pointer(&own->error), "a call of the group");
    if (!error && own->calls->len)
      error = tutti_comm_start(comm, TUTTI_DATA_PLANE, (tutti_comm_call *)own->calls->data, (int)own->calls->len,
                               stream, out_request);
    g_array_set_size(own->calls, 0);
  }
  TUTTI_LOCK(&comm->lock);
  own->depth--;
  atomic_fetch_sub(&comm->open_groups, 1);
  return error;
}

bool tutti_comm_is_in_group(tutti_comm *comm) { return open_group(comm) != NULL; }

tutti_error *tutti_comm_submit(tutti_comm *comm, tutti_comm_call *call, tutti_error *error, void *stream,
                               tutti_request **out_request) {
  group *own = atomic_load_explicit(&comm->open_groups, memory_order_relaxed) ? open_group(comm) : NULL;
  if (out_request) *out_request = NULL;
  if (error) error = tutti_within(error, tutti_comm_function_name((uint8_t)call->summary.what));
  if (!own) return error ? error : tutti_comm_start(comm, TUTTI_DATA_PLANE, call, 1, stream, out_request);
  if (!own->error) own->error = tutti_error_copy(error);
  if (error) return error;
  tutti_comm_call kept = *call;
  kept.transfers = g_memdup2(call->transfers, (size_t)call->transfer_count * sizeof *call);
  g_array_append_val(own->calls, kept);
  return NULL;
}
