// One array as a file of each form.
#ifndef WEFT_VECTORS_FORMS_H
#define WEFT_VECTORS_FORMS_H

#include "vectors/words.h"
#include "weft/vectors.h"

typedef struct {
  const char *case_name;  // a C identifier
  const char *about;      // any text
  weft_stage stage;
  const weft_array *array;  // not empty
  weft_packing packing;
} weft_vector;

typedef struct {
  char text[96];
} weft_file_name;

// CASE.STAGE.FORM, with "h" for WEFT_FORM_C.
weft_file_name weft_vector_file(const char *case_name, weft_stage stage, weft_form form);

// The caller looks at the stream's error flag.
weft_status weft_write_form(FILE *file, weft_form form, const weft_vector *vector,
                            weft_error *error);

#endif
