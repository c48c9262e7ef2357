#include "tools/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static const int signals[] = {SIGINT, SIGTERM};
static struct sigaction former[G_N_ELEMENTS(signals)];
static tutti_executable *_Atomic guarded;
static atomic_int caught;

static void interrupt(int signal) {
  atomic_store(&caught, signal);
  tutti_executable_abort(atomic_load(&guarded));
}

cli_guard cli_guard_run(tutti_executable *executable) {
  atomic_store(&guarded, executable);
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    sigaction(signals[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
              &former[i]);
  return true;
}

void cli_end_guard(G_GNUC_UNUSED const cli_guard *guard) {
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) sigaction(signals[i], &former[i], NULL);
  if (caught) cli_complain("interrupted by %s", caught == SIGINT ? "SIGINT" : "SIGTERM");
}
