#include "junit.h"

#include <string.h>

// Only ASCII, which is valid XML whatever a user's file held.
static void put_text(FILE *file, const char *before, const char *text, const char *after) {
  fputs(before, file);
  for (; *text != '\0'; text++) {
    if (strchr("<>&\"'", *text) != NULL) {
      fprintf(file, "&#%d;", *text);
    } else {
      fputc(*text == '\n' || (*text >= ' ' && *text <= '~') ? *text : '?', file);
    }
  }
  fputs(after, file);
}

void cli_junit_begin(FILE *file, const char *suite, size_t tests, size_t failures) {
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", file);
  put_text(file, "<testsuite name=\"", suite, "\"");
  fprintf(file, " tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", tests, failures);
}

void cli_junit_test(FILE *file, const char *group, const char *name, const char *failure,
                    const char *details) {
  put_text(file, "  <testcase classname=\"", group, "\"");
  put_text(file, " name=\"", name, failure != NULL ? "\">" : "\"/>\n");
  if (failure != NULL) {
    put_text(file, "<failure message=\"", failure, "\">");
    put_text(file, "", details != NULL ? details : "", "</failure></testcase>\n");
  }
}

void cli_junit_end(FILE *file) { fputs("</testsuite>\n</testsuites>\n", file); }
