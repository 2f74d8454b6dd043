add_library(weft_timing STATIC timing.c)
target_include_directories(weft_timing PUBLIC .)
target_link_libraries(weft_timing PUBLIC weft_core)
weft_strict(weft_timing)

# weft_add_bench(name SOURCES files... LIBRARIES targets...) makes one benchmark program.
function(weft_add_bench name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE weft_timing ${ARG_LIBRARIES})
  weft_strict(${name})
endfunction()

# Loaded by host.py, which brings the peers that only Python has.
find_library(ZSTD_LIBRARY zstd REQUIRED)
add_library(weft_host_bench MODULE bytes.c codecs.c networks.c)
target_link_libraries(weft_host_bench PRIVATE weft_timing weft_host weft_formats ${ZSTD_LIBRARY})
weft_strict(weft_host_bench)

weft_add_bench(weft_source_speed SOURCES sources.c LIBRARIES weft_formats)

if(WEFT_RTL)
  weft_add_bench(weft_accelerator_speed SOURCES accelerator.c LIBRARIES weft_rtl weft_formats)
  weft_add_bench(weft_accelerator_accuracy SOURCES accelerator_accuracy.c LIBRARIES weft_rtl)
  weft_add_bench(fetch_bench SOURCES fetch.c)
  foreach(config small base wide)
    weft_add_fetch_design(weft_fetch_${config}_bare CONFIG ${config} OPTIONS --no-assert
                          SOURCES ${WEFT_FETCH_RTL})
    target_link_libraries(fetch_bench PRIVATE weft_fetch_${config} weft_fetch_${config}_bare)
  endforeach()
endif()
