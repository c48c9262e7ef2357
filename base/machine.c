/* Reads the CPU affinity and the memory limits of this process. */
#include "base/machine.h"

#include <glib.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tutti/text.h"

int tutti_machine_cores(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : (int)g_get_num_processors();
}

int64_t tutti_machine_memory(void) {
  static const char *const limit_files[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
  int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (size_t i = 0; i < G_N_ELEMENTS(limit_files); i++) {
    g_autofree char *text = NULL;
    const int64_t limit = g_file_get_contents(limit_files[i], &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) : 0;
    if (limit > 0) bytes = MIN(bytes, limit);
  }
  struct rlimit address_space;
  if (getrlimit(RLIMIT_AS, &address_space) == 0) bytes = (int64_t)MIN((rlim_t)bytes, address_space.rlim_cur);
  return bytes;
}

tutti_error *tutti_check_memory(const char *what, double bytes) {
  enum { UNCHECKED_BYTES = 32 << 20 };
  const int64_t memory = bytes > UNCHECKED_BYTES ? tutti_machine_memory() : INT64_MAX;
  if (bytes <= (double)memory) return NULL;
  return tutti_fail(TUTTI_ERROR_RESOURCE, "%s needs about %s, which is more than this process's limit of %s of memory",
                    what, tutti_bytes_label((int64_t)MIN(bytes, 0x1p62)).text, tutti_bytes_label(memory).text);
}
