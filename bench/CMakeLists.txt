# The peer is built only on request, so that nothing else needs MPI.
option(TUTTI_BENCH_PEERS "Build the benchmark's MPI peer" OFF)
if(TUTTI_BENCH_PEERS)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(mpi_all_reduce mpi_all_reduce.c)
  target_link_libraries(mpi_all_reduce PRIVATE MPI::MPI_C m)
endif()

if(TUTTI_TESTS)
  add_executable(gpu-check gpu_check.c gpu_copy.c gpu_speed.c ../tools/bench_case.c ../tools/bench_run.c ../tools/cli.c
                           ../tools/interrupt.c ../tools/job.c ../tools/options.c ../tools/running.c)
  target_link_libraries(gpu-check PRIVATE tutti_test_support)
endif()
