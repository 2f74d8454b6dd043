weft_add_test(run_test
  SOURCES container_test.cpp file_test.cpp lockstep_test.cpp
  LIBRARIES weft_formats weft_run ZLIB::ZLIB)
