target_sources(weft_core PRIVATE
  class_offset.c
  decode.c
  descriptor.c
  header_body.c
  raw.c)
