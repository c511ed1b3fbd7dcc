"""The prefix scorer's encoder and decoder.

They are built on LSTMs, which a CPU runs near its peak, and whose state in search is one vector.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg.decoder.scorers.prefix_inputs import MASKED

Tensors = dict[str, Tensor]

HEADS = 4

_REACH = 8  # a word further from the last link counts as this far
_DISTANCES = 2 * _REACH + 1
_PLACES = 2 * _DISTANCES + 1  # covered or not, at each distance; and the marker
_KINSHIPS = 4  # to the last link: none, its head, its dependent or its sibling
_LEXICON_FLOOR = 1e-3


class SequenceDropout(nn.Dropout):
    """One mask for a whole sentence. Drawing one for each word takes a CPU a third of its time."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p):
            return x
        return x * F.dropout(x.new_ones(x.shape[0], 1, x.shape[2]), self.p)


class FeedForward(nn.Sequential):
    def __init__(self, size: int, dropout: float) -> None:
        layers = nn.Linear(size, 2 * size), nn.ReLU(inplace=True), nn.Linear(2 * size, size)
        super().__init__(nn.LayerNorm(size), *layers, SequenceDropout(dropout))


class Lstm(nn.LSTM):
    def __init__(self, size: int, hidden_size: int) -> None:
        super().__init__(size, hidden_size, batch_first=True)

    def forward(  # type: ignore[override]
        self, x: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        with torch.autocast("cpu", enabled=False):  # most CPUs have no LSTM kernel for fp16
            outputs, last = super().forward(x.type_as(self.all_weights[0][0]), state)
        return outputs, last


def _rows(x: Tensor, positions: Tensor) -> Tensor:
    """x[b, positions[b, k]] for each b and k."""
    starts = torch.arange(x.shape[0], device=x.device)[:, None] * x.shape[1]
    return F.embedding(positions + starts, x.flatten(0, 1))


class Encoder(nn.Module):
    def __init__(self, size: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(layers))
        self.rightward = nn.ModuleList(Lstm(size, size // 2) for _ in range(layers))
        self.leftward = nn.ModuleList(Lstm(size, size // 2) for _ in range(layers))
        self.from_head = nn.Linear(size, size, bias=False)
        self.norm = nn.LayerNorm(size)
        self.dropout = SequenceDropout(dropout)
        nn.init.zeros_(self.from_head.weight)

    def forward(self, x: Tensor, lengths: Tensor, heads: Tensor) -> Tensor:
        # Each sentence is reversed within its own length, so that no LSTM starts on padding.
        positions = torch.arange(x.shape[1], device=x.device)
        mirrored = lengths[:, None] - 1 - positions
        mirrored = torch.where(mirrored >= 0, mirrored, positions)
        x = self.dropout(x)
        for layer, (norm, rightward, leftward) in enumerate(
            zip(self.norms, self.rightward, self.leftward, strict=True)
        ):
            if layer == len(self.norms) - 1:
                x = x + self.dropout(self.from_head(_rows(x, heads)))
            seen = norm(x)
            from_right = _rows(leftward(_rows(seen, mirrored))[0], mirrored)
            x = x + self.dropout(torch.cat([rightward(seen)[0], from_right], 2))
        contexts: Tensor = self.norm(x)
        return contexts


class WordPredictor(nn.Module):
    """A softmax over a sentence's vocabulary, which adds to what the lexicon says."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.norm, self.trust = nn.LayerNorm(size), nn.Linear(size, 1)
        nn.init.zeros_(self.trust.weight)
        nn.init.ones_(self.trust.bias)

    def forward(self, x: Tensor, priors: Tensor, inputs: Tensors) -> Tensor:
        """`inputs` has the vocabulary's vectors, and in a batch of sentences their padding."""
        x, words = self.norm(x), inputs["vocabulary"].transpose(1, 2)
        padding = inputs.get("output_padding")
        logits = x @ words if padding is None else torch.baddbmm(padding.type_as(words), x, words)
        logits += self.trust(x) * (priors + _LEXICON_FLOOR).log()
        scores: Tensor = logits.float().log_softmax(2)
        return scores


class Decoder(nn.Module):
    """Predicts the next word's link, and then the word.

    `memory` holds what `remember` makes of each input sentence. In search, many prefixes share one
    sentence, so a result has a row for each sentence, with the words of all its prefixes.
    """

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.size, self.head_size = size, size // HEADS
        self.from_source = nn.Linear(size, 3 * size + self.head_size)
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(3))
        self.lstm = Lstm(size, size)
        self.queries = nn.Linear(size, HEADS * (self.head_size + _PLACES + _KINSHIPS))
        self.from_attention = nn.Linear(size, size)
        self.feed_forward = FeedForward(size, dropout)
        self.link_query = nn.Linear(size, self.head_size + _PLACES + _KINSHIPS)
        self.link_is_known = nn.Parameter(torch.zeros(size))
        self.word_feed_forward = FeedForward(size, dropout)
        self.predictor = WordPredictor(size)
        self.dropout = SequenceDropout(dropout)

    def remember(self, contexts: Tensor, lengths: Tensor, heads: Tensor) -> Tensors:
        parts = self.from_source(contexts).split([*[self.size] * 3, self.head_size], 2)
        as_previous, as_linked, keys, link_keys = parts
        is_padding = torch.arange(contexts.shape[1], device=lengths.device) >= lengths[:, None]
        scale = self.head_size**-0.5
        return {
            "as_previous": as_previous,
            "as_linked": as_linked,
            "keys": self._by_head(keys * scale).transpose(2, 3),
            "values": self._by_head(contexts),
            "link_keys": (link_keys * scale).transpose(1, 2)[:, None],
            "input_padding": (is_padding * MASKED)[:, None, None],
            "input_heads": heads + 0,  # a graph's output cannot be one of its inputs
        }

    def forward(self, memory: Tensors, history: Tensors) -> Tensors:
        """`history` has the previous words' vectors and links, and perhaps the LSTM's state."""
        sentences, width = memory["input_heads"].shape
        words = history["previous_words"]
        links = history["previous_links"].reshape(sentences, -1, width)
        x = words + (links @ memory["as_previous"]).reshape(words.shape)
        x = self.dropout(x)
        state = (history["hidden"], history["cell"]) if "cell" in history else None
        read, (hidden, cell) = self.lstm(self.norms[0](x), state)
        x = (x + self.dropout(read)).reshape(sentences, -1, self.size)

        covered = history["covered"].reshape(sentences, -1, width)
        relations = _relations(covered, history["last"].reshape(sentences, -1), memory)
        queries = self._by_head(self.queries(self.norms[1](x)))
        weights = self._attend(queries, memory["keys"], relations, memory).softmax(3)
        seen = (weights.to(x.dtype) @ memory["values"]).transpose(1, 2).flatten(2)
        x = x + self.dropout(self.from_attention(seen))
        x = x + self.feed_forward(x)
        query = self.link_query(self.norms[2](x))[:, None]
        logits = self._attend(query, memory["link_keys"], relations, memory)[:, 0]
        return {
            "states": x,
            "next_links": logits.log_softmax(2),
            "next_hidden": hidden,
            "next_cell": cell,
        }

    def predict(self, inputs: Tensors) -> Tensor:
        """Log probabilities of the next word, given its `links`, or the decoder's guess at them."""
        links = inputs["links"]
        x = inputs["states"] + self.dropout(links @ inputs["as_linked"])
        x = x + inputs["is_known"] * self.link_is_known
        x = x + self.word_feed_forward(x)
        priors = links @ inputs["priors"]
        scores: Tensor = self.predictor(x, priors, inputs)
        return scores

    def _attend(
        self, queries: Tensor, keys: Tensor, relations: tuple[Tensor, Tensor], memory: Tensors
    ) -> Tensor:
        """Scores each input word by its content, and by how it stands to the links so far."""
        by_content, *by_relation = queries.split([self.head_size, _PLACES, _KINSHIPS], 3)
        logits: Tensor = (by_content @ keys).float() + memory["input_padding"]
        for scores, relation in zip(by_relation, relations, strict=True):
            logits = logits + scores.gather(3, relation[:, None].expand_as(logits))
        return logits

    @staticmethod
    def _by_head(x: Tensor) -> Tensor:
        return x.reshape(x.shape[0], x.shape[1], HEADS, -1).transpose(1, 2)


def _relations(covered: Tensor, last: Tensor, memory: Tensors) -> tuple[Tensor, Tensor]:
    """Each input word's place and kinship, as seen from the last word that was linked."""
    heads, last = memory["input_heads"], last[:, :, None]
    positions = torch.arange(heads.shape[1], device=heads.device)
    # The distance to a word that is still to be translated counts only such words.
    is_open = (~covered).long()
    is_left = (positions < last).long()
    among_open = is_open.cumsum(2) - (is_open * is_left).sum(2, keepdim=True) - is_left
    distances = torch.where(covered, positions - last, among_open).clamp(-_REACH, _REACH)
    places = (1 + _REACH + distances + is_open * _DISTANCES) * (positions > 0).long()
    last_head = F.pad(heads, (0, 1)).gather(1, last[:, :, 0])[:, :, None]  # it may be the end
    own_heads = heads[:, None]
    kinships = torch.where(own_heads == last, 2, (own_heads == last_head).long() * 3)
    return places, torch.where(positions == last_head, 1, kinships)
