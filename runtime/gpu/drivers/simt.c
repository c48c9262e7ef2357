/* The driver operations for emulated GPUs, whose memory is the host's. */
#include "runtime/gpu/drivers/simt.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/numeric.h"
#include "runtime/gpu/drivers/simt_stream.h"
#include "runtime/util/lock.h"

enum { RESIDENT_THREADS = 8192 /* Of each GPU. */ };

typedef struct mapping {
  char *start;
  size_t bytes;
  off_t offset; /* In this driver's file, or -1. */
} mapping;

typedef struct simt {
  tutti_driver base;
  tutti_simt_machine machine;
  uint32_t flush_registers[TUTTI_MAX_GPUS];
  pthread_mutex_t lock;
  GArray *mappings;
  int64_t mapped_bytes;
  int file; /* Holds all allocations, if other processes may import them. Otherwise -1. */
  off_t file_bytes;
  tutti_simt_queue *queues[TUTTI_MAX_GPUS][TUTTI_SIMT_MAX_QUEUES];
  int streams_made[TUTTI_MAX_GPUS];
} simt;

/* Another process opens the file through /proc. */
typedef struct handle {
  int process, file;
  off_t offset;
  size_t bytes;
} handle;

static _Thread_local int current_gpu;

static simt *simt_of(tutti_driver *driver) { return (simt *)driver; }

static tutti_error *system_error(const char *action) {
  return tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot %s: %s", action, g_strerror(errno));
}

static void close_simt(tutti_driver *driver) {
  simt *self = simt_of(driver);
  for (int gpu = 0; gpu < driver->gpu_count; gpu++)
    for (int i = 0; i < self->machine.queues; i++) g_clear_pointer(&self->queues[gpu][i], tutti_simt_queue_free);
  if (self->file >= 0) close(self->file);
  g_array_unref(self->mappings);
  pthread_mutex_destroy(&self->lock);
  g_free(driver->links);
  g_free(driver);
}

static tutti_error *set_up(G_GNUC_UNUSED tutti_driver *driver, G_GNUC_UNUSED int gpu) { return NULL; }

static tutti_error *enter(G_GNUC_UNUSED tutti_driver *driver, int gpu, int *out_token) {
  *out_token = current_gpu;
  current_gpu = gpu;
  return NULL;
}

static void leave(G_GNUC_UNUSED tutti_driver *driver, int token) { current_gpu = token; }

/* The GPUs share the machine's memory equally. */
static tutti_error *free_bytes(tutti_driver *driver, int64_t *out_bytes) {
  simt *self = simt_of(driver);
  TUTTI_LOCK(&self->lock);
  *out_bytes = driver->gpus->memory_bytes - self->mapped_bytes / driver->gpu_count;
  return NULL;
}

static tutti_error *map(simt *self, size_t bytes, int file, off_t offset, void **out_memory) {
  char *memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, offset);
  if (memory == MAP_FAILED) return system_error("map memory");
  pthread_mutex_lock(&self->lock);
  g_array_append_vals(self->mappings, &(mapping){memory, bytes, file >= 0 && file == self->file ? offset : -1}, 1);
  pthread_mutex_unlock(&self->lock);
  *out_memory = memory;
  return NULL;
}

/* It has no bytes if there is none. */
static mapping find_mapping(simt *self, const void *memory, bool removes) {
  mapping found = {.offset = -1};
  TUTTI_LOCK(&self->lock);
  for (guint i = 0; i < self->mappings->len && !found.bytes; i++) {
    const mapping *each = &g_array_index(self->mappings, mapping, i);
    if ((uintptr_t)memory - (uintptr_t)each->start >= each->bytes) continue;
    found = *each;
    if (removes) g_array_remove_index_fast(self->mappings, i);
  }
  return found;
}

static void count_mapped(simt *self, int64_t bytes) {
  TUTTI_LOCK(&self->lock);
  self->mapped_bytes += bytes;
}

static tutti_error *extend_file(simt *self, int64_t bytes, off_t *out_offset) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  TUTTI_LOCK(&self->lock);
  *out_offset = self->file_bytes;
  self->file_bytes += tutti_round_up(bytes, page);
  return ftruncate(self->file, self->file_bytes) ? system_error("share memory") : NULL;
}

static tutti_error *allocate(tutti_driver *driver, tutti_memory_kind kind, int64_t bytes, void **out_memory) {
  simt *self = simt_of(driver);
  const int file = kind == TUTTI_HOST_MEMORY ? -1 : self->file;
  int64_t left;
  off_t offset = 0;
  TUTTI_TRY(free_bytes(driver, &left));
  if (bytes / driver->gpu_count > left)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "simt has run out of this machine's memory");
  if (file >= 0) TUTTI_TRY(extend_file(self, bytes, &offset));
  TUTTI_TRY(map(self, (size_t)bytes, file, offset, out_memory));
  count_mapped(self, bytes);
  return NULL;
}

/* As on a GPU, a process that has imported the memory no longer sees its contents. */
static void release(tutti_driver *driver, G_GNUC_UNUSED tutti_memory_kind kind, void *memory) {
  simt *self = simt_of(driver);
  const mapping gone = find_mapping(self, memory, true);
  count_mapped(self, -(int64_t)gone.bytes);
  munmap(memory, gone.bytes);
  if (gone.offset >= 0)
    (void)fallocate(self->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, gone.offset, (off_t)gone.bytes);
}

static tutti_error *find_allocation(tutti_driver *driver, const void *memory, void **out_start, int64_t *out_bytes) {
  const mapping found = find_mapping(simt_of(driver), memory, false);
  *out_start = found.start;
  *out_bytes = (int64_t)found.bytes;
  return found.bytes ? NULL : tutti_fail(TUTTI_ERROR_RESOURCE, "simt did not allocate the memory at %p", memory);
}

static tutti_error *export_memory(tutti_driver *driver, void *memory, tutti_memory_handle *out_handle) {
  const mapping found = find_mapping(simt_of(driver), memory, false);
  if (!found.bytes) return tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot export the memory at %p", memory);
  *out_handle = (tutti_memory_handle){{0}};
  memcpy(out_handle, &(handle){getpid(), simt_of(driver)->file, found.offset, found.bytes}, sizeof(handle));
  return NULL;
}

static tutti_error *import_memory(tutti_driver *driver, const tutti_memory_handle *opaque, void **out_memory) {
  handle given;
  memcpy(&given, opaque, sizeof given);
  g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", given.process, given.file);
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return system_error("open another process's memory");
  tutti_error *error = map(simt_of(driver), given.bytes, file, given.offset, out_memory);
  close(file);
  return error;
}

static void release_import(tutti_driver *driver, void *memory) {
  munmap(memory, find_mapping(simt_of(driver), memory, true).bytes);
}

/* As HIP does, this gives new streams the hardware queues in turn. */
static tutti_error *create_on_shared_queue(simt *self, tutti_simt_stream **out_stream) {
  TUTTI_LOCK(&self->lock);
  tutti_simt_queue **queue = &self->queues[current_gpu][self->streams_made[current_gpu]++ % self->machine.queues];
  tutti_error *error = *queue ? NULL : tutti_simt_queue_create(queue);
  if (!error) *out_stream = tutti_simt_stream_on(*queue);
  return error;
}

static tutti_error *create(tutti_driver *driver, tutti_object_kind kind, void **out_object) {
  if (kind == TUTTI_STREAM && simt_of(driver)->machine.queues)
    return create_on_shared_queue(simt_of(driver), (tutti_simt_stream **)out_object);
  if (kind != TUTTI_EVENT) return tutti_simt_stream_create((tutti_simt_stream **)out_object);
  *out_object = tutti_simt_event_create();
  return NULL;
}

static void destroy(G_GNUC_UNUSED tutti_driver *driver, tutti_object_kind kind, void *object) {
  if (kind == TUTTI_EVENT)
    tutti_simt_event_free(object);
  else
    tutti_simt_stream_free(object);
}

static tutti_error *is_done(G_GNUC_UNUSED tutti_driver *driver, tutti_object_kind kind, void *object,
                            bool *out_is_done) {
  return kind == TUTTI_EVENT ? tutti_simt_event_is_done(object, out_is_done)
                             : tutti_simt_stream_is_done(object, out_is_done);
}

/* A real GPU would hang if the blocks could not all be resident. */
static tutti_error *launch_kernel(tutti_driver *driver, int gpu, void *stream, int blocks,
                                  const tutti_gpu_launch *launch) {
  const tutti_simt_machine *machine = &simt_of(driver)->machine;
  if (blocks > driver->traits[gpu].resident_blocks)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot run %d blocks at once", blocks);
  tutti_simt_launch(stream, (tutti_simt_grid){blocks, launch->threads, machine->wave, (uint32_t)machine->delay_seed},
                    launch);
  return NULL;
}

static tutti_error *record(G_GNUC_UNUSED tutti_driver *driver, void *stream, void *event) {
  tutti_simt_record(stream, event);
  return NULL;
}

static tutti_error *await(G_GNUC_UNUSED tutti_driver *driver, void *stream, void *event) {
  tutti_simt_await(stream, event);
  return NULL;
}

static tutti_error *copy(G_GNUC_UNUSED tutti_driver *driver, void *stream, void *to, const void *from, int64_t bytes) {
  tutti_simt_copy(stream, to, from, bytes);
  return NULL;
}

static tutti_error *zero(tutti_driver *driver, void *stream, void *to, int64_t bytes) {
  return copy(driver, stream, to, NULL, bytes);
}

static tutti_error *start_dma(tutti_driver *driver, void *engine, void *to, G_GNUC_UNUSED int to_gpu, const void *from,
                              G_GNUC_UNUSED int from_gpu, int64_t bytes) {
  return copy(driver, engine, to, from, bytes);
}

static const tutti_driver_ops simt_ops = {
    close_simt,      set_up,        enter,         leave,          free_bytes, allocate, release,
    find_allocation, export_memory, import_memory, release_import, create,     destroy,  is_done,
    launch_kernel,   record,        await,         copy,           zero,       start_dma};

static tutti_link_info link_between(int kind, bool is_local) {
  const bool is_direct = is_local || kind == TUTTI_SIMT_XGMI;
  return (tutti_link_info){is_local    ? "local"
                           : is_direct ? "xgmi"
                                       : "pcie",
                           !is_local,
                           .has_peer_memory = is_local || kind != TUTTI_SIMT_NO_PEERS,
                           .has_direct_access = is_direct,
                           .keeps_lines = is_direct,
                           .needs_flush = !is_local && kind == TUTTI_SIMT_PCIE};
}

tutti_error *tutti_simt_driver_open(tutti_simt_machine machine, tutti_driver **out_driver) {
  const int file = machine.has_ipc ? memfd_create("tutti-simt", MFD_CLOEXEC) : -1;
  if (machine.has_ipc && file < 0) return tutti_assume_error(system_error("share memory"));
  simt *self = g_new0(simt, 1);
  tutti_driver *driver = &self->base;
  const int threads = machine.wave * machine.waves, blocks = RESIDENT_THREADS / threads, count = machine.gpus;
  *driver = (tutti_driver){&simt_ops,          NULL,  threads,
                           machine.line_bytes, count, .links = g_new(tutti_link_info, count * count)};
  self->machine = machine;
  self->file = file;
  self->mappings = g_array_new(FALSE, FALSE, sizeof(mapping));
  pthread_mutex_init(&self->lock, NULL);
  const int64_t memory = tutti_machine_memory() / count;
  for (int gpu = 0; gpu < count; gpu++) {
    driver->gpus[gpu] =
        (tutti_processor_info){"Emulated GPU", "simt", "", memory, tutti_machine_cores(), .wave = machine.wave};
    driver->traits[gpu] = (tutti_gpu_traits){blocks, true, &self->flush_registers[gpu],
                                             (uint64_t)machine.first_id + (uint64_t)gpu + 1, "mi300x"};
  }
  for (int i = 0; i < count * count; i++) driver->links[i] = link_between(machine.link, i / count == i % count);
  *out_driver = driver;
  return NULL;
}
