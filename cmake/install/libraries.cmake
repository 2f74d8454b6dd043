# Installs the libraries and headers, with a CMake package and pkg-config files for them.
set(headers ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cmodel/include/weft TYPE INCLUDE)
if(TARGET weft_neural)
  # Apart, so that they hide the Simd Library's own headers only from those who ask.
  install(DIRECTORY cmodel/kernels/neural/include/Simd DESTINATION ${headers}/weft/compat)
  set(include_neural ${headers}/weft/compat)
  set(include_neural_shared ${include_neural})
endif()
if(TARGET weft_dpi)
  install(FILES sim/dpi/weft_dpi.h DESTINATION ${headers}/weft/dpi)
  set(include_dpi ${headers}/weft/dpi)
endif()

# These hold C++, and C programs link them too.
foreach(target weft_formats weft_verilator)
  if(TARGET ${target})
    target_link_libraries(${target} PRIVATE $<INSTALL_INTERFACE:stdc++>)
  endif()
endforeach()

# Writes a pkg-config file for `libraries`.
function(weft_install_module name libraries)
  weft_needs("${libraries}")
  set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  weft_way(includedir ${folder} ${headers})
  weft_way(pkgdatadir ${folder} ${WEFT_DATADIR})
  set(cflags "-I\${includedir}")
  if(DEFINED "include_${libraries}")
    weft_way(extra ${headers} ${include_${libraries}})
    string(APPEND cflags " -I\${includedir}/${extra}")
  endif()
  list(JOIN modules " " modules)
  list(JOIN flags " " flags)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/weft.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION ${folder})
endfunction()

# SystemC's ABI varies with its version and the C++ standard, so users' projects compile that one.
set(components ${WEFT_LIBRARIES})
list(REMOVE_ITEM components systemc)

set(package_needs "")
foreach(component IN LISTS components)
  weft_needs(${component})
  string(APPEND package_needs "set(weft_needs_${component} ${packages})\n")
  string(REPLACE _ - module weft-${component})
  weft_install_module(${module} ${component})
endforeach()
set(static ${components})
list(REMOVE_ITEM static dpi neural_shared)
weft_install_module(weft "${static}")

weft_needs("${components}")
foreach(target IN LISTS targets)
  string(REGEX REPLACE "^weft_" "" name ${target})
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  get_property(system TARGET ${target} PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
  list(TRANSFORM folders REPLACE "^[^$].*" "$<BUILD_INTERFACE:\\0>")
  list(TRANSFORM system REPLACE "^[^$].*" "$<BUILD_INTERFACE:\\0>")
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
    INTERFACE_INCLUDE_DIRECTORIES "${folders}" INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${system}")
  install(TARGETS ${target} EXPORT weft INCLUDES DESTINATION ${headers} ${include_${name}})
endforeach()

set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION ${folder})
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/weft-config.cmake.in
  ${staged}/weft-config.cmake INSTALL_DESTINATION ${folder} PATH_VARS WEFT_DATADIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${staged}/weft-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/weft-config.cmake ${staged}/weft-config-version.cmake DESTINATION ${folder})
