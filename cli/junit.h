// Test results as JUnit XML, which CI servers show.
#ifndef WEFT_CLI_JUNIT_H
#define WEFT_CLI_JUNIT_H

#include <stdio.h>

// A row of a cli_option table.
#define CLI_JUNIT_OPTION(path) \
  { "junit", "F.xml", "also write the results as JUnit XML", cli_text, path }

// Every text may hold any bytes.
void cli_junit_begin(FILE *file, const char *suite, size_t tests, size_t failures);
// `failure` is NULL for a test that passed; `details` may be NULL.
void cli_junit_test(FILE *file, const char *group, const char *name, const char *failure,
                    const char *details);
void cli_junit_end(FILE *file);

#endif
