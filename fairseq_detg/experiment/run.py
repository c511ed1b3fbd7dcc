"""The stages of `detg run`, in order."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from fairseq_detg.corpus.aligned import AlignedCorpus, build_corpus
from fairseq_detg.corpus.folder import DataFolder
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.tree import ROOT
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.decoder.system import System
from fairseq_detg.errors import FileError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.evaluation import evaluate, score_lines
from fairseq_detg.experiment.fairseq_data import write_empty_checkpoint, write_sets
from fairseq_detg.experiment.system_tuning import tune_system
from fairseq_detg.experiment.training import fit_schedule, train_scorer
from fairseq_detg.experiment.work_folder import WorkFolder, file_digests
from fairseq_detg.grammar.examples import build_edge_examples
from fairseq_detg.grammar.tables import build_grammar, describe_coverage
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.lm.ngrams import UNKNOWN, estimate, read_arpa
from fairseq_detg.parallel import available_cores

logger = logging.getLogger(__name__)


class Run:
    def __init__(self, config: RunConfig) -> None:
        """Checks all that is quick to check, so that a bad test set doesn't surface in an hour."""
        self.config, self.threads = config, config.threads or available_cores()
        self.files = DataFolder.scan(Path(config.data), config.source_lang, config.target_lang)
        self.dev = HeldOutSet.read_for_tuning(self.files.dev, config.target_lang)
        self.tests = [HeldOutSet.read(files, config.target_lang) for files in self.files.tests]
        self.arpa = Path(config.lm.arpa) if config.lm.arpa else self.files.arpa
        if self.arpa and not self.arpa.is_file():
            raise FileError(self.arpa, None, "there is no such file")
        self.work = WorkFolder(Path(config.work_dir))
        self.places = {kind: f"{kind}/{config.system.name}" for kind in ("systems", "outputs")}
        for place in ("data", *self.places.values()):
            self.work.check_free(place)

    def execute(self) -> Path:
        """Returns the system folder."""
        corpus = self._corpus()
        examples = self._examples(corpus)
        self.work.publish("data", [corpus, examples, self._sets()])
        parts = [self._rules(corpus), self._language_model(corpus)]
        untuned = self.config.untuned_system()
        tuned = self._tuned(replace(untuned, scorers=[]), corpus, parts, None)
        if untuned.scorers:
            # Search is slower with scorers, so their tuning starts from the weights without them.
            parts += [self._scorer(name, corpus, examples) for name in untuned.scorers]
            tuned = self._tuned(untuned, corpus, parts, tuned)
        system = self.work.publish(self.places["systems"], [tuned])
        outputs = self.work.publish(self.places["outputs"], [self._outputs(tuned)])
        for line in score_lines(outputs):
            logger.info("%s", line)
        logger.info("the system is in %s", system)
        return system

    def _corpus(self) -> Path:
        files, language, seed = self.files.train, self.config.target_lang, self.config.seed
        return self.work.stage(
            "corpus",
            [file_digests(files.all()), language, None if files.links else seed],
            lambda folder: build_corpus(files, language, seed, self.threads).save(folder),
        )

    def _examples(self, corpus: Path) -> Path:
        grammar = self.config.grammar
        return self.work.stage(
            "examples",
            [corpus, grammar.max_growth, grammar.max_phrase_words],
            lambda folder: build_edge_examples(AlignedCorpus.load(corpus), grammar, folder),
        )

    def _sets(self) -> Path:
        def build(folder: Path) -> None:
            write_sets([self.dev, *self.tests], folder)
            write_empty_checkpoint(folder)

        digests = [file_digests(files.all()) for files in (self.files.dev, *self.files.tests)]
        return self.work.stage("sets", [digests, self.config.target_lang], build)

    def _rules(self, corpus: Path) -> Path:
        name, config = self.config.system.grammar, self.config.grammar

        def build(folder: Path) -> None:
            loaded = AlignedCorpus.load(corpus)
            logger.info("%s", describe_coverage(name, loaded))
            build_grammar(name, loaded, config, folder)

        return self.work.stage("rules", [corpus, name, config], build)

    def _language_model(self, corpus: Path) -> Path:
        order, arpa = self.config.lm.order, self.arpa

        def build(folder: Path) -> None:
            text = AlignedCorpus.load(corpus).sentences("target")
            model = LanguageModel.compile(read_arpa(arpa) if arpa else estimate(text, order))
            model.save(folder / LM_FILE)
            if arpa:
                target = Vocabularies.load(corpus).target
                missed = target.counts[model.encode(target.words) == UNKNOWN].sum()
                logger.info(
                    "%s lacks %.1f%% of the words", arpa, 100 * missed / target.counts.sum()
                )

        return self.work.stage("lm", [file_digests([arpa])] if arpa else [corpus, order], build)

    def _scorer(self, name: str, corpus: Path, examples: Path) -> Path:
        arrays = AlignedCorpus.load(corpus).arrays
        if name == "detg":
            stages, config = [corpus, examples], self.config.detg
            count = int(np.count_nonzero(arrays["heads"] != ROOT))
            if not count:
                raise FileError(self.files.train.trees, None, "there are no edges to train DETG on")
        else:
            stages, config = [corpus], self.config.joint_lm
            config = {**config, "model": {**config["model"], "_name": name}}
            count = len(arrays["target"]) + len(arrays["target_offsets"])
        config = fit_schedule(config, count)

        def build(folder: Path) -> None:
            # Not WORK/data, which another run in this work folder may replace meanwhile.
            data = folder / "data"
            shutil.rmtree(data, ignore_errors=True)
            for stage in stages:
                shutil.copytree(stage, data, dirs_exist_ok=True)
            train_scorer(name, config, data, folder, self.threads)
            shutil.rmtree(data)

        return self.work.stage(name, [stages[-1], config], build)

    def _tuned(self, system: System, corpus: Path, parts: list[Path], start: Path | None) -> Path:
        config, seed = self.config.tuning, self.config.seed

        def build(folder: Path) -> None:
            files = [file for part in parts for file in part.glob("[!.]*")]
            for file in (corpus / Vocabularies.FILE, *files):
                link = folder / file.name
                link.unlink(missing_ok=True)
                link.symlink_to(Path("..", file.parent.name, file.name))
            system.save(folder)
            weights = System.load(start).weights if start else None
            tune_system(folder, self.dev, config, seed, self.threads, weights)

        dev = file_digests(self.files.dev.all())
        return self.work.stage("tuning", [parts, system, dev, config, seed], build)

    def _outputs(self, tuned: Path) -> Path:
        return self.work.stage(
            "outputs",
            [tuned, [file_digests(files.all()) for files in self.files.tests]],
            lambda folder: evaluate(tuned, self.tests, folder, self.threads),
        )
