/* The double of libibverbs. Every request completes as it is posted. */
#include "tests/doubles/verbs.h"

#include <glib.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include "runtime/util/lock.h"

#undef ibv_query_port

enum { MAX_PORTS = 256, MAX_PAIRS = 4096, EDR = 32, NDR = 128, FOUR_LANES = 2 };

typedef struct port {
  struct ibv_device device;
  char kind[8], network[8];
  bool is_used;
} port;

typedef struct completion_queue {
  struct ibv_cq base;
  GArray *entries;
} completion_queue;

typedef struct receive {
  uint64_t id, address;
} receive;

typedef struct queue_pair {
  struct ibv_qp base;
  GArray *receives;
  uint32_t peer, pkey_index;
} queue_pair;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static port ports[MAX_PORTS];
static queue_pair *pairs[MAX_PAIRS];
static uint32_t port_count, pair_count;
static _Thread_local const char *own_ports;
static _Thread_local port *first_own, *last_own;

static port *port_of(const struct ibv_context *context) { return (port *)context->device; }

void verbs_double_set_ports(const char *text) { own_ports = text; }

char *verbs_double_used_ports(void) {
  TUTTI_LOCK(&lock);
  GString *text = g_string_new(NULL);
  for (const port *each = first_own; each < last_own; each++)
    if (each->is_used)
      g_string_append_printf(text, "%s%s:%s:%s", text->len ? " " : "", each->device.name, each->kind, each->network);
  return g_string_free(text, FALSE);
}

struct ibv_device **ibv_get_device_list(G_GNUC_UNUSED int *num_devices) {
  TUTTI_LOCK(&lock);
  g_auto(GStrv) texts = g_strsplit(own_ports ? own_ports : g_getenv("VERBS_DOUBLE"), " ", -1);
  struct ibv_device **list = g_new0(struct ibv_device *, g_strv_length(texts) + 1);
  first_own = &ports[port_count];
  for (int i = 0; texts[i]; i++) {
    g_assert_cmpuint(port_count, <, MAX_PORTS);
    port *made = &ports[port_count++];
    g_assert_cmpint(sscanf(texts[i], "%63[^:]:%7[^:]:%7s", made->device.name, made->kind, made->network), ==, 3);
    made->device.transport_type = g_str_equal(made->kind, "efa") ? IBV_TRANSPORT_UNSPECIFIED : IBV_TRANSPORT_IB;
    list[i] = &made->device;
  }
  last_own = &ports[port_count];
  return list;
}

static void complete(struct ibv_cq *queue, struct ibv_wc entry) {
  g_array_append_val(((completion_queue *)queue)->entries, entry);
}

static int poll_completions(struct ibv_cq *queue, int most, struct ibv_wc *out_entries) {
  TUTTI_LOCK(&lock);
  GArray *entries = ((completion_queue *)queue)->entries;
  const guint count = MIN((guint)most, entries->len);
  if (count) memcpy(out_entries, entries->data, count * sizeof *out_entries);
  g_array_remove_range(entries, 0, count);
  return (int)count;
}

static int post_receive(struct ibv_qp *pair, struct ibv_recv_wr *request, G_GNUC_UNUSED struct ibv_recv_wr **bad) {
  TUTTI_LOCK(&lock);
  const receive posted = {request->wr_id, request->num_sge ? request->sg_list->addr : 0};
  g_array_append_val(((queue_pair *)pair)->receives, posted);
  return 0;
}

static void deliver(queue_pair *to, const struct ibv_send_wr *request) {
  const bool is_datagram = to->base.qp_type == IBV_QPT_UD;
  const struct ibv_sge data = request->num_sge ? *request->sg_list : (struct ibv_sge){0};
  if (data.length && !is_datagram) memcpy((void *)request->wr.rdma.remote_addr, (void *)data.addr, data.length);
  if (request->opcode == IBV_WR_RDMA_WRITE || (is_datagram && !to->receives->len)) return;
  g_assert_cmpuint(to->receives->len, >, 0);
  const receive posted = g_array_index(to->receives, receive, 0);
  g_array_remove_index(to->receives, 0);
  const uint32_t header = is_datagram ? sizeof(struct ibv_grh) : 0;
  if (is_datagram && data.length) memcpy((char *)posted.address + header, (void *)data.addr, data.length);
  complete(to->base.recv_cq, (struct ibv_wc){posted.id, .opcode = IBV_WC_RECV, .byte_len = header + data.length,
                                             .imm_data = request->imm_data});
}

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *request, G_GNUC_UNUSED struct ibv_send_wr **bad) {
  TUTTI_LOCK(&lock);
  const queue_pair *from = (queue_pair *)pair;
  const bool is_datagram = pair->qp_type == IBV_QPT_UD;
  queue_pair *to = pairs[is_datagram ? request->wr.ud.remote_qpn : from->peer];
  const bool arrives = to && to->base.qp_type == pair->qp_type && to->pkey_index == from->pkey_index &&
                       g_str_equal(port_of(to->base.context)->network, port_of(pair->context)->network);
  port_of(pair->context)->is_used |= !is_datagram;
  if (arrives) deliver(to, request);
  if (is_datagram || request->send_flags & IBV_SEND_SIGNALED)
    complete(pair->send_cq, (struct ibv_wc){.status = arrives || is_datagram ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR});
  return 0;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  const struct ibv_context made = {
      device, .ops = {.poll_cq = poll_completions, .post_send = post_send, .post_recv = post_receive}};
  return g_memdup2(&made, sizeof made);
}

int ibv_query_device(G_GNUC_UNUSED struct ibv_context *context, struct ibv_device_attr *device_attr) {
  device_attr->phys_port_cnt = 1;
  return 0;
}

int ibv_query_port(struct ibv_context *context, G_GNUC_UNUSED uint8_t port_num,
                   struct _compat_ibv_port_attr *port_attr) {
  const char *kind = port_of(context)->kind;
  *(struct ibv_port_attr *)port_attr = (struct ibv_port_attr){
      g_str_equal(kind, "down") ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
      .active_mtu = IBV_MTU_4096,
      .gid_tbl_len = 1,
      .max_msg_sz = 1 << 30,
      .active_width = FOUR_LANES,
      .active_speed = g_str_equal(kind, "slow") ? EDR : NDR,
      .link_layer = g_str_equal(kind, "ib") ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET};
  return 0;
}

int _ibv_query_gid_ex(G_GNUC_UNUSED struct ibv_context *context, G_GNUC_UNUSED uint32_t port_num,
                      G_GNUC_UNUSED uint32_t gid_index, struct ibv_gid_entry *entry, G_GNUC_UNUSED uint32_t flags,
                      G_GNUC_UNUSED size_t entry_size) {
  *entry = (struct ibv_gid_entry){.gid.raw = {0xfe, 0x80}};
  return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  return g_memdup2(&(struct ibv_pd){.context = context}, sizeof(struct ibv_pd));
}

struct ibv_mr *ibv_reg_mr_iova2(G_GNUC_UNUSED struct ibv_pd *pd, void *addr, G_GNUC_UNUSED size_t length, uint64_t iova,
                                G_GNUC_UNUSED unsigned access) {
  g_assert_cmphex(iova, ==, (uintptr_t)addr);
  return g_new0(struct ibv_mr, 1);
}

struct ibv_ah *ibv_create_ah(G_GNUC_UNUSED struct ibv_pd *pd, G_GNUC_UNUSED struct ibv_ah_attr *attr) {
  return g_new0(struct ibv_ah, 1);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, G_GNUC_UNUSED int cqe, G_GNUC_UNUSED void *cq_context,
                             G_GNUC_UNUSED struct ibv_comp_channel *channel, G_GNUC_UNUSED int comp_vector) {
  const completion_queue made = {{.context = context}, g_array_new(FALSE, FALSE, sizeof(struct ibv_wc))};
  return g_memdup2(&made, sizeof made);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr) {
  TUTTI_LOCK(&lock);
  g_assert_cmpuint(pair_count, <, MAX_PAIRS);
  const queue_pair made = {{pd->context, .send_cq = qp_init_attr->send_cq, .recv_cq = qp_init_attr->recv_cq,
                            .qp_num = pair_count, .qp_type = qp_init_attr->qp_type},
                           .receives = g_array_new(FALSE, FALSE, sizeof(receive))};
  pairs[pair_count] = g_memdup2(&made, sizeof made);
  return &pairs[pair_count++]->base;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask) {
  TUTTI_LOCK(&lock);
  if (attr_mask & IBV_QP_DEST_QPN) ((queue_pair *)qp)->peer = attr->dest_qp_num;
  if (attr_mask & IBV_QP_PKEY_INDEX) ((queue_pair *)qp)->pkey_index = attr->pkey_index;
  return 0;
}

static int release(void *memory) {
  g_free(memory);
  return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
  TUTTI_LOCK(&lock);
  pairs[qp->qp_num] = NULL;
  g_array_unref(((queue_pair *)qp)->receives);
  return release(qp);
}

int ibv_destroy_cq(struct ibv_cq *cq) {
  g_array_unref(((completion_queue *)cq)->entries);
  return release(cq);
}

void ibv_free_device_list(struct ibv_device **list) { release(list); }
int ibv_close_device(struct ibv_context *context) { return release(context); }
int ibv_dealloc_pd(struct ibv_pd *pd) { return release(pd); }
int ibv_dereg_mr(struct ibv_mr *mr) { return release(mr); }
int ibv_destroy_ah(struct ibv_ah *ah) { return release(ah); }
const char *ibv_wc_status_str(G_GNUC_UNUSED enum ibv_wc_status status) { return "transport retry counter exceeded"; }
