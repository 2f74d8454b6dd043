#include "print.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

cli_string cli_count(uint64_t value) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRIu64, value);
  cli_string result = {""};
  char *out = result.text;
  for (int i = 0; i < length; i++) {
    if (i > 0 && (length - i) % 3 == 0) {
      *out++ = ',';
    }
    *out++ = digits[i];
  }
  return result;
}

cli_string cli_saving(uint64_t part, uint64_t whole) {
  cli_string result = {"-"};
  if (whole > 0) {
    snprintf(result.text, sizeof result.text, "%.1f%%", 100 * (1 - (double)part / (double)whole));
  }
  return result;
}

static void keep_printable_ascii(char *text) {
  for (; *text != '\0'; text++) {
    if ((unsigned char)*text < ' ' || (unsigned char)*text > '~') {
      *text = '?';
    }
  }
}

cli_string cli_short_name(const char *name, size_t width) {
  const size_t length = strcspn(name, ";");
  cli_string result;
  if (length <= width) {
    snprintf(result.text, sizeof result.text, "%.*s", (int)length, name);
  } else {
    snprintf(result.text, sizeof result.text, "..%.*s", (int)width - 2,
             name + length - (width - 2));
  }
  keep_printable_ascii(result.text);
  return result;
}

void cli_print_shell_word(FILE *file, const char *word) {
  static const char PLAIN[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,";
  if (word[0] != '\0' && word[strspn(word, PLAIN)] == '\0') {
    fputs(word, file);
    return;
  }
  fputc('\'', file);
  for (; *word != '\0'; word++) {
    if (*word == '\'') {
      fputs("'\\''", file);
    } else {
      fputc(*word, file);
    }
  }
  fputc('\'', file);
}

void cli_progress(size_t done, size_t total) {
  static time_t last_second;
  static bool shown;
  if (done == total) {
    fputs(shown ? "\r\033[K" : "", stderr);
    shown = false;
    return;
  }
  const time_t second = time(NULL);
  if (second != last_second && last_second != 0 && isatty(STDERR_FILENO)) {
    fprintf(stderr, "\rweft: %.0f%% done", floor(100.0 * (double)done / (double)total));
    shown = true;
  }
  last_second = second;
}

json_t *cli_json_real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

void cli_print_wrapped(const char *text, int column) {
  enum { LINE_WIDTH = 100 };
  const size_t width = LINE_WIDTH - column;
  for (int indent = 0; *text != '\0'; indent = column) {
    size_t length = strnlen(text, width + 1);
    if (length > width) {
      const char *space = memrchr(text, ' ', length);
      length = space != NULL && space > text ? (size_t)(space - text) : width;
    }
    printf("%*s", indent, "");
    for (; length > 0; length--, text++) {
      putchar(isascii(*text) && isprint(*text) ? *text : '?');
    }
    putchar('\n');
    text += *text == ' ';
  }
}

void cli_json_set_count(json_t *object, const char *key, uint64_t value) {
  json_object_set_new(object, key, json_integer((json_int_t)value));
}

weft_status cli_print_json(json_t *object, weft_error *error) {
  if (object == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
  json_decref(object);
  putchar('\n');
  return WEFT_OK;
}
