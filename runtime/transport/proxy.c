/* The proxy thread's progress loop. */
#include "runtime/transport/proxy.h"

#include <math.h>

#include "runtime/util/thread_pool.h"

typedef struct proxy_op {
  tutti_proxy_progress_fn *progress;
  void *context;
} proxy_op;

struct tutti_proxy {
  tutti_wait_limits *limits;
  tutti_wait_limits idle_limits; /* It has no timeout, since the devices keep those. Aborting it stops the loop. */
  GArray *ops;
  tutti_workers *thread;
  tutti_error *error;
};

tutti_proxy *tutti_proxy_create(tutti_wait_limits *limits) {
  tutti_proxy *proxy = g_new(tutti_proxy, 1);
  *proxy = (tutti_proxy){limits,
                         {.timeout_seconds = INFINITY, .is_oversubscribed = true},
                         .ops = g_array_new(FALSE, FALSE, sizeof(proxy_op))};
  return proxy;
}

void tutti_proxy_free(tutti_proxy *proxy) {
  tutti_workers_free(proxy->thread);
  g_array_unref(proxy->ops);
  g_free(proxy);
}

tutti_error *tutti_proxy_add(tutti_proxy *proxy, tutti_proxy_progress_fn *progress, void *context) {
  for (guint i = 0; i < proxy->ops->len; i++)
    if (g_array_index(proxy->ops, proxy_op, i).context == context) return NULL;
  if (!proxy->thread) TUTTI_TRY(tutti_within(tutti_workers_create(1, &proxy->thread), "the proxy"));
  g_array_append_vals(proxy->ops, &(proxy_op){progress, context}, 1);
  return NULL;
}

static void progress_loop(void *context, G_GNUC_UNUSED int worker) {
  tutti_proxy *proxy = context;
  for (tutti_wait wait = {0}; !atomic_load(&proxy->idle_limits.aborted) && !atomic_load(&proxy->limits->aborted);) {
    bool moved = false;
    for (const proxy_op *each = (proxy_op *)proxy->ops->data;
         each < (proxy_op *)proxy->ops->data + proxy->ops->len && !proxy->error; each++)
      proxy->error = each->progress(each->context, &moved);
    if (proxy->error) atomic_store(&proxy->limits->aborted, true);
    if (moved)
      tutti_wait_restart(&wait);
    else
      tutti_error_free(tutti_wait_more(&wait, &proxy->idle_limits));
  }
}

void tutti_proxy_begin(tutti_proxy *proxy) {
  atomic_store(&proxy->idle_limits.aborted, false);
  if (proxy->thread) tutti_workers_post(proxy->thread, progress_loop, proxy);
}

tutti_error *tutti_proxy_end(tutti_proxy *proxy) {
  atomic_store(&proxy->idle_limits.aborted, true);
  if (proxy->thread) tutti_workers_await(proxy->thread);
  return g_steal_pointer(&proxy->error);
}
