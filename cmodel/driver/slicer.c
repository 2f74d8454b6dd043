#include "driver/slicer.h"

#include "driver/tiling.h"

size_t weft_restart_words(const weft_descriptor *stream) {
  return (size_t)ceil_div(stream->subsets, weft_slice_granule(stream)) * stream->region_count;
}

weft_status weft_list_restarts(const weft_descriptor *stream, weft_memory weights,
                               uint32_t *restarts, weft_error *error) {
  const uint32_t granule = weft_slice_granule(stream);
  for (weft_descriptor rest = *stream; rest.subsets > 0;) {
    for (unsigned r = 0; r < stream->region_count; r++) {
      const weft_region *region = &rest.regions[r];
      *restarts++ = (region->address - stream->regions[r].address) * 8 + region->first_bit;
    }
    weft_descriptor passed;
    WEFT_TRY(weft_stream_split(&rest, weights, granule, &passed, &rest, error));
  }
  return WEFT_OK;
}

static void look_up(const weft_job *job, uint32_t first, uint32_t subsets, weft_descriptor *slice) {
  const uint32_t granule = weft_slice_granule(job->stream);
  const uint32_t *starts = job->restarts + (size_t)(first / granule) * slice->region_count;
  const uint32_t *ends = starts + (size_t)(subsets / granule) * slice->region_count;
  const bool to_the_end = subsets >= slice->subsets - first;
  slice->subsets = to_the_end ? slice->subsets - first : subsets;
  for (unsigned r = 0; r < slice->region_count; r++) {
    weft_region *region = &slice->regions[r];
    const uint32_t end = to_the_end ? region->bytes * 8 : ends[r];
    const bool unused = end == starts[r];
    *region = (weft_region){.address = region->address + starts[r] / 8,
                            .bytes = unused ? 0 : ceil_div(end, 8) - starts[r] / 8,
                            .first_bit = (uint8_t)(unused ? 0 : starts[r] % 8)};
  }
}

weft_status weft_slicer_cut(weft_slicer *slicer, uint32_t first, uint32_t subsets,
                            weft_descriptor *slice, weft_error *error) {
  const weft_job *job = slicer->job;
  *slice = *job->stream;
  if (first == 0 && subsets >= slice->subsets) {
    return WEFT_OK;
  }
  if (job->restarts != NULL) {
    look_up(job, first, subsets, slice);
    return WEFT_OK;
  }
  weft_cursor *here = &slicer->here;
  if (first < here->subset) {
    *here = first < slicer->mark.subset ? (weft_cursor){*job->stream, 0} : slicer->mark;
  }
  if (first > here->subset) {
    WEFT_TRY(weft_stream_split(&here->rest, job->weights, first - here->subset, slice, &here->rest,
                               error));
    here->subset = first;
  }
  if (subsets >= here->rest.subsets) {
    *slice = here->rest;
    return WEFT_OK;
  }
  weft_descriptor rest;
  return weft_stream_split(&here->rest, job->weights, subsets, slice, &rest, error);
}
