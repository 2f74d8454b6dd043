add_executable(train_demo train.c)
target_link_libraries(train_demo PRIVATE weft_formats weft_rewrite weft_run weft_tune)
weft_strict(train_demo)
