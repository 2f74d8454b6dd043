#include "vectors/set_writer.h"

#include <ctype.h>
#include <inttypes.h>

#include "graph/memory.h"
#include "vectors/folder.h"
#include "vectors/forms.h"
#include "vectors/manifest.h"

typedef struct {
  const weft_case_source *source;
  weft_vector_options options;
  weft_set_summary summary;
  weft_folder folder;
  FILE *manifest, *index, *file;
  weft_case test;
  uint64_t next_address;

  size_t words;     // of bins, for one case
  uint64_t *hits;   // of one case, or of each while a minimal set is picked
  uint64_t *bytes;  // of each case
  bool *picked;     // NULL for all
  json_t *first_hits;
  uint32_t widest[WEFT_STAGE_COUNT];
  uint64_t longest[WEFT_STAGE_COUNT];
} set_writer;

weft_vector_options weft_vector_defaults(void) {
  weft_vector_options options = {
      .design = {WEFT_SCHEME_BIT(WEFT_SCHEME_HEADER_BODY), WEFT_BIT(8), WEFT_BIT(3), NULL},
      .seed = 1,
      .stages = WEFT_ALL_STAGES,
      .forms = WEFT_BIT(WEFT_FORM_HEX),
      .alignment = 1,
      .encode = weft_encode};
  weft_hardware_named("base", &options.hardware, NULL);
  return options;
}

static bool is_within(uint32_t set, uint32_t allowed) { return set != 0 && (set & ~allowed) == 0; }

weft_status weft_check_vector_options(const weft_vector_options *options, weft_error *error) {
  const weft_design *design = &options->design;
  if (!is_within(design->schemes, WEFT_ALL_SCHEMES) ||
      !is_within(options->stages, WEFT_ALL_STAGES) ||
      !is_within(options->forms, WEFT_BIT(WEFT_FORM_COUNT) - 1)) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the schemes, stages or forms are none or unknown");
  }
  if (!is_within(design->subset_sizes, WEFT_BIT(4) | WEFT_BIT(8) | WEFT_BIT(16)) ||
      !is_within(design->header_bits, WEFT_BIT(3) | WEFT_BIT(4))) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "a subset has 4, 8 or 16 weights, and a header 3 or 4 bits");
  }
  if (options->base % WEFT_IMAGE_ALIGNMENT != 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the base address 0x%x is not a multiple of %d",
                     options->base, WEFT_IMAGE_ALIGNMENT);
  }
  if (__builtin_popcount(options->alignment) != 1 || options->alignment > WEFT_PAGE_BYTES) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the alignment is a power of two up to %d, not %u",
                     WEFT_PAGE_BYTES, options->alignment);
  }
  return weft_check_word_bits(options->word_bits, error);
}

// Makes case `index` at `next_address`, and marks its bins in `hits`.
static weft_status make_case(set_writer *writer, size_t index, uint64_t *hits, weft_error *error) {
  const weft_case_source *source = writer->source;
  if (writer->options.progress != NULL && !writer->options.progress(index, source->count)) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "interrupted");
  }
  if (writer->next_address > UINT32_MAX) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "the stacked cases pass the end of 32-bit memory");
  }
  weft_case_free(&writer->test);
  writer->test.address = (uint32_t)writer->next_address;
  const weft_status status = source->make(source->context, index, &writer->test, error);
  if (status != WEFT_OK) {
    weft_error_prefix(error, "%s", writer->test.name);
    return status;
  }
  memset(hits, 0, writer->words * sizeof *hits);
  weft_hit_bins(source->plan, &writer->test, hits);
  return WEFT_OK;
}

static weft_status pick_cases(set_writer *writer, weft_error *error) {
  const size_t count = writer->source->count;
  writer->bytes = weft_allocate(count, sizeof *writer->bytes);
  writer->picked = weft_allocate(count, sizeof *writer->picked);
  if (writer->bytes == NULL || writer->picked == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t i = 0; i < count; i++) {
    WEFT_TRY(make_case(writer, i, writer->hits + i * writer->words, error));
    for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
      // The optional stages are left out, so that the choice does not depend on what is written.
      const bool counts = stage == WEFT_STAGE_IMAGE || stage == WEFT_STAGE_DELTAS ||
                          stage == WEFT_STAGE_INPUT || stage == WEFT_STAGE_ACCUMULATORS;
      writer->bytes[i] +=
          counts * weft_stage_elements(&writer->test, stage) * writer->test.stages[stage].bits / 8;
    }
  }
  return weft_pick_cover(writer->hits, writer->words, writer->bytes, count, writer->picked, error);
}

static weft_status write_stage(set_writer *writer, weft_stage stage, weft_error *error) {
  const weft_vector_options *options = &writer->options;
  const weft_case *test = &writer->test;
  const weft_stage_data *data = &test->stages[stage];
  const weft_vector vector = {
      test->name, test->about != NULL ? test->about : "", stage, &data->array,
      weft_stage_packing(data, options->word_bits[stage], options->big_endian)};
  for (uint32_t forms = options->forms; forms != 0; forms &= forms - 1) {
    const weft_form form = (weft_form)__builtin_ctz(forms);
    WEFT_TRY(weft_folder_create_file(
        &writer->folder, weft_vector_file(test->name, stage, form).text, &writer->file, error));
    WEFT_TRY(weft_write_form(writer->file, form, &vector, error));
    WEFT_TRY(weft_folder_finish_file(&writer->folder, &writer->file, error));
  }
  const uint64_t words = weft_words_for(&vector.packing, weft_stage_elements(test, stage));
  writer->summary.stages |= WEFT_BIT(stage);
  writer->longest[stage] = words > writer->longest[stage] ? words : writer->longest[stage];
  if (vector.packing.word_bits > writer->widest[stage]) {
    writer->widest[stage] = vector.packing.word_bits;
  }
  return WEFT_OK;
}

static weft_status put_json(FILE *file, const char *before, json_t *json, size_t flags,
                            weft_error *error) {
  if (json == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  fputs(before, file);
  json_dumpf(json, file, flags);
  json_decref(json);
  return WEFT_OK;
}

static weft_status write_case(set_writer *writer, weft_error *error) {
  const weft_case *test = &writer->test;
  for (int stage = 0; stage < WEFT_STAGE_COUNT; stage++) {
    if ((writer->options.stages & WEFT_BIT(stage)) != 0 && weft_stage_elements(test, stage) > 0) {
      WEFT_TRY(write_stage(writer, stage, error));
    }
  }
  weft_set_summary *summary = &writer->summary;
  WEFT_TRY(put_json(writer->manifest, summary->cases++ > 0 ? ",\n    " : "\n    ",
                    weft_manifest_case(test, &writer->options), JSON_COMPACT, error));
  fprintf(writer->index, "%s %08x %zu %zu %u %u %u %u\n", test->name, test->address,
          weft_stage_elements(test, WEFT_STAGE_IMAGE), weft_descriptor_words(&test->descriptor),
          test->variant.scheme, test->variant.subset_size, test->descriptor.subsets, test->status);
  for (size_t b = 0; b < summary->bin_count; b++) {
    if ((writer->hits[b / 64] >> b % 64 & 1) != 0 && !summary->bins[b].hit) {
      summary->bins[b].hit = true;
      summary->bins_hit++;
      json_object_set_new(writer->first_hits, summary->bins[b].name, json_string(test->name));
    }
  }
  if (writer->options.stacked) {
    // Whole pages, so that each case crosses the boundaries that it would cross at the base.
    writer->next_address += weft_round_up(test->end - test->address, WEFT_PAGE_BYTES);
  }
  return WEFT_OK;
}

static weft_status write_sizes(set_writer *writer, weft_error *error) {
  WEFT_TRY(weft_folder_create_file(&writer->folder, WEFT_SIZES_NAME, &writer->file, error));
  fprintf(writer->file,
          "// For each stage of this set, the widest word and the most words in a file.\n"
          "localparam int WEFT_BIG_ENDIAN = %d;\n",
          writer->options.big_endian);
  for (uint32_t stages = writer->summary.stages; stages != 0; stages &= stages - 1) {
    const int stage = __builtin_ctz(stages);
    char name[16] = "";
    for (size_t i = 0; weft_stage_names[stage][i] != '\0'; i++) {
      name[i] = (char)toupper(weft_stage_names[stage][i]);
    }
    fprintf(writer->file, "localparam int WEFT_%s_BITS = %u, WEFT_%s_WORDS = %" PRIu64 ";\n", name,
            writer->widest[stage], name, writer->longest[stage]);
  }
  return weft_folder_finish_file(&writer->folder, &writer->file, error);
}

// The cases go to the manifest one at a time, so that memory does not grow with their number.
static weft_status begin_manifest(set_writer *writer, weft_error *error) {
  WEFT_TRY(weft_folder_create_file(&writer->folder, WEFT_MANIFEST_NAME, &writer->manifest, error));
  WEFT_TRY(weft_folder_create_file(&writer->folder, WEFT_INDEX_NAME, &writer->index, error));
  json_t *head = weft_manifest_head(&writer->options, json_incref(writer->source->origin));
  if (head == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  const char *key = NULL;
  json_t *value = NULL;
  fputs("{\n", writer->manifest);
  json_object_foreach(head, key, value) {
    fprintf(writer->manifest, "  \"%s\": ", key);
    json_dumpf(value, writer->manifest, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    fputs(",\n", writer->manifest);
  }
  json_decref(head);
  fputs("  \"cases\": [", writer->manifest);
  return WEFT_OK;
}

static weft_status end_manifest(set_writer *writer, weft_error *error) {
  WEFT_TRY(put_json(writer->manifest, "\n  ],\n  \"coverage\": {", json_incref(writer->first_hits),
                    JSON_INDENT(4) | JSON_EMBED, error));
  fputs("  }\n}\n", writer->manifest);
  WEFT_TRY(weft_folder_finish_file(&writer->folder, &writer->manifest, error));
  return weft_folder_finish_file(&writer->folder, &writer->index, error);
}

static weft_status prepare_bins(set_writer *writer, weft_error *error) {
  weft_set_summary *summary = &writer->summary;
  summary->bin_count = weft_name_bins(writer->source->plan, NULL);
  summary->bins = weft_allocate(summary->bin_count, sizeof *summary->bins);
  writer->words = summary->bin_count / 64 + 1;
  writer->hits = weft_allocate(writer->options.minimal ? writer->source->count : 1,
                               writer->words * sizeof *writer->hits);
  writer->first_hits = json_object();
  if (summary->bins == NULL || writer->hits == NULL || writer->first_hits == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  weft_name_bins(writer->source->plan, summary->bins);
  for (size_t b = 0; b < summary->bin_count; b++) {
    json_object_set(writer->first_hits, summary->bins[b].name, json_null());
  }
  return WEFT_OK;
}

static weft_status write_all(set_writer *writer, const char *path, weft_error *error) {
  WEFT_TRY(weft_folder_open(path, &writer->folder, error));
  WEFT_TRY(prepare_bins(writer, error));
  if (writer->options.minimal) {
    WEFT_TRY(pick_cases(writer, error));
  }
  WEFT_TRY(begin_manifest(writer, error));
  for (size_t i = 0; i < writer->source->count; i++) {
    if (writer->picked == NULL || writer->picked[i]) {
      WEFT_TRY(make_case(writer, i, writer->hits, error));
      WEFT_TRY(write_case(writer, error));
    }
  }
  if (writer->summary.stages == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "no case has any of the stages that were asked for");
  }
  WEFT_TRY(end_manifest(writer, error));
  WEFT_TRY(write_sizes(writer, error));
  writer->summary.files = writer->folder.files;
  writer->summary.bytes = writer->folder.bytes;
  return weft_folder_commit(&writer->folder, error);
}

weft_status weft_write_set(const char *folder, const weft_case_source *source,
                           const weft_vector_options *options, weft_set_summary *summary,
                           weft_error *error) {
  set_writer writer = {.source = source, .options = *options, .next_address = options->base};
  // weft_check() reads one of these.
  if ((options->forms & WEFT_BIT(WEFT_FORM_HEX)) == 0) {
    writer.options.forms |= WEFT_BIT(WEFT_FORM_BIN);
  }
  const weft_status status = write_all(&writer, folder, error);
  FILE *const files[] = {writer.manifest, writer.index, writer.file};
  for (size_t i = 0; i < 3; i++) {
    if (files[i] != NULL) {
      fclose(files[i]);
    }
  }
  weft_folder_close(&writer.folder);
  weft_case_free(&writer.test);
  json_decref(writer.first_hits);
  json_decref(source->origin);
  free(writer.hits);
  free(writer.bytes);
  free(writer.picked);
  if (status == WEFT_OK) {
    *summary = writer.summary;
  } else {
    free(writer.summary.bins);
  }
  return status;
}
