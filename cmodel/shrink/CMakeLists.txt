add_library(weft_change STATIC change.c)
target_include_directories(weft_change PRIVATE ${PROJECT_SOURCE_DIR}/cmodel)
target_link_libraries(weft_change PUBLIC weft_core)
weft_strict(weft_change)

add_subdirectory(tune)
add_subdirectory(rewrite)
