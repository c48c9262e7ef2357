# Jobs of many processes. The label "cluster" marks the tests that need a launcher, namespaces or a guest.
tutti_effort(host_seeds 150 50 50)
tutti_effort(simt_seeds 20 10 5)
foreach(transport shm tcp)
  foreach(processes 2 5)
    tutti_run(conformance/host-${transport}-${processes} runtime conformance_test host --first-seed ${processes}000
              --seeds ${host_seeds} --processes ${processes} --transport ${transport} --transport-options slot_bytes=1024)
  endforeach()
  tutti_run(conformance/simt-${transport} runtime conformance_test simt --seeds ${simt_seeds} --most-ranks 6
            --options gpus=16 --processes 3 --transport ${transport})
endforeach()

tutti_test(progress runtime)

function(tutti_cluster_test name labels script)
  set(environment TUTTI=$<TARGET_FILE:tutti> TUTTI_TESTS=${CMAKE_CURRENT_BINARY_DIR} G_SLICE=always-malloc
                  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/leaks.supp:print_suppressions=0)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "cluster;${labels}" TIMEOUT 600 SKIP_RETURN_CODE 77
                                          ENVIRONMENT "${environment}")
endfunction()

if(TUTTI_PMIX_FOUND)
  tutti_cluster_test(cluster/launcher "" launcher_test.py)
  tutti_cluster_test(cluster/reproducible "" reproducible_test.py)
  tutti_cluster_test(cluster/two-hosts "" two_hosts_test.py)
  set(TUTTI_CORPUS ${PROJECT_SOURCE_DIR}/../shared/corpus CACHE PATH "The conformance corpus, if it is at hand")
  foreach(transport shm tcp)
    foreach(processes 2 3)
      tutti_cluster_test(corpus/${transport}-${processes} corpus corpus_test.py ${TUTTI_CORPUS} ${processes} ${transport}
                         host collectives control)
    endforeach()
    tutti_cluster_test(corpus/simt-${transport} corpus corpus_test.py ${TUTTI_CORPUS} 2 ${transport} simt control)
  endforeach()
endif()

if(TUTTI_VERBS_FOUND)
  tutti_test_program(verbs_test cluster/verbs_test.c)
  tutti_run(verbs "" verbs_test -p /choice)
  if(TUTTI_PMIX_FOUND)
    tutti_cluster_test(cluster/soft-roce long soft_roce_test.py)
    set_tests_properties(cluster/soft-roce PROPERTIES PROCESSORS 2)
  endif()
endif()
