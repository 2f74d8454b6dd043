# The core links only libc and libm, so that it drops into any simulator or firmware.
add_library(weft_core STATIC)
target_include_directories(weft_core
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weft_core PUBLIC m)
weft_strict(weft_core)

add_subdirectory(graph)
add_subdirectory(sparsity)
add_subdirectory(encoder)
add_subdirectory(decoder)
add_subdirectory(datapath)
add_subdirectory(lower)
add_subdirectory(driver)
add_subdirectory(twin)
add_subdirectory(kernels)
add_subdirectory(formats)
add_subdirectory(run)
add_subdirectory(vectors)
add_subdirectory(calibrate)
add_subdirectory(study)
