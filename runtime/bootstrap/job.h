/* A job: the processes that run plans together, and this process's connections to them. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_JOB_H
#define TUTTI_RUNTIME_BOOTSTRAP_JOB_H

#include "runtime/bootstrap/peer_info.h"
#include "runtime/util/lock.h"
#include "runtime/util/wait.h"
#include "tutti/job.h"

typedef enum tutti_transport { TUTTI_ANY_TRANSPORT, TUTTI_SHM, TUTTI_TCP, TUTTI_VERBS } tutti_transport;
extern const char *const tutti_transport_names[];

/* docs/reference/transports.md lists these. */
typedef struct tutti_network_tuning {
  int slot_bytes;
  int gid_index, service_level, traffic_class, ack_timeout, retries, largest_write;
  int pkey_index, relaxed_ordering, probe_ms;
} tutti_network_tuning;

/* An epoch is one load, run or collect call of one process group. All processes of the group make the same calls, so
 * they number their epochs alike. A communicator has a lasting epoch, from its creation until it is freed. */
typedef struct tutti_epoch_id {
  uint64_t group, serial;
} tutti_epoch_id;

static inline bool tutti_same_epoch(tutti_epoch_id a, tutti_epoch_id b) {
  return a.group == b.group && a.serial == b.serial;
}

/* Wait depth: 0 for a process that is working, and 1 + the awaited peer's depth for one that waits. This value means
 * that no chain of waits leads to a working process. */
enum { TUTTI_NOT_WORKING = INT32_MAX };

/* What a process does in an epoch. All processes of the epoch must have the same. */
typedef struct tutti_call_signature {
  enum { TUTTI_LOAD, TUTTI_RUN, TUTTI_COLLECT, TUTTI_GATHER_TEXTS } kind;
  int32_t detail; /* Such as which output. */
  int64_t repeat;
  uint64_t subject; /* A digest of the plan, or of the executable's id. */
} tutti_call_signature;

/* A peer's latest heartbeat. */
typedef struct tutti_heartbeat {
  tutti_epoch_id epoch, call_epoch; /* Of the report, which may have been relayed, and of the call. */
  tutti_call_signature call;
  GBytes *report; /* May be NULL. */
  int64_t received_us;
} tutti_heartbeat;

/* One incarnation of one process; a restart makes a new one. It is kept until the job is left. The job's lock guards
 * all but the first field. A user of `heap` may read that without it. */
typedef struct tutti_peer {
  tutti_peer_info peer_info;
  char *heap; /* Its shared memory, once it is mapped here. */
  int heap_users;
  bool has_left;  /* It is lost because it said goodbye. */
  char *why_lost; /* An error message that names the peer; NULL while it is alive. */
  tutti_heartbeat heartbeat;
  int wait_depth;       /* As of its last heartbeat or control message. */
  int64_t working_us;   /* When its wait depth was last below TUTTI_NOT_WORKING. */
  GQueue byte_counters; /* Of tutti_byte_counter. */
  uint64_t bytes_seen;  /* The data bytes received from it, as of the last heartbeat. */
  GQueue recv_queue;    /* Of tutti_control_message. */

  /* Each direction has its own control connection, so two processes can connect to each other at the same time. */
  bool is_connected;
  int send_socket, recv_socket;
  GQueue send_queue;       /* Of GBytes. */
  size_t sent_bytes;       /* Of the first in `send_queue`. */
  GByteArray *recv_buffer; /* The start of an incomplete message. */
  int64_t quiet_since_us, unreachable_since_us;
  int connect_errno; /* Why it is unreachable, or 0. */
} tutti_peer;

/* Counts the bytes at one end of a data connection. Only the thread that uses that end writes it. */
typedef struct tutti_byte_counter {
  GList link; /* In the peer's queue. */
  tutti_peer *peer;
  int device; /* The global id at this end. */
  bool is_incoming;
  _Atomic uint64_t bytes; /* Where a transport sees only whole messages, each counts as a full slot. */
  char padding[64];       /* Avoids false sharing with another thread's counter. */
} tutti_byte_counter;

typedef struct tutti_process_group tutti_process_group;

/* The last answer of a peer in a lasting epoch. */
enum { TUTTI_STATUS_WORDS = 8 };
typedef struct tutti_peer_status {
  uint64_t words[TUTTI_STATUS_WORDS];
  int64_t received_us;
  bool has_closed;
} tutti_peer_status;

typedef struct tutti_epoch {
  struct tutti_job *job;
  const tutti_process_group *group; /* NULL between epochs. The id is then that of the last epoch. */
  tutti_epoch_id id;
  tutti_wait_limits *limits;
  const _Atomic uint64_t *report; /* This process's part of the progress table. */
  size_t report_words;
  tutti_call_signature call;
  tutti_peer_status *statuses; /* By group rank. NULL unless the epoch is lasting. */
  const tutti_peer *awaited;
  int64_t noticed_us;    /* When the failure detector first ran in it. A short epoch so never reads the clock. */
  int64_t next_relay_us; /* The leaders are not asked for reports again before this time. */
  tutti_error *failure;  /* The first failure of any process. */
  bool is_peer_loss;     /* The failure only names a lost peer, and does not say where the run stalled. */
} tutti_epoch;

enum { TUTTI_RETIRED_IDS = 256 };

typedef struct tutti_job {
  tutti_exchange exchange; /* Its `get` is NULL once the launcher is closed. */
  bool has_launcher;       /* The exchange is the launcher's, not the caller's. */
  int processes_on_host;
  tutti_transport transport;
  tutti_network_tuning tuning;
  double timeout_seconds;
  int64_t heartbeat_us;
  tutti_peer *self;
  /* The runtime opens and closes these two, and the transports use them. */
  struct tutti_heap *heap;   /* NULL if no process would map it. */
  struct tutti_verbs *verbs; /* NULL if no adapter is used. */
  int listener, wakeup_fd;
  pthread_t thread;
  bool has_thread;

  pthread_mutex_t lock;
  pthread_cond_t changed;
  tutti_peer **peers;      /* By process: its latest incarnation. */
  GPtrArray *incarnations; /* All that have been known. */
  GHashTable *last_epochs; /* Of tutti_epoch_id: the last epoch of each process group. */
  tutti_epoch epoch;
  GArray *last_report; /* Of uint64_t: a copy of the epoch's, between epochs. */
  GPtrArray *lasting_epochs;
  _Atomic uint64_t arrivals; /* Grows with each queued message, so that a poll for one seldom takes the lock. */
  bool is_declared_lost;     /* By another process. */
  int64_t next_heartbeat_us;
  /* Inputs or outputs were copied since the last heartbeat. That counts as work, also between epochs. */
  atomic_bool has_copied_data;
  int64_t leave_by_us;                                    /* 0 until it is leaving. */
  uint64_t retired_ids[TUTTI_RETIRED_IDS], retired_count; /* A ring, for tutti_retire_messages(). */
  bool *is_own;                                           /* On a page of its own, which a forked child gets zeroed. */
} tutti_job;

/* join.c. The timeout is above 0. The job must be left, even if a later step fails. */
tutti_job *tutti_job_create(double timeout_seconds);
/* Step 1 of joining: finds out which processes share a host. Without job options, the job is this process alone. */
TUTTI_MUST_USE tutti_error *tutti_job_find_hosts(tutti_job *job, const tutti_runtime_options *options);
/* A round of the exchange, in which every process must publish. The data begins with TUTTI_JOB_VERSION. */
TUTTI_MUST_USE tutti_error *tutti_job_publish(const tutti_job *job, const char *round, const void *data, size_t bytes);
TUTTI_MUST_USE tutti_error *tutti_job_look_up(const tutti_job *job, const char *round, int process, double seconds,
                                              void *to, size_t bytes);
/* Step 2, after the transports have put their addresses into this process's peer info. `interfaces` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_job_join(tutti_job *job, const char *interfaces);
/* If the process is lost, asks the exchange whether it has been restarted. */
void tutti_job_check_restarted(tutti_job *job, int process);
void tutti_job_leave(tutti_job *job);

/* A forked child shares the job's memory and sockets with its parent, so it must neither use nor free them. */
static inline bool tutti_job_is_inherited(const tutti_job *job) { return !*job->is_own; }
TUTTI_MUST_USE tutti_error *tutti_check_not_inherited(const tutti_job *job);

/* byte_counters.c. All but tutti_bytes_received_from() take the lock themselves. */
tutti_byte_counter *tutti_byte_counter_open(tutti_job *job, tutti_peer *peer, int device, bool is_incoming);
void tutti_byte_counter_close(tutti_job *job, tutti_byte_counter *counter);
uint64_t tutti_device_traffic(tutti_job *job, int device);
uint64_t tutti_bytes_received_from(const tutti_peer *peer);
static inline void tutti_count_bytes(tutti_byte_counter *counter, size_t bytes) {
  atomic_store_explicit(&counter->bytes, atomic_load_explicit(&counter->bytes, memory_order_relaxed) + bytes,
                        memory_order_relaxed);
}

/* peer_table.c */
/* The transport that connects two processes. */
tutti_transport tutti_transport_between(const tutti_job *job, const tutti_peer *a, const tutti_peer *b);
typedef struct tutti_peer_text {
  char text[128];
} tutti_peer_text;
/* "process 2 (pid 4711 on node7)" */
tutti_peer_text tutti_peer_label(const tutti_peer *peer);
/* The caller holds the lock. `add` makes the peer the latest incarnation of its process. */
tutti_peer *tutti_peer_add(tutti_job *job, const tutti_peer_info *peer_info);
tutti_peer *tutti_peer_find(const tutti_job *job, uint64_t incarnation);
void tutti_peer_free(void *data);

#endif
