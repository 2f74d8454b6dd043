# signoff/shipping builds the same project outside the checkout.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/c_api ${PROJECT_BINARY_DIR}/examples/c_api)
weft_strict(compress)
weft_strict(run_model)

add_test(NAME CApi.CompressesAndRestores COMMAND compress)
add_test(NAME CApi.RunsTheDemoModel
         COMMAND run_model ${PROJECT_SOURCE_DIR}/testvectors/demo/fashion.tflite)

if(WEFT_RTL)
  add_test(NAME CApi.TheRtlBringsNoLz4OfItsOwn
           COMMAND ${CMAKE_NM} --defined-only --extern-only $<TARGET_FILE:weft_verilator>)
  set_tests_properties(CApi.TheRtlBringsNoLz4OfItsOwn PROPERTIES FAIL_REGULAR_EXPRESSION " LZ4_")
endif()
