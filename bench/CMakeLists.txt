# The peer is built only on request, so that nothing else needs MPI.
option(TUTTI_BENCH_PEERS "Build the benchmark's MPI peer" OFF)
if(TUTTI_BENCH_PEERS)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(mpi_all_reduce mpi_all_reduce.c)
  target_link_libraries(mpi_all_reduce PRIVATE MPI::MPI_C m)
endif()
