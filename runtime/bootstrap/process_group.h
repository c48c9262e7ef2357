/* A process group: the processes that share an executable. A process's index in it is its group rank. A job runs one
 * epoch at a time. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_PROCESS_GROUP_H
#define TUTTI_RUNTIME_BOOTSTRAP_PROCESS_GROUP_H

#include "runtime/bootstrap/job.h"

struct tutti_process_group {
  tutti_job *job;
  uint64_t id; /* A hash of its processes' incarnations. */
  int size, self;
  tutti_peer *peers[];
};

/* process_group.c. NULL for `processes` means all. Release *out_group with g_free(). */
TUTTI_MUST_USE tutti_error *tutti_process_group_create(tutti_job *job, const int *processes, int count,
                                                       tutti_process_group **out_group);
/* Each process gets a contiguous block of devices. The first blocks are the longer ones. */
static inline int tutti_block_start(int processes, int devices, int group_rank) {
  return group_rank * (devices / processes) + MIN(group_rank, devices % processes);
}
static inline int tutti_block_size(int processes, int devices, int group_rank) {
  return tutti_block_start(processes, devices, group_rank + 1) - tutti_block_start(processes, devices, group_rank);
}

/* Begins an epoch. Until it ends, a failure of any process sets the abort flag of `limits`, and heartbeats carry
 * `report`. The caller must end the epoch even if this fails. */
TUTTI_MUST_USE tutti_error *tutti_process_group_begin_epoch(const tutti_process_group *group, tutti_wait_limits *limits,
                                                            const _Atomic uint64_t *report, size_t report_words);
/* Takes this process's error and returns the one to report: another process's, if the local error is only its
 * consequence. *out_is_first_hand is false if that process has already explained the failure. */
TUTTI_MUST_USE tutti_error *tutti_process_group_root_cause(const tutti_process_group *group, tutti_error *error,
                                                           bool *out_is_first_hand);
/* Ends the epoch. Sends the error, if any, to the other processes, and returns it. */
TUTTI_MUST_USE tutti_error *tutti_process_group_end_epoch(const tutti_process_group *group, tutti_error *error);
bool tutti_is_lost(tutti_job *job, uint64_t incarnation);

/* bootstrap_send_recv.c: for use within an epoch. Messages with the same tag arrive in order. Sending never blocks. */
void tutti_bootstrap_send(tutti_job *job, tutti_peer *to, uint64_t tag, const void *body, size_t bytes);
TUTTI_MUST_USE tutti_error *tutti_bootstrap_recv(tutti_job *job, tutti_peer *from, uint64_t tag, GBytes **out_body);
/* For a message of known length. */
TUTTI_MUST_USE tutti_error *tutti_bootstrap_recv_into(tutti_job *job, tutti_peer *from, uint64_t tag, void *to,
                                                      size_t bytes);
/* These open the two ends of a data socket. */
TUTTI_MUST_USE tutti_error *tutti_send_socket(tutti_job *job, tutti_peer *to, uint64_t tag, int *out_socket);
TUTTI_MUST_USE tutti_error *tutti_receive_socket(tutti_job *job, tutti_peer *from, uint64_t tag, int *out_socket);
/* Sleeps until the job's state changes, or for a few milliseconds. The caller holds the lock. */
void tutti_await_change(tutti_job *job);

/* progress_reports.c. These fill `out_reports`, by group rank, with each process's latest progress report of this
 * epoch, or NULL. */
/* Asks the wanted processes for fresh reports, and waits for up to one heartbeat interval. */
void tutti_request_reports(const tutti_process_group *group, const bool *is_wanted, GBytes **out_reports);
/* Does not wait. Asks the leaders to relay the reports of unconnected processes, which a later call returns. */
void tutti_latest_reports(const tutti_process_group *group, GBytes **out_reports);

/* bootstrap_allgather.c. Every process contributes some bytes and gets an array of GBytes with all contributions. A
 * process talks only to its leader, `leader_of[i]`, and the leaders talk to each other. A leader is its own leader. */
typedef struct tutti_allgather_args {
  tutti_job *job;
  uint64_t tag;
  int size, self;
  tutti_peer *const *peers;
  const int *leader_of;
} tutti_allgather_args;
TUTTI_MUST_USE tutti_error *tutti_bootstrap_allgather(const tutti_allgather_args *args, const void *own, size_t bytes,
                                                      GPtrArray **out_all);
/* Over the whole group. `out_all` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_process_group_allgather(const tutti_process_group *group, const void *own,
                                                          size_t bytes, GPtrArray **out_all);
/* Copies out one contribution of known length. */
TUTTI_MUST_USE tutti_error *tutti_read_contribution(const GPtrArray *all, int group_rank, const tutti_peer *peer,
                                                    void *to, size_t bytes);
int tutti_process_group_leader_of(const tutti_process_group *group, int group_rank);
TUTTI_ALWAYS_FAILS tutti_error *tutti_bad_message(const tutti_peer *sender);

#endif
