// Times opening a model and reading all its weights, beside mapping the file and only summing it.
// Usage: weft_source_speed FILE...
#include <stdio.h>
#include <string.h>

#include "timing.h"
#include "weft/file.h"
#include "weft/source.h"

typedef struct {
  const char *path;
  uint64_t result;  // weights read, or the sum
  weft_quantisation quantisation;
  weft_status status;
  weft_error error;
} job;

static void read_weights(void *context) {
  job *work = context;
  weft_source source;
  work->result = 0;
  work->status = weft_source_open(work->path, &source, &work->error);
  for (size_t i = 0; i < source.tensor_count && work->status == WEFT_OK; i++) {
    weft_weights weights;
    work->status = weft_source_read(&source, i, &work->quantisation, &weights, &work->error);
    work->result += weft_weights_count(&weights);
    weft_weights_free(&weights);
  }
  weft_source_close(&source);
}

// One byte of each cache line is enough to bring it in.
static void touch_file(void *context) {
  job *work = context;
  weft_file file;
  work->status = weft_file_map(work->path, &file, &work->error);
  uint64_t sum = 0;
  for (size_t i = 0; i < file.size; i += 64) {
    sum += file.bytes[i];
  }
  work->result = sum;
  weft_file_unmap(&file);
}

int main(int argc, char **argv) {
  printf("%-24s %10s %8s %8s %8s %8s\n", "milliseconds", "weights", "touch", "channel", "tensor",
         "block");
  for (int i = 1; i < argc; i++) {
    job jobs[] = {{.path = argv[i]},
                  {.path = argv[i], .quantisation = {8, WEFT_PER_CHANNEL, 0}},
                  {.path = argv[i], .quantisation = {8, WEFT_PER_TENSOR, 0}},
                  {.path = argv[i], .quantisation = {4, WEFT_PER_BLOCK, 32}}};
    enum { JOBS = sizeof jobs / sizeof *jobs };
    weft_contestant rivals[JOBS];
    for (size_t j = 0; j < JOBS; j++) {
      rivals[j] = (weft_contestant){.run = j == 0 ? touch_file : read_weights, .context = &jobs[j]};
    }
    weft_race(rivals, JOBS, 1);
    if (jobs[1].status != WEFT_OK || jobs[0].status != WEFT_OK) {
      fprintf(stderr, "%s\n", jobs[jobs[1].status != WEFT_OK].error.message);
      return 2;
    }
    const size_t length = strlen(argv[i]);
    printf("%-24s %10zu", argv[i] + (length > 24 ? length - 24 : 0), (size_t)jobs[1].result);
    for (size_t j = 0; j < JOBS; j++) {
      printf(" %8.1f", rivals[j].seconds * 1e3);
    }
    putchar('\n');
  }
  return 0;
}
