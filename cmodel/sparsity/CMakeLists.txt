target_sources(weft_core PRIVATE
  mask.c
  prune.c
  threshold.c)
