add_library(weft_rtl STATIC rtl_engine.c)
target_link_libraries(weft_rtl PUBLIC weft_core
                               PRIVATE weft_fetch_small weft_fetch_base weft_fetch_wide)
weft_strict(weft_rtl)
