/* Reading measured times, and fitting a machine's constants to them. */
#include <math.h>

#include "tests/support/support.h"

#define CSV "system,op,nodes,devices_per_node,groups,bytes,algorithm,time_us,source\n"
#define RANK(rank, group, host) "#  Rank  " #rank " Group  " #group " Pid 7 on  " #host " device  0 [0x81] Some GPU\n"
#define FOUR_RANKS "# Using devices\n" RANK(0, 0, a) RANK(1, 0, a) RANK(2, 0, b) RANK(3, 0, b)
#define HEADER \
  "#    size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n#  (B)  (elements)\n"
#define SUM_ROW "  1048576  262144  float  sum  -1  99.0  10.59  15.89  0  52.43  20.00  30.00  0\n"
#define MOVE_ROW "  1048576  65536  float  none  -1  99.0  10.59  7.94  0  52.43  20.00  15.00  N/A\n"
#define ROOTED_ROW "  1048576  262144  float  sum  0  99.0  10.59  10.59  0  52.43  20.00  20.00  0\n"
#define REDUCE_READ "collective-reduce 2x2x1 1048576 auto auto 52.43;"
#define SHEET "op;nodes;devices_per_node;bytes;time_us\n"
#define SUM_RUN "# Collective test starting: all_reduce_perf\n" FOUR_RANKS HEADER
#define SUM_READ "all-reduce 2x2x1 1048576 auto auto 52.43;"
#define ALONE(host) RANK(0, 0, host) HEADER
#define LONE_ROW "  1048576  262144  float  sum  -1  8.0  131.07  0.00  0  8.0  131.07  0.00  0\n"
#define LABELLED(label)                                                                                            \
  label RANK(0, 0, a)                                                                                              \
  label RANK(1, 0, b) label                                                                                        \
      "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n" label            \
      "  1048576  262144  float  sum  -1" label "  99.0  10.59  10.59  0" label "  52.43  20.00  20.00  0\n" label \
      "  1048576  262144  float  sum  -1  99.0  10.59  10.59  0  5" label "2.43  20.00  20.00  0\n"
#define PAIR_READ "all-reduce 2x1x1 1048576 auto auto 52.43;"
#define DEVICE(rank, host) "{`rank`:" #rank ",`group`:0,`pid`:7,`hostname`:`" #host "`,`device`:0}"
#define NCCL_JSON(gpus, devices, rows, end)                                                                         \
  "{`version`:1,`start_time`:`then`,`args`:[`/opt/all_gather_perf`,`-J`,`t.json`],`env`:[`A=1`,`NCCL_ALGO=Ring`],"  \
  "`nccl_version`:22803,`config`:{`nthreads`:1,`ngpus`:" #gpus ",`devices`:[" devices "]},`results`:[" rows "]" end \
  "}"
#define NCCL_ROW(time, wrong)                                                   \
  "{`size`:4096,`count`:256,`type`:`float`,`redop`:`none`,`root`:`    -1`,"     \
  "`out_of_place`:{`" time "`:9.0,`alg_bw`:0.45,`bus_bw`:0.34,`nwrong`:" #wrong \
  "},"                                                                          \
  "`in_place`:{`" time "`:8.0,`alg_bw`:0.51,`bus_bw`:0.38,`nwrong`:null}}"
#define VERDICT(count, okay, fast)                                                                   \
  ",`out_of_bounds`:{`count`:" #count ",`okay`:`" #okay "`},`average_bus_bandwidth`:{`okay`:`" #fast \
  "`},`errors`:[``"                                                                                  \
  "]"
#define PASSED VERDICT(0, true, unchecked)
#define RCCL_ROW(shape, place, time, bus, wrong)                                                                    \
  "{`name`:`AllReduce`, " shape ", `size`:4096, `type`:`float`, `redop`:`sum`, `inPlace`:" #place ", `time`:" #time \
  ", `algBw`:0.5, `busBw`:" #bus ", `wrong`:`" #wrong "`}"
#define MPI(nodes, ranks, per_node) \
  "`nodes`:" #nodes ", `ranks`:" #ranks ", `ranksPerNode`:" #per_node ", `gpusPerRank`:1"

/* clang-format off */
static const struct reading { const char *path, *file, *system, *text, *wanted; } readings[] = {
    {"/csv/one-system-of-several", "t", "b", CSV "a,all_reduce,1,8,1,64,auto,5,x\nb,send_recv,2,4,2,128,auto,6.5,x\n",
     "collective-permute 2x4x2 128 auto auto 6.5;"},
    {"/csv/as-a-spreadsheet-saves-it", "t", NULL,
     "\xEF\xBB\xBFOur cluster;;\r\nTime us;Bytes;Op;Nodes;Devices per node;Algorithm\r\n\"7.5\";1e3; All-Gather ;2;8.0;Ring\r\n;;\r\n",
     "all-gather 2x8x1 1000 ring auto 7.5;"},
    {"/csv/unknown-system", "t", "h10-a", CSV "h100-a,all_reduce,1,8,1,64,auto,5,x\n", "!did you mean \"h100-a\"?"},
    {"/csv/which-system", "t", NULL, CSV "a,all_reduce,1,8,1,64,auto,5,x\nb,all_reduce,1,8,1,64,auto,5,x\n", "!expected --system, to choose among a, b"},
    {"/csv/missing-column", "t", NULL, "op,bytes,time_us\n", "!t:1: expected a column nodes"},
    {"/csv/decimal-comma", "t", NULL, "op;nodes;devices_per_node;bytes;time_us\nall_reduce;1;8;64;5,5\n", "all-reduce 1x8x1 64 auto auto 5.5;"},
    {"/csv/three-decimals", "t", NULL, SHEET "all_reduce;1;8;64;5,125\n", "all-reduce 1x8x1 64 auto auto 5.125;"},
    {"/csv/points-between-thousands", "t", NULL, SHEET "all_reduce;1;8;8.192;1.234\nall_reduce;1;8;1 048 576;1.234,5\n",
     "all-reduce 1x8x1 8192 auto auto 1234;all-reduce 1x8x1 1048576 auto auto 1234.5;"},
    {"/csv/commas-between-thousands", "t", NULL, CSV "a,all_reduce,1,8,1,`1,048,576`,auto,`1,234`,x\n", "all-reduce 1x8x1 1048576 auto auto 1234;"},
    {"/csv/ambiguous", "t", NULL, CSV "a,all_reduce,1,8,1,64,auto,`1,234`,x\n", "!t:2: time_us: \"1,234\" could be 1234 or 1.234"},
    {"/csv/both-marks", "t", NULL, SHEET "all_reduce;1;8;64;5,5\nall_reduce;1;8;64;6.5\n\nall_reduce;1;8;64;1.234\n", "!t:5: time_us: \"1.234\" could be"},
    {"/csv/comma-without-quotes", "t", NULL, "op,nodes,devices_per_node,bytes,time_us\nall_reduce,1,8,64,5,5\n", "!t:2: expected 5 cells, as the header has, found 6; a number with a comma needs quotes"},
    {"/csv/title-units-and-total", "t", "any",
     "Bytes, time_us, and more\n\nSYSTEM\tOp\tNodes\tDevicesPerNode\tBytes\tTime (\xC2\xB5s)\tNote\n\t\t-\t-\tB\tus\n\n"
     "\tALL-REDUCE\t1\t8\t64\t5,5\t`two\nlines`\n\tall_gather\t1\t8\t64\t6\t19` rack\nTotal\t\t2\t16\t128\t11,5\n",
     "all-reduce 1x8x1 64 auto auto 5.5;all-gather 1x8x1 64 auto auto 6;"},
    {"/csv/title-that-names-columns", "t", NULL, "Timings by op, nodes, bytes, system\nMay 2025\n" SHEET "all_reduce;1;8;64;5\n", "all-reduce 1x8x1 64 auto auto 5;"},
    {"/csv/faulty-table-is-no-title", "t", NULL, "op,nodes,bytes\nall_reduce,1,64\n" SHEET "all_reduce;1;8;64;5\n", "!t:1: expected a column devices_per_node"},
    {"/csv/windows-1252", "t", NULL, "M\xE4rz \x96;;\nop;nodes;devices_per_node;bytes;Time (\xB5s)\nall_reduce;1;8;64;5,5\n", "all-reduce 1x8x1 64 auto auto 5.5;"},
    {"/csv/swiss-thousands", "t", NULL, SHEET "all_reduce;1;8;1\x92" "048\x92" "576;1\xA0" "234.5\n", "all-reduce 1x8x1 1048576 auto auto 1234.5;"},
    {"/csv/captions", "t", NULL, SHEET "all_reduce;1;8;64;5\nLarge sizes;;;;\nall_reduce;1;8;128;6\nSource: our lab\n",
     "all-reduce 1x8x1 64 auto auto 5;all-reduce 1x8x1 128 auto auto 6;"},
    {"/csv/other-separator", "t", NULL, SHEET "all_reduce;1;8;64;5\nall_reduce,1,8,128,6\n", "!t:3: expected 5 cells, as the header has, found one"},
    {"/csv/markdown", "t", NULL, "| op | nodes | devices_per_node | bytes | time_us |\n|--|--:|--|--|--|\n| all_reduce | 1 | 8 | 64 | 5.5 |\n", "all-reduce 1x8x1 64 auto auto 5.5;"},
    {"/csv/column-twice", "t", NULL, "op,nodes,devices_per_node,bytes,time_us,Time_us\n", "!t:1: expected one column time_us, found two"},
    {"/csv/open-quote", "t", NULL, SHEET "all_reduce;1;8;64;`5\n\n", "!t:2: expected a closing"},
    {"/csv/no-time", "t", NULL, CSV "a,all_reduce,1,8,1,64,auto,0,x\n", "!t:2: expected a time above 0"},
    {"/log/named", "t", NULL, "# Collective test starting: alltoall_perf_mpi\n" FOUR_RANKS HEADER
     "a:1:2 [0] NCCL INFO Channel 00/02 : 0 1 2 3\n 0 0 float none -1 0.1 0 0 0 0.1 0 0 0\n" MOVE_ROW "# Collective test concluded: alltoall_perf_mpi\n",
     "all-to-all 2x2x1 1048576 auto auto 52.43;"},
    {"/log/inferred-from-its-file", "runs/AllGather.2.log", NULL, FOUR_RANKS HEADER MOVE_ROW, "all-gather 2x2x1 1048576 auto auto 52.43;"},
    {"/log/inferred-from-its-bandwidths", "t", NULL, FOUR_RANKS HEADER SUM_ROW, "all-reduce 2x2x1 1048576 auto auto 52.43;"},
    {"/log/reduce", "t", NULL, "# Collective test starting: reduce_perf\n" FOUR_RANKS HEADER ROOTED_ROW, REDUCE_READ},
    {"/log/reduce-by-its-file", "reduce_perf.txt", NULL, FOUR_RANKS HEADER ROOTED_ROW, REDUCE_READ},
    {"/log/reduce-by-its-root", "t", NULL, FOUR_RANKS HEADER ROOTED_ROW, REDUCE_READ},
    {"/log/op-unknown", "t", NULL, FOUR_RANKS HEADER MOVE_ROW, "!t:6: the log does not say which collective it timed; give --op"},
    {"/log/no-ranks", "t", NULL, HEADER SUM_ROW, "!give --nodes and --devices-per-node"},
    {"/log/several-runs", "t", NULL,
     "$ NCCL_ALGO=Tree mpirun ./all_reduce_perf -b 1M\n" FOUR_RANKS HEADER SUM_ROW
     "$ ./reduce_scatter_perf\n" RANK(0, 0, a) RANK(1, 1, a) RANK(2, 0, b) RANK(3, 1, b) HEADER SUM_ROW,
     "all-reduce 2x2x1 1048576 tree auto 52.43;reduce-scatter 2x1x2 1048576 auto auto 52.43;"},
    {"/log/older-and-labelled", "all_gather", NULL,
     "0: #   Rank  0 Pid 7 on a device 0\n0: #   Rank  1 Pid 8 on a device 1\n"
     "[1,0]<stdout>:#  size  count  type  time  algbw  busbw  error  time  algbw  busbw  error\n"
     "0:  64  8  float  9.1  0.01  0.00  0e+00  8.5  0.01  0.00  0e+00\n0:  128  16  float  9.1  0.01", "all-gather 1x2x1 64 auto auto 8.5;"},
    {"/log/other-output-between-rows", "t", NULL,
     SUM_RUN SUM_ROW "[a:7] 3 more processes have sent help message\n3 total processes\n[a:7] in ./all_gather_perf \n"
     "\x1B[33m[17.5] [a:7] UCX WARN no newline\x1B[0m" SUM_ROW, SUM_READ SUM_READ},
    {"/log/other-output-inside-a-row", "t", NULL,
     SUM_RUN "  1048576  262144  float  sum  -1a:1:2 [0] NCCL INFO Channel 00/02 : 0 1 2 3\n3 total processes\n"
     "  99.0  10.59  15.89  0[a:7] WARNING: 2 ports\n-----\n  52.43  20.00  30.00  0\n" SUM_ROW, SUM_READ SUM_READ},
    {"/log/row-without-its-end", "t", NULL, SUM_RUN "  1048576  262144  float  sum  -1[a:7] lost\n" SUM_ROW, "!t:9: this row is split"},
    {"/log/row-without-its-beginning", "t", NULL, SUM_RUN "  1048[a:7] lost\n576 262144[b:7] lost\n float  sum  -1  99.0  10.59  15.89  0  52.43  20.00  30.00  0\n", "!t:11: this row is split"},
    {"/log/parts-that-do-not-fit", "t", NULL, SUM_RUN "  1048576  262144  float  sum  -1\n1 2 3 4 5 6 7\n", "!t:9: this row is split"},
    {"/bench/text", "t", NULL, "# all-reduce on 2 ranks, out of place\n#  size count type algorithm protocol time algbw busbw #wrong\n"
     "  64  16  f32  one-shot  ll  0.25  0.26  0.26  0\n", "all-reduce 1x2x1 64 one-shot ll 0.25;"},
    {"/bench/json", "t", NULL,
     "{`op`: `all-gather`, `ranks`: 3, `rows`: [{`bytes`: 96, `time_us`: 2, `algorithm`: `ring`, `protocol`: `simple`}]}\n"
     "{`op`: `all-to-all`, `ranks`: 2, `rows`: [{`bytes`: 8, `time_us`: 1, `algorithm`: `direct`, `protocol`: `ll`}]}",
     "all-gather 1x3x1 96 ring simple 2;all-to-all 1x2x1 8 direct ll 1;"},
    {"/bench/json-in-a-log", "t", NULL, "srun: job 7 queued\n0: {\n0:   `backend`: `host`,\n0:   `op`: `all-gather`, `ranks`: 3, `rows`: [\n"
     "0: {`bytes`: 96, `time_us`: 2, `busbw_gb_per_s`: 0.03, `algorithm`: `ring`, `protocol`: `ll`}]\n0: }\ndone\n", "all-gather 1x3x1 96 ring ll 2;"},
    {"/bench/text-from-a-container", "t", NULL, "2026-01-05T10:00:00.5Z # all-reduce on 2 ranks, out of place\n"
     "2026-01-05T10:00:00.6Z #  size count type algorithm protocol time algbw busbw #wrong\n"
     "2026-01-05T10:00:01.7Z   64  16  f32  one-shot  ll  0.25  0.26  0.26  0\n", "all-reduce 1x2x1 64 one-shot ll 0.25;"},
    {"/log/stray-bytes", "t", NULL, "\x81\xFF\n" SUM_RUN "\xE9\n" SUM_ROW, SUM_READ},
    {"/bench/wrong-in-text", "t", NULL, "# all-reduce on 2 ranks, out of place\n#  size count type algorithm protocol time algbw busbw #wrong\n"
     "  64  16  f32  one-shot  ll  0.25  0.26  0.26  3\n", "!t:3: the benchmark failed, so its times cannot be trusted: its results have 3 wrong elements"},
    {"/bench/wrong-in-json", "t", NULL, "{`op`: `all-gather`, `ranks`: 3, `rows`: [{`bytes`: 96, `time_us`: 2, `algorithm`: `ring`, `protocol`: `ll`, `wrong`: 1}]}", "!rows[0].wrong: the benchmark failed"},
    {"/bench/one-rank", "t", NULL, "{`op`: `all-gather`, `ranks`: 1, `rows`: [{`bytes`: 96, `time_us`: 2, `algorithm`: `copy`, `protocol`: `none`}]}", "!ran alone"},
    {"/label/open-mpi", "t", NULL, LABELLED("[1,0]<stdout>:"), PAIR_READ PAIR_READ},
    {"/label/open-mpi-5", "t", NULL, LABELLED("[prterun-a-7@1,0]<stdout>: "), PAIR_READ PAIR_READ},
    {"/label/srun", "t", NULL, LABELLED("0: "), PAIR_READ PAIR_READ},
    {"/label/srun-padded", "t", NULL, LABELLED("  0: "), PAIR_READ PAIR_READ},
    {"/label/mpich", "t", NULL, LABELLED("[0] "), PAIR_READ PAIR_READ},
    {"/label/torchrun", "t", NULL, LABELLED("[default0]:"), PAIR_READ PAIR_READ},
    {"/label/host-and-rank", "t", NULL, LABELLED("nid001 0: "), PAIR_READ PAIR_READ},
    {"/label/with-the-time", "t", NULL, SUM_RUN "Mon Jan  5 10:00:01 2026[1,0]<stdout>:  1048576  262144  float  sum  -1"
     "Mon Jan  5 10:00:02 2026[1,0]<stdout>:  99.0  10.59  15.89  0  52.43  20.00  30.00  0\n", SUM_READ},
    {"/label/in-the-place-of-a-space", "t", NULL, SUM_RUN "1048576 262144 float sum -1[0]99.0 10.59 15.89 0[0]52.43 20.00 30.00 0\n", SUM_READ},
    {"/label/of-other-output", "t", NULL, SUM_RUN "  1048576  262144  float  sum  -1[3] 1 2 3 0 5 6 7\n", "!t:9: this row is split"},
    {"/failed/wrong-out-of-place", "t", NULL, SUM_RUN SUM_ROW "  64  16  float  sum  -1  9.0  0.01  0.01  1e+06  9.0  0.01  0.01  0\n", "!t:10: the benchmark failed, so its times cannot be trusted: its results have 1000000 wrong"},
    {"/failed/wrong-in-place", "t", NULL, SUM_RUN "  64  16  float  sum  -1  9.0  0.01  0.01  0  9.0  0.01  0.01  16\n", "!16 wrong elements"},
    {"/failed/wrong-in-an-unfinished-row", "t", NULL, SUM_RUN SUM_ROW "  64  16  float  sum  -1  9.0  0.01  0.01  2", "!2 wrong elements"},
    {"/failed/out-of-bounds", "t", NULL, SUM_RUN SUM_ROW "0: # Out of bounds values : 2 FAILED\n", "!t:10: the benchmark failed, so its times cannot be trusted: it says \"Out of bounds values : 2 FAILED\""},
    {"/failed/too-slow", "t", NULL, SUM_RUN SUM_ROW "# Avg bus bandwidth    : 1.5 FAILED\n", "!it says \"Avg bus bandwidth"},
    {"/failed/in-nccl", "t", NULL, SUM_RUN SUM_ROW "a: Test NCCL failure common.cu:401 'remote process exited'\n", "!it says \"a: Test NCCL failure"},
    {"/failed/timeout", "t", NULL, SUM_RUN SUM_ROW "a: Test timeout (60s) common.cu:401\n", "!it says \"a: Test timeout"},
    {"/failed/before-its-first-row", "t", NULL, RANK(0, 0, c) RANK(1, 0, d) SUM_RUN SUM_ROW, "!t:5: the benchmark failed, so its times cannot be trusted: the run before this one was aborted"},
    {"/failed/not-by-other-output", "t", NULL, SUM_RUN "a:1:2 [0] NCCL INFO Failed to open libibverbs\n" SUM_ROW "# Out of bounds values : 0 OK\n", SUM_READ},
    {"/failed/not-by-rounding-errors", "t", NULL, FOUR_RANKS "#  size  count  type  redop  time  algbw  busbw  error  time  algbw  busbw  error\n"
     "  1048576  262144  float  sum  99.0  10.59  15.89  2e-07  52.43  20.00  30.00  2e-07\n", SUM_READ},
    {"/failed/csv-count", "t", NULL, "op,nodes,devices_per_node,bytes,time_us,#wrong,#wrong\nall_reduce,1,8,64,5,0,N/A\nall_reduce,1,8,64,5,0,4\n", "!t:3: the benchmark failed"},
    {"/failed/csv-status", "t", NULL, CSV "a,all_reduce,1,8,1,64,auto,5,FAILED\n", "!t:2: the benchmark failed"},
    {"/failed/csv-of-another-system", "t", "b", CSV "a,all_reduce,1,8,1,64,auto,5,FAILED\nb,all_reduce,1,8,1,64,auto,6,OK\n", "all-reduce 1x8x1 64 auto auto 6;"},
    {"/alone/side-by-side", "t", NULL, RANK(0, 0, a) RANK(0, 0, b) HEADER HEADER LONE_ROW LONE_ROW, "!t:2: two processes are rank 0, on a and on b, so the ranks each ran alone"},
    {"/alone/one-after-another", "t", NULL, ALONE(a) LONE_ROW ALONE(b) LONE_ROW, "!t: every run has a single rank, so the ranks each ran alone"},
    {"/alone/no-bus-bandwidth", "t", NULL, SUM_RUN LONE_ROW, "!the bus bandwidth is 0, so the ranks each ran alone"},
    {"/alone/first-of-a-sweep", "t", NULL, ALONE(a) LONE_ROW SUM_RUN SUM_ROW, SUM_READ},
    {"/alone/csv", "t", NULL, "op,nodes,devices_per_node,bytes,time_us,busbw (GB/s)\nall_reduce,2,1,65536,5,0.00\n", "!t:2: the bus bandwidth is 0"},
    {"/log/rank-lost", "t", NULL, RANK(0, 0, a) RANK(2, 0, b) HEADER SUM_ROW, "!the list of ranks lacks rank 1"},
    {"/log/cpu-times", "t", NULL, FOUR_RANKS "#  size  count  type  redop  root  cputime  algbw  busbw #wrong\n", "!t:6: expected the times of collectives"},
    {"/log/forced-protocol", "t", NULL, "$ NCCL_ALGO=NVLS NCCL_PROTO='Simple' mpirun\n" SUM_RUN SUM_ROW, "all-reduce 2x2x1 1048576 nvls simple 52.43;"},
    {"/nccl-json/two-processes", "t", NULL, NCCL_JSON(2, DEVICE(0, a) "," DEVICE(2, b), NCCL_ROW("time", 0.000000), PASSED), "all-gather 2x2x1 4096 ring auto 8;"},
    {"/nccl-json/without-mpi", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("time", null), PASSED), "all-gather 1x4x1 4096 ring auto 8;"},
    {"/nccl-json/alone", "t", NULL, NCCL_JSON(1, DEVICE(0, a), NCCL_ROW("time", 0), PASSED), "!ran alone"},
    {"/nccl-json/wrong", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("time", 7.000000), PASSED), "!nwrong: the benchmark failed"},
    {"/nccl-json/out-of-bounds", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("time", 0), VERDICT(1, false, true)), "!values are out of bounds"},
    {"/nccl-json/too-slow", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("time", 0), VERDICT(0, true, false)), "!the bus bandwidth is below"},
    {"/nccl-json/aborted", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("time", 0), ""), "!it was aborted"},
    {"/nccl-json/cpu-times", "t", NULL, NCCL_JSON(4, DEVICE(0, a), NCCL_ROW("cpu_time", 0), PASSED), "!run without -C 1"},
    {"/rccl-json/lines", "t", NULL, RCCL_ROW("`gpus`:4", 0, 9, 0.75, 0) "\n" RCCL_ROW("`gpus`:4", 1, 8, 0.75, N/A) "\n", "all-reduce 1x4x1 4096 auto auto 8;"},
    {"/rccl-json/list", "t", NULL, "[\n" RCCL_ROW(MPI(1, 4, 4), 0, 9, 0.75, 0) ",\n" RCCL_ROW(MPI(1, 4, 4), 1, 8, 0.75, 0) "\n]\n", "all-reduce 1x4x1 4096 auto auto 8;"},
    {"/rccl-json/only-out-of-place", "t", NULL, RCCL_ROW("`gpus`:4", 0, 9, 0.75, 0), "all-reduce 1x4x1 4096 auto auto 9;"},
    {"/rccl-json/two-nodes", "t", NULL, RCCL_ROW(MPI(2, 4, 2), 1, 8, 0.75, 0), "all-reduce 2x2x1 4096 auto auto 8;"},
    {"/rccl-json/split", "t", NULL, RCCL_ROW(MPI(2, 4, 2), 1, 8, 0.5, 0), "!the job was split into groups"},
    {"/rccl-json/nodes-unknown", "t", NULL, RCCL_ROW(MPI(1, 16, 16), 1, 8, 0.9375, 0), "!on how many nodes its 16 ranks were; give --nodes"},
    {"/rccl-json/wrong", "t", NULL, RCCL_ROW("`gpus`:4", 1, 9, 0.75, 0) "\n" RCCL_ROW("`gpus`:4", 0, 8, 0.75, 5), "!t:2: wrong: the benchmark failed"},
    {"/rccl-json/alone", "t", NULL, RCCL_ROW("`gpus`:1", 1, 9, 0, 0), "!ran alone"},
    {"/rccl-csv", "t", NULL, "numCycle,collective,ranks,rankspernode,gpusperrank,size,type,redop,inplace,time,algbw,busbw,#wrong\n"
     "0,`AllReduce`,1,4,4,1,4096,`float`,`sum`,1,8,0.5,0.75,`0`\n", "!t:1: this is rccl-tests' CSV"},
    {"/json-with-a-comment", "t", NULL, "// ours\n" RCCL_ROW("`gpus`:4", 1, 9, 0.75, 0), "!comment"},
    {"/other-json", "t", NULL, "{`a`: 1}", "!expected the JSON of nccl-tests"},
    {"/other", "t", NULL, "Hello\n", "!t: expected timings"},
};
/* clang-format on */

static void test_reading(gconstpointer data) {
  const struct reading *c = data;
  g_autofree char *text = g_strdelimit(g_strdup(c->text), "`", '"');
  tutti_measurement *list;
  int count = 0;
  tutti_error *error = tutti_measurements_parse(
      text, strlen(text), &(tutti_measurement_options){c->file, .system = c->system}, &list, &count);
  check_outcome(error, *c->wanted == '!' ? c->wanted + 1 : NULL, c->path, 0);
  g_autoptr(GString) found = g_string_new(NULL);
  for (int i = 0; i < count; i++) {
    const tutti_cost_query query = list[i].query;
    g_string_append_printf(found, "%s %dx%dx%d %" PRId64 " %s %s %g;", tutti_op_name(query.op), query.nodes,
                           query.devices_per_node, query.groups, query.bytes, tutti_algorithm_name(query.algorithm),
                           tutti_protocol_name(query.protocol), list[i].time_us);
  }
  g_assert_cmpstr(found->str, ==, *c->wanted == '!' ? "" : c->wanted);
  tutti_measurements_free(list);
}

enum { SIZES = 14 };

static double time_on(const tutti_topology *topology, const tutti_cost_query *query) {
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(topology, query, &estimate));
  return estimate.candidates->time_us;
}

static void sweep(const tutti_topology *topology, int nodes, tutti_measurement *out_rows) {
  for (int i = 0; i < SIZES; i++) {
    const tutti_cost_query query = {TUTTI_ALL_REDUCE, INT64_C(64) << 2 * i, nodes, 4, 1, .library = TUTTI_LIBRARY_NCCL};
    out_rows[i] = (tutti_measurement){query, .time_us = time_on(topology, &query)};
  }
}

static double worst_error(const tutti_topology *topology, const tutti_measurement *rows, int count) {
  double worst = 0;
  for (int i = 0; i < count; i++) worst = MAX(worst, fabs(time_on(topology, &rows[i].query) / rows[i].time_us - 1));
  return worst;
}

/* The cluster has 4 devices a node, a slower network and a costlier launch. It was not measured on 8 nodes. */
static void test_fit(void) {
  g_autoptr(tutti_topology) base = load_topology("a100"), cluster = load_topology("a100"), fitted = NULL,
                            despite_spike = NULL;
  cluster->nic_gb_per_s = 10;
  cluster->launch_us = 30;
  cluster->protocols[TUTTI_LL].hop_between_us *= 2;
  tutti_measurement rows[3 * SIZES], left_out[SIZES];
  for (int i = 0; i < 3; i++) sweep(cluster, (int[]){1, 2, 32}[i], &rows[(size_t)i * SIZES]);
  sweep(cluster, 8, left_out);
  assert_ok(tutti_calibrate(base, "ours", rows, G_N_ELEMENTS(rows), &fitted));
  g_assert_cmpfloat(worst_error(base, left_out, SIZES), >, 0.5);
  g_assert_cmpfloat(worst_error(fitted, left_out, SIZES), <, 0.1);
  g_assert_cmpstr(fitted->name, ==, "ours");
  g_assert_cmpint(fitted->devices_per_node, ==, 4);
  g_assert_cmpfloat_with_epsilon(fitted->nic_gb_per_s, 10, 1.5);
  g_assert_cmpfloat(fitted->direct.launch_us, ==, base->direct.launch_us);

  const tutti_measurement calm = rows[SIZES + 5];
  rows[SIZES + 5].time_us *= 20;
  assert_ok(tutti_calibrate(base, "ours", rows, G_N_ELEMENTS(rows), &despite_spike));
  g_assert_cmpfloat(worst_error(despite_spike, &calm, 1), <, 0.1);
  g_assert_cmpfloat(worst_error(despite_spike, left_out, SIZES), <, 0.1);

  rows[3].time_us = NAN;
  assert_fails(tutti_calibrate(base, "", rows, SIZES, &(tutti_topology *){NULL}),
               "measurement 3: expected a time above 0");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(readings, test_reading);
  g_test_add_func("/fit", test_fit);
  return g_test_run();
}
