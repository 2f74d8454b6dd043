// The report of weft measure on a terminal of 100 columns.
#include <math.h>
#include <string.h>

#include "measure_report.h"

enum { SCHEME_WIDTH = 18, NAME_WIDTH = 20, RIVALS = 3, RIVAL_WIDTH = 12 };

static cli_string count_of(const json_t *object, const char *key) {
  return cli_count((uint64_t)json_figure(object, key));
}

static cli_string compact(const json_t *object, const char *key) {
  return cli_compact(json_figure(object, key));
}

static bool has_traffic(const json_t *figures) { return !isnan(json_figure(figures, "cycles")); }

static void print_ranking(const json_t *report) {
  const json_t *ranking = json_object_get(report, "ranking");
  const bool traffic = has_traffic(json_array_get(ranking, 0));
  printf("\n%-*s %14s %6s %7s", SCHEME_WIDTH, "scheme", "bytes", "bits", "saved");
  puts(traffic ? "  fetched   saved all traffic  cycles     ms     uJ" : "");
  for (size_t i = 0; i < json_array_size(ranking); i++) {
    const json_t *rank = json_array_get(ranking, i);
    if (strcmp(json_word(rank, "kind"), "bound") != 0 && i > 0 && !has_traffic(rank) &&
        has_traffic(json_array_get(ranking, i - 1))) {
      puts("-- by size alone, since this hardware has no decoder for them:");
    }
    if (strcmp(json_word(rank, "kind"), "bound") == 0) {
      puts("-- not a format, but the least for coding each weight alone:");
    }
    printf("%-*s", SCHEME_WIDTH, cli_short_name(json_word(rank, "scheme"), SCHEME_WIDTH).text);
    if (json_figure(rank, "tensors_held") == 0) {
      printf(" %14s\n", "holds none");
      continue;
    }
    printf(" %14s %6.2f %7s", count_of(rank, "bytes").text, json_figure(rank, "bits_per_weight"),
           cli_percent(json_figure(rank, "saving")).text);
    if (has_traffic(rank)) {
      printf(" %8s %7s %11s %7s %6s %6s", compact(rank, "fetched_bytes").text,
             cli_percent(json_figure(rank, "fetched_saving")).text,
             compact(rank, "traffic_bytes").text, compact(rank, "cycles").text,
             compact(rank, "milliseconds").text, compact(rank, "microjoules").text);
    }
    putchar('\n');
  }
}

// What the table of layers shows.
typedef struct {
  const char *scheme;
  const json_t *rank;
  const char *rivals[RIVALS];  // in place of traffic
  size_t rival_count;
} columns;

static columns choose_columns(const json_t *report) {
  const json_t *ranking = json_object_get(report, "ranking");
  columns chosen = {.scheme = json_word(report, "featured")};
  for (size_t i = 0; i < json_array_size(ranking); i++) {
    const json_t *rank = json_array_get(ranking, i);
    const char *name = json_word(rank, "scheme");
    if (strcmp(name, chosen.scheme) == 0) {
      chosen.rank = rank;
    } else if (chosen.rival_count < RIVALS && strcmp(name, "raw") != 0 &&
               !has_traffic(json_array_get(ranking, 0))) {
      chosen.rivals[chosen.rival_count++] = name;
    }
  }
  return chosen;
}

// `part` has "weights" and "schemes": it is a layer or a total.
static void print_row(const char *name, const json_t *part, const json_t *traffic,
                      const columns *shown) {
  const json_t *schemes = json_object_get(part, "schemes");
  const double raw = json_figure(schemes, "raw");
  const double bytes = json_figure(schemes, shown->scheme);
  printf("%-*s %7s %14s %6s %7s", NAME_WIDTH, cli_short_name(name, NAME_WIDTH).text,
         compact(part, "weights").text, count_of(schemes, shown->scheme).text,
         cli_compact(8 * bytes / json_figure(part, "weights")).text,
         cli_percent(1 - bytes / raw).text);
  for (size_t i = 0; i < shown->rival_count; i++) {
    printf(" %*s", RIVAL_WIDTH, cli_percent(1 - json_figure(schemes, shown->rivals[i]) / raw).text);
  }
  if (has_traffic(traffic)) {
    printf(" %8s %8s %7s %7s %6s", compact(traffic, "fetched_bytes").text,
           compact(traffic, "activation_bytes").text, compact(traffic, "cycles").text,
           json_word(traffic, "bound"), compact(traffic, "microjoules").text);
  }
  putchar('\n');
}

static void print_layers(const json_t *layers, bool embeddings, const columns *shown) {
  for (size_t t = 0; t < json_array_size(layers); t++) {
    const json_t *layer = json_array_get(layers, t);
    if ((strcmp(json_word(layer, "role"), "embedding") == 0) == embeddings) {
      print_row(json_word(layer, "name"), layer,
                json_object_get(json_object_get(layer, "traffic"), shown->scheme), shown);
    }
  }
}

void measure_print(const json_t *report) {
  const json_t *layers = json_object_get(report, "layers");
  const json_t *hardware = json_object_get(report, "hardware");
  const columns shown = choose_columns(report);
  printf("%s: %s weights in %zu tensor%s\n", cli_short_name(json_word(report, "model"), 48).text,
         count_of(report, "weights").text, json_array_size(layers),
         json_array_size(layers) == 1 ? "" : "s");
  if (has_traffic(shown.rank)) {
    printf("Traffic for one input on %s with %s memory\n",
           cli_short_name(json_word(hardware, "name"), 48).text, json_word(hardware, "memory"));
  }
  print_ranking(report);
  printf("\n%-*s %7s %14s %6s %7s", NAME_WIDTH, "layer", "weights",
         cli_short_name(shown.scheme, 14).text, "bits", "saved");
  for (size_t i = 0; i < shown.rival_count; i++) {
    printf(" %*s", RIVAL_WIDTH, cli_short_name(shown.rivals[i], RIVAL_WIDTH).text);
  }
  puts(has_traffic(shown.rank) ? "  fetched    other  cycles   bound     uJ" : "");
  print_layers(layers, false, &shown);
  const json_t *embeddings = json_object_get(report, "embeddings");
  if (json_figure(embeddings, "weights") > 0) {
    puts("-- embeddings, of which an input reads only some rows:");
    print_layers(layers, true, &shown);
    print_row("all embeddings", embeddings, NULL, &shown);
  }
  print_row("total", report, shown.rank, &shown);
  putchar('\n');
  measure_print_notes(report);
}
