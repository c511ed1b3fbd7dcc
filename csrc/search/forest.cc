#include "search/forest.h"

#include <queue>

#include "base/checks.h"
#include "search/read_out.h"

namespace detg {

// One best-first walk from some prefixes to their next words.
class Forest::Expansion {
 public:
  Expansion(Forest& forest, size_t limit) : forest_(forest), left_(limit), seen_(limit) {
    if (!limit) throw std::invalid_argument("the limit must be positive");
  }

  // The item may take its own edge, or any of those that follow it up to `last`.
  void offer(const Item& item, const Edge* last, size_t parent) {
    queue_.push({item.score + parents_[parent].bonus, offers_.size()});
    offers_.push_back({item, last, parent});
  }

  size_t add_parent(Key words, double bonus) {
    parents_.push_back({words, bonus});
    return parents_.size() - 1;
  }

  Extensions run() {
    while (left_ && !queue_.empty()) {
      const auto [item, last, parent] = offers_[queue_.top().second];
      queue_.pop();
      if (item.place.edge != last) {
        Item next = item;
        ++next.place.edge;
        next.score -= next.place.edge->loss - item.place.edge->loss;
        offer(next, last, parent);
      }
      walk(item, parent);
    }
    return {std::move(numbers_), std::move(owners_), std::move(words_), std::move(links_),
            std::move(scores_)};
  }

 private:
  struct Parent {
    Key words;
    double bonus;
  };
  struct Offer {
    Item item;
    const Edge* last;
    size_t parent;
  };

  // Goes on until it reaches a word or a choice.
  void walk(Item item, size_t parent) {
    while (true) {
      const auto [edge, dot, goal] = item.place;
      if (const Span<const Symbol> target = edge->hypothesis->target(); dot < target.size()) {
        ++item.place.dot;
        const Symbol& symbol = target[dot];
        if (!symbol.is_slot()) {
          const bool is_linked = symbol.tie == Symbol::kLinked;
          return reach(item, parent, symbol.word, is_linked ? symbol.affiliation.number() : 0);
        }
        const Edge* last;
        const Item inner = forest_.enter(edge->hypothesis->tails[symbol.tail()], item, last);
        return offer(inner, last, parent);
      }
      // Of the ways to write the same words up to the same node, only the best goes on.
      const Key state = key_of(parents_[parent].words, goal->key, uintptr_t(edge->node));
      if (std::exchange(seen_[state], true)) return;
      item.trail = forest_.arena_.keep(Trail{edge->hypothesis, item.trail});
      if (edge->node != goal->node) {
        const Edges& above = goal->corners->by_first_tail.at(edge->node);
        item.place = {&above.front(), 1, goal};
        return offer(item, &above.back(), parent);
      }
      if (!goal->after.edge) return reach(item, parent, Extensions::kEnd, 0);
      item.place = goal->after;
    }
  }

  void reach(const Item& item, size_t parent, WordId word, int32_t links) {
    --left_;
    size_t& number = extensions_[key_of(parent, word, links)];
    if (!number) {
      numbers_.push_back(forest_.prefixes_.size());
      forest_.prefixes_.push_back({detg::extend(parents_[parent].words, word), {}});
      number = forest_.prefixes_.size();
      owners_.push_back(parent);
      words_.push_back(word);
      links_.push_back(links);
      scores_.push_back(item.score);
    }
    forest_.prefixes_[number - 1].items.push_back(item);
  }

  Forest& forest_;
  size_t left_;
  std::vector<Parent> parents_;
  std::vector<Offer> offers_;
  std::priority_queue<std::pair<double, size_t>> queue_;
  KeyMap<bool> seen_;
  KeyMap<size_t> extensions_;
  std::vector<int64_t> numbers_, owners_;
  std::vector<WordId> words_;
  std::vector<int32_t> links_;
  std::vector<double> scores_;
};

Forest::Forest(std::shared_ptr<const Grammar> grammar, const Features& features,
               std::vector<double> weights, const Sentence& sentence, const SearchOptions& options)
    : grammar_(std::move(grammar)),
      weights_(std::move(weights)),
      sentence_(sentence),
      batch_(features),
      search_(*grammar_, features, weights_, sentence, options, true) {
  batch_.run({&search_});
  root_ = &search_.goal();
}

Extensions Forest::start(size_t limit) {
  Expansion expansion(*this, limit);
  const Edge* last;
  const Item item = enter(root_, {{}, nullptr, root_->score}, last);
  expansion.offer(item, last, expansion.add_parent(kEmptySequence, 0));
  return expansion.run();
}

Extensions Forest::extend(const Array<int64_t>& prefixes, const Array<double>& bonuses,
                          size_t limit) {
  check_length("bonuses", bonuses.size(), prefixes.size());
  Expansion expansion(*this, limit);
  for (size_t index = 0; index < prefixes.size(); ++index) {
    const Prefix& prefix = prefixes_.at(prefixes[index]);
    const size_t parent = expansion.add_parent(prefix.words, bonuses[index]);
    for (const Item& item : prefix.items) {
      if (is_complete(item)) throw std::invalid_argument("nothing follows a sentence's end");
      expansion.offer(item, item.place.edge, parent);
    }
  }
  return expansion.run();
}

Translation Forest::translation(size_t ending, bool with_trace) {
  const Item& item = prefixes_.at(ending).items.front();
  if (!is_complete(item)) throw std::invalid_argument("this prefix is not a whole translation");
  const Trail* trail = item.trail;
  Hypothesis* whole = rebuild(trail);
  whole->score = item.score;
  return read_nbest(*grammar_, sentence_, *whole, weights_.size(), 1, with_trace).front();
}

// Copies the derivation that ends at the trail's head, and moves the trail to before its start.
Hypothesis* Forest::rebuild(const Trail*& trail) {
  Hypothesis* copy = arena_.keep(*std::exchange(trail, trail->before)->hypothesis);
  const Span<const Hypothesis*> tails = arena_.make<const Hypothesis*>(copy->tails.size());
  const Span<const Symbol> target = copy->target();
  for (size_t place = target.size(); place--;) {
    if (target[place].is_slot()) tails[target[place].tail()] = rebuild(trail);
  }
  copy->tails = tails;
  copy->alternative = nullptr;
  return copy;
}

// The first of the ways to start the node, which fills the slot before the item's place.
Forest::Item Forest::enter(const Hypothesis* node, const Item& outer, const Edge*& last) {
  const auto [edge, dot, goal] = outer.place;
  const Key key = edge ? key_of(goal->key, uintptr_t(edge->hypothesis), dot) : kEmptySequence;
  const LeftCorners& corners = left_corners(node);
  last = &corners.starts.back();
  const Goal* inner = arena_.keep(Goal{node, &corners, outer.place, key});
  return {{&corners.starts.front(), 0, inner}, outer.trail, outer.score};
}

// Dijkstra's algorithm, down the first slots. It meets the edges in order of their loss.
const Forest::LeftCorners& Forest::left_corners(const Hypothesis* goal) {
  const auto [entry, is_new] = corners_.try_emplace(goal);
  LeftCorners& corners = entry->second;
  if (!is_new) return corners;
  Edges edges;
  std::priority_queue<std::pair<double, size_t>> queue;
  const auto open = [&](const Hypothesis* node, double loss) {
    for (const Hypothesis* way = node; way; way = way->alternative) {
      edges.push_back({way, node, loss + (node->score - way->score)});
      queue.emplace(-edges.back().loss, edges.size() - 1);
    }
  };
  for (open(goal, 0); !queue.empty();) {
    const Edge edge = edges[queue.top().second];
    queue.pop();
    const Span<const Symbol> target = edge.hypothesis->target();
    if (target.empty() || !target[0].is_slot()) {
      corners.starts.push_back(edge);
      continue;
    }
    const Hypothesis* tail = edge.hypothesis->tails[target[0].tail()];
    Edges& above = corners.by_first_tail[tail];
    if (above.empty()) open(tail, edge.loss);
    above.push_back(edge);
  }
  return corners;
}

}  // namespace detg
