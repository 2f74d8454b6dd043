# `cpack` makes the tarball, and the .deb where Debian's tools can tell what it depends on.
set(CPACK_GENERATOR TGZ)
if(NOT compiler_is_condas)
  find_program(WEFT_DPKG_SHLIBDEPS dpkg-shlibdeps)
endif()
if(WEFT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The weft project")
set(CPACK_PACKAGE_DESCRIPTION
  "Verify RTL against a bit-exact C model, generate test vectors from real\nnetworks, and measure what a compression scheme saves.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
set(CPACK_WEFT_BINDIR ${CMAKE_INSTALL_BINDIR})
set(CPACK_WEFT_LIBDIR ${CMAKE_INSTALL_LIBDIR})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The command does not need these; programs that link the static libraries do.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  pkg-config libjansson-dev liblapacke-dev liblz4-dev libopenblas-dev libprotobuf-c-dev libzip-dev
  libzstd-dev zlib1g-dev verilator iverilog libsystemc-dev)
list(JOIN CPACK_DEBIAN_PACKAGE_SUGGESTS ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)

include(CPack)
