/* What every back end must do, whatever it runs on. */
#ifndef TUTTI_TESTS_CONFORMANCE_CONFORMANCE_H
#define TUTTI_TESTS_CONFORMANCE_CONFORMANCE_H

#include "tests/support/team.h"

typedef struct subject {
  const char *backend;
  const char *options; /* Separated by spaces. They override a case's own. */
  guint32 first_seed, seeds;
  int most_ranks;
  int64_t large_bytes;
  int processes; /* Above 1, only the cases that suit a job are run, by a team of threads. */
  const char *transport, *transport_options;
} subject;

/* Their paths begin with the back end's name. `subject` must last. */
void add_conformance_tests(const subject *subject);

/* What the cases' files share. */
void add_case(const subject *subject, const char *name, void (*test)(const struct subject *));
/* For a case that every process of a job can do. */
void add_job_case(const subject *subject, const char *name, void (*test)(const struct subject *));
void in_each_process(const subject *subject, team_work *work, const void *context);
void add_random_tests(const subject *subject);
void add_execution_tests(const subject *subject);
void add_control_tests(const subject *subject);
void add_root_tests(const subject *subject);
void add_transfer_tests(const subject *subject);
void add_binding_tests(const subject *subject);
void add_handler_tests(const subject *subject);
void add_arithmetic_tests(const subject *subject);
void add_transport_tests(const subject *subject);
void add_communicator_tests(const subject *subject);

tutti_runtime *open_subject(const subject *subject, const char *options);
/* Another thread aborts the run. */
void assert_run_can_be_aborted(const subject *subject, const tutti_plan *plan, int64_t repeat);
/* With a channel for every 256 bytes, up to `channels`. */
tutti_plan *plan_by(const char *text, int ranks, tutti_algorithm algorithm, tutti_protocol protocol, int channels);

#endif
