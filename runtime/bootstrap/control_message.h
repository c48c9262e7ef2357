/* What processes say to each other besides data: letters, signs of life and alarms. All of this needs the job's lock.
 */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_CONTROL_MESSAGE_H
#define TUTTI_RUNTIME_BOOTSTRAP_CONTROL_MESSAGE_H

#include "runtime/bootstrap/job.h"

/* What every connection begins with. */
typedef struct tutti_hello {
  tutti_token token; /* The callee's. */
  tutti_task_id task;
  uint64_t wire; /* The tag of the letter that the socket becomes; or 0 if frames follow. */
  tutti_peer_info caller;
} tutti_hello;

typedef enum tutti_frame_kind {
  TUTTI_FRAME_CONTROL_MESSAGE = 1,
  TUTTI_FRAME_BEAT,      /* The tag is a distance, and the body a report. */
  TUTTI_FRAME_ASK,       /* For a beat at once. */
  TUTTI_FRAME_ALARM,     /* The tag is the incarnation that was lost, or 0. The body is a byte of code, and a text. */
  TUTTI_FRAME_GOODBYE,   /* The end of the connection is no accident. */
  TUTTI_FRAME_ASK_RELAY, /* To a root, for the reports that it has. The tag is the member that asks. */
  TUTTI_FRAME_RELAYED,   /* The tag is a member, and the body its report. */
} tutti_frame_kind;

enum { TUTTI_LONGEST_FRAME = 1 << 30 };

typedef struct tutti_envelope {
  uint32_t kind, bytes;
  tutti_task_id task;
  uint64_t tag;
} tutti_envelope;

/* A frame that is kept for a task. */
typedef struct tutti_control_message {
  tutti_envelope frame;
  GBytes *body; /* NULL if it is a socket instead. */
  int socket;
} tutti_control_message;
void tutti_control_message_free(void *data);

/* post.c: sending. Nothing blocks, and a failure shows later, as the loss of the peer. */
void tutti_call_peer(tutti_job *job, tutti_peer *peer);
/* For the current task. */
void tutti_post(tutti_job *job, tutti_peer *peer, tutti_frame_kind kind, uint64_t tag, const void *body, size_t bytes);
void tutti_post_beat(tutti_job *job, tutti_peer *peer);
/* Says whether any bytes left. */
bool tutti_flush_post(tutti_peer *peer);
void tutti_hang_up(tutti_peer *peer);
void tutti_ring_doorbell(const tutti_job *job);
/* The caller unrefs it. */
GBytes *tutti_task_report(const tutti_task_state *task);

/* alarm.c */
/* Unless the task has failed already: stops it here, and tells the connected members, who tell theirs. */
void tutti_raise_alarm(tutti_job *job, tutti_code code, const char *text, const tutti_peer *lost);
/* For a system call of this process that failed with that errno. */
void tutti_raise_resource_alarm(tutti_job *job, const char *what, int cause);
/* Sounds an alarm that was kept in an inbox. */
void tutti_pass_on_alarm(tutti_job *job, const tutti_control_message *alarm);
/* Gives the peer up for good, and raises the alarm if the task needs it. Takes `why`. */
void tutti_lose(tutti_job *job, tutti_peer *peer, char *why);
bool tutti_task_needs(const tutti_task_state *task, const tutti_peer *peer);

/* reports.c */
void tutti_relay_reports(tutti_job *job, tutti_peer *asker, tutti_envelope request);
void tutti_keep_relayed_report(tutti_job *job, tutti_envelope frame, const void *body);

/* inbox.c: receiving. */
/* Takes the socket, whose hello had the right token. */
void tutti_welcome(tutti_job *job, const tutti_hello *hello, int socket);
/* Reads what has come. */
void tutti_read_post(tutti_job *job, tutti_peer *peer);

/* postman.c: the thread that accepts calls, moves frames and notices silence. These take the lock themselves. */
TUTTI_MUST_USE tutti_error *tutti_postman_start(tutti_job *job);
void tutti_postman_stop(tutti_job *job);

#endif
