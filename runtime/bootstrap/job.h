/* The processes that run plans together, as one of them knows them. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_JOB_H
#define TUTTI_RUNTIME_BOOTSTRAP_JOB_H

#include <pthread.h>

#include "runtime/bootstrap/peer_info.h"
#include "runtime/util/wait.h"
#include "tutti/job.h"

typedef enum tutti_transport { TUTTI_ANY_TRANSPORT, TUTTI_SHM, TUTTI_TCP, TUTTI_VERBS } tutti_transport;
extern const char *const tutti_transport_names[];

/* docs/reference/transports.md lists these. */
typedef struct tutti_network_tuning {
  int slot_bytes;
  int gid_index, service_level, traffic_class, ack_timeout, retries, largest_write;
} tutti_network_tuning;

/* One load, run or collection of one crew. Its processes count alike, since they make the same calls. */
typedef struct tutti_task_id {
  uint64_t process_group, serial;
} tutti_task_id;

static inline bool tutti_same_task(tutti_task_id a, tutti_task_id b) {
  return a.process_group == b.process_group && a.serial == b.serial;
}

/* A process that is working has distance 0; one that waits for another has one more than that other. */
enum { TUTTI_FAR_FROM_WORK = INT32_MAX };

/* What a process last said of itself. */
typedef struct tutti_beat {
  tutti_task_id task;
  GBytes *report; /* May be NULL. */
  int64_t heard_us;
} tutti_beat;

/* One incarnation of one process. It lasts as long as the job. The job's lock guards all but the first two fields. */
typedef struct tutti_peer {
  tutti_peer_info peer_info;
  char *heap;     /* Its shared memory, once it is mapped here. */
  char *why_lost; /* A sentence that names it; NULL while it is thought to be alive. */
  tutti_beat beat;
  int distance;          /* From work, as its last heartbeat or letter showed. */
  int64_t near_work_us;  /* When that was last less than TUTTI_FAR_FROM_WORK. */
  GQueue traffic;        /* Of tutti_byte_counter. */
  uint64_t traffic_seen; /* The bytes that had come from it by the last heartbeat. */
  GQueue inbox;          /* Of tutti_control_message. */

  /* Each way has a connection of its own, so two processes that call each other at once need not agree on anything. */
  bool is_called;
  int outgoing, incoming;
  GQueue outbox;      /* Of GBytes. */
  size_t sent_bytes;  /* Of the first in the outbox. */
  GByteArray *unread; /* Less than a frame. */
  int64_t quiet_since_us, unreachable_since_us;
  int why_unreachable; /* An errno. */
} tutti_peer;

/* Counts what passes through one end of a connection for data. Only the thread that uses that end writes it. */
typedef struct tutti_byte_counter {
  GList link; /* In the peer's queue. */
  tutti_peer *peer;
  int device; /* The global id at this end. */
  bool is_incoming;
  _Atomic uint64_t bytes; /* Where a transport sees only whole messages, each counts as a full slot. */
  char padding[64];       /* Keeps that off the cache line of another thread's counter. */
} tutti_byte_counter;

typedef struct tutti_process_group tutti_process_group;

typedef struct tutti_task_state {
  const tutti_process_group *process_group; /* NULL between tasks. The id is then that of the last. */
  tutti_task_id id;
  tutti_wait_limits *limits;
  const _Atomic uint64_t *report; /* Where this process's devices are. */
  size_t report_words;
  GBytes *last_report; /* A copy, between tasks. */
  const tutti_peer *awaited;
  int64_t next_relay_us; /* Until then the roots are not asked for reports again. */
  tutti_error *alarm;    /* The first failure of any process. */
  bool is_about_loss;    /* The alarm only says who is gone. */
} tutti_task_state;

typedef struct tutti_job {
  tutti_exchange exchange; /* It has no `get` once the launcher has been let go. */
  bool has_launcher;       /* The exchange is the launcher's, not the caller's. */
  int processes_on_host;
  tutti_transport transport;
  tutti_network_tuning tuning;
  double timeout_seconds;
  int64_t beat_us;
  tutti_peer *self;
  /* The runtime opens and closes these two, and the transports use them. */
  struct tutti_heap *heap;   /* NULL if no process would map it. */
  struct tutti_verbs *verbs; /* NULL if no adapter is used. */
  int listener, doorbell;
  pthread_t thread;
  bool has_thread;

  pthread_mutex_t lock;
  pthread_cond_t changed;
  tutti_peer **peers;      /* By process: its latest incarnation. */
  GPtrArray *incarnations; /* All that have been known. */
  GHashTable *serials;     /* From the name of a crew to how many tasks it has begun. */
  tutti_task_state task;
  int64_t next_beat_us;
  atomic_bool has_copied_data; /* Since the last heartbeat, to or from a device. That is work, also between tasks. */
  int64_t leave_by_us;         /* 0 until it is leaving. */
} tutti_job;

/* join.c. The timeout is above 0. The job must be left, even if a later step fails. */
tutti_job *tutti_job_create(double timeout_seconds);
/* The first step. Without job options, the job is this process alone. */
TUTTI_MUST_USE tutti_error *tutti_job_find_hosts(tutti_job *job, const tutti_runtime_options *options);
/* The second, once the transports have noted their addresses on this process's card. `interfaces` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_job_join(tutti_job *job, const char *interfaces);
/* Asks the exchange whether a lost process has come back. */
void tutti_job_look_for(tutti_job *job, int process);
void tutti_job_leave(tutti_job *job);

/* traffic.c. All but the last take the lock themselves. */
tutti_byte_counter *tutti_byte_counter_open(tutti_job *job, tutti_peer *peer, int device, bool is_incoming);
void tutti_byte_counter_close(tutti_job *job, tutti_byte_counter *traffic);
uint64_t tutti_device_traffic(tutti_job *job, int device);
uint64_t tutti_traffic_from(const tutti_peer *peer);
static inline void tutti_count_bytes(tutti_byte_counter *traffic, size_t bytes) {
  atomic_store_explicit(&traffic->bytes, atomic_load_explicit(&traffic->bytes, memory_order_relaxed) + bytes,
                        memory_order_relaxed);
}

/* peer.c */
/* How two other processes, or this one and another, are joined. */
tutti_transport tutti_transport_between(const tutti_job *job, const tutti_peer *a, const tutti_peer *b);
typedef struct tutti_peer_text {
  char text[128];
} tutti_peer_text;
/* "process 2 (pid 4711 on node7)" */
tutti_peer_text tutti_peer_label(const tutti_peer *peer);
/* These need the lock. `add` makes the card its process's latest. */
tutti_peer *tutti_peer_add(tutti_job *job, const tutti_peer_info *peer_info);
tutti_peer *tutti_peer_find(const tutti_job *job, uint64_t incarnation);
void tutti_peer_free(void *data);

#endif
