# Gathers the C++ files that Verilator wrote in FOLDER: fast.cpp has those that run every cycle,
# slow.cpp those that set up a design or write its waves.
file(GLOB fast RELATIVE ${FOLDER} ${FOLDER}/V*.cpp)
set(slow ${fast})
list(FILTER fast EXCLUDE REGEX "__(Slow|Syms|Trace)")
list(REMOVE_ITEM slow ${fast})

foreach(part fast slow)
  list(TRANSFORM ${part} REPLACE ".+" "#include \"\\0\"\n")
  file(WRITE ${FOLDER}/${part}.cpp ${${part}})
endforeach()
