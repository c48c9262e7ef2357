/* The proxy thread's progress loop. */
#include "runtime/gpu/proxy.h"

#include <math.h>
#include <sched.h>

#include "runtime/util/lock.h"
#include "runtime/util/thread_pool.h"
#include "runtime/util/wait.h"

enum { IDLE_US = 20000 };

typedef struct proxy_op {
  tutti_gpu_proxy_op *run;
  void *context;
} proxy_op;

struct tutti_gpu_proxy {
  pthread_mutex_t lock; /* The thread holds it during each pass. */
  pthread_cond_t woken;
  atomic_int waiters; /* For the lock. The thread lets them go first. */
  atomic_bool may_sleep;
  bool must_stop;
  GArray *ops;
  tutti_workers *thread;
};

tutti_gpu_proxy *tutti_gpu_proxy_create(void) {
  tutti_gpu_proxy *proxy = g_new0(tutti_gpu_proxy, 1);
  tutti_cond_init_monotonic(&proxy->woken);
  pthread_mutex_init(&proxy->lock, NULL);
  proxy->ops = g_array_new(FALSE, FALSE, sizeof(proxy_op));
  return proxy;
}

void tutti_gpu_proxy_pause(tutti_gpu_proxy *proxy) {
  proxy->waiters++;
  pthread_mutex_lock(&proxy->lock);
  proxy->waiters--;
}

void tutti_gpu_proxy_resume(tutti_gpu_proxy *proxy) { pthread_mutex_unlock(&proxy->lock); }

static void signal_thread(tutti_gpu_proxy *proxy, bool must_stop) {
  tutti_gpu_proxy_pause(proxy);
  proxy->must_stop = must_stop;
  pthread_cond_signal(&proxy->woken);
  tutti_gpu_proxy_resume(proxy);
}

void tutti_gpu_proxy_wake(tutti_gpu_proxy *proxy) {
  if (atomic_exchange(&proxy->may_sleep, false)) signal_thread(proxy, false);
}

static void sleep_until_woken(tutti_gpu_proxy *proxy) {
  if (proxy->ops->len)
    tutti_cond_wait_until(&proxy->woken, &proxy->lock, g_get_monotonic_time() + IDLE_US);
  else
    pthread_cond_wait(&proxy->woken, &proxy->lock);
}

/* It sleeps only after an idle pass that began with `may_sleep` set, so it misses no wake-up. */
static void progress_loop(void *context, G_GNUC_UNUSED int worker) {
  static const tutti_wait_limits endless = {.timeout_seconds = INFINITY, .is_oversubscribed = true};
  tutti_gpu_proxy *proxy = context;
  tutti_wait wait = {0};
  pthread_mutex_lock(&proxy->lock);
  while (!proxy->must_stop) {
    const bool may_sleep = proxy->may_sleep;
    tutti_gpu_proxy_pass pass = {false, false};
    for (guint i = 0; i < proxy->ops->len; i++) {
      const proxy_op *each = &g_array_index(proxy->ops, proxy_op, i);
      each->run(each->context, &pass);
    }
    if (pass.has_moved || !pass.is_busy) wait = (tutti_wait){0};
    if (!pass.has_moved && !pass.is_busy) {
      if (atomic_exchange(&proxy->may_sleep, true) && may_sleep) sleep_until_woken(proxy);
      continue;
    }
    proxy->may_sleep = false;
    pthread_mutex_unlock(&proxy->lock);
    if (!pass.has_moved) tutti_error_free(tutti_wait_more(&wait, &endless));
    while (proxy->waiters) sched_yield();
    pthread_mutex_lock(&proxy->lock);
  }
  pthread_mutex_unlock(&proxy->lock);
}

tutti_error *tutti_gpu_proxy_add(tutti_gpu_proxy *proxy, tutti_gpu_proxy_op *op, void *context) {
  tutti_gpu_proxy_pause(proxy);
  const bool is_first = !proxy->thread;
  tutti_error *error = is_first ? tutti_workers_create(1, &proxy->thread) : NULL;
  if (!error && is_first) tutti_workers_post(proxy->thread, progress_loop, proxy);
  if (!error) g_array_append_vals(proxy->ops, &(proxy_op){op, context}, 1);
  pthread_cond_signal(&proxy->woken);
  tutti_gpu_proxy_resume(proxy);
  return tutti_within(error, "the proxy");
}

void tutti_gpu_proxy_remove(tutti_gpu_proxy *proxy, const void *context) {
  tutti_gpu_proxy_pause(proxy);
  for (guint i = 0; i < proxy->ops->len; i++)
    if (g_array_index(proxy->ops, proxy_op, i).context == context) g_array_remove_index(proxy->ops, i);
  tutti_gpu_proxy_resume(proxy);
}

void tutti_gpu_proxy_free(tutti_gpu_proxy *proxy) {
  signal_thread(proxy, true);
  if (proxy->thread) tutti_workers_await(proxy->thread);
  tutti_workers_free(proxy->thread);
  g_array_unref(proxy->ops);
  pthread_cond_destroy(&proxy->woken);
  pthread_mutex_destroy(&proxy->lock);
  g_free(proxy);
}
