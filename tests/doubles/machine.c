/* The emulated machine behind the doubles: it tracks every resource, and checks every copy and launch. */
#include "tests/doubles/machine.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/fifo.h"
#include "runtime/gpu/drivers/simt_stream.h"
#include "runtime/util/lock.h"

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static double_machine setup = {{"", ""}, .has_fabric = true, .rocm = 6};
static GHashTable *calls, *resources, *events; /* There are so many events that searches leave them out. */
static bool has_failed, peers[DOUBLE_MAX_GPUS][DOUBLE_MAX_GPUS];

__attribute__((constructor)) static void start(void) {
  calls = g_hash_table_new(g_str_hash, g_str_equal);
  resources = g_hash_table_new(NULL, NULL);
  events = g_hash_table_new(NULL, NULL);
}

static GHashTable *table_of(resource_kind kind) { return kind == EVENT ? events : resources; }

void double_misuse(const char *function, const char *condition) {
  g_error("%s was called though this is false: %s", function, condition);
}

void double_reset(const double_machine *machine) {
  setup = *machine;
  has_failed = false;
  memset(peers, machine->has_peers_enabled, sizeof peers);
  g_hash_table_remove_all(calls);
}

const double_machine *double_setup(void) { return &setup; }
int double_gpu_count(void) { return (int)g_strv_length((char **)setup.architectures); }
bool double_has_failed(void) { return has_failed; }

const char *double_architecture(int gpu, const char *by_default) {
  REQUIRE(gpu >= 0 && gpu < double_gpu_count());
  return *setup.architectures[gpu] ? setup.architectures[gpu] : by_default;
}

bool double_fails(const char *function) {
  TUTTI_LOCK(&lock);
  const int call = GPOINTER_TO_INT(g_hash_table_lookup(calls, function)) + 1;
  g_hash_table_insert(calls, (void *)function, GINT_TO_POINTER(call));
  const bool is_the_one = g_strcmp0(function, setup.failing) == 0 && call == setup.failing_call;
  has_failed |= is_the_one;
  return is_the_one || (has_failed && setup.fails_for_good);
}

static resource *find_resource(GHRFunc matches, gpointer data) {
  TUTTI_LOCK(&lock);
  return g_hash_table_find(resources, matches, data);
}

static gboolean is_anything(G_GNUC_UNUSED gpointer key, G_GNUC_UNUSED gpointer each, G_GNUC_UNUSED gpointer data) {
  return TRUE;
}

const char *double_leak(void) {
  static const char *const names[] = {"device memory", "fine-grained memory",
                                      "pinned memory", "imported memory",
                                      "a stream",      "an event",
                                      "a signal",      "a module",
                                      "a context",     "HSA"};
  const resource *left = find_resource(is_anything, NULL);
  return left ? names[left->kind] : g_hash_table_size(events) ? names[EVENT] : NULL;
}

int double_count_scarce(int gpu) {
  TUTTI_LOCK(&lock);
  GHashTableIter iterator;
  const resource *each;
  int count = 0;
  for (g_hash_table_iter_init(&iterator, resources); g_hash_table_iter_next(&iterator, (void **)&each, NULL);)
    count += each->gpu == gpu && (each->kind == CONTEXT || each->kind == MODULE || each->kind == STREAM);
  return count;
}

static bool has_stream(const resource *each) { return each->kind == STREAM || each->kind == SIGNAL; }

bool double_is_done(resource *each) {
  bool is_done = false;
  REQUIRE(each->kind != EVENT || each->is_used);
  tutti_error *error = each->kind == EVENT ? tutti_simt_event_is_done(each->payload, &is_done)
                                           : tutti_simt_stream_is_done(each->payload, &is_done);
  REQUIRE(!error);
  return is_done;
}

static gboolean is_busy(G_GNUC_UNUSED gpointer key, gpointer each, G_GNUC_UNUSED gpointer data) {
  return has_stream(each) && !double_is_done(each);
}

/* The real ones can wait for running kernels here, and so hang if those wait for a later launch. */
resource *double_create(resource_kind kind, int gpu, size_t bytes) {
  TUTTI_LOCK(&lock);
  REQUIRE(!find_resource(is_busy, NULL));
  resource *made = g_new(resource, 1);
  *made = (resource){kind, gpu, NULL, bytes, false, 1};
  if (kind <= PINNED_MEMORY) {
    REQUIRE(bytes > 0 && posix_memalign(&made->payload, 256, bytes) == 0);
    memset(made->payload, 0xCD, MIN(bytes, (size_t)1 << 20));
  }
  if (has_stream(made)) REQUIRE(!tutti_simt_stream_create((tutti_simt_stream **)&made->payload));
  if (kind == EVENT) made->payload = tutti_simt_event_create();
  g_hash_table_add(table_of(kind), made);
  return made;
}

resource *double_find(resource_kind kind, const void *handle) {
  TUTTI_LOCK(&lock);
  REQUIRE(g_hash_table_contains(table_of(kind), handle) && ((const resource *)handle)->kind == kind);
  return (resource *)handle;
}

/* A real driver ends its kernels when it faults. The emulated ones take a moment to end. */
void double_destroy(resource *gone) {
  TUTTI_LOCK(&lock);
  while (has_failed && setup.fails_for_good && find_resource(is_busy, NULL)) g_usleep(100);
  REQUIRE(!find_resource(is_busy, NULL));
  g_hash_table_remove(table_of(gone->kind), gone);
  if (gone->kind <= PINNED_MEMORY) free(gone->payload);
  if (has_stream(gone)) tutti_simt_stream_free(gone->payload);
  if (gone->kind == EVENT) tutti_simt_event_free(gone->payload);
  g_free(gone);
}

static gboolean holds(G_GNUC_UNUSED gpointer key, gpointer each, gpointer address) {
  const resource *memory = each;
  return memory->kind <= PINNED_MEMORY && (uintptr_t)address - (uintptr_t)memory->payload < memory->bytes;
}

resource *double_memory_at(const void *address, size_t bytes) {
  resource *memory = find_resource(holds, (void *)address);
  REQUIRE(memory && bytes <= memory->bytes - (size_t)((const char *)address - (const char *)memory->payload));
  return memory;
}

void double_free(void *address, bool is_pinned) {
  resource *memory = double_memory_at(address, 0);
  REQUIRE(memory->payload == address && (memory->kind == PINNED_MEMORY) == is_pinned);
  double_destroy(memory);
}

bool double_enable_peer(int from, int to) {
  REQUIRE(from != to && !setup.lacks_peers);
  const bool is_new = !peers[from][to];
  peers[from][to] = true;
  return is_new;
}

bool double_reaches(int gpu, const resource *memory) {
  return memory->kind == PINNED_MEMORY || memory->gpu == gpu || peers[gpu][memory->gpu];
}

void double_copy(resource *stream, void *to, const void *from, size_t bytes) {
  REQUIRE(bytes > 0 && double_reaches(stream->gpu, double_memory_at(to, bytes)));
  REQUIRE(!from || double_reaches(stream->gpu, double_memory_at(from, bytes)));
  tutti_simt_copy(stream->payload, to, from, (int64_t)bytes);
}

void double_record(resource *stream, resource *event) {
  REQUIRE(stream->gpu == event->gpu);
  event->is_used = true;
  tutti_simt_record(stream->payload, event->payload);
}

void double_await(resource *stream, resource *event) {
  REQUIRE(event->is_used);
  tutti_simt_await(stream->payload, event->payload);
}

static void check_connector(int gpu, const tutti_gpu_connector *connector, size_t slot_bytes, bool is_source,
                            bool needs_fine_grain) {
  REQUIRE(double_memory_at(connector, sizeof *connector)->gpu == gpu);
  const resource *polled = double_memory_at(connector->polled, sizeof(uint64_t)),
                 *posted = double_memory_at(connector->posted, sizeof(uint64_t));
  const resource *slots = double_memory_at(connector->slots, TUTTI_FIFO_SLOTS * slot_bytes);
  REQUIRE(polled->gpu == gpu || polled->kind == PINNED_MEMORY);
  REQUIRE(slots == (is_source ? polled : posted) && double_reaches(gpu, posted));
  if (needs_fine_grain && (posted->gpu != gpu || !setup.lacks_fine_grain))
    REQUIRE(polled->kind != COARSE_MEMORY && posted->kind != COARSE_MEMORY);
  const bool crosses_hdp = needs_fine_grain && !is_source && posted->kind == FINE_MEMORY && posted->gpu != gpu &&
                           !setup.has_fabric && strcmp(double_architecture(posted->gpu, "gfx942"), "gfx942") != 0;
  REQUIRE((connector->flush != NULL) == crosses_hdp);
}

static void check_links(int gpu, const tutti_gpu_work *work, bool needs_fine_grain) {
  for (int c = 0; work->kind == TUTTI_GPU_SCHEDULE && c < work->channels; c++) {
    const tutti_gpu_channel *channel = &work->schedule.channels[c];
    REQUIRE(double_memory_at(channel, sizeof *channel)->gpu == gpu);
    for (const tutti_gpu_lane *lane = channel->lanes; lane < channel->lanes + channel->lane_count; lane++)
      for (const tutti_gpu_step *step = lane->steps; step < lane->steps + lane->step_count; step++)
        for (int i = 0; i < step->sources + step->targets; i++)
          if (step->ends[i].end.kind == TUTTI_END_FIFO)
            check_connector(gpu, step->ends[i].connector, (size_t)work->schedule.slot_bytes, i < step->sources,
                            needs_fine_grain);
  }
}

/* The kernel takes any size of block, so a small one stands in. */
void double_launch(resource *stream, const resource *module, unsigned blocks, unsigned threads,
                   const tutti_gpu_launch *launch, bool needs_fine_grain) {
  enum { THREADS = 8 };
  REQUIRE(module->gpu == stream->gpu && module->is_used);
  REQUIRE(threads == TUTTI_GPU_MAX_THREADS && launch->threads == TUTTI_GPU_MAX_THREADS);
  REQUIRE(launch->count > 0 && launch->channels > 0 && blocks % (unsigned)launch->channels == 0);
  const size_t devices = blocks / (unsigned)launch->channels;
  REQUIRE(double_memory_at(launch->descriptors, devices * launch->capacity * sizeof *launch->descriptors)->kind ==
          PINNED_MEMORY);
  REQUIRE(double_memory_at(launch->reports, devices * launch->max_channels * sizeof *launch->reports)->kind ==
          PINNED_MEMORY);
  REQUIRE(double_memory_at(launch->control, sizeof *launch->control)->kind == PINNED_MEMORY);
  REQUIRE(double_memory_at(launch->arrivals, devices * sizeof *launch->arrivals)->gpu == stream->gpu);
  for (size_t device = 0; device < devices; device++)
    check_links(stream->gpu, &launch->descriptors[device * launch->capacity + launch->first % launch->capacity],
                needs_fine_grain);
  tutti_gpu_launch small = *launch;
  small.threads = THREADS;
  tutti_simt_launch(stream->payload, (tutti_simt_grid){(int)blocks, THREADS, THREADS, 0}, &small);
}
