# A project of your own on weft's C API (docs/c-api.md).
#   cmake -S examples/c_api -B app -DCMAKE_PREFIX_PATH=INSTALLED_WEFT && cmake --build app
# With -DWEFT_URL=GIT_URL it fetches and builds weft instead; -DWEFT_CORE_ONLY=ON keeps to the core.
cmake_minimum_required(VERSION 3.25)
project(c_api C)

if(WEFT_URL)
  if(NOT WEFT_CORE_ONLY)
    enable_language(CXX)
  endif()
  set(WEFT_TAG main CACHE STRING "The commit, tag or branch to fetch")
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG})
  FetchContent_MakeAvailable(weft)
elseif(WEFT_CORE_ONLY)
  find_package(weft 0.1 REQUIRED COMPONENTS core)
elseif(NOT TARGET weft::core)
  find_package(weft 0.1 REQUIRED COMPONENTS formats host run OPTIONAL_COMPONENTS rtl)
endif()

add_executable(compress compress.c)
target_link_libraries(compress PRIVATE weft::core)

if(NOT WEFT_CORE_ONLY)
  add_executable(run_model run_model.c)
  target_link_libraries(run_model PRIVATE weft::formats weft::host weft::run)
  if(TARGET weft::rtl)
    target_compile_definitions(run_model PRIVATE WITH_RTL)
    target_link_libraries(run_model PRIVATE weft::rtl)
  endif()
endif()
