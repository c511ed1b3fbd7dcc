"""The prefix scorer: it predicts each target word and its link from all the words before.

It starts from what the rules know. Its attention is taught by the word links, and its softmax
covers only the lexicon's candidates for the sentence, and adds to their probabilities.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.lexicon import Lexicon
from fairseq_detg.decoder.scorers.prefix_inputs import MASKED, SIDES
from fairseq_detg.decoder.scorers.prefix_network import PrefixSettings
from fairseq_detg.decoder.scorers.units import SHARES, Units, shared_affixes
from fairseq_detg.errors import DetgError
from fairseq_detg.models.prefix_layers import (
    HEADS,
    Decoder,
    Encoder,
    Tensors,
    WordPredictor,
)
from fairseq_detg.models.scorer_model import ScorerConfig, ScorerModel
from fairseq_detg.models.tracing import GraphSpec, as_tensors
from fairseq_detg.models.word_pair_order import WordPairOrder
from fairseq_detg.storage import Array, Arrays, arrays_of
from fairseq_detg.text.vocabulary import Vocabularies


@dataclass
class PrefixConfig(ScorerConfig):
    size: int = field(default=256, metadata={"help": "of embeddings and states"})
    encoder_layers: int = field(default=2, metadata={"help": "of bidirectional LSTMs"})
    dropout: float = field(default=0.1, metadata={"help": "after each layer"})
    affixes: int = field(default=6000, metadata={"help": "with vectors of their own, on each side"})


class Prefix(ScorerModel, WordPairOrder):
    scorer = "prefix"
    config_class = PrefixConfig
    uses_tags = True

    def __init__(self, cfg: PrefixConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies)
        size = self.size = cfg.size
        if size % HEADS or cfg.encoder_layers < 1:
            raise DetgError(f"size must be a multiple of {HEADS}, and encoder_layers at least 1")
        sides = vocabularies.words.words, vocabularies.target.words
        affixes = (shared_affixes(words, cfg.affixes) for words in sides)
        self.units = [*map(Units, (self.source_words, self.target_words), affixes)]
        self.lexicon: Lexicon | None = None  # the task counts it, and a checkpoint keeps it
        self.embeddings = nn.ModuleList(nn.Embedding(len(units), size) for units in self.units)
        self.tags = nn.Embedding(len(vocabularies.tags) + 1, size)
        self.relations = nn.Embedding(len(vocabularies.relations) + 1, size)
        self.encoder = Encoder(size, cfg.encoder_layers, cfg.dropout)
        self.decoder = Decoder(size, cfg.dropout)
        self.to_translation = nn.Linear(size, size)
        self.translation_predictor = WordPredictor(size)
        self.fertility = nn.Linear(size, _core.FERTILITIES)
        self.add_order_layers(size)
        for table in (*self.embeddings, self.tags, self.relations):
            nn.init.normal_(table.weight, 0, 0.3 * size**-0.5)

    @cached_property
    def units_by_word(self) -> list[Array]:
        sides = self.vocabularies.words.words, self.vocabularies.target.words
        return [*map(Units.of_vocabulary, self.units, sides)]

    def forward(self, sample: dict[str, Any]) -> Tensors:
        """The summed losses, by name."""
        given = sample["net_input"]
        vectors = self._embed(1, given["output_units"])
        inputs = {
            **given,
            "input_words": self._embed(0, given["input_units"]),
            "vocabulary": F.embedding(given["vocabulary"].clamp(min=0), vectors),
            "output_padding": (given["vocabulary"][:, None] < 0) * MASKED,
        }
        contexts = self._contexts(inputs)
        memory = self.decoder.remember(contexts, given["lengths"], given["heads"])
        words = F.embedding(given["previous_words"], vectors)
        decoded = self.decoder(memory, {**given, "previous_words": words * self.size**0.5})

        links, targets = given["links"], sample["target"]
        steps = links.shape[1]
        both = {
            "states": decoded["states"].repeat(1, 2, 1),
            "links": torch.cat([decoded["next_links"].exp().type_as(links), links], 1),
            "is_known": torch.arange(2 * steps, device=links.device)[:, None] >= steps,
        }
        scores = self.decoder.predict({**inputs, **memory, **both})
        guessed, linked = scores.gather(2, targets.repeat(1, 2)[..., None])[..., 0].chunk(2, 1)
        is_word = links.any(2)
        losses = {
            "word": -(guessed * is_word).sum(),
            "linked_word": -(linked * is_word).sum(),
            "link": -(decoded["next_links"] * links).sum(),
            **self._source_losses(contexts, inputs, sample),
        }
        losses["word"] = self.with_all_parameters(losses["word"])
        return losses

    def _embed(self, side: int, units: Tensor) -> Tensor:
        table, rows = self.embeddings[side].get_parameter("weight"), units.flatten(0, -2)
        shares = table.new_tensor(SHARES).expand(rows.shape)
        vectors = F.embedding_bag(rows, table, mode="sum", per_sample_weights=shares)
        return vectors.view(*units.shape[:-1], -1)

    def _contexts(self, inputs: Tensors) -> Tensor:
        x = inputs["input_words"] + self.tags(inputs["tags"]) + self.relations(inputs["relations"])
        contexts: Tensor = self.encoder(x * self.size**0.5, inputs["lengths"], inputs["heads"])
        return contexts

    def _translations(self, contexts: Tensor, inputs: Tensors) -> Tensor:
        """For each source word, the log probabilities of its translations, whatever the prefix."""
        x = self.to_translation(contexts)
        scores: Tensor = self.translation_predictor(x, inputs["priors"], inputs)
        return scores

    def _swap_odds(self, contexts: Tensor, heads: Tensor, pairs: Tensors) -> Tensor:
        starts = pairs["owners"] * heads.shape[1] + 1
        return self.pair_odds(contexts.flatten(0, 1), heads, starts, pairs)

    def _source_losses(self, contexts: Tensor, inputs: Tensors, sample: dict[str, Any]) -> Tensors:
        """These train what the first pass of search uses."""
        links, examples = inputs["links"].transpose(1, 2), sample["order_examples"]
        columns = sample["target"][:, None].expand_as(links)
        odds = self._swap_odds(contexts, inputs["heads"], examples)
        positions = torch.arange(contexts.shape[1], device=contexts.device)
        is_word = (positions > 0) & (positions < inputs["lengths"][:, None])
        counts = examples["fertilities"].clamp(max=_core.FERTILITIES - 1)
        swapped = examples["swapped"].float()
        return {
            "translation": -(self._translations(contexts, inputs).gather(2, columns) * links).sum(),
            "order": F.binary_cross_entropy_with_logits(odds, swapped, reduction="sum"),
            "fertility": F.cross_entropy(
                self.fertility(contexts)[is_word].float(), counts, reduction="sum"
            ),
        }

    def search_settings(self) -> object:
        return PrefixSettings([[*units.affixes] for units in self.units])

    def tables(self) -> dict[str, Tensor]:
        vectors = zip(SIDES, self.embeddings, strict=True)
        number = np.int16 if max(map(len, self.units)) <= 1 << 15 else np.int32
        units = zip(SIDES, (each.astype(number) for each in self.units_by_word), strict=True)
        return {
            **{f"{side}_units": torch.from_numpy(each) for side, each in units},
            **{f"{side}_vectors": each.get_parameter("weight").half() for side, each in vectors},
            **self._lexicon_tables(),
        }

    def graphs(self) -> dict[str, GraphSpec]:
        def encode(inputs: Tensors) -> Tensors:
            contexts = self._contexts(inputs)
            memory = self.decoder.remember(contexts, inputs["lengths"], inputs["heads"])
            return {**memory, "contexts": contexts}

        def before_search(inputs: Tensors) -> Tensors:
            contexts, pairs = inputs["contexts"], {**inputs, "owners": inputs["lefts"] * 0}
            return {
                "translations": self._translations(contexts, inputs)[0],
                "swap_odds": self._swap_odds(contexts, inputs["heads"], pairs),
                "fertilities": self.fertility(contexts)[0, 1:].log_softmax(1),
            }

        def decode(inputs: Tensors) -> Tensors:
            words = inputs["previous_words"] * self.size**0.5
            return dict(self.decoder(inputs, {**inputs, "previous_words": words}))

        def predict(inputs: Tensors) -> Tensors:
            return {"scores": self.decoder.predict(inputs)}

        def spec(function: Any, sentences: int, prefixes: int) -> GraphSpec:
            def example(size: int) -> Arrays:
                arrays = self._example(size, 1 + size % sentences, 1 + size % prefixes)
                if function is encode:
                    return arrays
                return arrays | {k: v.numpy() for k, v in encode(as_tensors(arrays)).items()}

            return GraphSpec(function, example)

        return {
            "encode": spec(encode, 3, 1),
            "before_search": spec(before_search, 1, 1),
            "decode": spec(decode, 3, 4),
            "predict": spec(predict, 3, 1),
        }

    def _example(self, size: int, sentences: int, prefixes: int) -> Arrays:
        """Random inputs for the graphs, with `prefixes` for each sentence."""
        random = np.random.default_rng(size)
        width, steps, columns, rows = size + 1, 1 + size // 2, 2 * size + 3, sentences * prefixes

        def numbers(*shape: int) -> Any:
            return random.random(shape, np.float32) / shape[-1]

        heads = np.arange(size, dtype=np.int32) - 1
        return {
            "input_words": numbers(sentences, width, self.size),
            "tags": random.integers(2, size=(sentences, width)),
            "relations": random.integers(2, size=(sentences, width)),
            "heads": random.integers(width, size=(sentences, width)),
            "lengths": random.integers(1, width + 1, sentences),
            "vocabulary": numbers(sentences, columns, self.size),
            "priors": numbers(sentences, width, columns),
            "previous_words": numbers(rows, steps, self.size),
            "previous_links": numbers(rows, steps, width),
            "covered": random.random((rows, steps, width)) < 0.5,
            "last": random.integers(width + 1, size=(rows, steps)),
            "hidden": numbers(1, rows, self.size),
            "cell": numbers(1, rows, self.size),
            "states": numbers(sentences, steps, self.size),
            "links": numbers(sentences, steps, width),
            "is_known": numbers(steps, 1),
            **arrays_of(_core.word_pairs(heads)),
        }

    def _lexicon_tables(self) -> dict[str, Tensor]:
        columns = vars(self.lexicon) if self.lexicon else {}
        return {f"lexicon.{name}": torch.from_numpy(array) for name, array in columns.items()}

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        state = super().state_dict(*args, **kwargs)
        state.update({kwargs.get("prefix", "") + k: v for k, v in self._lexicon_tables().items()})
        return state

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        arrays = {k: v.cpu().numpy() for k, v in state_dict.items() if k.startswith("lexicon.")}
        weights = {k: v for k, v in state_dict.items() if k not in arrays}
        result = super().load_state_dict(weights, *args, **kwargs)
        self.lexicon = Lexicon.among(arrays)
        return result
