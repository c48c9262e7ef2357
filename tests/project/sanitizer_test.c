/* A sanitizer's finding ends a process with a status that no test expects of tutti. */
#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int shared_count;

static gpointer count(G_GNUC_UNUSED gpointer unused) {
  for (int i = 0; i < 1000; i++) shared_count++;
  return NULL;
}

static void race(void) {
  GThread *thread = g_thread_new("other", count, NULL);
  count(NULL);
  g_thread_join(thread);
}

static void overflow_buffer(void) {
  volatile char *volatile bytes = malloc(1);
  bytes[1] = 0;
}

static void overflow_integer(void) {
  shared_count = INT_MAX;
  shared_count++;
}

static const struct finding {
  const char *path, *sanitizer;
  void (*cause)(void);
} findings[] = {{"/thread", "thread", race},
                {"/address", "address", overflow_buffer},
                {"/undefined", "undefined", overflow_integer}};

static void test_status(gconstpointer data) {
  const pid_t child = fork();
  if (child == 0) {
    ((const struct finding *)data)->cause();
    exit(0);
  }
  int status;
  g_assert_cmpint(waitpid(child, &status, 0), ==, child);
  g_assert_cmpint(WEXITSTATUS(status), ==, 99);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(findings); i++)
    if (strstr(TUTTI_SANITIZE, findings[i].sanitizer))
      g_test_add_data_func(findings[i].path, &findings[i], test_status);
  return g_test_run();
}
