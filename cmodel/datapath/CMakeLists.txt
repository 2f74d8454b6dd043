target_sources(weft_core PRIVATE
  activations.c
  conv.c
  elementwise.c
  fixed_point.c
  golden_engine.c
  movement.c
  operators.c
  reduce.c
  rescale.c
  resize.c
  softmax.c)
