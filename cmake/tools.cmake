# Finds the tools that the chosen parts need, and turns off the parts that cannot be built.

# A conda environment's compiler has a libc of its own, which the system's libraries do not fit.
if(DEFINED ENV{CONDA_PREFIX})
  set(conda $ENV{CONDA_PREFIX})
  cmake_path(IS_PREFIX conda ${CMAKE_C_COMPILER} NORMALIZE compiler_is_condas)
  if(compiler_is_condas)
    list(APPEND CMAKE_PREFIX_PATH ${conda})
  endif()
endif()

if(WEFT_CORE_ONLY)
  set(WEFT_TESTS OFF)
endif()
if(WEFT_CORE_ONLY OR WEFT_KERNELS_ONLY)
  set(WEFT_RTL OFF)
  set(WEFT_BENCH OFF)
endif()
if(WEFT_TESTS OR NOT (WEFT_CORE_ONLY OR WEFT_KERNELS_ONLY))
  enable_language(CXX)
endif()

string(TOUPPER "${WEFT_RTL}" WEFT_RTL)
if(WEFT_RTL STREQUAL "AUTO")
  find_package(verilator 5.006 QUIET)
  if(verilator_FOUND)
    set(WEFT_RTL ON)
  else()
    set(WEFT_RTL OFF)
    message(NOTICE "Verilator 5.006 or later was not found, so weft is built without the RTL: "
                   "`weft run` needs --engine host or golden.")
  endif()
endif()
# For scripts, which cannot tell from AUTO.
set(WEFT_HAS_RTL OFF CACHE INTERNAL "Whether the RTL is built")
if(WEFT_RTL)
  set_property(CACHE WEFT_HAS_RTL PROPERTY VALUE ON)
endif()
