"""The stages of `detg run`, in order."""

import logging
import shutil
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.corpus.aligned import AlignedCorpus, build_corpus
from fairseq_detg.corpus.folder import DataFolder
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.tree import ROOT
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.decoder.system import System
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.evaluation import evaluate, score_lines
from fairseq_detg.experiment.fairseq_data import write_empty_checkpoint, write_sets
from fairseq_detg.experiment.system_tuning import tune_system
from fairseq_detg.experiment.training import fit_schedule, train_scorer
from fairseq_detg.experiment.work_folder import WorkFolder, file_digests
from fairseq_detg.grammar.edges import build_edge_grammar, describe_edges
from fairseq_detg.grammar.examples import build_edge_examples
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.lm.ngrams import estimate, read_arpa
from fairseq_detg.parallel import available_cores

logger = logging.getLogger(__name__)


class Run:
    def __init__(self, config: RunConfig) -> None:
        """Checks all that is quick to check, so that a bad test set doesn't surface in an hour."""
        self.config, self.threads = config, config.threads or available_cores()
        if not set(config.system.scorers) <= {"detg"}:
            raise DetgError("system.scorers may hold only detg")
        for name in config.system.features:
            if name not in _core.feature_names():
                raise DetgError(f"there is no feature named {name!r}")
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
        parts += [self._scorer(name, corpus, examples) for name in self.config.system.scorers]
        tuned = self._tuned(corpus, parts)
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
        def build(folder: Path) -> None:
            loaded = AlignedCorpus.load(corpus)
            logger.info("%s", describe_edges(loaded))
            build_edge_grammar(loaded, self.config.grammar, folder)

        return self.work.stage("rules", [corpus, self.config.grammar], build)

    def _language_model(self, corpus: Path) -> Path:
        order, arpa = self.config.lm.order, self.arpa

        def build(folder: Path) -> None:
            text = AlignedCorpus.load(corpus).sentences("target")
            model = LanguageModel.compile(read_arpa(arpa) if arpa else estimate(text, order))
            model.save(folder / LM_FILE)

        return self.work.stage("lm", [file_digests([arpa])] if arpa else [corpus, order], build)

    def _scorer(self, name: str, corpus: Path, examples: Path) -> Path:
        edges = int(np.count_nonzero(AlignedCorpus.load(corpus).arrays["heads"] != ROOT))
        if not edges:
            raise FileError(self.files.train.trees, None, "there are no edges to train DETG on")
        config = fit_schedule(getattr(self.config, name), edges)

        def build(folder: Path) -> None:
            # Not WORK/data, which another run in this work folder may replace meanwhile.
            data = folder / "data"
            shutil.rmtree(data, ignore_errors=True)
            for stage in (corpus, examples):
                shutil.copytree(stage, data, dirs_exist_ok=True)
            train_scorer(name, config, data, folder, self.threads)
            shutil.rmtree(data)

        return self.work.stage(name, [examples, config], build)

    def _tuned(self, corpus: Path, parts: list[Path]) -> Path:
        config, preset = self.config, self.config.system
        system = System(
            config.source_lang, config.target_lang, preset.features, preset.scorers, config.search
        )

        def build(folder: Path) -> None:
            files = [file for part in parts for file in part.glob("[!.]*")]
            for file in (corpus / Vocabularies.FILE, *files):
                link = folder / file.name
                link.unlink(missing_ok=True)
                link.symlink_to(Path("..", file.parent.name, file.name))
            system.save(folder)
            tune_system(folder, self.dev, config.tuning, config.seed, self.threads)

        dev = file_digests(self.files.dev.all())
        return self.work.stage("tuning", [parts, system, dev, config.tuning, config.seed], build)

    def _outputs(self, tuned: Path) -> Path:
        return self.work.stage(
            "outputs",
            [tuned, [file_digests(files.all()) for files in self.files.tests]],
            lambda folder: evaluate(tuned, self.tests, folder, self.threads),
        )
