"""The stages of `detg run`, in order."""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.corpus.building import Selection, build_corpus, describe_pairs
from fairseq_detg.corpus.casing import Casing
from fairseq_detg.corpus.sentences import save_sentences
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.text import read_lines
from fairseq_detg.corpus.tokenizer import Tokenizer
from fairseq_detg.corpus.tree import ROOT
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.errors import FileError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.digests import file_digests
from fairseq_detg.experiment.evaluation import evaluate, score_lines
from fairseq_detg.experiment.fairseq_data import write_empty_checkpoint, write_sets
from fairseq_detg.experiment.inputs import InputStages, choose_parser, find_files
from fairseq_detg.experiment.publishing import check_free, publish
from fairseq_detg.experiment.system_tuning import tune_system
from fairseq_detg.experiment.training import fit_schedule, train_scorer
from fairseq_detg.experiment.work_folder import Stage, WorkFolder
from fairseq_detg.grammar.examples import build_edge_examples
from fairseq_detg.grammar.order import build_order_model
from fairseq_detg.grammar.tables import build_grammar, describe_coverage
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.lm.ngrams import UNKNOWN, estimate, read_arpa
from fairseq_detg.parallel import available_cores
from fairseq_detg.progress import tracked

logger = logging.getLogger(__name__)

_TRAINING_CODE = ("models", "criterions", "tasks", "plugin")


class Run:
    def __init__(self, config: RunConfig) -> None:
        """Reads dev and the test sets first, so that a bad one doesn't surface in an hour."""
        self.config, self.threads = config, config.threads or available_cores()
        self.files = find_files(config)
        self.parser = choose_parser(config, self.files)
        self.work = WorkFolder(Path(config.work_dir))
        self.places = {
            kind: self.work.root / kind / config.system.name for kind in ("systems", "outputs")
        }
        self.places["data"] = self.work.root / "data"
        for place in self.places.values():
            check_free(place)

        self.inputs = InputStages(config, self.work, self.parser).prepare(self.files)
        self.dev = HeldOutSet.read_for_tuning(self.inputs.dev, config.target_lang)
        self.tests = [HeldOutSet.read(files, config.target_lang) for files in self.inputs.tests]

    def execute(self) -> Path:
        """Returns the system folder."""
        corpus = self._corpus()
        self._check_tags(corpus)
        examples = self._examples(corpus)
        self._publish(data=[corpus, examples, self._sets()])
        parts = [self._rules(corpus), self._language_model(corpus)]
        untuned = self.config.untuned_system()
        if "word_order" in untuned.features:
            parts.append(self._order_model(corpus))
        tuned = self._tuned(replace(untuned, scorers=[]), parts, None)
        if untuned.scorers:
            # Search is slower with scorers, so their tuning starts from the weights without them.
            parts += [self._scorer(name, corpus, examples) for name in untuned.scorers]
            tuned = self._tuned(untuned, parts, tuned)
        system = self._system(tuned, [*parts, self._texts(corpus)])
        self._publish(systems=[system], outputs=[self._outputs(system)])
        for line in score_lines(self.places["outputs"]):
            logger.info("%s", line)
        logger.info("the system is in %s", self.places["systems"])
        return self.places["systems"]

    def _publish(self, **stages: Sequence[Stage]) -> None:
        with self.work.locked("publish"):
            for kind, parts in stages.items():
                publish(self.places[kind], parts)

    def _corpus(self) -> Stage:
        files, language, seed = self.inputs.train, self.config.target_lang, self.config.seed
        selection = Selection(self.config.max_pair_words, self.inputs.held_out)

        def build(folder: Path) -> None:
            built = build_corpus(files, language, seed, self.threads, selection)
            logger.info("%s", describe_pairs(built))
            built.corpus.save(folder)

        inputs = [file_digests(files.all()), language, None if files.links else seed, selection]
        return self.work.stage("corpus", inputs, build, ("corpus",))

    def _check_tags(self, corpus: Stage) -> None:
        vocabularies = Vocabularies.load(corpus.folder)
        given = {files.name: files for files in filter(None, (self.files.dev, *self.files.tests))}
        for held_out in (self.dev, *self.tests):
            if self.config.check_tags and held_out.name in given:
                TagCheck(vocabularies).add(held_out.trees, given[held_out.name].source)

    def _examples(self, corpus: Stage) -> Stage:
        grammar = self.config.grammar
        return self.work.stage(
            "examples",
            [corpus, grammar.max_growth, grammar.max_phrase_words],
            lambda folder: build_edge_examples(AlignedCorpus.load(corpus.folder), grammar, folder),
        )

    def _sets(self) -> Stage:
        def build(folder: Path) -> None:
            write_sets([self.dev, *self.tests], folder)
            write_empty_checkpoint(folder)

        return self.work.stage("sets", [self.dev, *self.tests], build)

    def _rules(self, corpus: Stage) -> Stage:
        name, config = self.config.system.grammar, self.config.grammar

        def build(folder: Path) -> None:
            loaded = AlignedCorpus.load(corpus.folder)
            logger.info("%s", describe_coverage(name, loaded))
            build_grammar(name, loaded, config, folder)
            loaded.vocabularies.save(folder)

        return self.work.stage("rules", [corpus, name, config], build)

    def _order_model(self, corpus: Stage) -> Stage:
        return self.work.stage(
            "order",
            [corpus],
            lambda folder: build_order_model(AlignedCorpus.load(corpus.folder), folder),
        )

    def _language_model(self, corpus: Stage) -> Stage:
        order, arpa, language = self.config.lm.order, self.files.arpa, self.config.target_lang

        def build(folder: Path) -> None:
            more = map(Tokenizer(language), tracked(self._monolingual_lines(), "reading text"))
            text = chain(AlignedCorpus.load(corpus.folder).sentences("target"), more)
            model = LanguageModel.compile(read_arpa(arpa) if arpa else estimate(text, order))
            model.save(folder / LM_FILE)
            if arpa:
                target = Vocabularies.load(corpus.folder).target
                missed = target.counts[model.encode(target.words) == UNKNOWN].sum()
                logger.info(
                    "%s lacks %.1f%% of the words", arpa, 100 * missed / target.counts.sum()
                )

        estimated = [corpus, order, file_digests(self.files.monolingual), language]
        return self.work.stage("lm", [file_digests([arpa])] if arpa else estimated, build)

    def _monolingual_lines(self) -> Iterator[str]:
        return chain.from_iterable(map(read_lines, self.files.monolingual))

    def _texts(self, corpus: Stage) -> Stage:
        """What only the output needs: casing, and sentences for explanations."""
        raw = self.inputs.train.translations[0]

        def build(folder: Path) -> None:
            Casing.learn(chain(read_lines(raw), self._monolingual_lines())).save(folder)
            save_sentences(AlignedCorpus.load(corpus.folder), folder)

        inputs = [corpus, file_digests([raw, *self.files.monolingual])]
        return self.work.stage("casing", inputs, build, ("corpus",))

    def _scorer(self, name: str, corpus: Stage, examples: Stage) -> Stage:
        arrays = AlignedCorpus.load(corpus.folder).arrays
        if name == "detg":
            stages, config = [corpus, examples], self.config.detg
            count = int(np.count_nonzero(arrays["heads"] != ROOT))
            if not count:
                cause = "there are no edges to train DETG on"
                raise FileError(self.files.train.source, None, cause)
        else:
            stages, config = (
                [corpus],
                self.config.bilstm if name == "bilstm" else self.config.joint_lm,
            )
            config = {**config, "model": {**config["model"], "_name": name}}
            count = len(arrays["target"]) + len(arrays["target_offsets"])
        config = fit_schedule(config, count)

        def build(folder: Path) -> None:
            # Not WORK/data, which another run in this work folder may replace meanwhile.
            data = folder / ".data"
            data.mkdir(exist_ok=True)
            _link(stages, data)
            train_scorer(name, config, data, folder, self.threads)
            shutil.rmtree(data)

        return self.work.stage(name, [*stages, config], build, _TRAINING_CODE)

    def _tuned(self, system: System, parts: list[Stage], start: Stage | None) -> Stage:
        config, seed = self.config.tuning, self.config.seed

        def build(folder: Path) -> None:
            links = _link(parts, folder)
            system.save(folder)
            weights = System.load(start.folder).weights if start else None
            tune_system(folder, self.dev, config, seed, self.threads, weights)
            for link in links:
                link.unlink()

        return self.work.stage("tuning", [*parts, start, system, self.dev, config, seed], build)

    def _system(self, tuned: Stage, parts: list[Stage]) -> Stage:
        parser = str(self.parser.name) if self.parser else ""

        def build(folder: Path) -> None:
            _link(parts, folder)
            replace(System.load(tuned.folder), parser=parser, cased=True).save(folder)

        return self.work.stage("system", [tuned, *parts, parser], build)

    def _outputs(self, system: Stage) -> Stage:
        return self.work.stage(
            "outputs",
            [system, *self.tests],
            lambda folder: evaluate(system.folder, self.tests, folder, self.threads),
        )


def _link(stages: Sequence[Stage], folder: Path) -> list[Path]:
    """Makes the stages' files appear in a folder."""
    links = []
    for stage in stages:
        for name in stage.contents:
            links.append(folder / name)
            links[-1].unlink(missing_ok=True)
            links[-1].symlink_to(os.path.relpath(stage.folder / name, folder))
    return links
