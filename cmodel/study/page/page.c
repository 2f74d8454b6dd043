#include "weft/page.h"

#include <string.h>

static const unsigned char PAGE[] = {
#include "page.inc"
    0};

static const char PLACE[] = "REPORT_GOES_HERE";

void weft_page_write(FILE *file, const char *json) {
  const char *page = (const char *)PAGE;
  const char *place = strstr(page, PLACE);
  fwrite(page, 1, (size_t)(place - page), file);
  // Only strings hold a '<'. Without one, nothing can end the element that holds the report.
  for (; *json != '\0'; json++) {
    if (*json == '<') {
      fputs("\\u003c", file);
    } else {
      putc(*json, file);
    }
  }
  fputs(place + strlen(PLACE), file);
}
