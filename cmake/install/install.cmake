# What `cmake --install` and the packages hold (docs/installing.md).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/needs.cmake)

set(staged ${PROJECT_BINARY_DIR}/install)
set(WEFT_DATADIR ${CMAKE_INSTALL_DATADIR}/weft)

# The way from one installed folder to another, which holds wherever the tree is moved.
function(weft_way variable from to)
  foreach(folder from to)
    cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE)
  endforeach()
  cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from})
  set(${variable} ${to} PARENT_SCOPE)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)

if(TARGET weft)
  # The tarball's own libraries come first. RPATH, unlike RUNPATH, also finds those that they use,
  # and wins over the old ones that EDA tools put in LD_LIBRARY_PATH.
  weft_way(bundled ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR}/weft)
  set_target_properties(weft PROPERTIES
    INSTALL_RPATH $ORIGIN/${bundled} INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_options(weft PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS weft EXPORT weft)
  install(PROGRAMS scripts/weft-slurm TYPE BIN)

  # These keep their places, so that the manual's links, the file lists and the examples work.
  install(DIRECTORY cmake cmodel docs examples rtl sim testvectors DESTINATION ${WEFT_DATADIR}
          USE_SOURCE_PERMISSIONS
          REGEX "/(\\.clang-tidy|__pycache__|cmake/install|examples/paths.sh)$" EXCLUDE)
  install(FILES README.md CHANGELOG.md LICENSE environment.yml weft.core
          DESTINATION ${WEFT_DATADIR})
  install(PROGRAMS scripts/fashion_samples.py scripts/install-deps
          DESTINATION ${WEFT_DATADIR}/scripts)

  weft_way(programs ${WEFT_DATADIR} ${CMAKE_INSTALL_BINDIR})
  weft_way(libraries ${WEFT_DATADIR} ${CMAKE_INSTALL_LIBDIR})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/paths.sh.in ${staged}/paths.sh @ONLY)
  install(FILES ${staged}/paths.sh DESTINATION ${WEFT_DATADIR}/examples)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/weft RENAME copyright)

if(PROJECT_IS_TOP_LEVEL AND TARGET weft)
  include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
endif()
