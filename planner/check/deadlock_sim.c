#include "planner/check/deadlock_sim.h"

/* How many of one link's collectives, sends or receives have got how far on one device. */
typedef struct progress {
  int begun;
  int running, finished; /* On their stream. A receive is finished by its done. */
} progress;

typedef struct player {
  int places[TUTTI_LANES]; /* In the script. */
  progress *on;            /* By link. */
  GArray *sleepers;        /* The kinds that wait for this one. */
  bool is_queued;
} player;

/* A device of each kind in one group, and how many of them are known to have got to which collective. */
typedef struct party {
  GArray *devices;
  int number;
  guint arrived;
} party;

struct tutti_rehearsal {
  const tutti_hearing *hearing;
  const tutti_cast *cast;
  tutti_rigour rigour;
  tutti_arena *arena;
  player *players;  /* By kind. */
  party **parties;  /* By link and group, once they are needed. */
  GPtrArray *lists; /* Owns all the arrays. */
};

static const tutti_actor nobody = {TUTTI_NOBODY, TUTTI_PROGRAM_LANE};

static GArray *create_list(const tutti_rehearsal *rehearsal) {
  GArray *list = g_array_new(FALSE, FALSE, sizeof(int));
  g_ptr_array_add(rehearsal->lists, list);
  return list;
}

static player *player_of(const tutti_rehearsal *rehearsal, int device) {
  return &rehearsal->players[rehearsal->cast->kinds->class_of[device]];
}

static const tutti_thunk *thunk_of(const tutti_rehearsal *rehearsal, const tutti_cue *cue) {
  return tutti_event_thunk(rehearsal->hearing->trace, cue->event);
}

static const tutti_link *link_of(const tutti_rehearsal *rehearsal, const tutti_cue *cue) {
  return &rehearsal->hearing->links->all[cue->link];
}

static int lane_of(const tutti_link *link) { return TUTTI_FIRST_STREAM_LANE + link->stream; }

static bool is_settled(const tutti_rehearsal *rehearsal, const tutti_cue *cue) {
  return rehearsal->hearing->is_settled[link_of(rehearsal, cue)->first_of_channel];
}

const tutti_cue *tutti_cue_of(const tutti_rehearsal *rehearsal, tutti_actor actor) {
  const tutti_cues cues = tutti_script_of(rehearsal->cast, actor.device)->in_order;
  int *places = player_of(rehearsal, actor.device)->places;
  /* A stream has only what the program has begun. */
  const int end = actor.lane == TUTTI_PROGRAM_LANE ? cues.count : places[TUTTI_PROGRAM_LANE];
  for (; places[actor.lane] < end; places[actor.lane]++) {
    const tutti_cue *cue = &cues.all[places[actor.lane]];
    if (is_settled(rehearsal, cue)) continue;
    if (actor.lane == TUTTI_PROGRAM_LANE ||
        (thunk_of(rehearsal, cue)->kind == TUTTI_THUNK_START && lane_of(link_of(rehearsal, cue)) == actor.lane))
      return cue;
  }
  return NULL;
}

static party *party_of(const tutti_rehearsal *rehearsal, int link, int device) {
  const tutti_seating *seating = rehearsal->hearing->links->all[link].seating;
  const int group = seating->group_of[device], *members = tutti_group(&seating->groups, group);
  if (!rehearsal->parties[link])
    rehearsal->parties[link] = tutti_arena_new(rehearsal->arena, party, (size_t)seating->groups.count);
  party *party = &rehearsal->parties[link][group];
  if (party->devices) return party;
  party->devices = create_list(rehearsal);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int rank = 0; rank < tutti_group_size(&seating->groups, group); rank++)
    if (g_hash_table_add(seen, player_of(rehearsal, members[rank]))) g_array_append_val(party->devices, members[rank]);
  return party;
}

static tutti_actor await_group(const tutti_rehearsal *rehearsal, const tutti_cue *cue, int device) {
  party *party = party_of(rehearsal, cue->link, device);
  if (party->number != cue->number) *party = (struct party){party->devices, cue->number, 0};
  for (; party->arrived < party->devices->len; party->arrived++) {
    const int other = g_array_index(party->devices, int, party->arrived);
    const progress theirs = player_of(rehearsal, other)->on[cue->link];
    rehearsal->hearing->store->work += party->arrived % 16 == 15;
    if (theirs.begun <= cue->number) return (tutti_actor){other, TUTTI_PROGRAM_LANE};
    if (rehearsal->rigour == TUTTI_STRICT && theirs.running <= cue->number)
      return (tutti_actor){other, lane_of(link_of(rehearsal, cue))};
  }
  return nobody;
}

static tutti_actor await_result(const tutti_rehearsal *rehearsal, const tutti_cue *cue, int device) {
  const tutti_plan *plan = rehearsal->hearing->plan;
  const int start = thunk_of(rehearsal, cue)->start_thunk;
  if (rehearsal->rigour == TUTTI_STRICT)
    return player_of(rehearsal, device)->on[cue->link].finished > cue->number
               ? nobody
               : (tutti_actor){device, lane_of(link_of(rehearsal, cue))};
  if (!plan->collectives[plan->thunks[start].start.collective].bytes) return nobody;
  if (!tutti_is_directed(plan, start)) return await_group(rehearsal, cue, device);
  const int source = tutti_source_in(rehearsal->hearing->links, start, device);
  return source == TUTTI_NOBODY || player_of(rehearsal, source)->on[cue->link].begun > cue->number
             ? nobody
             : (tutti_actor){source, TUTTI_PROGRAM_LANE};
}

static tutti_actor await_partner(const tutti_rehearsal *rehearsal, const tutti_cue *cue, int device) {
  const tutti_thunk_kind kind = thunk_of(rehearsal, cue)->kind;
  const tutti_link_end end = link_of(rehearsal, cue)->ends[device];
  if (kind == TUTTI_THUNK_RECV || (kind == TUTTI_THUNK_SEND && rehearsal->rigour == TUTTI_LENIENT) ||
      (kind == TUTTI_THUNK_SEND_DONE && rehearsal->rigour != TUTTI_STRICT))
    return nobody;
  const progress theirs = player_of(rehearsal, end.partner)->on[end.other];
  const bool may_go_on =
      kind == TUTTI_THUNK_SEND ? theirs.finished + end.capacity > cue->number : theirs.begun > cue->number;
  return may_go_on ? nobody : (tutti_actor){end.partner, TUTTI_PROGRAM_LANE};
}

tutti_actor tutti_awaited_by(tutti_rehearsal *rehearsal, tutti_actor actor) {
  const tutti_cue *cue = tutti_cue_of(rehearsal, actor);
  if (actor.lane != TUTTI_PROGRAM_LANE) return await_group(rehearsal, cue, actor.device);
  switch (thunk_of(rehearsal, cue)->kind) {
    case TUTTI_THUNK_START: return nobody;
    case TUTTI_THUNK_DONE: return await_result(rehearsal, cue, actor.device);
    default: return await_partner(rehearsal, cue, actor.device);
  }
}

/* Says whether it got anywhere. */
static bool advance(tutti_rehearsal *rehearsal, tutti_actor actor, int *out_awaited) {
  player *own = player_of(rehearsal, actor.device);
  bool has_moved = false;
  *out_awaited = TUTTI_NOBODY;
  for (const tutti_cue *cue; (cue = tutti_cue_of(rehearsal, actor)); own->places[actor.lane]++, has_moved = true) {
    progress *on = &own->on[cue->link];
    const tutti_thunk *thunk = thunk_of(rehearsal, cue);
    const bool is_stream = actor.lane != TUTTI_PROGRAM_LANE;
    has_moved |= is_stream && on->running <= cue->number;
    if (is_stream) on->running = cue->number + 1;
    *out_awaited = tutti_awaited_by(rehearsal, actor).device;
    if (*out_awaited != TUTTI_NOBODY) break;
    on->begun += !is_stream && !tutti_thunk_is_done(thunk);
    on->finished += is_stream || thunk->kind == TUTTI_THUNK_RECV_DONE;
  }
  return has_moved;
}

static void play(tutti_rehearsal *rehearsal, int kind, GQueue *queue) {
  const int lanes = rehearsal->rigour == TUTTI_STRICT ? TUTTI_LANES : TUTTI_FIRST_STREAM_LANE;
  int awaited[TUTTI_LANES], rounds = 0;
  for (bool has_moved = true; has_moved; rounds++) {
    has_moved = false;
    for (int lane = 0; lane < lanes; lane++)
      has_moved |= advance(rehearsal, (tutti_actor){rehearsal->cast->kinds->first[kind], lane}, &awaited[lane]);
  }
  rehearsal->hearing->store->work++;
  GArray *sleepers = rehearsal->players[kind].sleepers;
  for (guint i = 0; rounds > 1 && i < sleepers->len; i++) {
    const int sleeper = g_array_index(sleepers, int, i);
    if (!rehearsal->players[sleeper].is_queued) g_queue_push_tail(queue, GINT_TO_POINTER(sleeper));
    rehearsal->players[sleeper].is_queued = true;
  }
  if (rounds > 1) g_array_set_size(sleepers, 0);
  for (int lane = 0; lane < lanes; lane++)
    if (awaited[lane] != TUTTI_NOBODY && player_of(rehearsal, awaited[lane]) != &rehearsal->players[kind])
      g_array_append_val(player_of(rehearsal, awaited[lane])->sleepers, kind);
}

tutti_rehearsal *tutti_rehearse(const tutti_hearing *hearing, const tutti_cast *cast, tutti_rigour rigour) {
  tutti_arena *arena = tutti_arena_create();
  tutti_rehearsal *rehearsal = g_new(tutti_rehearsal, 1);
  *rehearsal = (tutti_rehearsal){hearing,
                                 cast,
                                 rigour,
                                 arena,
                                 tutti_arena_new(arena, player, (size_t)cast->kinds->count),
                                 tutti_arena_alloc(arena, (size_t)hearing->links->count, sizeof(void *)),
                                 g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
  g_autoptr(GQueue) queue = g_queue_new();
  for (int kind = 0; kind < cast->kinds->count; kind++) {
    rehearsal->players[kind] = (player){.on = tutti_arena_new(arena, progress, (size_t)hearing->links->count),
                                        .sleepers = create_list(rehearsal),
                                        .is_queued = true};
    g_queue_push_tail(queue, GINT_TO_POINTER(kind));
  }
  while (!g_queue_is_empty(queue) && tutti_has_work_left(hearing)) {
    const int kind = GPOINTER_TO_INT(g_queue_pop_head(queue));
    rehearsal->players[kind].is_queued = false;
    play(rehearsal, kind, queue);
  }
  return rehearsal;
}

void tutti_rehearsal_free(tutti_rehearsal *rehearsal) {
  g_ptr_array_unref(rehearsal->lists);
  tutti_arena_free(rehearsal->arena);
  g_free(rehearsal);
}
