// Legal streams and one fault for each rule come from the vectors' generator. This adds damage that
// follows no rule.
#include "regress/streams.h"

#include "graph/memory.h"
#include "regress/stimulus.h"
#include "vectors/coverage.h"

enum { MOST_DAMAGED_BYTES = 4096, MOST_DAMAGED_SUBSETS = 2048 };

typedef struct {
  weft_case stream;
  const weft_fault *fault;  // NULL for none
  uint32_t blows;           // of random damage
} draft;

typedef struct {
  const weft_regress_case *test;
  weft_vector_options options;
  weft_coverage_plan plan;
  draft drafts[];
} generator;

static void flip_bit(weft_descriptor *stream, weft_random *random) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS] = {0};
  weft_descriptor_pack(stream, words);
  const uint32_t last =
      weft_random_percent(random, 40) ? 0 : (uint32_t)weft_descriptor_words(stream) - 1;
  const uint32_t word = weft_pick(random, 0, last);
  words[word] ^= UINT32_C(1) << weft_pick(random, 0, 31);
  weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, stream);
}

static void make_junk(weft_descriptor *stream, weft_random *random) {
  uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS];
  weft_random_fill(random, words, sizeof words);
  weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, stream);
}

static void damage(const weft_regress_streams *all, weft_descriptor *stream, weft_random *random) {
  const uint32_t regions = stream->region_count > 0 ? stream->region_count : 1;
  weft_region *region = &stream->regions[weft_pick(random, 0, regions - 1)];
  const uint32_t bytes = weft_pick(random, 1, weft_random_percent(random, 50) ? 2 : 300);
  switch (weft_pick(random, 0, 10)) {
    case 0:
      region->bytes += bytes;
      break;
    case 1:
      region->bytes -= (uint32_t)weft_min_size(region->bytes, bytes);
      break;
    case 2:
      stream->subsets += (uint32_t)weft_random_range(random, -3, 3);
      break;
    case 3:
      region->first_bit = (uint8_t)weft_pick(random, 0, 7);
      break;
    case 4:  // at the end of the memory, which may be that of the address space
      region->address = all->base + (uint32_t)all->size - region->bytes +
                        (uint32_t)weft_random_range(random, -1, 1);
      break;
    case 5:  // other contents
      region->address = all->base + weft_pick(random, 0, (uint32_t)all->size / 2);
      break;
    case 6:  // up to the limit on mS
      stream->subsets = weft_pick(random, 1, WEFT_MAX_POSITIONS) >> stream->subset_log2;
      break;
    case 7:
      make_junk(stream, random);
      break;
    default:
      flip_bit(stream, random);
  }
}

// The design reads a legal descriptor's regions to their ends, and a class-offset stream can make
// many subsets of few bytes.
static void keep_affordable(weft_descriptor *stream) {
  if (!weft_descriptor_legal(stream)) {
    return;
  }
  for (size_t r = 0; r < stream->region_count; r++) {
    stream->regions[r].bytes %= MOST_DAMAGED_BYTES;
  }
  if (stream->scheme == WEFT_SCHEME_CLASS_OFFSET) {
    stream->subsets %= MOST_DAMAGED_SUBSETS;
  }
}

static weft_status make_draft(const generator *from, uint32_t number, draft *made,
                              weft_error *error) {
  weft_random random = weft_regress_random(from->test, WEFT_DRAW_STREAM, number);
  const bool damaged = weft_random_percent(&random, (int32_t)KNOB(from->test, DAMAGE));
  const uint32_t how = weft_pick(&random, 0, 9);
  const weft_fault *fault =
      &from->plan.faults[weft_pick(&random, 0, (uint32_t)from->plan.fault_count - 1)];
  weft_design design = from->options.design;
  if (KNOB(from->test, ONE_SCHEME) > 0) {
    const uint32_t wanted = design.schemes & WEFT_SCHEME_BIT(KNOB(from->test, ONE_SCHEME) - 1);
    design.schemes = wanted != 0 ? wanted : design.schemes;
  }
  if (damaged && how == 0) {  // legal, but perhaps not for this design
    design = (weft_design){WEFT_ALL_SCHEMES, WEFT_BIT(4) | WEFT_BIT(8) | WEFT_BIT(16),
                           WEFT_BIT(3) | WEFT_BIT(4), NULL};
  } else if (damaged && how < 5) {
    made->fault = fault;
    design.schemes = fault->schemes;
  } else if (damaged) {
    made->blows = how < 8 ? 1 : 2;
  }
  made->stream.variant =
      weft_random_variant(design.schemes, design.subset_sizes, design.header_bits, &random);
  size_t rows = 0;
  return weft_random_stream(&made->stream, &from->options, &from->plan.cases, made->fault != NULL,
                            &random, &rows, error);
}

// Moves a stream from its offset to its address, and then damages it.
static void finish(generator *from, uint32_t index, weft_regress_streams *streams) {
  draft *made = &from->drafts[index];
  weft_case *stream = &made->stream;
  uint8_t *place = streams->bytes + stream->address;
  stream->address += streams->base;
  weft_descriptor_relocate(&stream->descriptor, streams->base);
  if (made->fault != NULL) {
    weft_plant_fault(made->fault, stream);
  }
  const weft_memory image = weft_case_memory(stream);
  memcpy(place, image.bytes, image.size);
  weft_random random = weft_regress_random(from->test, WEFT_DRAW_DAMAGE, streams->first + index);
  for (uint32_t blow = 0; blow < made->blows; blow++) {
    damage(streams, &stream->descriptor, &random);
    // Fields that have outgrown their bits are cut as the design will see them.
    uint32_t words[WEFT_MAX_DESCRIPTOR_WORDS] = {0};
    weft_descriptor_pack(&stream->descriptor, words);
    weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, &stream->descriptor);
    keep_affordable(&stream->descriptor);
  }
  streams->descriptors[index] = stream->descriptor;
}

static weft_status generate(generator *from, const weft_hardware *hardware,
                            weft_regress_streams *streams, weft_error *error) {
  from->options = weft_vector_defaults();
  from->options.design = (weft_design){hardware->schemes, WEFT_BIT(hardware->subset_size),
                                       WEFT_BIT(hardware->header_bits), NULL};
  weft_random_cases cases = weft_random_defaults(streams->count);
  cases.max_subsets = KNOB(from->test, SUBSETS);
  WEFT_TRY(weft_plan_cases(&cases, &from->options, &from->plan, error));
  uint32_t used = 0;
  for (uint32_t i = 0; i < streams->count; i++) {
    from->drafts[i].stream.address = used;
    WEFT_TRY(make_draft(from, streams->first + i, &from->drafts[i], error));
    used = (uint32_t)from->drafts[i].stream.end;
  }
  streams->size = weft_round_up(used, WEFT_PAGE_BYTES);
  streams->base = weft_regress_base(from->test, streams->size);
  streams->bytes = weft_allocate(streams->size, 1);
  if (streams->bytes == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_random random = weft_regress_random(from->test, WEFT_DRAW_MEMORY, 1);
  weft_fill_noise(&random, streams->bytes + used, streams->size - used);
  for (uint32_t i = 0; i < streams->count; i++) {
    finish(from, i, streams);
  }
  return WEFT_OK;
}

weft_status weft_regress_streams_create(const weft_regress_case *test,
                                        const weft_hardware *hardware,
                                        weft_regress_streams *streams, weft_error *error) {
  const uint32_t end = KNOB(test, LAST_STREAM) + 1;
  const uint32_t count = (uint32_t)weft_min_size(KNOB(test, STREAMS), end);
  *streams = (weft_regress_streams){.first = end - count, .count = count};
  streams->descriptors = weft_allocate(count, sizeof *streams->descriptors);
  generator *from = calloc(1, sizeof *from + count * sizeof *from->drafts);
  if (streams->descriptors == NULL || from == NULL) {
    free(from);
    return WEFT_OUT_OF_MEMORY(error);
  }
  from->test = test;
  const weft_status status = generate(from, hardware, streams, error);
  for (uint32_t i = 0; i < count; i++) {
    weft_case_free(&from->drafts[i].stream);
  }
  free(from);
  return status;
}

void weft_regress_streams_free(weft_regress_streams *streams) {
  free(streams->descriptors);
  free(streams->bytes);
}
