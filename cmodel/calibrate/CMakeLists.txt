find_package(PkgConfig REQUIRED)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET GLOBAL openblas)

add_library(weft_calibrate STATIC
  calibrate.c
  conv.c
  engine.c
  spread.c)
target_include_directories(weft_calibrate PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_calibrate PUBLIC weft_core PRIVATE weft_host PkgConfig::OPENBLAS)
weft_strict(weft_calibrate)
