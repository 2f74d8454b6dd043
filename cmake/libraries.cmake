# The libraries that users link (docs/c-api.md). Each `weft_NAME` that is built is also `weft::NAME`.
set(WEFT_LIBRARIES
  core host neural neural_shared formats calibrate run plugin vectors cycles study
  change rewrite tune shrink dpi rtl systemc)

foreach(name IN LISTS WEFT_LIBRARIES)
  if(TARGET weft_${name})
    add_library(weft::${name} ALIAS weft_${name})
  else()
    list(REMOVE_ITEM WEFT_LIBRARIES ${name})
  endif()
endforeach()
if(TARGET weft)
  add_executable(weft::weft ALIAS weft)
endif()
