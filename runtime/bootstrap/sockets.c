/* Chooses the network interface, and listens and connects on it. */
#include "runtime/bootstrap/sockets.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

enum { SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, SECONDS_TO_FIRST_BYTE = 10 };

static socklen_t length_of(const struct sockaddr *address) {
  return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

tutti_address_text tutti_address_label(const tutti_address *address) {
  const bool is_v4 = address->any.sa_family == AF_INET;
  char host[INET6_ADDRSTRLEN] = "";
  inet_ntop(is_v4 ? AF_INET : AF_INET6, is_v4 ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr, host,
            sizeof host);
  tutti_address_text label;
  g_snprintf(label.text, sizeof label.text, is_v4 ? "%s:%d" : "[%s]:%d", host,
             ntohs(is_v4 ? address->v4.sin_port : address->v6.sin6_port));
  return label;
}

bool tutti_name_is_listed(const char *patterns, const char *name) {
  g_auto(GStrv) each = g_strsplit(patterns, ",", -1);
  for (char **pattern = each; *pattern; pattern++)
    if (g_pattern_match_simple(*pattern, name)) return true;
  return false;
}

static bool is_usable(const struct ifaddrs *each) {
  const tutti_address *address = (const tutti_address *)each->ifa_addr;
  if (!address || !(each->ifa_flags & IFF_UP)) return false;
  return address->any.sa_family == AF_INET ||
         (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr));
}

/* Higher is better, and 0 is unusable. The bridges of containers and virtual machines seldom lead to other hosts. */
static int score_of(const struct ifaddrs *each, const char *interfaces) {
  if (interfaces ? !tutti_name_is_listed(interfaces, each->ifa_name) : each->ifa_flags & IFF_LOOPBACK) return 0;
  return 1 + (each->ifa_addr->sa_family == AF_INET) + 2 * !tutti_name_is_listed("docker*,virbr*", each->ifa_name) +
         4 * !!(each->ifa_flags & IFF_RUNNING);
}

tutti_error *tutti_choose_address(const char *interfaces, bool is_one_host, tutti_address *out_address) {
  *out_address = (tutti_address){.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
  if (is_one_host && !interfaces) return NULL;
  struct ifaddrs *all;
  if (getifaddrs(&all) != 0)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot list the network interfaces: %s", tutti_errno_label(errno).text);
  g_autoptr(GString) names = g_string_new(NULL);
  int best = 0;
  for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
    if (!is_usable(each)) continue;
    g_string_append_printf(names, "%s%s (%s)", names->len ? ", " : "", each->ifa_name,
                           each->ifa_addr->sa_family == AF_INET ? "IPv4" : "IPv6");
    if (score_of(each, interfaces) <= best) continue;
    best = score_of(each, interfaces);
    if (!is_one_host) memcpy(out_address, each->ifa_addr, length_of(each->ifa_addr));
  }
  freeifaddrs(all);
  if (best) return NULL;
  if (interfaces) return tutti_invalid("no network interface matches \"%s\"; this host has %s", interfaces, names->str);
  return tutti_fail(TUTTI_ERROR_RESOURCE, "the job has several hosts, but this one has no interface besides loopback");
}

void tutti_close(int *file) {
  const int cause = errno;
  if (*file >= 0) close(*file);
  *file = -1;
  errno = cause;
}

/* With TCP_DEFER_ACCEPT, a connection that sends nothing stays in the kernel and costs no file descriptor. */
tutti_error *tutti_listen(tutti_address *address, int *out_socket) {
  socklen_t length = length_of(&address->any);
  *out_socket = socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0);
  if (*out_socket >= 0 && bind(*out_socket, &address->any, length) == 0 && listen(*out_socket, SOMAXCONN) == 0 &&
      getsockname(*out_socket, &address->any, &length) == 0) {
    setsockopt(*out_socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){SECONDS_TO_FIRST_BYTE}, sizeof(int));
    return NULL;
  }
  const tutti_errno_text cause = tutti_errno_label(errno);
  tutti_close(out_socket);
  return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot listen on %s: %s", tutti_address_label(address).text, cause.text);
}

static int without_delay(int socket) {
  if (socket >= 0) setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return socket;
}

int tutti_connect(const tutti_address *address) {
  int connected = without_delay(socket(address->any.sa_family, SOCK_STREAM | SOCKET_FLAGS, 0));
  if (connected >= 0 && connect(connected, &address->any, length_of(&address->any)) != 0 && errno != EINPROGRESS)
    tutti_close(&connected);
  return connected;
}

int tutti_accept(int listener) { return without_delay(accept4(listener, NULL, NULL, SOCKET_FLAGS)); }
