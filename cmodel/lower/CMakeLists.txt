target_sources(weft_core PRIVATE
  conv.c
  fuse.c
  lower.c
  operands.c
  pointwise.c)
