/* A job without a launcher. Its members are threads or forked processes, and their exchange is shared memory. */
#ifndef TUTTI_TESTS_SUPPORT_TEAM_H
#define TUTTI_TESTS_SUPPORT_TEAM_H

#include "tests/support/support.h"

enum { MOST_MEMBERS = 9 };

typedef struct team team;

/* `options` are the transport's, separated by spaces, or NULL. */
team *team_create(int size, const char *transport, const char *options);
/* Ends the members that are still there. */
void team_free(team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(team, team_free)

/* Within one of these, open_runtime() joins the team's job. */
typedef void team_work(int member, const void *context);
/* On a thread each, until all have returned. */
void team_run(team *team, team_work *work, const void *context);
/* In a process that ends with status 0 if the work returns. A member that is started again waits for nobody to join. */
pid_t team_fork(team *team, int member, team_work *work, const void *context);
/* Asserts that the member ends within that time, and gives its status from waitpid(). */
int team_await(team *team, int member, double seconds);

/* For the members and their parent to tell each other how far they are. There are 4 counters. */
void team_count(team *team, int counter);
void team_await_count(team *team, int counter, int count);

/* For the calling thread; NULL outside of a team. */
const tutti_job_options *current_job(void);
/* That the executable uses the current job's transport, and no other. Gives how many pairs of devices do. */
int assert_transport(const tutti_executable *executable);

#endif
