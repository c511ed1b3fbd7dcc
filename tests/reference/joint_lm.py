"""The joint models for one word at a time, on the fully padded sentence."""

import torch


def representation(model, words, bits, history):
    """`bits` has a row for each source word."""
    g, encoder = model.activation, model.encoder
    padding = max(40, len(words) + len(words) % 2) - len(words)
    embeddings = torch.cat([words.new_zeros(padding, words.shape[1]), words])
    bits = torch.cat([bits.new_zeros(padding, bits.shape[1]), bits])

    def windows(rows, width, step=1):
        starts = range(0, len(rows) - width + 1, step)
        return torch.stack([rows[start : start + width].flatten() for start in starts])

    sums, gates = (
        encoder.first(windows(embeddings, 3)),
        encoder.local_gate(windows(embeddings, 4, 2)),
    )
    if model.scorer.startswith("tagcnn"):
        sums += model.first_from_bits(windows(bits, 3))
        gates += model.gate_from_bits(windows(bits, 4, 2))
    if model.scorer == "incnn":
        signal = g(model.signal(history))
        sums += model.first_from_signal(
            g(model.deep_signal(signal)) if model.deep_signal else signal
        )
    left, right, gates = g(sums[::2]), g(sums[1::2]), gates.sigmoid()
    pairs = (
        torch.maximum(left, right) if encoder.local_pooling else gates * left + (1 - gates) * right
    )
    segments = g(encoder.second(windows(pairs, 3)))
    if encoder.global_pooling:
        return encoder.last(segments.sort(0).values[-encoder.global_pooling :].mean(0))
    return encoder.last((encoder.global_gate(segments).softmax(0) * segments).sum(0))


def lstm_contexts(model, vocabularies, tree, ids, embeddings):
    """The table of labels has an unused row, then an unknown tag, the tags, and so on."""
    labels, start = [], 2
    for name in ("tags", "relations"):
        vocabulary = getattr(vocabularies, name)
        labels.append(start + vocabulary.encode(getattr(tree, name)))
        start += len(vocabulary) + 1
    for side, pieces in enumerate(model.source_words.ends(ids).T):
        labels.append(start - 1 + side * model.source_words.piece_count + pieces)
    labels = torch.tensor([column.tolist() for column in labels]).T
    embeddings = embeddings + model.label_embedding.weight[labels].sum(1)
    return torch.cat([model.lstm(embeddings)[0], embeddings], 1)


@torch.no_grad()
def word_scores(model, vocabularies, tree, target, affiliations):
    """The logit of each word and of the end. `affiliations` has source positions for each word."""
    ids = model.source_words.with_spellings(vocabularies.words.encode(tree.words), tree.words)
    words = model.source_embedding.weight[model.source_words.encode(ids)]
    numbers = [0, 0, 0, *model.target_words.encode(vocabularies.target.encode(target)), 0]
    if model.scorer == "bilstm":
        words = lstm_contexts(model, vocabularies, tree, ids, words)
    scores = []
    for index, tagged in enumerate([*affiliations, affiliations[-1]]):
        history = model.history_embedding.weight[numbers[index : index + 3]].flatten()
        if model.scorer == "bilstm":
            source = words[tagged].mean(0)
        elif model.scorer == "nnjm":
            middle, blank = tagged[(len(tagged) - 1) // 2], torch.zeros(5, words.shape[1])
            source = torch.cat([blank, words, blank])[middle : middle + 11].flatten()
        else:
            heads = [tree.heads[position] for position in tagged]
            bits = torch.tensor([[p in tagged, p in heads] for p in range(len(tree))]).float()
            source = representation(
                model, words, bits[:, : 1 + (model.scorer == "tagcnn_dep")], history
            )
        sums = model.from_history(history) + model.from_source(source)
        hidden = model.activation(sums)
        if model.scorer == "bilstm":
            if index:
                before = words[affiliations[index - 1]].mean(0)
                sums += model.from_previous(before[: model.from_previous.in_features])
            hidden = model.activation(sums.chunk(2)[0]) * sums.chunk(2)[1].sigmoid()
        if model.top:
            hidden = model.activation(model.top(hidden))
        word, output = numbers[index + 3], model.output
        class_logit = output.class_layer(hidden)[output.class_of_word[word]]
        scores.append(
            (class_logit + model.output_embedding[word] @ hidden + output.word_bias[word]).item()
        )
    return scores


def affiliations_of(links, size):
    """Of a whole training sentence."""
    nearest = [min((t for _, t in links), key=lambda t: (abs(t - k), -t)) for k in range(size)]
    return [[s for s, t in links if t == position] for position in nearest]
