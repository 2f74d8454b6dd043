#include "shrink/shortlist.h"

#include <math.h>

const shrink_entry *shrink_shortlist_add(shrink_shortlist *list, const shrink_entry *entry,
                                         shrink_evidence evidence, double budget) {
  const size_t last = list->count++;
  list->entries[last] = *entry;
  list->evidence[last] = evidence;
  list->own_bounds[last] = entry->candidate.verdict.bound;
  for (size_t i = list->family; i <= last; i++) {
    weft_candidate *candidate = &list->entries[i].candidate;
    if (!isnan(list->evidence[i].drop)) {
      const double pooled = shrink_pooled_bound(list->evidence + list->family,
                                                list->count - list->family, i - list->family);
      candidate->verdict.bound = fmax(list->own_bounds[i], pooled);
    }
    candidate->within_budget = !(candidate->verdict.bound > budget);
  }
  return &list->entries[last];
}

shrink_bracket shrink_shortlist_bracket(const shrink_shortlist *list) {
  const shrink_entry *end = list->entries + list->count;
  shrink_bracket known = {0, INFINITY, NULL, NULL};
  for (const shrink_entry *e = list->entries + list->series; e < end; e++) {
    if (e->candidate.within_budget && e->price > known.low) {
      known.low = e->price;
      known.within = e;
    }
  }
  for (const shrink_entry *e = list->entries + list->series; e < end; e++) {
    if (e->price > known.low && e->price < known.high) {
      known.high = e->price;
      known.past = e;
    }
  }
  return known;
}

static uint64_t cost_of(const shrink_entry *entry, bool for_cycles) {
  return for_cycles ? entry->candidate.total.cycles : entry->candidate.total.bytes;
}

shrink_entry *shrink_shortlist_best(shrink_shortlist *list, bool for_cycles) {
  shrink_entry *best = NULL;
  for (shrink_entry *e = list->entries; e < list->entries + list->count; e++) {
    if (e->candidate.within_budget &&
        (best == NULL || cost_of(e, for_cycles) < cost_of(best, for_cycles))) {
      best = e;
    }
  }
  return best;
}

void shrink_shortlist_free(shrink_shortlist *list) {
  for (size_t i = 0; i < list->count; i++) {
    weft_graph_free(&list->entries[i].graph);
  }
  *list = (shrink_shortlist){0};
}
