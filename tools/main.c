#include <errno.h>
#include <signal.h>
#include <string.h>

#include "tools/common/heap.h"
#include "tools/common/job.h"
#include "tools/common/signals.h"
#include "tutti/version.h"

static const char help[] =
    "tutti plans and runs programs of XLA collectives.\n"
    "\n"
    "Usage: tutti COMMAND [OPTIONS]\n"
    "\n"
    "  plan PROGRAM       show which devices communicate, by which algorithm, and for how long\n"
    "  run PROGRAM|PLAN   run a program or a saved plan on CPU threads or GPUs\n"
    "  check PROGRAM...   check whether a program can hang, and where\n"
    "  report PROGRAM     write the step time, timeline and traffic as one HTML page\n"
    "  place PROGRAM      find the order of the devices with the least step time\n"
    "  cost OP            predict the time of one collective\n"
    "  topology [NAME]    list or print the machines that times are predicted for\n"
    "  calibrate FILE...  fit a topology to your own profiles or timings\n"
    "  bench OP           measure one collective over a range of sizes\n"
    "  devices            list the back ends, their processors and their links\n"
    "\n"
    "A PROGRAM is HLO text, XLA's protobuf, a profile or tutti JSON, and may be gzipped; - is standard input.\n"
    "\n"
    "Examples:\n"
    "  tutti plan examples/grad_sync.json --topology h100\n"
    "  tutti run examples/grad_sync.json\n"
    "  tutti cost all-reduce --bytes 4K --topology h100 --nodes 16 --devices-per-node 8\n"
    "  tutti bench all-reduce --ranks 2 --min-bytes 64 --max-bytes 64M --factor 16\n"
    "\n"
    "tutti COMMAND --help lists its options, and tutti --version prints the version.\n"
    "Exit status: 0 done, 1 the run failed or must hang, 2 bad input or usage.\n";

static const struct command {
  const char *name;
  cli_status (*run)(char **arguments);
  bool only_plans;
} commands[] = {{"plan", cli_plan, true},
                {"run", cli_run, false},
                {"check", cli_find_hangs, true},
                {"report", cli_report, true},
                {"place", cli_place, true},
                {"cost", cli_cost, false},
                {"topology", cli_show_topology, false},
                {"calibrate", cli_calibrate, false},
                {"bench", cli_bench, false},
                {"devices", cli_devices, false}};

static cli_status dispatch(char **arguments) {
  const char *first = arguments[1];
  CLI_TRY(cli_detect_launcher());
  if (!first) {
    fputs(help, stderr);
    return CLI_BAD_INPUT;
  }
  if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, first)) {
    fputs(help, stdout);
    return CLI_OK;
  }
  if (strcmp(first, "--version") == 0) {
    puts("tutti " TUTTI_VERSION);
    return CLI_OK;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    if (strcmp(first, commands[i].name) != 0) continue;
    if (commands[i].only_plans) cli_prepare_heap();
    return commands[i].run(arguments + 1);
  }
  return cli_fail(CLI_BAD_INPUT, "expected a command such as plan or run first, found \"%s\"; see tutti --help", first);
}

static volatile sig_atomic_t has_closed_pipe;

static void note_closed_pipe(G_GNUC_UNUSED int signal) { has_closed_pipe = true; }

int main(G_GNUC_UNUSED int count, char **arguments) {
  /* Either signal would end the process between two outputs, or with a temporary file left behind. Now the write fails.
   */
  sigaction(SIGPIPE, &(struct sigaction){.sa_handler = note_closed_pipe, .sa_flags = SA_RESTART}, NULL);
  signal(SIGXFSZ, SIG_IGN);
  cli_catch_signals();
  cli_catch_exhaustion();
  const cli_status status = dispatch(arguments);
  if (fflush(stdout) != 0 || ferror(stdout)) /* A reader such as head has left on purpose, and needs no message. */
    return (int)(has_closed_pipe ? CLI_FAILED
                                 : cli_fail(CLI_FAILED, "cannot write to standard output: %s", g_strerror(errno)));
  return status == CLI_HELPED ? CLI_OK : (int)status;
}
