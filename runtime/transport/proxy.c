#include "runtime/transport/proxy.h"

#include <math.h>

#include "runtime/util/thread_pool.h"

typedef struct duty {
  tutti_errand *errand;
  void *context;
} duty;

struct tutti_proxy {
  tutti_wait_limits *limits;
  tutti_wait_limits patience; /* Others keep the deadlines. Aborting this ends the rounds. */
  GArray *duties;
  tutti_workers *thread;
  tutti_error *error;
};

tutti_proxy *tutti_proxy_create(tutti_wait_limits *limits) {
  tutti_proxy *proxy = g_new(tutti_proxy, 1);
  *proxy = (tutti_proxy){
      limits, {.timeout_seconds = INFINITY, .is_crowded = true}, .duties = g_array_new(FALSE, FALSE, sizeof(duty))};
  return proxy;
}

void tutti_proxy_free(tutti_proxy *proxy) {
  tutti_workers_free(proxy->thread);
  g_array_unref(proxy->duties);
  g_free(proxy);
}

tutti_error *tutti_proxy_add(tutti_proxy *proxy, tutti_errand *errand, void *context) {
  for (guint i = 0; i < proxy->duties->len; i++)
    if (g_array_index(proxy->duties, duty, i).context == context) return NULL;
  if (!proxy->thread) TUTTI_TRY(tutti_within(tutti_workers_create(1, &proxy->thread), "the proxy"));
  g_array_append_vals(proxy->duties, &(duty){errand, context}, 1);
  return NULL;
}

static void make_rounds(void *context, G_GNUC_UNUSED int worker) {
  tutti_proxy *proxy = context;
  for (tutti_wait wait = {0}; !atomic_load(&proxy->patience.aborted) && !atomic_load(&proxy->limits->aborted);) {
    bool moved = false;
    for (const duty *each = (duty *)proxy->duties->data;
         each < (duty *)proxy->duties->data + proxy->duties->len && !proxy->error; each++)
      proxy->error = each->errand(each->context, &moved);
    if (proxy->error) atomic_store(&proxy->limits->aborted, true);
    if (moved)
      tutti_wait_restart(&wait);
    else
      tutti_error_free(tutti_wait_more(&wait, &proxy->patience));
  }
}

void tutti_proxy_begin(tutti_proxy *proxy) {
  atomic_store(&proxy->patience.aborted, false);
  if (proxy->thread) tutti_workers_post(proxy->thread, make_rounds, proxy);
}

tutti_error *tutti_proxy_end(tutti_proxy *proxy) {
  atomic_store(&proxy->patience.aborted, true);
  if (proxy->thread) tutti_workers_await(proxy->thread);
  return g_steal_pointer(&proxy->error);
}
