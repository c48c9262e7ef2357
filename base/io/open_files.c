/* Detects and explains running out of file descriptors. */
#include "base/io/open_files.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

tutti_errno_text tutti_errno_label(int cause) {
  tutti_errno_text label;
  struct rlimit limit;
  if (cause == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0)
    g_snprintf(label.text, sizeof label.text, "too many open files for the limit of %ju; raise ulimit -n",
               (uintmax_t)limit.rlim_cur);
  else
    g_strlcpy(label.text, cause == ENFILE ? "too many open files in the system; raise fs.file-max" : g_strerror(cause),
              sizeof label.text);
  return label;
}

tutti_error *tutti_check_spare_files(int count) {
  g_autofree int *files = g_new(int, count);
  int opened = 0;
  while (opened < count && (files[opened] = eventfd(0, EFD_CLOEXEC)) >= 0) opened++;
  const int cause = opened < count ? errno : 0;
  while (opened) close(files[--opened]);
  return tutti_is_out_of_files(cause) ? tutti_fail(TUTTI_ERROR_RESOURCE, "%s", tutti_errno_label(cause).text) : NULL;
}
