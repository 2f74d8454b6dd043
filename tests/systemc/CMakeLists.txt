add_subdirectory(${PROJECT_SOURCE_DIR}/examples/systemc ${PROJECT_BINARY_DIR}/examples/systemc)

weft_add_test(twin_test SOURCES twin_test.cpp LIBRARIES weft_cycles weft_example_firmware)

if(TARGET weft_systemc)
  weft_add_test(systemc_test SOURCES platform_test.cpp LIBRARIES weft_example_firmware weft_systemc)
  foreach(platform "small;flash" "base;sram" "wide;lpddr4")
    string(REPLACE ";" "_" name "${platform}")
    add_test(NAME SystemC.Example_${name}
             COMMAND systemc_example ${PROJECT_SOURCE_DIR}/testvectors/demo/fashion.tflite ${platform})
  endforeach()
endif()
