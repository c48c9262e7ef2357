/* Untidy programs, topologies and plans. Each must read as its clean form does, or fail with the position and the
 * cause. */
#include <zlib.h>

#include "tests/support/support.h"

#define ADD "add {\n  x = f32[] parameter(0)\n  y = f32[] parameter(1)\n  z = f32[] add(x, y)\n}\n"
#define SUM_IS(opcode) "  ROOT s = f32[4] " opcode "(p), replica_groups={{0,1},{2,3}}, to_apply=add\n"
#define ENTRY "ENTRY e {\n  p = f32[4] parameter(0)\n" SUM_IS("all-reduce") "}\n"
#define HEADER "HloModule m, replica_count=4\n"
#define HLO HEADER ADD ENTRY
#define GLOG "I0102 03:04:05.678901    4242 service.cc:145] "
#define PARAMETER "{'name': 'p', 'op': 'parameter', 'shape': 'f32[4]'}"
#define JSON(...) "{'name': 'm', 'replicas': 4, 'instructions': [" __VA_ARGS__ "]}"
#define SUM_WITH(keys) "{'name': 's', 'op': 'all-reduce', 'operands': ['p'], 'reduce': 'sum', " keys "}"
#define SUM SUM_WITH("'replica_groups': [[0,1],[2,3]]")
#define NEGATE(name, operand) "{'name': '" name "', 'op': 'negate', 'operands': ['" operand "']}"
#define PROTO(fields)                                                                                                \
  "{'deviceAssignment': {'replicaCount': 2}, 'computations': [{'name': 'e', 'rootId': 1, 'instructions': [{'name': " \
  "'p', 'opcode': 'parameter', 'shape': "                                                                            \
  "{'elementType': 'F32'}}, {'name': 'x', 'id': 1, 'operandIds': [0], 'shape': {'elementType': 'F32'}, " fields      \
  "}]}]}"

/* In these ' stands for ". `wanted` is the clean form, or ! and a part of the message. */
/* clang-format off */
static const struct messy_case { const char *path, *text, *wanted; } programs[] = {
    {"/extract/fence", "```hlo\n" HLO "```\n", "\n" HLO},
    {"/extract/fence-around-json", "```json\n" JSON(PARAMETER "," SUM) "\n```", JSON(PARAMETER "," SUM)},
    {"/extract/chat", "I ran\n```sh\npython f.py\n```\nand got this HloModule dump\n~~~\n" HLO "~~~\nWhy?", "\n\n\n\n\n\n" HLO},
    {"/extract/closing-fence-alone", HLO "```\nThanks", HLO},
    {"/extract/json-in-chat", "Here:\n```\n" JSON(PARAMETER "," SUM) "\n```\nOK?", JSON(PARAMETER "," SUM)},
    {"/extract/log", GLOG "Compiling HloModule m\n[rank0] {step: 1}\n" HLO "loss = tensor(0.5)\nDone: f32[4] add(x)\n", "\n\n" HLO},
    {"/extract/log-that-looks-like-json", "[1,0] ready\n" HLO, "\n" HLO},
    {"/extract/log-inside", HEADER ADD GLOG "still here\n" ENTRY, HEADER ADD "\n" ENTRY},
    {"/extract/nccl-inside", HEADER ADD "gpu-1.lan:12:34 [0] NCCL INFO Bootstrap\n" ENTRY, HEADER ADD "\n" ENTRY},
    {"/extract/shape-in-log", HLO "loss = f32[] 0.25\n", HLO},
    {"/extract/braces-in-log", HLO "metrics: {\n 'a': '}'\n}\nEpoch 1\n{\n  'loss': 1\n}\n} done\nconfig {\n  a = 1\n}\n", HLO},
    {"/extract/entry-first", HEADER ENTRY ADD "{\n}\n", HEADER ENTRY ADD},
    {"/extract/cut-off-before-log", HEADER ADD "ENTRY e {\n  p = f32[4] parameter(0)\nmetrics: {\n}\n", "!t:9:"},
    {"/extract/cut-off-after-entry", HLO "more {\n", "!t:"},
    {"/extract/cut-off-after-early-brace", HLO "  n = f32[4] neg", "!t:11:"},
    {"/extract/damage-after-early-brace", HLO "n = negate(s)\n}\n", "!t:11:"},
    {"/extract/label-before-header", GLOG "after fusion: " HLO, HLO},
    {"/extract/label-on-each-line",
     "I01 9 a.cc:7] Before: " HEADER "I01 10 a.cc:7] e {\nI01 11 a.cc:7]\nI01 12 a.cc:7]   1p = f32[4] parameter(0)\nI02 13 a.cc:7] }",
     HEADER "e {\n\n1p = f32[4] parameter(0)\n}"},
    {"/extract/no-header", "$ cat m.hlo\n" ADD ENTRY "$ exit\n", "\n" ADD ENTRY},
    {"/extract/colours-and-spaces", "\x1B[1mHloModule\x1B[0m m,\xC2\xA0replica_count=4\n" ADD ENTRY, HLO},
    {"/extract/line-ends", "// old\r" HEADER "\r\n\r\r\n" ADD ENTRY, "\n" HEADER "\n\n" ADD ENTRY},
    {"/extract/error-keeps-its-place", "Look:\n```\n" GLOG HEADER GLOG "e { p = f33[4] parameter(0) }\n```\n", "!t:4:55: p: unknown element type"},
    {"/extract/two-modules", "log\n" HLO "log\n" HLO, "!t:13: expected one program, found a second after that of line 2"},
    {"/extract/two-fences", "```\n" HLO "```\n```\n" HLO "```\n", "!t:14: expected one program"},
    {"/extract/cut-off-is-no-log", "log\n" HEADER ADD "ENTR", "!looks cut off"},
    {"/extract/early-brace-is-no-log", HEADER ADD "ENTRY e {\n  p = f32[4] parameter(0)\n}\n" SUM_IS("all-reduce") "}\n", "!t:10:"},
    {"/extract/broken-header-is-no-log", "HloModul m, replica_count=8\n" ADD ENTRY, "!t:1:"},
    {"/spelling/text", HEADER ADD "ENTRY e {\n  p = f32[4] Parameter(0)\n" SUM_IS("ALL_REDUCE") "}\n", HLO},
    {"/spelling/opcode", JSON(PARAMETER ", {'name': 's', 'op': 'AllReduce', 'operands': ['p'], 'reduce': 'SUM', 'replica_groups': [[0,1],[2,3]]}"), JSON(PARAMETER "," SUM)},
    {"/spelling/shorthand", JSON(PARAMETER ", {'name': 's', 'op': 'ALL_TO_ALL_START', 'operands': ['p'], 'dimensions': [0]}, {'name': 'd', 'op': 'allToAllDone', 'operands': ['s']}"),
     JSON(PARAMETER ", {'name': 's', 'op': 'all-to-all-start', 'operands': ['p'], 'dimensions': [0]}, {'name': 'd', 'op': 'all-to-all-done', 'operands': ['s']}")},
    {"/spelling/keys", "{'Name': 'm', 'REPLICAS': 4, 'Instructions': [{'Name': 'p', 'Op': 'parameter', 'Shape': 'f32[4]'}," SUM_WITH("'replicaGroups': [[0,1],[2,3]], 'control_predecessors': []") "]}", JSON(PARAMETER "," SUM)},
    {"/spelling/both", JSON(PARAMETER "," SUM_WITH("'replicaGroups': [[0,1,2,3]], 'replica_groups': []")), "!instructions[1]: s: duplicate key \"replica_groups\", also spelled \"replicaGroups\""},
    {"/spelling/proto", PROTO("'opcode': 'COLLECTIVE_BROADCAST'"), PROTO("'opcode': 'collective-broadcast'")},
    {"/spelling/proto-both", PROTO("'opcode': 'collective-broadcast', 'channelId': 1, 'channel_id': 0"), "!x: duplicate key \"channel_id\""},
    {"/values/numbers", JSON(PARAMETER "," SUM_WITH("'replica_groups': [['0',1.0],['2.0',3e0]], 'use_global_device_ids': 'False'")), JSON(PARAMETER "," SUM)},
    {"/values/attributes", JSON("{'name': 'c', 'op': 'constant', 'shape': 's32[2]', 'value': ['1.0', 2.0]}, {'name': 'b', 'op': 'broadcast', 'dimensions': [1.0], 'shape': 's32[3,2]', 'operands': ['c']}, {'name': 'w', 'op': 'compute', 'shape': 'f32[]', 'operands': ['b'], 'flops': '8.0', 'bytes': 1e3}"),
     JSON("{'name': 'c', 'op': 'constant', 'shape': 's32[2]', 'value': [1, 2]}, {'name': 'b', 'op': 'broadcast', 'dimensions': [1], 'shape': 's32[3,2]', 'operands': ['c']}, {'name': 'w', 'op': 'compute', 'shape': 'f32[]', 'operands': ['b'], 'bytes': 1000, 'flops': 8}")},
    {"/values/pairs", JSON(PARAMETER ", {'name': 's', 'op': 'send', 'operands': ['p'], 'channelId': 0.0, 'sourceTargetPairs': [['0', 1.0]]}, {'name': 'd', 'op': 'send_done', 'operands': ['s']}"),
     JSON(PARAMETER ", {'name': 's', 'op': 'send', 'operands': ['p'], 'channel_id': 0, 'source_target_pairs': [[0, 1]]}, {'name': 'd', 'op': 'send-done', 'operands': ['s']}")},
    {"/values/fraction", JSON(PARAMETER "," SUM_WITH("'replica_groups': [['0.5']]")), "!replica_groups[0][0]: expected an integer, found \"0.5\""},
    {"/values/null", JSON(PARAMETER "," SUM_WITH("'replicaGroups': [[0,1],[2,3]], 'replica_groups': null, 'channel_id': null, 'dimensions': null")), JSON(PARAMETER "," SUM)},
    {"/order/reversed", JSON(NEGATE("n", "s") "," SUM "," PARAMETER), JSON(PARAMETER "," SUM "," NEGATE("n", "s"))},
    {"/order/two-results", JSON(NEGATE("n", "p") "," SUM "," PARAMETER), "!t: instructions: the last instruction, p, is an operand, and both n and s could be the result"},
    {"/syntax/trailing-comma", "{'instructions': [\n" PARAMETER ",\n\n]}", "!t:2:52: not valid JSON: found a trailing comma"},
    {"/syntax/comment", "{'name': 'a // b',\n  /* why */ 'replicas': 2}", "!t:2:3: not valid JSON: found a comment"},
    {"/syntax/comment-first", "\n// why\n" JSON(PARAMETER), "!t:2:1: not valid JSON: found a comment"},
    {"/syntax/duplicate", JSON(PARAMETER "," SUM_WITH("'use_global_device_ids': true,\n'use_global_device_ids': true")), "!t:2:1: duplicate key \"use_global_device_ids\""},
    {"/syntax/python", "{'name': None}", "!t:1:10: not valid JSON: found Python's spelling"},
    {"/syntax/latin-1", "{\n'name': 'caf\xE9'}", "!t:2:13: expected UTF-8, found the byte 0xE9"},
    {"/binary/empty-module", "\x0A\x05jit_f\x12\x04main", "!t: computations: expected the computations of an HloModuleProto, found nothing"},
    {"/binary/cut-off", "\x0A\x85\x01\x0A\x0Ajit_update\x12\x04main", "!t: the binary protobuf is cut off or damaged"},
    {"/unsupported-format/trace", "{'displayTimeUnit':'ns'}", "!give the profile's .xplane.pb"},
    {"/unsupported-format/text-format", "hlo_module {\n  name: 'jit_f'\n}", "!protobuf's text format"},
}, topologies[] = {
    {"/topology/spelling", "{'Extends': 'H100', 'nicGbPerS': '12.5', 'nics-per-node': 2.0, 'fabric': 'Mesh', 'offersLl128': 'false', 'peerAccess': {'launchUs': 3}, 'cores': null}",
     "{'extends': 'h100', 'nic_gb_per_s': 12.5, 'nics_per_node': 2, 'fabric': 'mesh', 'offers_ll128': false, 'peer_access': {'launch_us': 3}}"},
    {"/topology/both-spellings", "{'extends': 'h100', 'll.launch_us': 1, 'll': {'launchUs': 2}}", "!t: ll.launchUs: duplicate key \"ll.launch_us\""},
    {"/topology/comment", "{'extends': 'h100'\n# ours\n}", "!t:2:1: not valid JSON: found a comment"},
};
/* clang-format on */

/* Reads one kind of file, and returns the result as text. */
typedef tutti_error *reading(const char *bytes, size_t size, char **out_result);

static tutti_error *read_program(const char *bytes, size_t size, char **out_result) {
  g_autoptr(tutti_module) module = NULL;
  g_autoptr(tutti_plan) plan = NULL;
  if (tutti_plan_is_saved(bytes, size)) {
    TUTTI_TRY(tutti_plan_parse(bytes, size, "t", &plan));
  } else {
    TUTTI_TRY(tutti_module_parse(bytes, size, &(tutti_module_options){.file = "t"}, &module));
    TUTTI_TRY(tutti_plan_create(module, NULL, &plan));
  }
  *out_result = tutti_plan_to_json(plan);
  return NULL;
}

static tutti_error *read_topology(const char *bytes, size_t size, char **out_result) {
  g_autoptr(tutti_topology) topology = NULL;
  TUTTI_TRY(tutti_topology_parse(bytes, size, "t", &topology));
  *out_result = tutti_topology_to_json(topology);
  return NULL;
}

static tutti_error *read_assignment(const char *bytes, size_t size, char **out_result) {
  tutti_assignment *assignment;
  TUTTI_TRY(tutti_assignment_parse(bytes, size, "t", &assignment));
  *out_result = g_strdup_printf("%d", tutti_assignment_partitions(assignment));
  tutti_assignment_free(assignment);
  return NULL;
}

static tutti_error *read_timings(const char *bytes, size_t size, char **out_result) {
  tutti_measurement *list;
  int count;
  TUTTI_TRY(tutti_measurements_parse(bytes, size, NULL, &list, &count));
  *out_result = g_strdup_printf("%d %g", count, list->time_us);
  tutti_measurements_free(list);
  return NULL;
}

static char *quoted(const char *text) { return g_strdelimit(g_strdup(text), "'", '"'); }

static void assert_reads_as(reading *read, const char *bytes, size_t size, const char *clean) {
  g_autofree char *found = NULL, *wanted = NULL;
  assert_ok(read(clean, strlen(clean), &wanted));
  assert_ok(read(bytes, size, &found));
  g_assert_cmpstr(found, ==, wanted);
}

static void test_messy_input(gconstpointer data) {
  const struct messy_case *c = data;
  reading *read = g_str_has_prefix(c->path, "/topology") ? read_topology : read_program;
  g_autofree char *text = quoted(c->text), *clean = quoted(c->wanted);
  if (*c->wanted == '!')
    assert_fails(read(text, strlen(text), &(char *){NULL}), c->wanted + 1);
  else
    assert_reads_as(read, text, strlen(text), clean);
}

static void append_gzipped(GString *zipped, char *bytes, size_t size) {
  z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size};
  g_assert_cmpint(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), ==, Z_OK);
  stream.avail_out = (uInt)deflateBound(&stream, size);
  g_autofree Bytef *room = stream.next_out = g_malloc(stream.avail_out);
  g_assert_cmpint(deflate(&stream, Z_FINISH), ==, Z_STREAM_END);
  g_string_append_len(zipped, (char *)room, (gssize)stream.total_out);
  deflateEnd(&stream);
}

static void assert_any_encoding(reading *read, const char *source) {
  static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
  g_autoptr(GString) windows = g_string_append(g_string_new("\xEF\xBB\xBF"), source);
  g_string_replace(windows, "\n", "\r\n", 0);
  for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
    gsize size;
    g_autofree char *bytes = g_convert(windows->str, -1, encodings[i], "UTF-8", NULL, &size, NULL);
    g_autoptr(GString) zipped = g_string_new(NULL);
    append_gzipped(zipped, bytes, size / 2);
    append_gzipped(zipped, bytes + size / 2, size - size / 2);
    assert_reads_as(read, bytes, size, source);
    assert_reads_as(read, zipped->str, zipped->len, source);
    assert_fails(read(zipped->str, zipped->len - 4, &(char *){NULL}), "the gzip data is cut off");
    if (i) assert_fails(read(bytes, size - 1, &(char *){NULL}), "is damaged or cut off at offset");
  }
}

/* As in a Python string, or in an item of a Markdown list. */
static void test_fences(void) {
  static const char *const forms[][2] = {
      {"\n```json\n", "\n```\n"}, {"  ```\n", "\n  ```"}, {"~~~\r\n", "\r\n~~~\r\n"}};
  static const struct {
    reading *read;
    const char *text;
  } files[] = {{read_topology, "{\"extends\": \"h100\"}"},
               {read_assignment, "[[0, 2], [1, 3]]"},
               {read_timings, "op,nodes,devices_per_node,bytes,time_us\nall-reduce,1,8,64,5.5"}};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(files); j++) {
      g_autofree char *text = g_strconcat(forms[i][0], files[j].text, forms[i][1], NULL);
      assert_reads_as(files[j].read, text, strlen(text), files[j].text);
    }
  static const char faulty[] = "\n\n```\n[[0,]]\n```";
  assert_fails(read_assignment(faulty, strlen(faulty), &(char *){NULL}), "t:4:4: not valid JSON");
}

static void test_encodings(void) {
  g_autofree char *json = quoted(JSON(PARAMETER ",\n" SUM ",\n" NEGATE("größe 和 🙂", "s"))), *plan = NULL;
  assert_ok(read_program(json, strlen(json), &plan));
  assert_contains(plan, "größe 和 🙂");
  assert_any_encoding(read_program, json);
  assert_any_encoding(read_program, plan);
  assert_any_encoding(read_program, HLO);
  assert_any_encoding(read_program, "log\n" HLO);
  assert_any_encoding(read_topology, "{\"extends\": \"h100\",\n\"name\": \"café\"}");
  assert_any_encoding(read_assignment, "[[0, 2],\n[1, 3]]");
  assert_any_encoding(read_timings, "op,nodes,devices_per_node,bytes,time_us\nall-reduce,1,8,64,5.5\n");
  assert_fails(read_program("{\0}\0", 4, &(char *){NULL}), "if this is UTF-16, it needs a byte-order mark");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(programs, test_messy_input);
  ADD_CASES(topologies, test_messy_input);
  g_test_add_func("/encodings", test_encodings);
  g_test_add_func("/fences", test_fences);
  return g_test_run();
}
