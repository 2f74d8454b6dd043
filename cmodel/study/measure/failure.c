#include "study/measure/parts.h"

void study_note(study_failure *failure, size_t index, weft_status status, const weft_error *error) {
#pragma omp critical(weft_study_failure)
  if (status != WEFT_OK && (failure->status == WEFT_OK || index < failure->index)) {
    *failure = (study_failure){status, index, *error};
  }
}

bool study_is_moot(const study_failure *failure, size_t index) {
  bool moot = false;
#pragma omp critical(weft_study_failure)
  moot = failure->status != WEFT_OK && failure->index < index;
  return moot;
}

weft_status study_outcome(const study_failure *failure, weft_error *error) {
  if (failure->status != WEFT_OK) {
    weft_error_set(error, "%s", failure->error.message);
  }
  return failure->status;
}
