// A user's format as a program. It runs without a shell, between scratch files.
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "study/coders/family.h"
#include "weft/limits.h"

enum { MAX_TEXT = 4096, EXIT_REFUSED = 3, VARIABLES = 3 };
enum { DELTAS, ENCODED, DECODED, FILES };

typedef struct {
  char text[MAX_TEXT];
  char *words[MAX_TEXT / 2 + 2];  // with room for "-d" and NULL
  size_t count;
} command_line;

// Spaces separate words, except within single or double quotes. Nothing else is special.
static weft_status split(const char *text, command_line *line, weft_error *error) {
  if (strlen(text) >= MAX_TEXT) {
    return WEFT_FAIL(error, WEFT_ERR_LIMIT, "a command has fewer than %d characters", MAX_TEXT);
  }
  memset(line, 0, sizeof *line);
  char quote = '\0';
  for (char *out = line->text; *(text += strspn(text, " ")) != '\0'; out++) {
    line->words[line->count++] = out;
    for (; *text != '\0' && (*text != ' ' || quote != '\0'); text++) {
      if (*text == quote) {
        quote = '\0';
      } else if (quote == '\0' && (*text == '\'' || *text == '"')) {
        quote = *text;
      } else {
        *out++ = *text;
      }
    }
  }
  if (quote != '\0' || line->count == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "the command %s",
                     quote != '\0' ? "has a quote that is not closed" : "is empty");
  }
  return WEFT_OK;
}

// Returns an errno.
static int start(const weft_matrix *matrix, char *const *words, int in, int out, pid_t *child) {
  char variables[VARIABLES][48];
  snprintf(variables[0], sizeof *variables, "WEFT_ROWS=%zu", matrix->rows);
  snprintf(variables[1], sizeof *variables, "WEFT_COLUMNS=%zu", matrix->columns);
  snprintf(variables[2], sizeof *variables, "WEFT_BITS=%u", matrix->bits);
  size_t inherited = 0;
  while (environ[inherited] != NULL) {
    inherited++;
  }
  char **environment = weft_allocate(inherited + VARIABLES + 1, sizeof *environment);
  if (environment == NULL) {
    return ENOMEM;
  }
  for (size_t i = 0; i < inherited + VARIABLES; i++) {
    environment[i] = i < VARIABLES ? variables[i] : environ[i - VARIABLES];
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  const int result = posix_spawnp(child, words[0], &actions, NULL, words, environment);
  posix_spawn_file_actions_destroy(&actions);
  free(environment);
  return result;
}

// Turns file `from` into the next.
static weft_status filter(coder_job *job, const command_line *line, FILE *const *files, int from) {
  const int in = fileno(files[from]);
  lseek(in, 0, SEEK_SET);
  pid_t child = 0;
  const int failure = start(&job->matrix, line->words, in, fileno(files[from + 1]), &child);
  int status = 0;
  if (failure != 0 || waitpid(child, &status, 0) < 0) {
    return WEFT_FAIL(job->error, WEFT_ERR_IO, "cannot run %s: %s", line->words[0],
                     strerror(failure != 0 ? failure : errno));
  }
  job->refused = from == DELTAS && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_REFUSED;
  if (status != 0 && !job->refused) {
    return WEFT_FAIL(job->error, WEFT_ERR_IO, "%s%s ended with %s %d", line->words[0],
                     from == DELTAS ? "" : " -d", WIFEXITED(status) ? "status" : "signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
  }
  return WEFT_OK;
}

static weft_status compare(const coder_job *job, FILE *decoded) {
  rewind(decoded);
  size_t same = 0;
  while (same < coder_count(job) && getc_unlocked(decoded) == (uint8_t)job->matrix.deltas[same]) {
    same++;
  }
  if (same < coder_count(job) || getc(decoded) != EOF) {
    return WEFT_FAIL(job->error, WEFT_ERR_MISMATCH,
                     "with -d it must give the %zu bytes back, but differs from byte %zu",
                     coder_count(job), same);
  }
  return WEFT_OK;
}

static weft_status encode_and_decode(coder_job *job, FILE *const *files) {
  command_line line;
  WEFT_TRY(split(job->coder->context, &line, job->error));
  fwrite(job->matrix.deltas, 1, coder_count(job), files[DELTAS]);
  if (fflush(files[DELTAS]) != 0 || ferror(files[DELTAS])) {
    return WEFT_FAIL(job->error, WEFT_ERR_IO, "cannot write a scratch file: %s", strerror(errno));
  }
  WEFT_TRY(filter(job, &line, files, DELTAS));
  if (job->refused) {
    return WEFT_OK;
  }
  const off_t bytes = lseek(fileno(files[ENCODED]), 0, SEEK_END);
  if (bytes > (off_t)WEFT_MAX_IMAGE_BYTES) {
    return WEFT_FAIL(job->error, WEFT_ERR_LIMIT, "its output is past the limit of 4 GiB");
  }
  weft_append_region(&job->stream, UINT64_C(8) * bytes);
  line.words[line.count] = "-d";
  WEFT_TRY(filter(job, &line, files, ENCODED));
  return compare(job, files[DECODED]);
}

// In memory, where the C library can do that: glibc can since 2.27.
static FILE *scratch_file(void) {
#ifdef MFD_CLOEXEC
  return fdopen(memfd_create("weft", MFD_CLOEXEC), "w+");
#else
  return tmpfile();
#endif
}

static weft_status plan(coder_job *job) {
  FILE *files[FILES] = {0};
  int opened = 0;
  while (opened < FILES && (files[opened] = scratch_file())) {
    opened++;
  }
  const weft_status status =
      opened == FILES
          ? encode_and_decode(job, files)
          : WEFT_FAIL(job->error, WEFT_ERR_IO, "cannot make a scratch file: %s", strerror(errno));
  while (opened > 0) {
    fclose(files[--opened]);
  }
  return status;
}

static const struct weft_coder_family COMMAND = {plan, NULL, NULL};

weft_status weft_coders_add_command(weft_coders *coders, const char *text, weft_error *error) {
  weft_coder coder = {.kind = WEFT_CODER_USER, .family = &COMMAND};
  int length = 0;
  if (sscanf(text, "%31[-A-Za-z0-9_.]=%n", coder.name, &length) != 1 || length == 0) {
    return WEFT_FAIL(error, WEFT_ERR_ARGUMENT,
                     "expected NAME=PROGRAM, such as 'xz=xz -9', with a name of up to 31 letters, "
                     "digits, '-', '_' or '.', not '%s'",
                     text);
  }
  coder.context = text + length;
  command_line line;
  WEFT_TRY(split(coder.context, &line, error));
  return coder_add_users(coders, &coder, error);
}
