/* Describes a job's hosts and network as a topology for the planner. It uses only the peer infos, so all processes
 * plan alike. */
#include <string.h>

#include "base/json/json.h"
#include "runtime/executor/executable.h"

typedef struct network {
  double hop_us, gb_per_s;
} network;

/* Assumed, not measured: they only steer the choice of algorithms. */
static const network loopback = {5, 4}, ethernet = {30, 1.25}, rdma = {3, 12.5};
/* One thread of each process copies all data between its GPUs' FIFOs and its connections. */
static const network proxy = {8, 6};

int tutti_most_devices_on_a_host(tutti_job *job, int devices) {
  g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
  int most = 0;
  TUTTI_LOCK(&job->lock);
  for (int process = 0; process < job->exchange.processes; process++) {
    uint64_t *host = &job->peers[process]->peer_info.host;
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, host)) +
                      tutti_block_size(job->exchange.processes, devices, process);
    g_hash_table_insert(counts, host, GINT_TO_POINTER(count));
    most = MAX(most, count);
  }
  return most;
}

/* The first node represents all nodes. It consists of the processes from 0 on that share memory. */
typedef struct job_layout {
  int node_devices, node_processes, cores;
  tutti_transport between_nodes; /* TUTTI_ANY_TRANSPORT if there is only one. */
  bool is_one_host;
} job_layout;

static job_layout find_layout(tutti_job *job, int devices) {
  job_layout found = {.is_one_host = true};
  cpu_set_t cores;
  CPU_ZERO(&cores);
  pthread_mutex_lock(&job->lock);
  for (int process = 0; process < MIN(job->exchange.processes, devices); process++) {
    const tutti_peer *first = job->peers[0], *peer = job->peers[process];
    const tutti_transport transport = tutti_transport_between(job, first, peer);
    if (process && transport != TUTTI_SHM && found.between_nodes != TUTTI_TCP) found.between_nodes = transport;
    if (!found.between_nodes) found.node_devices += tutti_block_size(job->exchange.processes, devices, process);
    found.node_processes += !found.between_nodes;
    found.is_one_host &= peer->peer_info.host == first->peer_info.host;
    if (peer->peer_info.host == first->peer_info.host) CPU_OR(&cores, &cores, &peer->peer_info.cores);
  }
  pthread_mutex_unlock(&job->lock);
  found.cores = CPU_COUNT(&cores);
  return found;
}

static void set_in(json_t *topology, const char *name, const char *key, double value) {
  if (!json_object_get(topology, name)) json_object_set_new(topology, name, json_object());
  json_object_set_new(json_object_get(topology, name), key, json_real(value));
}

static void add_network(json_t *topology, job_layout job, bool is_host) {
  json_object_set_new(topology, "devices_per_node", json_integer(job.node_devices));
  json_object_set_new(topology, "network_protocols", json_pack("[s]", tutti_protocol_name(TUTTI_SIMPLE)));
  const bool is_proxy_bound = !is_host && job.between_nodes != TUTTI_TCP;
  const network *assumed = is_proxy_bound                     ? &proxy
                           : job.between_nodes == TUTTI_VERBS ? &rdma
                           : job.is_one_host                  ? &loopback
                                                              : &ethernet;
  set_in(topology, "simple", "hop_between_us", assumed->hop_us);
  json_object_set_new(topology, "nics_per_node", json_integer(is_proxy_bound ? job.node_processes : 1));
  json_object_set_new(topology, "nic_gb_per_s", json_real(assumed->gb_per_s));
}

/* GPUs of two processes reach each other only if the processes see both, and the GPUs have peer access. Otherwise each
 * process is a node, and the proxy is its network. */
static bool needs_proxy(job_layout job, const tutti_backend *backend) {
  return job.node_processes > 1 && (job.node_devices > backend->processor_count || !backend->links[1].has_peer_memory);
}

char *tutti_job_topology(tutti_job *job, const tutti_backend *backend, int devices) {
  if (job->exchange.processes == 1) return backend->ops->topology(backend, devices);
  g_autofree char *alone = backend->ops->topology(backend, 1); /* No two devices share a GPU here. */
  g_autoptr(json_t) topology = tutti_json_try(alone, strlen(alone));
  job_layout found = find_layout(job, devices);
  if (backend->has_host_memory) {
    json_object_set_new(topology, "cores", json_integer(found.cores));
  } else {
    if (needs_proxy(found, backend))
      found = (job_layout){tutti_block_size(job->exchange.processes, devices, 0), 1, found.cores,
                           found.between_nodes ? found.between_nodes : TUTTI_SHM, found.is_one_host};
    if (found.between_nodes) json_object_set_new(topology, "direct_access", json_false());
    json_object_set_new(topology, "devices_per_node", json_integer(found.node_devices));
  }
  if (found.between_nodes) add_network(topology, found, backend->has_host_memory);
  return tutti_json_to_text(topology);
}
