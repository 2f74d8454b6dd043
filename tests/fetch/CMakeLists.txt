weft_add_fetch_design(weft_fetch_m4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=16 BusBytes=8 SubsetSize=4)
weft_add_fetch_design(weft_fetch_h4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=16 BusBytes=4 HeaderBits=4)
weft_add_fetch_design(weft_fetch_m16_h4 QUICK SOURCES ${WEFT_FETCH_RTL}
                      PARAMETERS Lanes=32 BusBytes=64 SubsetSize=16 HeaderBits=4)

weft_add_test(fetch_test
  SOURCES rig.cpp random_test.cpp engine_test.cpp
  LIBRARIES weft_rtl weft_fetch_small weft_fetch_base weft_fetch_wide
            weft_fetch_m4 weft_fetch_h4 weft_fetch_m16_h4)
