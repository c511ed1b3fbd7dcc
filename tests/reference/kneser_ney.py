from collections import Counter


def kneser_ney(sentences, order):
    """Returns p(word, context)."""
    counts = Counter()
    for sentence in sentences:
        padded = ("<s>", *sentence, "</s>")
        for end in range(2, len(padded) + 1):
            counts[padded[max(0, end - order) : end]] += 1
    for size in range(order, 1, -1):
        for gram in [gram for gram in counts if len(gram) == size]:
            counts[gram[1:]] += 1
    vocabulary = {gram[-1] for gram in counts} | {"<unk>"}

    def discounts(size):
        n = Counter(count for gram, count in counts.items() if len(gram) == size)
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            amounts = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(amounts) > 0:
                return [0, *amounts]
        return [0, 0.5, 1, 1.5]

    amounts = [discounts(size + 1) for size in range(order)]

    def probability(word, context):
        context = tuple(context[max(0, len(context) - order + 1) :])
        lower = probability(word, context[1:]) if context else 1 / len(vocabulary)
        seen = [count for gram, count in counts.items() if gram[:-1] == context]
        if not seen:
            return lower
        discount, own = amounts[len(context)], counts[(*context, word)]
        freed = sum(discount[min(count, 3)] for count in seen)
        return (own - discount[min(own, 3)] + freed * lower) / sum(seen)

    return probability
