#include "tools/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const struct {
  int number;
  const char *name;
} signals[] = {{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGTERM, "SIGTERM"},
               {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGALRM, "SIGALRM"}, {SIGXCPU, "SIGXCPU"}};

static tutti_executable *_Atomic guarded;
static atomic_int caught, pending;
static atomic_bool is_list_taken;
static GPtrArray *temporary_files;
static bool is_in_background; /* A script's background job ignores SIGINT. One sent to it still ends a run. */

/* Whoever holds the list calls this again on letting go. */
static void end_if_pending(void) {
  const int number = atomic_load(&pending);
  if (!number || atomic_exchange(&is_list_taken, true)) return;
  for (guint i = 0; i < temporary_files->len; i++) unlink(temporary_files->pdata[i]);
  sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  kill(getpid(), number);
}

static void handle(int number) {
  tutti_executable *executable = atomic_load(&guarded);
  if (executable && atomic_compare_exchange_strong(&caught, &(int){0}, number)) {
    tutti_executable_abort(executable);
    return;
  }
  if (number == SIGINT && is_in_background) return;
  atomic_store(&pending, number);
  end_if_pending();
}

void cli_catch_signals(void) {
  temporary_files = g_ptr_array_new();
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
    struct sigaction former;
    sigaction(signals[i].number, NULL, &former);
    if (signals[i].number == SIGINT) is_in_background = former.sa_handler == SIG_IGN;
    if (former.sa_handler == SIG_DFL || signals[i].number == SIGINT) /* What nohup ignores stays ignored. */
      sigaction(signals[i].number, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART}, NULL);
  }
}

bool cli_is_interrupted(void) { return atomic_load(&caught); }

cli_guard cli_guard_run(tutti_executable *executable) {
  atomic_store(&guarded, executable);
  return true;
}

void cli_end_guard(G_GNUC_UNUSED const cli_guard *guard) {
  atomic_store(&guarded, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    if (signals[i].number == atomic_load(&caught)) cli_complain("interrupted by %s", signals[i].name);
}

GPtrArray *cli_defer_signals(void) {
  while (atomic_exchange(&is_list_taken, true)) pause(); /* Another thread is ending the process. */
  return temporary_files;
}

void cli_resume_signals(void) {
  atomic_store(&is_list_taken, false);
  end_if_pending();
}
