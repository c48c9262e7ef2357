/* A seccomp filter. It holds for the calling thread, and for the threads that it starts later. */
#ifndef TUTTI_TESTS_SUPPORT_SYSTEM_CALLS_H
#define TUTTI_TESTS_SUPPORT_SYSTEM_CALLS_H

/* Any system call but exit_group() ends the process with SIGSYS. */
void forbid_system_calls(void);

#endif
