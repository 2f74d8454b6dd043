target_sources(weft_core PRIVATE
  conv.c
  golden_engine.c
  operators.c
  rescale.c)
