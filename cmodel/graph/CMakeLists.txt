target_sources(weft_core PRIVATE
  graph.c
  hardware.c
  status.c
  synthetic.c
  tensor.c
  walker.c
  weights.c)
