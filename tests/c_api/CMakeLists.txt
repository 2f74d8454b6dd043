# signoff/shipping builds the same project outside the checkout.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/c_api ${PROJECT_BINARY_DIR}/examples/c_api)
weft_strict(compress)
weft_strict(run_model)

add_test(NAME CApi.CompressesAndRestores COMMAND compress)
add_test(NAME CApi.RunsTheDemoModel
         COMMAND run_model ${PROJECT_SOURCE_DIR}/testvectors/demo/fashion.tflite)
