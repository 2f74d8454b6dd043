target_sources(weft_core PRIVATE
  device.c
  filters.c
  job.c
  tiles.c)
