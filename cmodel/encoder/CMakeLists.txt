target_sources(weft_core PRIVATE
  encode.c
  header_body.c
  image.c)
