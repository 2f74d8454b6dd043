// The mishaps that are planted before a job starts. The knob `moment` says how far into its tensor
// or list each one lies.
#include <string.h>

#include "regress/layer.h"
#include "regress/stimulus.h"

typedef struct {
  const weft_regress_case *test;
  weft_regress_layer *layer;
  weft_random random;
} saboteur;

static size_t part_of(const saboteur *self, size_t count) {
  return count * KNOB(self->test, MOMENT) / (weft_knobs[WEFT_KNOB_MOMENT].most + 1);
}

// Finds commands in one list.
typedef struct {
  weft_command_kind kind;
  size_t wanted, count;  // commands of that kind
  size_t words, found;   // where the walk is, and where the wanted one starts
} search;

static void visit(void *context, const weft_command *command) {
  search *s = context;
  if (command->kind == s->kind && s->count++ == s->wanted) {
    s->found = s->words;
  }
  if ((command->kind == WEFT_COMMAND_LOAD) == (s->kind == WEFT_COMMAND_LOAD)) {
    s->words += weft_command_words(command);
  }
}

static uint32_t *list_words(const saboteur *self, weft_area area) {
  return (uint32_t *)(void *)(self->layer->memory + self->layer->areas[area].offset);
}

// The job has been walked before, so this cannot fail.
static uint32_t *find_command(const saboteur *self, weft_command_kind kind) {
  search all = {.kind = kind};
  weft_job_commands(&self->layer->job, visit, &all, NULL);
  search one = {.kind = kind, .wanted = part_of(self, all.count)};
  weft_job_commands(&self->layer->job, visit, &one, NULL);
  return list_words(self, kind == WEFT_COMMAND_LOAD ? WEFT_AREA_LOADS : WEFT_AREA_COMPUTES) +
         one.found;
}

static weft_descriptor descriptor_at(const uint32_t *words) {
  weft_descriptor slice;
  weft_descriptor_unpack(words, WEFT_MAX_DESCRIPTOR_WORDS, &slice);
  return slice;
}

static uint32_t damage_stream(saboteur *self) {
  uint32_t *words = find_command(self, WEFT_COMMAND_STREAM) + WEFT_STREAM_WORDS;
  weft_descriptor slice = descriptor_at(words);
  weft_region *region = &slice.regions[weft_pick(&self->random, 0, slice.region_count - 1U)];
  const uint32_t how = weft_pick(&self->random, 0, 2);
  uint32_t result = WEFT_STREAM_TRAILING;
  if (how == 0) {
    slice.version ^= (uint8_t)weft_pick(&self->random, 1, 15);
    result = WEFT_STREAM_BAD_DESCRIPTOR;
  } else if (how == 1 && region->bytes > 1) {
    region->bytes -= weft_pick(&self->random, 1, region->bytes - 1);
    result = WEFT_STREAM_TRUNCATED;
  } else {
    region->bytes += weft_pick(&self->random, 2, 200);
  }
  weft_descriptor_pack(&slice, words);
  if (result == WEFT_STREAM_BAD_DESCRIPTOR) {  // whatever follows the version and the length
    weft_random_fill(&self->random, (uint8_t *)words + 2, 4 * weft_descriptor_words(&slice) - 2);
  }
  return result;
}

// Leaves a good stream with too few subsets for its command, most often by less than a beat.
static void shorten_stream(saboteur *self) {
  uint32_t *words = find_command(self, WEFT_COMMAND_STREAM);
  weft_stream_record record = weft_unpack_stream(words);
  const weft_descriptor slice = descriptor_at(words + WEFT_STREAM_WORDS);
  const uint32_t granule = weft_slice_granule(&slice);
  const uint32_t wanted = record.skip + record.filters * record.taps * record.subsets;
  const uint32_t missing = weft_pick(&self->random, 1, 20);
  const uint32_t kept = (wanted > missing ? wanted - missing : wanted - 1) / granule * granule;
  weft_descriptor head, rest;
  if (kept > 0 &&
      weft_stream_split(&slice, self->layer->job.weights, kept, &head, &rest, NULL) == WEFT_OK) {
    weft_descriptor_pack(&head, words + WEFT_STREAM_WORDS);
  } else {
    record.filters += slice.subsets;
    weft_pack_stream(&record, words);
  }
}

static void damage_opcode(saboteur *self) {
  static const weft_command_kind KINDS[] = {WEFT_COMMAND_TAP, WEFT_COMMAND_STREAM,
                                            WEFT_COMMAND_COMPUTE};
  uint32_t *words = find_command(self, KINDS[weft_pick(&self->random, 0, 2)]);
  words[0] = (words[0] & ~7U) | weft_pick(&self->random, WEFT_OPCODE_COMPUTE + 1, 8) % 8;
}

static void damage_load(saboteur *self) {
  uint32_t *words = find_command(self, WEFT_COMMAND_LOAD);
  weft_load_record record = weft_unpack_load(words);
  uint32_t *const fields[] = {&record.rows, &record.columns, &record.bytes};
  *fields[weft_pick(&self->random, 0, 2)] = 0;
  weft_pack_load(&record, words);
}

static void damage_compute(saboteur *self) {
  uint32_t *words = find_command(self, WEFT_COMMAND_COMPUTE);
  weft_compute_record record = weft_unpack_compute(words);
  uint32_t *const fields[] = {&record.filters, &record.blocks, &record.rows, &record.columns};
  const uint32_t field = weft_pick(&self->random, 0, 4);
  const uint32_t most = self->layer->plan.geometry.group_filters;
  const uint32_t too_many = weft_pick(&self->random, most + 1, field % 2 == 0 ? most + 2 : 255);
  *fields[field % 4] = field < 4 ? 0 : too_many;
  weft_pack_compute(&record, words);
}

// Either list ends inside its last command, or no tile is ever loaded.
static void cut_list(saboteur *self) {
  weft_job_record *registers = &self->layer->registers;
  const uint32_t how = weft_pick(&self->random, 0, 2);
  *(how == 0 ? &registers->compute_words : &registers->load_words) -=
      how < 2 ? 1 : registers->load_words;
}

static uint32_t fail_area(const saboteur *self, weft_area area, weft_axi_memory *memory) {
  const weft_regress_layer *layer = self->layer;
  const size_t offset = layer->areas[area].offset + part_of(self, layer->areas[area].bytes);
  weft_axi_memory_fail(memory, layer->base + (uint32_t)offset, 1);
  if (area == WEFT_AREA_WEIGHTS) {
    return WEFT_STREAM_BUS_ERROR;
  }
  return area == WEFT_AREA_OUTPUT ? WEFT_RESULT_WRITE_ERROR : WEFT_RESULT_READ_ERROR;
}

static uint32_t damage(saboteur *self, weft_axi_memory *memory) {
  switch ((weft_mishap)KNOB(self->test, MISHAP)) {
    case WEFT_MISHAP_LOADS_ERROR:
      return fail_area(self, WEFT_AREA_LOADS, memory);
    case WEFT_MISHAP_COMPUTES_ERROR:
      return fail_area(self, WEFT_AREA_COMPUTES, memory);
    case WEFT_MISHAP_INPUT_ERROR:
      return fail_area(self, WEFT_AREA_INPUT, memory);
    case WEFT_MISHAP_WEIGHTS_ERROR:
      return fail_area(self, WEFT_AREA_WEIGHTS, memory);
    case WEFT_MISHAP_OUTPUT_ERROR:
      return fail_area(self, WEFT_AREA_OUTPUT, memory);
    case WEFT_MISHAP_BAD_STREAM:
      return damage_stream(self);
    case WEFT_MISHAP_SHORT_STREAM:
      shorten_stream(self);
      break;
    case WEFT_MISHAP_BAD_OPCODE:
      damage_opcode(self);
      break;
    case WEFT_MISHAP_BAD_LOAD:
      damage_load(self);
      break;
    case WEFT_MISHAP_BAD_COMPUTE:
      damage_compute(self);
      break;
    case WEFT_MISHAP_CUT_LIST:
      cut_list(self);
      break;
    default:
      return WEFT_RESULT_OK;
  }
  return WEFT_RESULT_BAD_COMMAND;
}

uint32_t weft_regress_damage_job(const weft_regress_case *test, weft_regress_layer *layer,
                                 weft_axi_memory *memory) {
  saboteur self = {test, layer, weft_regress_random(test, WEFT_DRAW_DAMAGE, 0)};
  const uint32_t result = damage(&self, memory);
  const size_t lists = layer->areas[WEFT_AREA_LOADS].offset;
  memcpy(layer->expected + lists, layer->memory + lists, layer->size - lists);
  return result;
}
