/* Reads the source-target pairs of each send and receive. XLA puts them in frontend attributes, and tutti JSON in plain
 * ones. */
#include <string.h>

#include "hlo_json/readers.h"

static char *plain_or_frontend_attribute(const tutti_instruction *instruction, const char *plain,
                                         const char *frontend) {
  const tutti_span *own = tutti_instruction_attribute(instruction, plain);
  return own ? tutti_attribute_text(own) : tutti_frontend_attribute(instruction, frontend);
}

/* Scans {{0,1},{1,2}} or [[0,1],[1,2]] into a flat list. */
static tutti_error *scan_pairs(char *text, int64_t max, GArray *numbers) {
  tutti_scanner scanner = tutti_scan_string(g_strdelimit(g_strdelimit(text, "[", '{'), "]", '}'));
  TUTTI_TRY(tutti_scan_expect(&scanner, '{'));
  for (int i = 0; tutti_scan_item(&scanner, i, '}'); i++) {
    int64_t pair[2];
    int count;
    TUTTI_TRY(tutti_scan_ints(&scanner, "{}", 0, max, 2, pair, &count));
    if (count != 2) return tutti_invalid("expected two numbers in each pair, found %d", count);
    g_array_append_vals(numbers, pair, 2);
  }
  TUTTI_TRY(tutti_scan_close(&scanner, '}'));
  return tutti_scan_end(&scanner);
}

/* An unreadable list is an error. XLA treats it as empty, which would silently send nothing. */
static tutti_error *read_bounds(const tutti_instruction *instruction, tutti_hlo_transfer *transfer) {
  tutti_arena *arena = tutti_arena_of(instruction);
  g_autofree char *text = plain_or_frontend_attribute(instruction, "validation", "_xla_send_recv_validation");
  g_autoptr(GArray) bounds = g_array_new(FALSE, FALSE, sizeof(int64_t));
  const guint wanted = 2 * (guint)transfer->permute.pairs->count;
  if (!text) return NULL;
  if (strcmp(text, "invalid") != 0) TUTTI_TRY(scan_pairs(text, INT64_MAX, bounds));
  while (strcmp(text, "invalid") == 0 && bounds->len < wanted) g_array_append_vals(bounds, ((int64_t[]){1, 0}), 2);
  if (bounds->len != wanted)
    return tutti_invalid("expected bounds for each of the %u pairs, found %u", wanted / 2, bounds->len / 2);
  transfer->bounds = tutti_arena_keep(arena, bounds);
  return NULL;
}

static tutti_error *read_transfer(tutti_instruction *instruction) {
  tutti_arena *arena = tutti_arena_of(instruction);
  g_autofree char *text =
      plain_or_frontend_attribute(instruction, "source_target_pairs", "_xla_send_recv_source_target_pairs");
  g_autofree char *channel = tutti_attribute_text(tutti_instruction_attribute(instruction, "channel_id"));
  if (!text || tutti_is_host_transfer(instruction)) return NULL;
  g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));
  TUTTI_TRY(tutti_within(scan_pairs(text, TUTTI_MAX_DEVICES - 1, numbers), "source_target_pairs"));
  int *ids = tutti_arena_new(arena, int, numbers->len);
  for (guint i = 0; i < numbers->len; i++) ids[i] = (int)g_array_index(numbers, int64_t, i);
  tutti_hlo_transfer *transfer = instruction->transfer = tutti_arena_new(arena, tutti_hlo_transfer, 1);
  if (channel && !g_ascii_string_to_signed(channel, 10, 0, INT64_MAX, &transfer->channel, NULL))
    return tutti_invalid("channel_id: expected a whole number, found \"%.40s\"", channel);
  transfer->permute = (tutti_hlo_collective){TUTTI_PERMUTE, transfer->channel > 0, .dimension = -1,
                                             .pairs = tutti_groups_even(arena, (int)numbers->len / 2, 2, ids)};
  instruction->kind = tutti_instruction_is(instruction, TUTTI_OPCODE_SEND) ? TUTTI_HLO_SEND : TUTTI_HLO_RECV;
  return tutti_within(read_bounds(instruction, transfer), "validation");
}

tutti_error *tutti_module_find_transfers(tutti_module *module) {
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      tutti_instruction *instruction = tutti_instruction_at(computation, i);
      if (tutti_instruction_is(instruction, TUTTI_OPCODE_SEND) || tutti_instruction_is(instruction, TUTTI_OPCODE_RECV))
        TUTTI_TRY(tutti_instruction_locate(instruction, read_transfer(instruction)));
    }
  }
  return NULL;
}
