import torch


def model_id(word, vocabulary, embedding):
    rank = vocabulary.ids.get(word, len(vocabulary))
    return rank + 2 if rank + 2 < embedding.num_embeddings else 1


def word_log_probability(softmax, embeddings, state, word):
    word_class = softmax.class_of_word[word]
    logits = embeddings @ state + softmax.word_bias
    within = logits[word] - logits[softmax.class_of_word == word_class].logsumexp(0)
    return (softmax.class_layer(state).log_softmax(0)[word_class] + within).item()


@torch.no_grad()
def edge_losses(model, vocabularies, tree, dependent, strings):
    """Head loss, dependent loss, p(right) and p(adjacent). `strings` has one for each word."""
    g, head, reach = model.activation, tree.heads[dependent], model.context_window
    sources, targets = model.source_embedding, model.target_embedding

    def embedding(position):
        if not 0 <= position < len(tree):
            return sources.weight[0]
        return sources.weight[model_id(tree.words[position], vocabularies.words, sources)]

    def window(position):
        return torch.cat([embedding(position + k) for k in range(-reach, reach + 1)])

    labels = torch.zeros(model.label_layer.num_embeddings)
    relation = vocabularies.relations.ids.get(tree.relations[dependent], -1)
    labels[[int(dependent > head), 2 + (dependent not in tree.heads), 5 + relation]] = 1
    s = torch.cat(
        [
            g(model.head_layer(window(head))),
            g(model.dependent_layer(window(dependent))),
            g(labels @ model.label_layer.weight),
        ]
    )

    def string_loss(rnn, position):
        context = rnn.from_context(torch.cat([s, embedding(position)]))
        loss, state, last = 0, torch.zeros(len(context)), 0
        for word in [*(model_id(w, vocabularies.target, targets) for w in strings[position]), 0]:
            state = g(context + rnn.from_state(state) + rnn.from_word(targets.weight[last]))
            loss -= word_log_probability(model.output, targets.weight, state, word)
            last = word
        return loss

    def classify(layers):
        return layers[1](g(layers[0](s))).sigmoid().item()

    return (
        string_loss(model.head_generator, head),
        string_loss(model.dependent_generator, dependent),
        classify(model.side_classifier),
        classify(model.adjacency_classifier),
    )
