find_package(OpenMP REQUIRED COMPONENTS C)
add_library(weft_host STATIC
  codec.c engine.c select.c tensors.c
  plan/arena.c plan/conv.c plan/dense.c plan/depthwise.c plan/operators.c plan/rescale.c
  plan/sparse.c plan/streamed.c)
target_include_directories(weft_host PRIVATE . ..)
target_link_libraries(weft_host PUBLIC weft_core PRIVATE OpenMP::OpenMP_C)
weft_strict(weft_host)

# Compiles the kernel bodies over simd/<header>.h, with the compiler flags that follow.
function(weft_add_tier name header)
  add_library(weft_tier_${name} OBJECT
    body/class_offset_read.c body/class_offset_write.c body/dense.c body/depthwise.c
    body/elementwise.c body/header_body.c body/pool.c body/requantise.c body/softmax.c body/sparse.c
    body/stage.c body/streamed.c body/tier.c)
  target_include_directories(weft_tier_${name} PRIVATE . ..)
  target_compile_definitions(weft_tier_${name} PRIVATE WEFT_SIMD_HEADER="simd/${header}.h")
  target_compile_options(weft_tier_${name} PRIVATE ${ARGN})
  if(WEFT_SANITIZE)
    # A check in every copy of an unrolled loop takes minutes to compile.
    target_compile_options(weft_tier_${name} PRIVATE -O1 -DWEFT_ROLLED)
  endif()
  target_link_libraries(weft_tier_${name} PRIVATE weft_core)
  weft_strict(weft_tier_${name})
  set_property(GLOBAL APPEND PROPERTY WEFT_TIERS weft_tier_${name})
  target_sources(weft_host PRIVATE $<TARGET_OBJECTS:weft_tier_${name}>)
endfunction()

weft_add_tier(portable portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  weft_add_tier(avx2 avx2 -mavx2 -mbmi2)
  weft_add_tier(avxvnni avx2 -mavx2 -mbmi2 -mavxvnni -mgfni)
  weft_add_tier(avx512 avx512 -mavx512bw -mavx512vl -mavx512dq -mavx512vnni -mavx512vbmi
    -mavx512vbmi2 -mgfni -mbmi2)
elseif(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  weft_add_tier(neon neon)
  weft_add_tier(neondot neon -march=armv8.2-a+dotprod)
endif()

add_subdirectory(neural)
