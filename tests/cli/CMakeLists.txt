# What support/command.h needs.
add_library(weft_test_command INTERFACE)
target_compile_definitions(weft_test_command INTERFACE WEFT_COMMAND="$<TARGET_FILE:weft>")
target_link_libraries(weft_test_command INTERFACE PkgConfig::JANSSON)
add_dependencies(weft_test_command weft)

weft_add_test(cli_test SOURCES command_test.cpp LIBRARIES weft_test_command weft_test_models)

if(WEFT_RTL)
  add_executable(weft_faulty faulty_rtl.c faulty_fetch.c)
  target_link_libraries(weft_faulty PRIVATE weft_cli weft_fetch_drops_a_sign)
  target_link_options(weft_faulty PRIVATE LINKER:--wrap=weft_rtl_create,--wrap=weft_regress_named)
  weft_strict(weft_faulty)

  target_sources(cli_test PRIVATE rtl_command_test.cpp)
  target_compile_definitions(cli_test PRIVATE WEFT_FAULTY_COMMAND="$<TARGET_FILE:weft_faulty>")
  add_dependencies(cli_test weft_faulty)
endif()
