/* The driver operations for emulated GPUs, whose memory is the host's. */
#include "runtime/gpu/drivers/simt.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"
#include "runtime/gpu/drivers/simt_stream.h"

enum { RESIDENT_THREADS = 8192 /* Of each GPU. */ };

typedef struct mapping {
  size_t bytes;
  int file; /* -1 until it is exported. */
} mapping;

typedef struct simt {
  tutti_driver base;
  tutti_simt_machine machine;
  uint32_t flush_registers[TUTTI_MAX_GPUS];
  pthread_mutex_t lock;
  GHashTable *mappings; /* By address. */
  int64_t mapped_bytes;
} simt;

/* Another process opens the file through /proc. */
typedef struct handle {
  int process, file;
  size_t bytes;
} handle;

static simt *simt_of(tutti_driver *driver) { return (simt *)driver; }

static tutti_error *system_error(const char *action) {
  return tutti_fail(TUTTI_ERROR_RESOURCE, "simt cannot %s: %s", action, g_strerror(errno));
}

static void close_simt(tutti_driver *driver) {
  g_hash_table_unref(simt_of(driver)->mappings);
  pthread_mutex_destroy(&simt_of(driver)->lock);
  g_free(driver->links);
  g_free(driver);
}

static tutti_error *enter(G_GNUC_UNUSED tutti_driver *driver, int gpu, int *out_token) {
  *out_token = gpu;
  return NULL;
}

static void leave(G_GNUC_UNUSED tutti_driver *driver, G_GNUC_UNUSED int token) {}

/* The GPUs share the machine's memory equally. */
static tutti_error *free_bytes(tutti_driver *driver, int64_t *out_bytes) {
  simt *self = simt_of(driver);
  pthread_mutex_lock(&self->lock);
  *out_bytes = driver->gpus->memory_bytes - self->mapped_bytes / driver->gpu_count;
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

static tutti_error *map(simt *self, size_t bytes, int file, void **out_memory) {
  void *memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return system_error("map memory");
  pthread_mutex_lock(&self->lock);
  g_hash_table_insert(self->mappings, memory, g_memdup2(&(mapping){bytes, -1}, sizeof(mapping)));
  self->mapped_bytes += (int64_t)bytes;
  pthread_mutex_unlock(&self->lock);
  *out_memory = memory;
  return NULL;
}

static mapping *mapping_at(simt *self, void *memory) {
  pthread_mutex_lock(&self->lock);
  mapping *found = g_hash_table_lookup(self->mappings, memory);
  pthread_mutex_unlock(&self->lock);
  return found;
}

static void unmap(tutti_driver *driver, void *memory) {
  simt *self = simt_of(driver);
  const mapping gone = *mapping_at(self, memory);
  pthread_mutex_lock(&self->lock);
  g_hash_table_remove(self->mappings, memory);
  self->mapped_bytes -= (int64_t)gone.bytes;
  pthread_mutex_unlock(&self->lock);
  munmap(memory, gone.bytes);
  if (gone.file >= 0) close(gone.file);
}

static tutti_error *allocate(tutti_driver *driver, G_GNUC_UNUSED tutti_memory_kind kind, int64_t bytes,
                             void **out_memory) {
  int64_t left;
  TUTTI_TRY(free_bytes(driver, &left));
  if (bytes / driver->gpu_count > left)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "simt has run out of this machine's memory");
  return map(simt_of(driver), (size_t)bytes, -1, out_memory);
}

static void release(tutti_driver *driver, G_GNUC_UNUSED tutti_memory_kind kind, void *memory) { unmap(driver, memory); }

/* Memory moves into a file only when it is exported, which saves file descriptors. No kernel may be using it. */
static tutti_error *move_into_file(void *memory, mapping *place) {
  const int file = memfd_create("tutti-simt", MFD_CLOEXEC);
  if (file < 0) return system_error("share memory");
  size_t written = 0;
  for (ssize_t count = 1; written < place->bytes && count > 0; written += (size_t)MAX(count, 0))
    count = write(file, (char *)memory + written, place->bytes - written);
  if (written == place->bytes &&
      mmap(memory, place->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED) {
    place->file = file;
    return NULL;
  }
  tutti_error *error = system_error("share memory");
  close(file);
  return error;
}

static tutti_error *export_memory(tutti_driver *driver, void *memory, tutti_memory_handle *out_handle) {
  mapping *place = mapping_at(simt_of(driver), memory);
  if (place->file < 0) TUTTI_TRY(move_into_file(memory, place));
  *out_handle = (tutti_memory_handle){{0}};
  memcpy(out_handle, &(handle){getpid(), place->file, place->bytes}, sizeof(handle));
  return NULL;
}

static tutti_error *import_memory(tutti_driver *driver, const tutti_memory_handle *opaque, void **out_memory) {
  handle given;
  memcpy(&given, opaque, sizeof given);
  g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", given.process, given.file);
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return system_error("open another process's memory");
  tutti_error *error = map(simt_of(driver), given.bytes, file, out_memory);
  close(file);
  return error;
}

static tutti_error *create(G_GNUC_UNUSED tutti_driver *driver, tutti_object_kind kind, void **out_object) {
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

static const tutti_driver_ops simt_ops = {close_simt,    enter,         leave, free_bytes, allocate, release,
                                          export_memory, import_memory, unmap, create,     destroy,  is_done,
                                          launch_kernel, record,        await, copy,       zero,     start_dma};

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

tutti_driver *tutti_simt_driver_open(tutti_simt_machine machine) {
  simt *self = g_new0(simt, 1);
  tutti_driver *driver = &self->base;
  const int threads = machine.wave * machine.waves, blocks = RESIDENT_THREADS / threads, count = machine.gpus;
  *driver = (tutti_driver){&simt_ops,          "mi300x", threads,
                           machine.line_bytes, count,    .links = g_new(tutti_link_info, count * count)};
  self->machine = machine;
  self->mappings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  pthread_mutex_init(&self->lock, NULL);
  const int64_t memory = tutti_machine_memory() / count;
  for (int gpu = 0; gpu < count; gpu++) {
    driver->gpus[gpu] =
        (tutti_processor_info){"Emulated GPU", "simt", "", memory, tutti_machine_cores(), .wave = machine.wave};
    driver->traits[gpu] = (tutti_gpu_traits){blocks, true, &self->flush_registers[gpu]};
  }
  for (int i = 0; i < count * count; i++) driver->links[i] = link_between(machine.link, i / count == i % count);
  return driver;
}
