/* The processes that share an executable, and the tasks that they do together. A job does one task at a time. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_PROCESS_GROUP_H
#define TUTTI_RUNTIME_BOOTSTRAP_PROCESS_GROUP_H

#include "runtime/bootstrap/job.h"

struct tutti_process_group {
  tutti_job *job;
  uint64_t name; /* From its members' incarnations. */
  int size, self;
  tutti_peer *members[];
};

/* crew.c. NULL for `processes` is all of them. Release *out_process_group with g_free(). */
TUTTI_MUST_USE tutti_error *tutti_process_group_create(tutti_job *job, const int *processes, int count,
                                                       tutti_process_group **out_process_group);
/* Members take contiguous blocks of devices, and the first blocks are the longer ones. */
static inline int tutti_block_start(int members, int devices, int member) {
  return member * (devices / members) + MIN(member, devices % members);
}
static inline int tutti_block_size(int members, int devices, int member) {
  return tutti_block_start(members, devices, member + 1) - tutti_block_start(members, devices, member);
}

/* From here to the end, a failure of any member aborts the watch, and others can read `report`. The end must follow
 * even if this fails. */
TUTTI_MUST_USE tutti_error *tutti_process_group_begin(const tutti_process_group *process_group,
                                                      tutti_wait_limits *limits, const _Atomic uint64_t *report,
                                                      size_t report_words);
/* Takes this process's error and gives the one to report, which is another's if this one is only its echo.
 * It is first-hand unless another process has failed and given its own account. */
TUTTI_MUST_USE tutti_error *tutti_process_group_first_cause(const tutti_process_group *process_group,
                                                            tutti_error *error, bool *out_is_first_hand);
/* Tells the others of the error, unless it is NULL, and passes it through. */
TUTTI_MUST_USE tutti_error *tutti_process_group_end(const tutti_process_group *process_group, tutti_error *error);
bool tutti_is_lost(tutti_job *job, uint64_t incarnation);

/* letters.c: within a task. Letters with one tag arrive in order. Sending never waits. */
void tutti_send_control_message(tutti_job *job, tutti_peer *to, uint64_t tag, const void *body, size_t bytes);
TUTTI_MUST_USE tutti_error *tutti_receive_control_message(tutti_job *job, tutti_peer *from, uint64_t tag,
                                                          GBytes **out_body);
/* For a letter whose length is known. */
TUTTI_MUST_USE tutti_error *tutti_receive_into(tutti_job *job, tutti_peer *from, uint64_t tag, void *to, size_t bytes);
/* The two ends of a connection for data. */
TUTTI_MUST_USE tutti_error *tutti_send_socket(tutti_job *job, tutti_peer *to, uint64_t tag, int *out_socket);
TUTTI_MUST_USE tutti_error *tutti_receive_socket(tutti_job *job, tutti_peer *from, uint64_t tag, int *out_socket);
/* Sleeps until something changes, or a moment has passed. It needs the lock. */
void tutti_await_change(tutti_job *job);

/* reports.c: each member gets its latest report of this task in `out_reports`, or NULL. */
/* Asks the wanted members where their devices are, and waits a moment. */
void tutti_ask_for_reports(const tutti_process_group *process_group, const bool *is_wanted, GBytes **out_reports);
/* Does not wait. Asks the roots for those of members that this process is not connected to, for a later call. */
void tutti_latest_reports(const tutti_process_group *process_group, GBytes **out_reports);

/* meeting.c: everyone gives something, and gets what all gave, as an array of GBytes. Only the roots talk to each
 * other; the rest talk to their own root, which `root_of` gives. A root is its own. */
typedef struct tutti_meeting {
  tutti_job *job;
  uint64_t tag;
  int size, self;
  tutti_peer *const *peers;
  const int *root_of;
} tutti_meeting;
TUTTI_MUST_USE tutti_error *tutti_meet(const tutti_meeting *meeting, const void *mine, size_t bytes,
                                       GPtrArray **out_all);
/* Of the whole crew. `out_all` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_process_group_meet(const tutti_process_group *process_group, const void *mine,
                                                     size_t bytes, GPtrArray **out_all);
/* For what a member gave, if its length is known. */
TUTTI_MUST_USE tutti_error *tutti_read_contribution(const GPtrArray *all, int member, const tutti_peer *peer, void *to,
                                                    size_t bytes);
int tutti_process_group_root_of(const tutti_process_group *process_group, int member);
TUTTI_ALWAYS_FAILS tutti_error *tutti_bad_message(const tutti_peer *sender);

#endif
