# What cpack makes: one .deb with all that is installed. A packager sets CPACK_PACKAGE_CONTACT.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tutti project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "Given HLO, tutti says which devices talk, by which algorithm, for how long,
and whether they can hang. Then it runs the plan on CPU threads or GPUs.
This package has the command, the C libraries and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # This also has ldconfig run after installing.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0-pthread, libkissfft-float131") # Compute opens them at run time.
# The first two are opened at run time by jobs of many processes, and the rest are for linking statically.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpmix2, libibverbs1, libglib2.0-dev, libjansson-dev, libprotobuf-c-dev, zlib1g-dev")
include(CPack)
