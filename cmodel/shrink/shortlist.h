// The candidates of a search. A search that believed each estimate would end on the luckiest, so
// every new candidate revises the verdicts on the earlier ones.
#ifndef WEFT_SHRINK_SHORTLIST_H
#define WEFT_SHRINK_SHORTLIST_H

#include "shrink/judge.h"

enum { SHRINK_MOST_CANDIDATES = 20 };

typedef struct {
  double price;
  weft_graph graph;
  weft_candidate candidate;
} shrink_entry;

// Starts as zeros.
typedef struct {
  size_t count;
  size_t family;  // the entries from here on were made in the same way
  size_t series;  // and those from here on differ only in price
  shrink_entry entries[SHRINK_MOST_CANDIDATES];
  shrink_evidence evidence[SHRINK_MOST_CANDIDATES];
  double own_bounds[SHRINK_MOST_CANDIDATES];
} shrink_shortlist;

// Takes over the entry's graph, and sets the bound and `within_budget` of its whole family.
const shrink_entry *shrink_shortlist_add(shrink_shortlist *list, const shrink_entry *entry,
                                         shrink_evidence evidence, double budget);

// In the last series: the highest price within the budget or 0, and the next past it or infinity.
typedef struct {
  double low, high;
  const shrink_entry *within, *past;  // at those prices, or NULL
} shrink_bracket;
shrink_bracket shrink_shortlist_bracket(const shrink_shortlist *list);

// The cheapest entry within the budget, or NULL.
shrink_entry *shrink_shortlist_best(shrink_shortlist *list, bool for_cycles);

void shrink_shortlist_free(shrink_shortlist *list);

#endif
