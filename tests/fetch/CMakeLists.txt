weft_add_fetch_design(weft_fetch_m4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=16 BusBytes=8 SubsetSize=4)
weft_add_fetch_design(weft_fetch_h4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=16 BusBytes=4 HeaderBits=4)
weft_add_fetch_design(weft_fetch_m16_h4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=32 BusBytes=64 SubsetSize=16 HeaderBits=4)
weft_add_fetch_design(weft_fetch_plain QUICK CONFIG base SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS ClassOffset=0)

# Builds `small` from a copy of one source file in which `right` has become `wrong`.
function(add_broken_design name file right wrong)
  set(original ${PROJECT_SOURCE_DIR}/rtl/fetch/${file})
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} good)
  string(REPLACE "${right}" "${wrong}" broken "${good}")
  if(broken STREQUAL good)
    message(FATAL_ERROR "${file} no longer holds: ${right}")
  endif()
  file(GENERATE OUTPUT ${copy} CONTENT "${broken}")
  list(TRANSFORM WEFT_FETCH_RTL REPLACE ".*/${file}" ${copy} OUTPUT_VARIABLE sources)
  weft_add_fetch_design(${name} QUICK CONFIG small OPTIONS -Wno-lint SOURCES ${sources})
endfunction()

add_broken_design(weft_fetch_drops_a_sign weft_subset_unpacker.sv
                  "{SubsetSize{8'h01}}" "{8'h00, {SubsetSize - 1{8'h01}}}")
add_broken_design(weft_fetch_crosses_pages weft_burst_splitter.sv
                  ": '1) - next_q[LenBits-1:0]" ": '1)")
add_broken_design(weft_fetch_leaks_credit weft_region_channel.sv
                  "room_q + room_t'(pop_i)" "room_q")

weft_verilate(checkers QUICK TOP checkers_top
              SOURCES ${PROJECT_SOURCE_DIR}/rtl/weft_pkg.sv ${WEFT_CHECK_RTL} checkers_top.sv)

weft_add_test(fetch_test
  SOURCES rig.cpp random_test.cpp throughput_test.cpp registers_test.cpp broken_test.cpp
          axi_memory_test.cpp scoreboard_test.cpp checkers_test.cpp
  LIBRARIES weft_regress weft_fetch_small weft_fetch_base weft_fetch_wide
            weft_fetch_m4 weft_fetch_h4 weft_fetch_m16_h4 weft_fetch_plain checkers
            weft_fetch_drops_a_sign weft_fetch_crosses_pages weft_fetch_leaks_credit)
