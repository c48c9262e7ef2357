#include "cost_model/topology.h"

#include <string.h>

#include "base/json.h"
#include "base/machine.h"
#include "base/names.h"
#include "tutti/text.h"

typedef enum key_kind { FLAG, COUNT, CORES, CHOICE, TIME, BANDWIDTH, FRACTION } key_kind;

#define KEY(member, ...) \
  { #member, offsetof(tutti_topology, member), __VA_ARGS__ }
#define PROTOCOL_KEY(prefix, protocol, member, key_kind) \
  { prefix #member, offsetof(tutti_topology, protocols[protocol].member), .kind = (key_kind) }
#define PROTOCOL_KEYS(prefix, protocol)                                                                       \
  PROTOCOL_KEY(prefix, protocol, launch_us, TIME), PROTOCOL_KEY(prefix, protocol, hop_inside_us, TIME),       \
      PROTOCOL_KEY(prefix, protocol, hop_between_us, TIME), PROTOCOL_KEY(prefix, protocol, message_us, TIME), \
      PROTOCOL_KEY(prefix, protocol, link_efficiency, FRACTION),                                              \
      PROTOCOL_KEY(prefix, protocol, nic_efficiency, FRACTION)

static const struct key {
  const char *name;
  size_t offset;
  key_kind kind;
  int most;
  const char *const *choices;
} keys[] = {
    KEY(devices_per_node, .kind = COUNT, TUTTI_MAX_DEVICES),
    KEY(fabric, CHOICE, .choices = (const char *const[]){"switch", "mesh", NULL}),
    KEY(direct_access, .kind = FLAG),
    KEY(offers_ll128, .kind = FLAG),
    KEY(link_gb_per_s, .kind = BANDWIDTH),
    KEY(nics_per_node, .kind = COUNT, TUTTI_MAX_DEVICES),
    KEY(nic_gb_per_s, .kind = BANDWIDTH),
    KEY(memory_gb_per_s, .kind = BANDWIDTH),
    KEY(memory_gb, .kind = BANDWIDTH),
    KEY(compute.f64_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.f32_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.f16_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.bf16_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.f8_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.f4_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.s8_tflop_per_s, .kind = BANDWIDTH),
    KEY(compute.flop_efficiency, .kind = FRACTION),
    KEY(compute.memory_efficiency, .kind = FRACTION),
    KEY(compute.launch_us, .kind = TIME),
    KEY(max_channels, .kind = COUNT, TUTTI_MAX_CHANNELS),
    KEY(channel_bytes, .kind = COUNT, INT32_MAX),
    KEY(cores, .kind = CORES, TUTTI_MAX_DEVICES),
    KEY(context_switch_us, .kind = TIME),
    KEY(cold_line_us, .kind = TIME),
    KEY(xla_defaults, CHOICE, .choices = (const char *const[]){"seed", "h100", "b200", "other", NULL}),
    PROTOCOL_KEYS("simple.", TUTTI_SIMPLE),
    PROTOCOL_KEYS("ll.", TUTTI_LL),
    PROTOCOL_KEYS("ll128.", TUTTI_LL128),
};
enum { KEY_COUNT = G_N_ELEMENTS(keys) };

/* The bounds keep every predicted time finite. */
static tutti_error *read_real(tutti_node node, key_kind kind, double *out_value) {
  const double least = kind == TIME ? 0 : 1e-6, most = kind == FRACTION ? 1 : 1e9;
  double value;
  g_autoptr(tutti_error) not_a_number = tutti_node_number(node, &value);
  if (not_a_number || value < least || value > most)
    return tutti_node_expected(node, "a number from %g to %g", least, most);
  *out_value = value;
  return NULL;
}

static tutti_error *read_value(tutti_topology *topology, const struct key *key, tutti_node node) {
  void *field = (char *)topology + key->offset;
  int value = 0;
  if (key->kind == FLAG) return tutti_node_bool(node, field);
  if (key->kind == CHOICE)
    TUTTI_TRY(tutti_node_name(node, "value", key->choices, &value));
  else if (key->kind == CORES && g_strcmp0(json_string_value(node.json), "this_machine") == 0)
    value = tutti_machine_cores();
  else if (key->kind == COUNT || key->kind == CORES)
    TUTTI_TRY(tutti_node_int32(node, key->kind == COUNT, key->most, &value));
  else
    return read_real(node, key->kind, field);
  *(int *)field = value;
  return NULL;
}

static tutti_error *find_key(const char *name, int *out_index) {
  const char *names[KEY_COUNT + 1] = {0};
  for (int i = 0; i < KEY_COUNT; i++) names[i] = keys[i].name;
  return tutti_find_name("key", names, name, out_index);
}

/* Nested objects give dotted keys. */
static tutti_error *read_object(tutti_topology *topology, const tutti_node *object, const char *prefix, bool *given) {
  const char *member;
  json_t *value;
  json_object_foreach (object->json, member, value) {
    const tutti_node node = tutti_node_key(object, member);
    if (!node.json ||
        (!*prefix && tutti_name_index((const char *[]){"name", "description", "extends", NULL}, member) >= 0))
      continue;
    const bool nests = !*prefix && json_is_object(value);
    g_autofree char *name = g_strconcat(prefix, member, nests ? "." : "", NULL);
    if (nests) {
      TUTTI_TRY(read_object(topology, &node, name, given));
      continue;
    }
    int index;
    TUTTI_TRY(tutti_node_locate(*object, find_key(name, &index)));
    TUTTI_TRY(read_value(topology, &keys[index], node));
    given[index] = true;
  }
  return NULL;
}

static tutti_error *read_text(tutti_topology *topology, const char *text, size_t size, const char *file, bool *given) {
  g_autoptr(json_t) json = NULL;
  TUTTI_TRY(tutti_json_load(text, size, file, &json));
  const tutti_node root = tutti_node_root(json, file);
  const tutti_node base = tutti_node_key(&root, "extends"), name_node = tutti_node_key(&root, "name");
  TUTTI_TRY(tutti_node_object(root, NULL));
  if (base.json) {
    int preset;
    TUTTI_TRY(tutti_node_name(base, "preset", tutti_preset_names, &preset));
    TUTTI_TRY(read_text(topology, tutti_preset_texts[preset], strlen(tutti_preset_texts[preset]),
                        tutti_preset_names[preset], given));
  }
  const char *name = file;
  if (name_node.json) TUTTI_TRY(tutti_node_string(name_node, &name));
  g_free(topology->name);
  topology->name = tutti_printable(name);
  return read_object(topology, &root, "", given);
}

tutti_error *tutti_topology_parse(const char *text, size_t size, const char *file, tutti_topology **out_topology) {
  *out_topology = NULL;
  if (!file) file = "topology";
  g_autoptr(tutti_topology) topology = g_new0(tutti_topology, 1);
  bool given[KEY_COUNT] = {0};
  TUTTI_TRY(read_text(topology, text, size, file, given));
  for (int i = 0; i < KEY_COUNT; i++)
    if (!given[i])
      return tutti_invalid("%s: expected the key %s, or \"extends\" and a preset to take it from", file, keys[i].name);
  *out_topology = g_steal_pointer(&topology);
  return NULL;
}

tutti_error *tutti_topology_load(const char *source, tutti_topology **out_topology) {
  *out_topology = NULL;
  const int preset = tutti_name_index(tutti_preset_names, source);
  if (preset >= 0)
    return tutti_topology_parse(tutti_preset_texts[preset], strlen(tutti_preset_texts[preset]), source, out_topology);
  if (!strpbrk(source, "./") && !g_file_test(source, G_FILE_TEST_EXISTS))
    return tutti_unknown_name("topology", tutti_preset_names, source);
  g_autofree char *text = NULL;
  size_t size;
  TUTTI_TRY(tutti_text_read(source, 0, &text, &size));
  return tutti_topology_parse(text, size, source, out_topology);
}

tutti_error *tutti_topology_set(tutti_topology *topology, const char *key, const char *value) {
  int index;
  TUTTI_TRY(find_key(key, &index));
  g_autofree char *text = tutti_printable(value);
  g_autoptr(json_t) json = keys[index].kind == FLAG ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
  if (!json) json = json_string(text);
  return read_value(topology, &keys[index], tutti_node_root(json, key));
}

const char *tutti_topology_name(const tutti_topology *topology) { return topology->name; }

int tutti_topology_devices_per_node(const tutti_topology *topology) { return topology->devices_per_node; }

void tutti_topology_free(tutti_topology *topology) {
  if (!topology) return;
  g_free(topology->name);
  g_free(topology);
}
