#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "outputs.h"
#include "print.h"
#include "weft/host.h"

enum { EXIT_CHECK_FAILED = 1, EXIT_BAD_INPUT = 2 };

static const cli_command *const COMMANDS[] = {
    &cli_run_command,     &cli_measure_command, &cli_sweep_command,
    &cli_pack_command,    &cli_unpack_command,  &cli_shrink_command,
    &cli_vectors_command, &cli_check_command,   &cli_regress_command,
};

// NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers
static const size_t COMMAND_COUNT = CLI_COUNT(COMMANDS);

static void print_usage(FILE *file) {
  fputs(
      "Usage: weft COMMAND [arguments]\n\n"
      "A golden model, RTL and testbench for accelerators that keep their weights compressed.\n\n"
      "Commands:\n",
      file);
  for (size_t i = 0; i < COMMAND_COUNT; i++) {
    fprintf(file, "  %-8s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
  }
  fputs(
      "\n'weft COMMAND --help' lists a command's options, and 'weft --version' gives the version.\n"
      "Exit status: 0 success, 1 a check failed, 2 bad usage or input.\n",
      file);
}

static weft_status dispatch(int argc, char **argv, weft_error *error) {
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
      strcmp(argv[1], "help") == 0) {
    print_usage(stdout);
    return WEFT_OK;
  }
  if (strcmp(argv[1], "--version") == 0) {
    puts("weft " WEFT_VERSION);
    return WEFT_OK;
  }
  for (size_t i = 0; i < COMMAND_COUNT; i++) {
    if (strcmp(argv[1], COMMANDS[i]->name) == 0) {
      WEFT_TRY(weft_host_select(NULL, error));
      cli_call call = {.command = COMMANDS[i], .argc = argc, .argv = argv};
      return COMMANDS[i]->run(&call, error);
    }
  }
  return WEFT_FAIL(error, WEFT_ERR_ARGUMENT, "unknown command '%s'; see 'weft --help'", argv[1]);
}

static pthread_t main_thread;

// Only the main thread writes files, and it holds signals back while it puts them in place.
static void die_without_leftovers(int signal_number) {
  if (!pthread_equal(pthread_self(), main_thread)) {
    pthread_kill(main_thread, signal_number);
    return;
  }
  weft_output_abandon_all();
  if (signal_number == SIGBUS) {
    static const char CAUSE[] = "weft: a file was cut short while in use, as by a full disk\n";
    const ssize_t written = write(STDERR_FILENO, CAUSE, sizeof CAUSE - 1);
    (void)written;
  }
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

// An output would otherwise take the number of a closed stream, and get its text too.
static void fill_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY);
    }
  }
}

static void handle_signals(void) {
  // With this, a write past the file size limit fails as one to a full disk does.
  signal(SIGXFSZ, SIG_IGN);
  // OpenMP and the writer of waves exit on their own when they fail.
  atexit(weft_output_abandon_all);
  main_thread = pthread_self();
  struct sigaction action = {.sa_handler = die_without_leftovers};
  sigfillset(&action.sa_mask);
  const int fatal[] = {SIGBUS, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU};
  for (size_t i = 0; i < CLI_COUNT(fatal); i++) {
    struct sigaction inherited;
    // Under nohup, SIGHUP stays ignored.
    if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
      sigaction(fatal[i], &action, NULL);
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_usage(stderr);
    return EXIT_BAD_INPUT;
  }
  fill_closed_streams();
  handle_signals();
  weft_error error = {""};
  weft_status status = dispatch(argc, argv, &error);
  cli_progress(0, 0);
  // What was printed comes before the message.
  const weft_status flushed = cli_flush_report(status == WEFT_OK ? &error : NULL);
  status = status == WEFT_OK ? flushed : status;
  if (status == WEFT_OK) {
    return 0;
  }
  // A command that has explained its failure itself leaves the message empty.
  if (error.message[0] != '\0') {
    fprintf(stderr, "weft: %s\n", error.message);
  }
  return status == WEFT_ERR_MISMATCH ? EXIT_CHECK_FAILED : EXIT_BAD_INPUT;
}
