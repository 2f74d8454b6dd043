# What support/command.h needs.
add_library(weft_test_command INTERFACE)
target_compile_definitions(weft_test_command INTERFACE WEFT_COMMAND="$<TARGET_FILE:weft>")
target_link_libraries(weft_test_command INTERFACE PkgConfig::JANSSON)
add_dependencies(weft_test_command weft)

weft_add_test(cli_test SOURCES command_test.cpp LIBRARIES weft_test_command weft_test_models)
