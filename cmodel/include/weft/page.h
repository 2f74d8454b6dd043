// A report as one HTML page that needs no other file and no network.
#ifndef WEFT_PAGE_H
#define WEFT_PAGE_H

#include <stdio.h>

#include "weft/api.h"

WEFT_BEGIN_DECLS

// `json` is the report of weft measure or weft sweep. Failures show in the stream's error flag.
void weft_page_write(FILE *file, const char *json);

WEFT_END_DECLS

#endif
