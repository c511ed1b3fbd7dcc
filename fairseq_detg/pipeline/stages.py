"""The stages that learn from the training corpus."""

import logging
import shutil
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from fairseq_detg.decoder.features import FEATURES
from fairseq_detg.decoder.language_model import LM_FILE, UNKNOWN, LanguageModel
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.errors import FileError
from fairseq_detg.explain.sentences import save_sentences
from fairseq_detg.pipeline.digests import CORPUS_CODE, file_digests
from fairseq_detg.pipeline.inputs import Inputs
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.pipeline.training import train_scorer
from fairseq_detg.pipeline.training_config import fit_training, on_gpus
from fairseq_detg.pipeline.work_folder import Stage, WorkFolder, link
from fairseq_detg.progress import tracked
from fairseq_detg.text.casing import Casing
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import read_column, read_lines
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.training.corpus.building import Selection, build_corpus, describe_pairs
from fairseq_detg.training.corpus.folder import DataFolder
from fairseq_detg.training.corpus.written import WRITTEN_FILE, load_written, save_written
from fairseq_detg.training.edge_examples import build_edge_examples
from fairseq_detg.training.negation.learning import learn_negation
from fairseq_detg.training.ngrams import estimate, read_arpa
from fairseq_detg.training.rules import build_grammar, describe_coverage
from fairseq_detg.training.spacing import learn_spacing
from fairseq_detg.training.unknown.learning import learn_unknown_words

logger = logging.getLogger(__name__)

_TRAINING_CODE = ("models", "criterions", "tasks", "plugin", "decoder/scorers")


class TrainingStages:
    def __init__(
        self, config: RunConfig, work: WorkFolder, files: DataFolder, inputs: Inputs
    ) -> None:
        self._config, self._work, self._files, self._inputs = config, work, files, inputs

    @property
    def corpus(self) -> Stage:
        """Without the raw text, so that a change of case or spacing in it retrains no model."""
        return self._corpus_with_text.without(WRITTEN_FILE)

    @cached_property
    def _corpus_with_text(self) -> Stage:
        config, files = self._config, self._inputs.train
        language, seed = config.target_lang, config.seed
        selection = Selection(
            config.max_pair_words, self._inputs.held_out, self._inputs.overlapping
        )

        def build(folder: Path) -> None:
            built = build_corpus(files, language, seed, config.cores, selection)
            logger.info("%s", describe_pairs(built))
            built.corpus.save(folder)
            lines = read_column(files.translations[0])
            save_written(built.corpus, built.source_texts, [lines[k] for k in built.kept], folder)

        inputs = [file_digests(files.all()), language, None if files.links else seed, selection]
        return self._work.stage("corpus", inputs, build, CORPUS_CODE)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """Cuts other target text as the training words are cut."""
        return Tokenizer.like(Vocabularies.load(self.corpus.folder).target)

    @cached_property
    def examples(self) -> Stage:
        grammar = self._config.grammar
        return self._work.stage(
            "examples",
            [self.corpus, grammar.max_growth, grammar.max_phrase_words],
            lambda folder: build_edge_examples(self._loaded(), grammar, folder),
        )

    def count_based(self) -> list[Stage]:
        trained = [name for name in self._config.system.features if FEATURES[name].files()]
        unknown = [self._unknown_words()] if self._config.system.split_unknown else []
        features = map(self._feature, trained)
        return [self._rules(), self._language_model(), self._negation(), *features, *unknown]

    def texts(self) -> Stage:
        """What only the output needs: casing, spacing, and sentences for explanations."""
        raw = self._inputs.train.translations[0]

        def build(folder: Path) -> None:
            case = self.tokenizer.case
            Casing.learn(chain(read_lines(raw), self._monolingual_lines()), case).save(folder)
            learn_spacing(load_written(self.corpus.folder), case).save(folder)
            save_sentences(self._loaded(), folder)

        inputs = [self._corpus_with_text, file_digests([raw, *self._files.monolingual])]
        return self._work.stage("casing", inputs, build)

    def scorer(self, name: str) -> Stage:
        scorer = SCORERS[name]
        stages = [self.corpus, *([self.examples] if scorer.reads_edge_examples else [])]
        if not (count := scorer.count_examples(self._loaded())):
            raise FileError(self._files.train.source, None, f"there is nothing to train {name} on")
        minutes = self._config.minutes / len(self._config.system.scorers)
        config = fit_training(self._config.training_of(name), count, self._config.gpus, minutes)

        def build(folder: Path) -> None:
            # Not WORK/data, which another run in this work folder may replace meanwhile.
            data = folder / ".data"
            data.mkdir(exist_ok=True)
            link(stages, data)
            curves = self._work.root / "tensorboard" / folder.stem
            # The GPUs are no part of the stage's key, so it resumes on any number of them.
            placed = on_gpus(config, self._config.gpus)
            train_scorer(name, placed, data, folder, self._config.cores, curves)
            shutil.rmtree(data)

        return self._work.stage(
            name, [*stages, config, SCORERS.source(name)], build, _TRAINING_CODE
        )

    def _feature(self, name: str) -> Stage:
        inputs = [self.corpus, FEATURES.source(name)]
        return self._work.stage(name, inputs, lambda f: FEATURES[name].train(self._loaded(), f))

    def _unknown_words(self) -> Stage:
        return self._work.stage(
            "unknown", [self.corpus], lambda f: learn_unknown_words(self._loaded()).save(f)
        )

    def _negation(self) -> Stage:
        languages = self._config.source_lang, self._config.target_lang
        return self._work.stage(
            "negation",
            [self.corpus, languages],
            lambda folder: learn_negation(self._loaded(), *languages).save(folder),
        )

    def _loaded(self) -> AlignedCorpus:
        return AlignedCorpus.load(self.corpus.folder)

    def _rules(self) -> Stage:
        name, config = self._config.system.grammar, self._config.grammar

        def build(folder: Path) -> None:
            corpus = self._loaded()
            logger.info("%s", describe_coverage(name, corpus))
            build_grammar(name, corpus, config, folder, self._config.memory_gb)
            corpus.vocabularies.save(folder)

        return self._work.stage("rules", [self.corpus, name, config], build)

    def _language_model(self) -> Stage:
        order, arpa = self._config.lm.order, self._files.arpa

        def build(folder: Path) -> None:
            more = map(self.tokenizer, tracked(self._monolingual_lines(), "reading text"))
            text = chain(self._loaded().sentences("target"), more)
            target = Vocabularies.load(self.corpus.folder).target
            ngrams = read_arpa(arpa) if arpa else estimate(text, order, target.words)
            model = LanguageModel.compile(ngrams)
            model.save(folder / LM_FILE)
            if arpa:
                missed = target.counts[model.encode(target.words) == UNKNOWN].sum()
                logger.info(
                    "%s lacks %.1f%% of the words", arpa, 100 * missed / target.counts.sum()
                )

        estimated = [self.corpus, order, file_digests(self._files.monolingual)]
        return self._work.stage("lm", [file_digests([arpa])] if arpa else estimated, build)

    def _monolingual_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(read_lines, self._files.monolingual))
