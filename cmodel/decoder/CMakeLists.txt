target_sources(weft_core PRIVATE
  decode.c
  descriptor.c
  header_body.c
  raw.c)
