/* Finds out at start-up which rail each port is on. The first process that has ports of a link layer is that layer's
 * reference, and each of those ports defines a rail. The other processes ping them. A port that is answered is on that
 * rail, so two ports on one rail reach each other, whatever their names. */
#include <poll.h>
#include <sys/eventfd.h>

#include "runtime/transport/verbs_datagram.h"

enum { LAYERS = 2, ROUNDS = 16, ROUNDS_BY_NAME = 4, ROUNDS_WITHOUT_RAIL = 64, POLL_US = 200, MAX_IDLE_MS = 50 };

struct tutti_rail_probe {
  tutti_port_list own;
  tutti_datagram_socket *sockets[TUTTI_MAX_PORTS]; /* NULL where the port needs none any more. */
  bool is_reference[TUTTI_MAX_PORTS];              /* The responder alone uses those sockets. */
  pthread_t responder;
  int stop_event; /* -1 unless the responder runs. */
};

/* It lasts as long as the job, since a process that is restarted pings again. */
static void *respond(void *data) {
  tutti_rail_probe *probe = data;
  for (int idle_ms = 0; poll(&(struct pollfd){probe->stop_event, POLLIN, 0}, 1, idle_ms) <= 0;) {
    idle_ms = MIN(idle_ms + 1, MAX_IDLE_MS);
    for (uint32_t port = 0; port < TUTTI_MAX_PORTS; port++) {
      tutti_ping ping;
      if (!probe->is_reference[port] || !tutti_datagram_receive(probe->sockets[port], &ping)) continue;
      idle_ms = 0;
      if (ping.token != probe->own.token || ping.is_answer) continue;
      tutti_datagram_send(probe->sockets[port], ping.sender, (tutti_ping){.token = ping.token, port, true});
    }
  }
  return NULL;
}

static tutti_error *start_responder(tutti_rail_probe *probe) {
  probe->stop_event = eventfd(0, EFD_CLOEXEC);
  const int failure = probe->stop_event < 0 ? errno : pthread_create(&probe->responder, NULL, respond, probe);
  if (!failure) return NULL;
  tutti_close(&probe->stop_event);
  return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot start a thread to answer pings: %s", tutti_errno_label(failure).text);
}

void tutti_rail_probe_free(tutti_rail_probe *probe) {
  if (!probe) return;
  if (probe->stop_event >= 0) {
    eventfd_write(probe->stop_event, 1);
    pthread_join(probe->responder, NULL);
    tutti_close(&probe->stop_event);
  }
  for (int port = 0; port < TUTTI_MAX_PORTS; port++) tutti_datagram_close(probe->sockets[port]);
  g_free(probe);
}

static void open_sockets(tutti_verbs *verbs, GString *notes) {
  tutti_rail_probe *probe = verbs->probe;
  for (guint i = 0; i < MIN(verbs->ports->len, TUTTI_MAX_PORTS); i++) {
    const tutti_verbs_port *port = &g_array_index(verbs->ports, tutti_verbs_port, i);
    g_autoptr(tutti_error) error = tutti_datagram_open(verbs, port, &probe->sockets[i]);
    if (error) {
      g_string_append_printf(notes, "; %s", tutti_error_message(error));
      g_clear_pointer(&probe->sockets[i], tutti_datagram_close);
      continue;
    }
    probe->own.ports[i] =
        (tutti_listed_port){tutti_datagram_address_of(probe->sockets[i]),
                            g_str_hash(tutti_verbs_port_name(port)) + port->number, 1 + tutti_is_infiniband(port)};
  }
}

static int count_ports(const tutti_port_list *list, uint32_t layer) {
  int count = 0;
  for (int port = 0; port < TUTTI_MAX_PORTS; port++) count += list->ports[port].layer == layer;
  return count;
}

/* The search for one link layer's rails. */
typedef struct search {
  tutti_verbs *verbs;
  uint32_t layer;
  tutti_port_list reference;
  bool is_placed[TUTTI_MAX_PORTS]; /* By own port. */
  int reference_process, missing;  /* How many more ports could be placed. */
} search;

static const tutti_verbs_port **rail_of(const search *self, uint32_t reference_port) {
  return &self->verbs->rails[(self->layer - 1) * TUTTI_MAX_PORTS + reference_port];
}

static bool is_open(const search *self, uint32_t own, uint32_t theirs) {
  return self->verbs->probe->own.ports[own].layer == self->layer && !self->is_placed[own] &&
         self->reference.ports[theirs].layer == self->layer && !*rail_of(self, theirs);
}

static void place(search *self, uint32_t own, uint32_t theirs) {
  *rail_of(self, theirs) = &g_array_index(self->verbs->ports, tutti_verbs_port, own);
  self->is_placed[own] = true;
  self->missing--;
}

static void send_pings(const search *self, bool is_by_name) {
  const tutti_rail_probe *probe = self->verbs->probe;
  for (uint32_t own = 0; own < TUTTI_MAX_PORTS; own++)
    for (uint32_t theirs = 0; theirs < TUTTI_MAX_PORTS; theirs++) {
      const tutti_listed_port *target = &self->reference.ports[theirs];
      if (is_open(self, own, theirs) && (!is_by_name || target->name == probe->own.ports[own].name))
        tutti_datagram_send(probe->sockets[own], target->address, (tutti_ping){.token = self->reference.token, theirs});
    }
}

static void take_answers(search *self) {
  const tutti_rail_probe *probe = self->verbs->probe;
  for (uint32_t own = 0; own < TUTTI_MAX_PORTS; own++)
    for (tutti_ping ping; self->missing && probe->own.ports[own].layer == self->layer &&
                          tutti_datagram_receive(probe->sockets[own], &ping);)
      if (ping.is_answer && ping.token == self->reference.token && ping.port < TUTTI_MAX_PORTS &&
          is_open(self, own, ping.port))
        place(self, own, ping.port);
}

static bool has_any_rail(const tutti_verbs *verbs) {
  for (int rail = 0; rail < TUTTI_MAX_RAILS; rail++)
    if (verbs->rails[rail]) return true;
  return false;
}

/* Where every port reaches every other, those of one name are usually on one switch. So they are tried first. To have
 * no rail at all is costly, so the search then lasts longer. */
static void ping_references(const tutti_verbs *verbs, search searches[LAYERS]) {
  const int64_t round_us = (int64_t)verbs->tuning.probe_ms * 1000 / ROUNDS;
  for (int round = 0; round < (has_any_rail(verbs) ? ROUNDS : ROUNDS_WITHOUT_RAIL); round++) {
    for (int i = 0; i < LAYERS; i++) send_pings(&searches[i], round < ROUNDS_BY_NAME);
    const int64_t deadline = g_get_monotonic_time() + round_us;
    do {
      g_usleep(POLL_US);
      for (int i = 0; i < LAYERS; i++) take_answers(&searches[i]);
      if (!searches[0].missing && !searches[1].missing) return;
    } while (g_get_monotonic_time() < deadline);
  }
}

/* The reference's own ports need no search. */
static tutti_error *find_reference(tutti_job *job, search *self) {
  tutti_rail_probe *probe = job->verbs->probe;
  const int own_count = count_ports(&probe->own, self->layer);
  if (!own_count) return NULL;
  for (; self->reference_process < job->exchange.process; self->reference_process++) {
    TUTTI_TRY(tutti_job_look_up(job, "ports", self->reference_process, job->timeout_seconds, &self->reference,
                                sizeof self->reference));
    self->missing = MIN(own_count, count_ports(&self->reference, self->layer));
    if (self->missing) return NULL;
  }
  self->missing = own_count;
  for (uint32_t own = 0; own < TUTTI_MAX_PORTS; own++) {
    if (probe->own.ports[own].layer != self->layer) continue;
    place(self, own, own);
    probe->is_reference[own] = true;
  }
  return NULL;
}

static void end_searches(tutti_verbs *verbs, const search searches[LAYERS], GString *notes) {
  tutti_rail_probe *probe = verbs->probe;
  for (uint32_t own = 0; own < TUTTI_MAX_PORTS; own++) {
    if (!probe->sockets[own] || probe->is_reference[own]) continue;
    g_clear_pointer(&probe->sockets[own], tutti_datagram_close);
    const search *its = &searches[probe->own.ports[own].layer - 1];
    const tutti_verbs_port *port = &g_array_index(verbs->ports, tutti_verbs_port, own);
    if (!its->is_placed[own])
      g_string_append_printf(notes, "; port %d of %s reaches no free port of process %d", port->number,
                             tutti_verbs_port_name(port), its->reference_process);
  }
}

tutti_error *tutti_verbs_find_rails(tutti_job *job, GString *notes) {
  tutti_verbs *verbs = job->verbs;
  if (!verbs)
    return tutti_job_publish(job, "ports", &(tutti_port_list){.version = TUTTI_JOB_VERSION}, sizeof(tutti_port_list));
  tutti_rail_probe *probe = verbs->probe = g_new(tutti_rail_probe, 1);
  *probe = (tutti_rail_probe){{TUTTI_JOB_VERSION, .token = job->self->peer_info.incarnation}, .stop_event = -1};
  open_sockets(verbs, notes);
  TUTTI_TRY(tutti_job_publish(job, "ports", &probe->own, sizeof probe->own));
  search searches[LAYERS] = {{verbs, .layer = 1}, {verbs, .layer = 2}};
  for (int i = 0; i < LAYERS; i++) TUTTI_TRY(find_reference(job, &searches[i]));
  if (has_any_rail(verbs)) TUTTI_TRY(start_responder(probe));
  ping_references(verbs, searches);
  end_searches(verbs, searches, notes);
  for (int rail = 0; rail < TUTTI_MAX_RAILS; rail++)
    job->self->peer_info.rail_gbps[rail] = verbs->rails[rail] ? tutti_port_gbps(&verbs->rails[rail]->attributes) : 0;
  return NULL;
}

const tutti_verbs_port *tutti_verbs_choose_port(const tutti_job *job, const tutti_peer *peer, unsigned turn) {
  int rails[TUTTI_MAX_RAILS];
  const int count = tutti_common_rails(&job->self->peer_info, &peer->peer_info, rails);
  return count ? job->verbs->rails[rails[turn % (unsigned)count]] : NULL;
}
