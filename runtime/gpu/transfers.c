/* Makes pipes, and the schedules that send and receive on them: one lane for each direction. */
#include "runtime/gpu/transfers.h"

typedef struct pipe_key {
  tutti_gpu_pipe_format format;
  int from, to;
} pipe_key;

typedef struct transfer_key {
  tutti_gpu_pipe_format format;
  int rank, target, source;
} transfer_key;

static tutti_gpu_link_key link_of(pipe_key pipe, int channel) {
  return (tutti_gpu_link_key){
      {pipe.from, pipe.to, channel, TUTTI_MAX_LINKS + pipe.format.id}, TUTTI_SIMPLE, pipe.format.slot_bytes};
}

/* Pipes share the table of links, whose keys are longer. */
static tutti_error *find_pipe(tutti_gpu_communicator *communicator, pipe_key key, tutti_gpu_pipe **out_pipe) {
  g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof key);
  *out_pipe = g_hash_table_lookup(communicator->links, identity);
  if (*out_pipe) return NULL;
  for (int channel = 0; channel < key.format.channels; channel++)
    TUTTI_TRY(tutti_gpu_get_connector(communicator, link_of(key, channel), false, &(tutti_gpu_connector *){NULL}));
  *out_pipe = tutti_arena_new(communicator->arena, tutti_gpu_pipe, 1);
  **out_pipe = (tutti_gpu_pipe){.from = key.from, .to = key.to};
  g_hash_table_insert(communicator->links, g_steal_pointer(&identity), *out_pipe);
  return NULL;
}

tutti_error *tutti_gpu_open_pipe(tutti_gpu_communicator *communicator, tutti_gpu_pipe_format format, int from, int to) {
  TUTTI_LOCK(&communicator->setup_lock);
  return find_pipe(communicator, (pipe_key){format, from, to}, &(tutti_gpu_pipe *){NULL});
}

/* All that one channel needs, in one piece of memory. */
typedef struct channel_steps {
  tutti_gpu_step steps[2];
  tutti_gpu_end ends[2][2];
} channel_steps;

static tutti_error *add_lane(tutti_gpu_communicator *communicator, pipe_key pipe, bool receives, int channel_id,
                             tutti_gpu_channel *channel, channel_steps *staged, const channel_steps *there) {
  const tutti_end local = receives ? tutti_output(0) : tutti_input(0);
  tutti_gpu_end *ends = staged->ends[receives];
  ends[receives].end = local;
  ends[!receives].end = tutti_fifo(receives ? pipe.from : pipe.to);
  staged->steps[receives] = (tutti_gpu_step){there->ends[receives], 1, 1, local, false};
  channel->lanes[channel->lane_count++] = (tutti_gpu_lane){&there->steps[receives], 1};
  return tutti_gpu_get_connector(communicator, link_of(pipe, channel_id), receives, &ends[!receives].connector);
}

static tutti_error *make_transfer(tutti_gpu_communicator *communicator, const void *args, const void **out_made) {
  const transfer_key *key = args;
  const size_t count = (size_t)key->format.channels;
  const pipe_key out = {key->format, key->rank, key->target}, in = {key->format, key->source, key->rank};
  tutti_gpu_transfer *transfer = tutti_arena_new(communicator->arena, tutti_gpu_transfer, 1);
  *transfer = (tutti_gpu_transfer){key->format, .rank = key->rank, .target = key->target, .source = key->source};
  if (key->target >= 0) TUTTI_TRY(find_pipe(communicator, out, &transfer->out));
  if (key->source >= 0) TUTTI_TRY(find_pipe(communicator, in, &transfer->in));
  tutti_gpu_channel *channels;
  channel_steps *staged, *there;
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, key->rank, count * sizeof *channels, (void **)&transfer->channels,
                                   (void **)&channels));
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, key->rank, count * sizeof *staged, (void **)&there, (void **)&staged));
  for (int i = 0; i < (int)count; i++) {
    if (transfer->out) TUTTI_TRY(add_lane(communicator, out, false, i, &channels[i], &staged[i], &there[i]));
    if (transfer->in) TUTTI_TRY(add_lane(communicator, in, true, i, &channels[i], &staged[i], &there[i]));
  }
  *out_made = transfer;
  return NULL;
}

tutti_error *tutti_gpu_get_transfer(tutti_gpu_communicator *communicator, tutti_gpu_pipe_format format, int rank,
                                    int target, int source, const tutti_gpu_transfer **out_transfer) {
  const transfer_key key = {format, rank, target, source};
  g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof key);
  return tutti_gpu_find_or_make(communicator, identity, make_transfer, &key, (const void **)out_transfer);
}

/* They are in the cache before they are complete, but only this rank looks for them. */
tutti_error *tutti_gpu_prepare_transfers(tutti_gpu_communicator *communicator, tutti_gpu_pipe_format format, int rank,
                                         const int *peers, int count) {
  TUTTI_LOCK(&communicator->setup_lock);
  transfer_key key = {format, .rank = rank};
  for (int i = 1; i < (count + 1) * (count + 1); i++) {
    const int target = i / (count + 1), source = i % (count + 1);
    const void *made;
    key.target = target ? peers[target - 1] : -1;
    key.source = source ? peers[source - 1] : -1;
    TUTTI_TRY(make_transfer(communicator, &key, &made));
    g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof key);
    tutti_gpu_add_to_cache(communicator, identity, made);
  }
  return tutti_gpu_flush_uploads(communicator);
}

/* Both ends must cut a message alike, whatever else they do. So slices are whole slots, and slice i takes channel i
 * modulo their number. An empty message moves one spare byte, so that it has a header. */
tutti_error *tutti_gpu_enqueue_transfer(tutti_gpu_device *device, const tutti_gpu_transfer *transfer,
                                        tutti_gpu_message sent, tutti_gpu_message received, tutti_gpu_work_tag tag,
                                        bool is_independent) {
  const tutti_gpu_pipe_format format = transfer->format;
  const tutti_gpu_schedule schedule = {
      transfer->channels,
      .buffers = {sent.bytes ? sent.data : device->spare, received.bytes ? received.data : device->spare + 1},
      .signature = tutti_gpu_message_signature(sent.tag, sent.bytes),
      .expected_signature = tutti_gpu_message_signature(received.tag, received.bytes),
      .chunk_bytes = transfer->out ? MAX(sent.bytes, 1) : 0,
      .total_bytes = transfer->in ? MAX(received.bytes, 1) : 0,
      .slice_bytes = format.slot_bytes,
      .slot_bytes = format.slot_bytes,
      .note_bits = received.has_note ? 64 - TUTTI_GPU_SIZE_BITS - 1 : 0,
      .is_transfer = true,
      .arithmetic = {.element_bytes = 1},
      .updates = 1};
  const int64_t slices = tutti_divide_up(MAX(schedule.chunk_bytes, schedule.total_bytes), format.slot_bytes);
  tag.transfer = transfer;
  tag.expected_signature = schedule.expected_signature;
  tutti_gpu_work_item *item;
  TUTTI_TRY(tutti_gpu_enqueue(device, TUTTI_MAIN_STREAM, tag, &item));
  item->work = (tutti_gpu_work){TUTTI_GPU_SCHEDULE, (uint8_t)MIN(slices, format.channels), .schedule = schedule};
  item->is_independent = is_independent;
  tutti_gpu_communicates(device, TUTTI_MAIN_STREAM, item, NULL);
  return NULL;
}

static int64_t slots_for(const tutti_gpu_transfer *transfer, int64_t bytes) {
  return tutti_divide_up(bytes, (int64_t)transfer->format.channels * transfer->format.slot_bytes);
}

static bool add_partner(const tutti_gpu_launch_group *group, const tutti_gpu_pipe *pipe, bool is_receiver,
                        GPtrArray *devices) {
  tutti_gpu_device *partner = group->devices[is_receiver ? pipe->to : pipe->from];
  if (!partner) return true; /* It launches by itself. */
  const tutti_gpu_work_item *item = tutti_gpu_ready_item(partner, TUTTI_MAIN_STREAM);
  const tutti_gpu_transfer *transfer = item ? item->tag.transfer : NULL;
  if (!transfer || (is_receiver ? transfer->in : transfer->out) != pipe || pipe->messages) return false;
  if (!g_ptr_array_find(devices, partner, NULL)) g_ptr_array_add(devices, partner);
  return true;
}

int tutti_gpu_find_partners(tutti_gpu_device *device, GPtrArray *devices) {
  g_ptr_array_set_size(devices, 0);
  g_ptr_array_add(devices, device);
  for (guint i = 0; i < devices->len; i++) {
    const tutti_gpu_work_item *item = tutti_gpu_ready_item(devices->pdata[i], TUTTI_MAIN_STREAM);
    const tutti_gpu_transfer *transfer = item->tag.transfer;
    const tutti_gpu_pipe *out = transfer->out, *in = transfer->in;
    if (out && out->slots + slots_for(transfer, item->work.schedule.chunk_bytes) > TUTTI_FIFO_SLOTS &&
        !add_partner(item->tag.group, out, true, devices))
      return out->to;
    if (in && in->messages <= 0 && !add_partner(item->tag.group, in, false, devices)) return in->from;
  }
  return -1;
}

void tutti_gpu_count_transfer(const tutti_gpu_work_item *item) {
  const tutti_gpu_transfer *transfer = item->tag.transfer;
  if (transfer->out) {
    transfer->out->messages++;
    transfer->out->slots += slots_for(transfer, item->work.schedule.chunk_bytes);
  }
  if (transfer->in) {
    transfer->in->messages--;
    transfer->in->slots -= slots_for(transfer, item->work.schedule.total_bytes);
  }
}
