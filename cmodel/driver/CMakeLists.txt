target_sources(weft_core PRIVATE
  commands.c
  device.c
  geometry.c
  lists.c
  loads.c
  plan.c
  records.c
  slicer.c)
