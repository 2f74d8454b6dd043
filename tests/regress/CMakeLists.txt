if(NOT WEFT_RTL)
  weft_add_test(regress_test SOURCES without_rtl_test.cpp LIBRARIES weft_test_command)
  return()
endif()

weft_add_test(regress_test SOURCES regress_test.cpp command_test.cpp
              LIBRARIES weft_regress_named weft_test_command)
target_compile_definitions(regress_test PRIVATE WEFT_FAULTY_COMMAND="$<TARGET_FILE:weft_faulty>")
add_dependencies(regress_test weft_faulty)
