# Jobs of many processes. The label "cluster" marks the tests that need a launcher, namespaces or a guest.
tutti_seed_count(host_seeds 150 50 50)
tutti_seed_count(simt_seeds 20 10 5)
foreach(transport shm tcp)
  foreach(processes 2 5)
    tutti_add_test(conformance/host-${transport}-${processes} runtime conformance_test host --first-seed ${processes}000
              --seeds ${host_seeds} --processes ${processes} --transport ${transport} --transport-options slot_bytes=1024)
  endforeach()
  tutti_add_test(conformance/simt-${transport} runtime conformance_test simt --seeds ${simt_seeds} --most-ranks 6
            --options gpus=16 --processes 3 --transport ${transport})
endforeach()

tutti_test(progress runtime)

if(TUTTI_PMIX_FOUND)
  tutti_add_python_test(cluster/launcher cluster cluster/launcher_test.py)
  tutti_add_python_test(cluster/reproducible cluster cluster/reproducible_test.py)
  tutti_add_python_test(cluster/two-hosts cluster cluster/two_hosts_test.py)
endif()

if(TUTTI_VERBS_FOUND)
  tutti_test_program(verbs_test cluster/verbs_test.c)
  tutti_add_test(verbs "" verbs_test -p /choice)
  if(TUTTI_PMIX_FOUND)
    tutti_add_python_test(cluster/soft-roce "cluster;long" cluster/soft_roce_test.py)
    set_tests_properties(cluster/soft-roce PROPERTIES PROCESSORS 2)
  endif()
endif()
