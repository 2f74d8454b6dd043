# Builds Verilated designs. Unlike Verilator's own verilate(), it runs at build time, compiles the
# runtime once for all designs, and compiles each design as two files, to save compile time.
find_package(verilator 5.006 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
# Newer Verilators compress waves with the system's LZ4, not with a copy of their own.
pkg_check_modules(LIBLZ4 REQUIRED IMPORTED_TARGET GLOBAL liblz4)

set(runtime ${VERILATOR_ROOT}/include)
add_library(weft_verilator STATIC
  ${runtime}/verilated.cpp ${runtime}/verilated_fst_c.cpp ${runtime}/verilated_threads.cpp
  ${PROJECT_SOURCE_DIR}/sim/bench/simulation.cpp)
target_include_directories(weft_verilator SYSTEM PUBLIC ${runtime} ${runtime}/vltstd)
target_compile_definitions(weft_verilator PUBLIC VM_TRACE=1 VM_TRACE_FST=1 VL_TIME_CONTEXT)
target_compile_options(weft_verilator PRIVATE
  -O1 -fno-sanitize=all "SHELL:-include \"${PROJECT_SOURCE_DIR}/sim/bench/verilator_hooks.h\"")
target_link_libraries(weft_verilator PUBLIC weft_bench Threads::Threads ZLIB::ZLIB
                                     PRIVATE PkgConfig::LIBLZ4)
target_compile_features(weft_verilator PUBLIC $<BUILD_INTERFACE:cxx_std_17>)

# Older Verilators' copy of LZ4 gets other names, or it would displace the program's own LZ4.
if(EXISTS ${runtime}/gtkwave/lz4.c)
  file(READ ${runtime}/gtkwave/lz4.c lz4)
  string(REGEX MATCHALL "\n(int|void|char|LZ4_[A-Za-z]+_t)[ *]+LZ4_[A-Za-z0-9_]+" names "${lz4}")
  list(TRANSFORM names REPLACE "^.*[ *](LZ4_[A-Za-z0-9_]+)$" "\\1=weft_fst_\\1")
  set_property(SOURCE ${runtime}/verilated_fst_c.cpp PROPERTY COMPILE_DEFINITIONS ${names})
endif()

# weft_verilate(target TOP module [CONFIG small|base|wide] [PARAMETERS Name=value...]
#               [OPTIONS verilator-options...] [QUICK] SOURCES files...)
# makes a static library with the class V<target>, declared in "V<target>.h". QUICK is for designs
# that run briefly: it saves compile time and costs speed.
function(weft_verilate target)
  cmake_parse_arguments(ARG "QUICK" "TOP;CONFIG" "PARAMETERS;OPTIONS;SOURCES" ${ARGN})
  if(ARG_CONFIG)
    file(STRINGS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../rtl/configurations.txt row
         REGEX "^${ARG_CONFIG} ")
    if(NOT row)
      message(FATAL_ERROR "rtl/configurations.txt has no configuration ${ARG_CONFIG}")
    endif()
    string(REGEX MATCHALL "[A-Za-z]+=[0-9]+" named "${row}")
    list(PREPEND ARG_PARAMETERS ${named})
  endif()
  list(TRANSFORM ARG_PARAMETERS PREPEND -G)
  list(TRANSFORM ARG_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/verilated/${target})
  add_custom_command(
    OUTPUT ${folder}/V${target}.h ${folder}/fast.cpp ${folder}/slow.cpp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${CMAKE_COMMAND} -E env VERILATOR_ROOT=${VERILATOR_ROOT} ${VERILATOR_BIN}
            --cc -O3 --assert --trace-fst --x-assign fast --x-initial unique --no-decoration
            --prefix V${target} --top-module ${ARG_TOP} --Mdir ${folder}
            ${ARG_PARAMETERS} ${ARG_OPTIONS} ${ARG_SOURCES}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/verilate_unity.cmake
    DEPENDS ${ARG_SOURCES}
    COMMENT "Verilating ${target}"
    VERBATIM)

  add_library(${target} STATIC ${folder}/fast.cpp ${folder}/slow.cpp)
  set_property(TARGET ${target} PROPERTY WEFT_VERILATE_ARGUMENTS ${ARGN})  # for a covered copy
  target_include_directories(${target} SYSTEM PUBLIC ${folder})
  target_link_libraries(${target} PUBLIC weft_verilator)
  # Generated code is not ours to sanitise or debug, and either slows its build.
  set(flags -w -g0 -fno-sanitize=all -fno-semantic-interposition)
  set_property(SOURCE ${folder}/slow.cpp PROPERTY COMPILE_OPTIONS ${flags} -O0)
  set_property(SOURCE ${folder}/fast.cpp PROPERTY COMPILE_OPTIONS
               ${flags} $<IF:$<BOOL:${ARG_QUICK}>,-O0,-O2>)
endfunction()
