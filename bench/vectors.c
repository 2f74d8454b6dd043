// Times `weft vectors` on a model beside its golden inference and a copy of as many bytes, and
// `weft check` on a dump of 1 GB beside reading it. It needs 2 GB in SCRATCH_DIR.
// Usage: weft_vectors_bench MODEL.tflite SCRATCH_DIR
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "timing.h"
#include "weft/engine.h"
#include "weft/load.h"
#include "weft/synthetic.h"

// A tensor whose deltas are 1 GB of text at three bytes each.
enum { ROUNDS = 5, BIG_ROWS = 20346, BIG_COLUMNS = 16384 };

// The least of several rounds.
typedef struct {
  double cpu, wall;
  long kilobytes;
} cost;

static weft_error error;

static void must(bool succeeded, const char *what) {
  if (!succeeded) {
    fprintf(stderr, "%s failed. %s\n", what, error.message);
    exit(2);
  }
}

static double wall_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void keep_least(cost *least, cost new) {
  least->cpu = least->cpu == 0 || new.cpu < least->cpu ? new.cpu : least->cpu;
  least->wall = least->wall == 0 || new.wall < least->wall ? new.wall : least->wall;
  least->kilobytes = new.kilobytes;
}

static void run(cost *least, int expected_status, char *const *command) {
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const double start = wall_seconds();
  pid_t child = 0;
  int status = 0;
  struct rusage usage;
  must(posix_spawnp(&child, command[0], &quiet, NULL, command, environ) == 0 &&
           wait4(child, &status, 0, &usage) == child && WIFEXITED(status) &&
           WEXITSTATUS(status) == expected_status,
       command[0]);
  posix_spawn_file_actions_destroy(&quiet);
  const double cpu = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  keep_least(least, (cost){cpu, wall_seconds() - start, usage.ru_maxrss});
}

#define RUN(least, status, ...) run(least, status, (char *const[]){__VA_ARGS__, NULL})

// Only the layers: the weights are already decoded.
static double infer(const char *model) {
  weft_graph graph = {0};
  weft_image image;
  weft_engine *engine = NULL;
  void **tensors = NULL;
  const weft_codec raw = {WEFT_SCHEME_BIT(WEFT_SCHEME_RAW), 8, 3};
  must(weft_load_network(model, &graph, &error) == WEFT_OK &&
           weft_image_build(graph.weights, graph.weights_count, &raw, 1, weft_encode, &image,
                            &error) == WEFT_OK &&
           weft_golden_create(&graph, &image, &engine, &error) == WEFT_OK &&
           weft_tensors_create(&graph, &tensors, &error) == WEFT_OK,
       "Loading");
  weft_random_tensor(&(weft_random){1}, &graph.tensors[graph.inputs[0]], tensors[graph.inputs[0]]);
  const double start = weft_thread_seconds();
  must(weft_walk(&graph, engine, tensors, &error) == WEFT_OK, "Inference");
  return weft_thread_seconds() - start;
}

static void write_big_tensor(void) {
  const size_t count = (size_t)BIG_ROWS * BIG_COLUMNS;
  const weft_array array = {WEFT_INT8, {2, {BIG_ROWS, BIG_COLUMNS}}, malloc(count)};
  FILE *file = fopen("big.npy", "wb");
  must(array.data != NULL && file != NULL, "Creating big.npy");
  weft_random_fill(&(weft_random){1}, array.data, count);
  must(weft_npy_write(file, &array, &error) == WEFT_OK && fclose(file) == 0, "Writing big.npy");
}

// Work that needs much memory runs apart, because a child's peak starts at its parent's.
static double apart(const char *model) {
  int ends[2];
  double seconds = 0;
  fflush(stdout);
  must(pipe(ends) == 0, "pipe");
  const pid_t child = fork();
  if (child == 0) {
    if (model != NULL) {
      seconds = infer(model);
    } else {
      write_big_tensor();
    }
    _exit(write(ends[1], &seconds, sizeof seconds) != sizeof seconds);
  }
  close(ends[1]);
  must(read(ends[0], &seconds, sizeof seconds) == sizeof seconds && wait(NULL) == child, "A child");
  close(ends[0]);
  return seconds;
}

static void print_cost(const char *name, cost least) {
  printf("%-34s %7.3f s CPU %7.3f s wall %7.1f MiB\n", name, least.cpu, least.wall,
         (double)least.kilobytes / 1024);
}

static void time_vectors(char *model) {
  cost vectors = {0}, copy = {0}, golden = {0}, ignored = {0};
  for (int round = 0; round < ROUNDS; round++) {
    RUN(&vectors, 0, WEFT_COMMAND, "vectors", model, "-o", "set");
    RUN(&copy, 0, "cp", "-r", "--reflink=never", "set", "copy");
    keep_least(&golden, (cost){.cpu = apart(model)});
    RUN(&ignored, 0, "rm", "-r", "set", "copy");
  }
  print_cost("weft vectors, every stage as hex", vectors);
  print_cost("cp of the set", copy);
  printf("%-34s %7.3f s CPU\nvectors / (2 x inference + copy): %.2f\n\n", "golden inference",
         golden.cpu, vectors.cpu / (2 * golden.cpu + copy.cpu));
}

static void time_check(void) {
  cost vectors = {0}, check = {0}, wrong = {0}, lines = {0}, ignored = {0};
  char dump[] = "set/tensor000.deltas.hex";
  apart(NULL);
  RUN(&vectors, 0, WEFT_COMMAND, "vectors", "big.npy", "--stage", "deltas", "-o", "set");
  for (int round = 0; round < 2; round++) {
    RUN(&check, 0, WEFT_COMMAND, "check", "set", dump);
    RUN(&lines, 0, "wc", "-l", dump);
  }
  RUN(&wrong, 1, WEFT_COMMAND, "check", "set", dump, "--width", "16");
  RUN(&ignored, 0, "rm", "-r", "set", "big.npy");
  print_cost("weft vectors, 333 million weights", vectors);
  print_cost("weft check, 1 GB that matches", check);
  print_cost("weft check, 1 GB that is all wrong", wrong);
  print_cost("wc -l on the same file", lines);
}

int main(int argc, char **argv) {
  char *model = argc == 3 ? realpath(argv[1], NULL) : NULL;
  char folder[] = "weft-bench-XXXXXX";
  if (model == NULL || chdir(argv[2]) != 0 || mkdtemp(folder) == NULL || chdir(folder) != 0) {
    fprintf(stderr, "Usage: %s MODEL.tflite SCRATCH_DIR\n", argv[0]);
    free(model);
    return 2;
  }
  time_vectors(model);
  time_check();
  free(model);
  return chdir("..") != 0 || rmdir(folder) != 0;
}
