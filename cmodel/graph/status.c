#include "weft/status.h"

#include <stdarg.h>
#include <stdio.h>

static void format_line(weft_error *error, const char *format, va_list arguments) {
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): a false alarm of clang-tidy 14
  vsnprintf(error->message, sizeof error->message, format, arguments);
  for (char *c = error->message; *c != '\0'; c++) {
    if ((unsigned char)*c < ' ' || *c == 0x7f) {
      *c = '?';
    }
  }
}

void weft_error_set(weft_error *error, const char *format, ...) {
  if (error == NULL) {
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  format_line(error, format, arguments);
  va_end(arguments);
}

void weft_error_prefix(weft_error *error, const char *format, ...) {
  if (error == NULL) {
    return;
  }
  const weft_error cause = *error;
  weft_error context;
  va_list arguments;
  va_start(arguments, format);
  format_line(&context, format, arguments);
  va_end(arguments);
  // A long name must not push the cause out of the message.
  weft_error_set(error, "%.300s: %s", context.message, cause.message);
}
