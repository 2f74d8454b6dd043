#include "vectors/forms.h"

#include <inttypes.h>

#include "graph/memory.h"

enum { BLOCK_BYTES = 16384, MAX_ABOUT = 120, C_LINE = 96 };

weft_file_name weft_vector_file(const char *case_name, weft_stage stage, weft_form form) {
  weft_file_name name;
  snprintf(name.text, sizeof name.text, "%s.%s.%s", case_name, weft_stage_names[stage],
           form == WEFT_FORM_C ? "h" : weft_form_names[form]);
  return name;
}

static uint64_t element_count(const weft_vector *vector) {
  return weft_shape_elements(&vector->array->shape);
}

static uint64_t word_count(const weft_vector *vector) {
  return weft_words_for(&vector->packing, element_count(vector));
}

// Keeps to characters that end no comment and continue no line in any of the forms.
static void write_comment(FILE *file, const char *opener, const weft_vector *vector) {
  static const char PLAIN[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-/.,:";
  char about[MAX_ABOUT + 1];
  snprintf(about, sizeof about, "%s", vector->about);
  for (char *c = about; *(c += strspn(c, PLAIN)) != '\0';) {
    *c = '_';
  }
  fprintf(file, "%s %s.%s: %s %s%s%s\n", opener, vector->case_name, weft_stage_names[vector->stage],
          weft_dtype_name(vector->array->type), weft_shape_format(&vector->array->shape).text,
          about[0] != '\0' ? ", " : "", about);
}

#define HEX_ROW(high)                                                                            \
  high "0" high "1" high "2" high "3" high "4" high "5" high "6" high "7" high "8" high "9" high \
       "a" high "b" high "c" high "d" high "e" high "f"
static const char HEX_PAIRS[] = HEX_ROW("0") HEX_ROW("1") HEX_ROW("2") HEX_ROW("3") HEX_ROW("4")
    HEX_ROW("5") HEX_ROW("6") HEX_ROW("7") HEX_ROW("8") HEX_ROW("9") HEX_ROW("a") HEX_ROW("b")
        HEX_ROW("c") HEX_ROW("d") HEX_ROW("e") HEX_ROW("f");

static inline char *put_word(char *text, const uint8_t *word, size_t digits) {
  if (digits % 2 != 0) {
    *text++ = HEX_PAIRS[2 * word[digits / 2] + 1];
  }
  for (size_t i = digits / 2; i-- > 0; text += 2) {
    memcpy(text, &HEX_PAIRS[2 * word[i]], 2);
  }
  return text;
}

static inline char *put_lines(char *text, const uint8_t *words, size_t count, size_t digits) {
  for (size_t w = 0; w < count; w++) {
    text = put_word(text, words + w * ((digits + 1) / 2), digits);
    *text++ = '\n';
  }
  return text;
}

// The constants let the compiler unroll the widths that most of a set's bytes have.
static char *put_hex(char *text, const uint8_t *words, size_t count, size_t digits) {
  switch (digits) {
    case 2:
      return put_lines(text, words, count, 2);
    case 8:
      return put_lines(text, words, count, 8);
    default:
      return put_lines(text, words, count, digits);
  }
}

static char *put_coe(char *text, const uint8_t *words, size_t count, size_t digits, bool last) {
  for (size_t w = 0; w < count; w++) {
    text = put_word(text, words + w * ((digits + 1) / 2), digits);
    *text++ = last && w == count - 1 ? ';' : ',';
    *text++ = '\n';
  }
  return text;
}

static char *put_mif(char *text, const uint8_t *words, size_t count, size_t digits,
                     uint64_t first) {
  for (size_t w = 0; w < count; w++) {
    const uint64_t address = first + w;
    const size_t address_digits = (size_t)(67 - __builtin_clzll(address | 1)) / 4;
    text = put_word(text, (const uint8_t *)&address, address_digits);
    text = put_word(mempcpy(text, " : ", 3), words + w * ((digits + 1) / 2), digits);
    text = mempcpy(text, ";\n", 2);
  }
  return text;
}

static weft_status write_words(FILE *file, weft_form form, const weft_vector *vector,
                               weft_error *error) {
  enum { MOST_TEXT_BESIDE_A_WORD = 21 };
  const weft_span span = {vector->array->data, 0, element_count(vector)};
  const size_t word_size = weft_word_size(&vector->packing);
  const size_t digits = (vector->packing.word_bits + 3) / 4;
  const size_t total = word_count(vector);
  const size_t block = weft_min_size(BLOCK_BYTES / word_size, total);
  uint8_t words[BLOCK_BYTES];
  char *text = malloc(block * (digits + MOST_TEXT_BESIDE_A_WORD));
  if (text == NULL) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  for (size_t first = 0; first < total && !ferror(file); first += block) {
    const size_t count = weft_min_size(block, total - first);
    weft_pack_words(&vector->packing, span, first, count, words);
    const char *end = form == WEFT_FORM_HEX ? put_hex(text, words, count, digits)
                      : form == WEFT_FORM_COE
                          ? put_coe(text, words, count, digits, first + count == total)
                          : put_mif(text, words, count, digits, first);
    fwrite(text, 1, (size_t)(end - text), file);
  }
  free(text);
  return WEFT_OK;
}

static char *put_decimal(char *text, int64_t value) {
  char digits[20];
  size_t count = 0;
  for (uint64_t rest = (uint64_t)llabs(value); count == 0 || rest > 0; rest /= 10) {
    digits[sizeof digits - ++count] = (char)('0' + rest % 10);
  }
  if (value < 0) {
    *text++ = '-';
  }
  return mempcpy(text, digits + sizeof digits - count, count);
}

// Signed elements are decimal, and unsigned ones hexadecimal.
static void write_c(FILE *file, const weft_vector *vector) {
  const weft_array *array = vector->array;
  const size_t count = element_count(vector);
  const size_t size = vector->packing.element_size;
  const bool is_signed = array->type == WEFT_INT8 || array->type == WEFT_INT32;
  write_comment(file, "//", vector);
  fprintf(file, "#pragma once\n#include <stdint.h>\n\nstatic const %s_t weft_%s_%s[%zu] = {\n",
          weft_dtype_name(array->type), vector->case_name, weft_stage_names[vector->stage], count);
  for (size_t i = 0; i < count;) {
    char line[C_LINE + 16] = " ";
    char *end = line + 1;
    for (; i < count && end - line < C_LINE - 12; i++) {
      *end++ = ' ';
      end = is_signed
                ? put_decimal(end, (int64_t)weft_element(array->type, array->data, i))
                : put_word(mempcpy(end, "0x", 2), (uint8_t *)array->data + i * size, 2 * size);
      *end++ = ',';
    }
    *end++ = '\n';
    fwrite(line, 1, (size_t)(end - line), file);
  }
  fputs("};\n", file);
}

weft_status weft_write_form(FILE *file, weft_form form, const weft_vector *vector,
                            weft_error *error) {
  switch (form) {
    case WEFT_FORM_BIN:
      fwrite(vector->array->data, vector->packing.element_size, element_count(vector), file);
      return WEFT_OK;
    case WEFT_FORM_NPY:
      return weft_npy_write(file, vector->array, error);
    case WEFT_FORM_C:
      write_c(file, vector);
      return WEFT_OK;
    case WEFT_FORM_COE:
      write_comment(file, ";", vector);
      fputs("memory_initialization_radix=16;\nmemory_initialization_vector=\n", file);
      return write_words(file, form, vector, error);
    case WEFT_FORM_MIF:
      write_comment(file, "--", vector);
      fprintf(file,
              "DEPTH = %" PRIu64
              ";\nWIDTH = %u;\nADDRESS_RADIX = HEX;\nDATA_RADIX = HEX;\n"
              "CONTENT BEGIN\n",
              word_count(vector), vector->packing.word_bits);
      WEFT_TRY(write_words(file, form, vector, error));
      fputs("END;\n", file);
      return WEFT_OK;
    default:
      write_comment(file, "//", vector);
      return write_words(file, form, vector, error);
  }
}
