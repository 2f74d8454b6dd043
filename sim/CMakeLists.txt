# The parts of every bench that are plain C.
add_library(weft_bench STATIC bench/axi_memory.c bench/scoreboard.c)
target_include_directories(weft_bench PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_bench PUBLIC weft_core)
weft_strict(weft_bench)

include(${PROJECT_SOURCE_DIR}/cmake/verilate.cmake)

set(rtl ${PROJECT_SOURCE_DIR}/rtl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${rtl}/fetch.f ${rtl}/configurations.txt)
file(STRINGS ${rtl}/fetch.f fetch_rtl)
list(TRANSFORM fetch_rtl PREPEND ${rtl}/)
set(WEFT_FETCH_RTL ${fetch_rtl} CACHE INTERNAL "The package, the common cells and the fetch unit")

set(check_rtl handshake axi_address axi_read axi_write)
list(TRANSFORM check_rtl REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/check/weft_\\0_checker.sv")
set(WEFT_CHECK_RTL ${check_rtl} CACHE INTERNAL "The protocol checkers")

add_subdirectory(fetch)
add_subdirectory(user)
add_subdirectory(engine)
add_subdirectory(regress)
add_subdirectory(systemc)
