weft_add_test(driver_test SOURCES driver_test.cpp register_map_test.cpp LIBRARIES weft_cycles)

if(WEFT_RTL)
  weft_add_test(accelerator_test
    SOURCES faults_test.cpp layers_test.cpp lists_test.cpp targets_test.cpp
    LIBRARIES weft_rtl weft_test_models)
endif()
