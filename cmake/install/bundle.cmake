# Run by CPack on its staging folder. An archive gets every library that the command loads, but for
# glibc's, which must be the running system's own.
if(CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(programs ${CPACK_TEMPORARY_DIRECTORY}/${CPACK_WEFT_BINDIR})
set(libraries ${CPACK_TEMPORARY_DIRECTORY}/${CPACK_WEFT_LIBDIR})

# file(GET_RUNTIME_DEPENDENCIES) would stumble over Debian's alternatives for BLAS.
execute_process(COMMAND ldd ${programs}/weft OUTPUT_VARIABLE loaded COMMAND_ERROR_IS_FATAL ANY)
if(loaded MATCHES "([^\t]+) => not found")
  message(FATAL_ERROR "The command needs ${CMAKE_MATCH_1}, which was not found")
endif()
string(REGEX MATCHALL "[^\t]+ => [^\n]+" loaded "${loaded}")
list(FILTER loaded EXCLUDE REGEX "^lib(c|dl|m|mvec|pthread|resolv|rt|util)\\.so")
file(MAKE_DIRECTORY ${libraries}/weft)
foreach(line IN LISTS loaded)
  string(REGEX MATCH "^(.+) => (.+) \\(0x" line "${line}")
  file(COPY_FILE ${CMAKE_MATCH_2} ${libraries}/weft/${CMAKE_MATCH_1})
endforeach()

# Nothing is to be looked for in the folders of the machine that made the archive.
file(RELATIVE_PATH bundled ${programs} ${libraries}/weft)
file(RPATH_SET FILE ${programs}/weft NEW_RPATH $ORIGIN/${bundled})
foreach(library libweft_dpi.so libweft_neural.so.0)
  file(RPATH_REMOVE FILE ${libraries}/${library})
endforeach()
