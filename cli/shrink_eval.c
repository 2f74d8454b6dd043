#include "shrink_eval.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static weft_status run_command(char *script, const char *path, FILE *out, weft_error *error) {
  char *words[] = {"sh", "-c", script, "sh", (char *)path, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(out), STDOUT_FILENO);
  pid_t child = 0;
  const int failure = posix_spawn(&child, "/bin/sh", &actions, NULL, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (failure != 0 || waitpid(child, &status, 0) < 0) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "--eval: cannot run the command: %s",
                     strerror(failure != 0 ? failure : errno));
  }
  if (status != 0) {
    return WEFT_FAIL(error, WEFT_ERR_IO, "--eval: the command ended with %s %d",
                     WIFEXITED(status) ? "status" : "signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
  }
  return WEFT_OK;
}

static weft_status read_score(FILE *out, double *score, weft_error *error) {
  rewind(out);
  char last[64] = "";
  for (char word[sizeof last]; fscanf(out, "%63s", word) == 1;) {
    memcpy(last, word, strlen(word) + 1);
  }
  char *end = NULL;
  *score = strtod(last, &end);
  if (end == last || (*end != '\0' && strcmp(end, "%") != 0) || !isfinite(*score)) {
    return WEFT_FAIL(error, WEFT_ERR_FORMAT,
                     "--eval: the command's output must end with a number, not '%s'", last);
  }
  return WEFT_OK;
}

weft_status shrink_evaluate(const char *command, const char *path, double *score,
                            weft_error *error) {
  char *script = NULL;
  if (asprintf(&script, "%s \"$1\"", command) < 0) {
    return WEFT_OUT_OF_MEMORY(error);
  }
  FILE *out = tmpfile();
  weft_status status =
      out != NULL ? run_command(script, path, out, error)
                  : WEFT_FAIL(error, WEFT_ERR_IO, "--eval: no temporary file: %s", strerror(errno));
  if (status == WEFT_OK) {
    status = read_score(out, score, error);
  }
  if (out != NULL) {
    fclose(out);
  }
  free(script);
  return status;
}
