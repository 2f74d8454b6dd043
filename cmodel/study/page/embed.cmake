# Fills in page.html's @file@ markers, and writes its bytes to OUTPUT as a C initialiser.
foreach(part page.css charts.js measure.js sweep.js)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${part} ${part})
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "${bytes}\n")
