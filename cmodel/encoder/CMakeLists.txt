target_sources(weft_core PRIVATE
  class_offset.c
  class_plan.c
  encode.c
  header_body.c
  image.c)
