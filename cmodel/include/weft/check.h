// Judging a simulator's dumps against a set of vectors (docs/vectors.md).
#ifndef WEFT_CHECK_H
#define WEFT_CHECK_H

#include "weft/vectors.h"

WEFT_BEGIN_DECLS

// The judgement on one stage of one case. A text is NULL where there is nothing to say.
typedef struct {
  char *case_name;
  weft_stage stage;
  uint64_t elements;
  uint64_t mismatches;  // elements that are wrong, or hold x or z
  char *problem;        // NULL exactly if it passed
  char *about;          // the layer's name, or what is special about a random case
  char *first;          // the first mismatch: its coordinates and both values
  char *context;        // how its subset is coded, or what its output is computed from
  char *cause;          // of the causes that fit the mismatches, the one that fits most dumps
  size_t cause_votes;   // the dumps of this stage that it fits
} weft_verdict;

typedef struct {
  uint32_t stages;  // 0 for each stage that the dump has a file of
  // Unless NULL, only this case. With a single stage, the dump may then be a file of any name.
  const char *case_name;
  weft_design design;                           // cases that it does not decode are skipped
  uint32_t word_bits[WEFT_STAGE_COUNT];         // of the dumps; 0 for the set's own
  const bool *big_endian;                       // of the dumps; NULL for the set's own
  void (*progress)(size_t done, size_t total);  // may be NULL
} weft_check_options;

// Every case and every stage that was dumped.
weft_check_options weft_check_defaults(void);

typedef struct {
  weft_verdict *verdicts;
  size_t verdict_count, failed;
  size_t cases, skipped;  // cases judged, and those outside the design
  uint32_t stages;        // judged
  uint32_t unjudged;      // results that the set has and the dump does not
} weft_check_report;

// `dump` is a folder of files named CASE.STAGE.hex, or one such file. A wrong, unreadable or absent
// dump is a failed verdict, not a failure of the call.
weft_status weft_check(const char *folder, const char *dump, const weft_check_options *options,
                       weft_check_report *report, weft_error *error);

// A failed weft_check() has done this itself.
void weft_check_report_free(weft_check_report *report);

WEFT_END_DECLS

#endif
