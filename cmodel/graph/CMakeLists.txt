target_sources(weft_core PRIVATE
  add_arithmetic.c
  add_movement.c
  add_window.c
  graph.c
  hardware.c
  node.c
  status.c
  synthetic.c
  tensor.c
  walker.c
  weights.c)
