# libweft_neural, static and shared. It stands alone: it links only libc and libm.
add_library(weft_neural STATIC)
add_library(weft_neural_shared SHARED)
set_target_properties(weft_neural_shared PROPERTIES OUTPUT_NAME weft_neural SOVERSION 0)
foreach(library weft_neural weft_neural_shared)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cmodel/include>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE m)
endforeach()

# Compiles a source once for both libraries, with the compiler flags that follow it.
function(weft_add_neural_object name source)
  add_library(weft_neural_${name} OBJECT ${source})
  target_include_directories(weft_neural_${name} PRIVATE . ../.. ../../include)
  target_compile_options(weft_neural_${name} PRIVATE ${ARGN})
  weft_strict(weft_neural_${name})
  target_sources(weft_neural PRIVATE $<TARGET_OBJECTS:weft_neural_${name}>)
  target_sources(weft_neural_shared PRIVATE $<TARGET_OBJECTS:weft_neural_${name}>)
endfunction()

function(weft_add_neural_tier name)
  # Unrolled and instrumented, a tier would take over a minute to compile.
  set(level $<IF:$<BOOL:${WEFT_SANITIZE}>,-O0,-O2>)
  weft_add_neural_object(${name} tier.c ${level} -falign-functions=64 -falign-loops=32
    "-DWEFT_SIMD_HEADER=\"simd/${name}.h\"" ${ARGN})
  set_property(GLOBAL APPEND PROPERTY WEFT_NEURAL_TIERS weft_neural_${name})
endfunction()

weft_add_neural_object(api api.c)
weft_add_neural_tier(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  weft_add_neural_tier(avx2 -mavx2 -mfma)
  weft_add_neural_tier(avx512 -mavx512bw -mavx512vl -mavx512dq -mfma -mbmi2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  weft_add_neural_tier(neon)
endif()
