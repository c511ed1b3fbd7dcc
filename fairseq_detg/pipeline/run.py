"""`detg run`: the order of the stages, from the user's files to a tuned and tested system."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_detg.decoder.features import FEATURES
from fairseq_detg.decoder.system import SYSTEM_FILE, System
from fairseq_detg.decoder.system_folder import SYSTEMS, SystemFolder
from fairseq_detg.decoder.system_parser import remember_parser
from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.explain.sentences import SENTENCES_FILE, kept_name
from fairseq_detg.pipeline.digests import file_digests
from fairseq_detg.pipeline.evaluation import evaluate, score_lines
from fairseq_detg.pipeline.fairseq_data import write_empty_checkpoint, write_sets
from fairseq_detg.pipeline.inputs import InputStages
from fairseq_detg.pipeline.publishing import add_file, check_free, check_not_published, publish
from fairseq_detg.pipeline.record import describe_run, input_files, write_record
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.pipeline.sources import choose_parser, find_files
from fairseq_detg.pipeline.stages import TrainingStages
from fairseq_detg.pipeline.work_folder import Stage, WorkFolder, link
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.training.calibration import calibrated
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.metrics import METRICS
from fairseq_detg.training.tuning.system import tune_rescoring, tune_system

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    system: Stage
    outputs: Stage
    record: Stage


class Run:
    def __init__(self, config: RunConfig) -> None:
        """Reads dev and the test sets first, so that a bad one doesn't surface in an hour."""
        self.config, self.files = config, find_files(config)
        self.parser = choose_parser(config, self.files)
        self.work = WorkFolder(Path(config.work_dir))
        self.places = {
            kind: self.work.root / kind / config.system.name for kind in (SYSTEMS, "outputs")
        }
        self.places["data"] = self.work.root / "data"
        for place in self.places.values():
            check_free(place)
            check_not_published(place, input_files(config, self.files))

        inputs = InputStages(config, self.work, self.parser).prepare(self.files)
        self.dev = HeldOutSet.read_for_tuning(inputs.dev)
        self.tests = [HeldOutSet.read(files) for files in inputs.tests]
        self._parser_stage = inputs.parser
        self.stages = TrainingStages(config, self.work, self.files, inputs)

    def execute(self) -> Result:
        result = self.build()
        self._publish_system(result.system)
        publish(self.places["outputs"], [result.outputs, result.record])
        for line in score_lines(self.places["outputs"]):
            logger.info("%s", line)
        logger.info("the system is in %s", self.places[SYSTEMS])
        return result

    def build(self) -> Result:
        """Leaves the system and its outputs among the stages."""
        nmt = self._nmt_stage() if self.config.rescoring.checkpoint else None
        self.dev = self.dev.tokenized(self.stages.tokenizer)
        if self.config.check_tags:
            self._check_tags()
        publish(self.places["data"], [self.stages.corpus, self.stages.examples, self._sets()])
        parts, untuned = self.stages.count_based(), self.config.untuned_system()
        tuned = self._tuned(replace(untuned, scorers=[]), parts, None)
        if untuned.scorers:
            # Search is slower with scorers, so their tuning starts from the weights without them.
            parts += map(self.stages.scorer, untuned.scorers)
            tuned = self._tuned(untuned, parts, tuned)
        system = self._system(
            tuned, [*parts, self.stages.texts(), *filter(None, [self._parser_stage])], nmt
        )
        outputs = self.work.stage(
            "outputs",
            [system, *self.tests],
            lambda folder: evaluate(system.folder, self.tests, folder, self.config.cores),
        )
        record = describe_run(self.config, self.files)
        return Result(
            system, outputs, self.work.stage("record", [record], lambda f: write_record(record, f))
        )

    def _publish_system(self, system: Stage) -> None:
        """The training pairs stay in the work folder, where explanations find them."""
        pairs = system.folder / SENTENCES_FILE
        add_file(pairs, self.work.root / kept_name(StoredFile.of(pairs).identity))
        published = system if self.config.include_examples else system.without(SENTENCES_FILE)
        publish(self.places[SYSTEMS], [published])

    def _check_tags(self) -> None:
        vocabularies = Vocabularies.load(self.stages.corpus.folder)
        given = {files.name: files for files in filter(None, (self.files.dev, *self.files.tests))}
        for held_out in (self.dev, *self.tests):
            if held_out.name in given:
                TagCheck(vocabularies).add(held_out.trees, given[held_out.name].source)

    def _sets(self) -> Stage:
        def build(folder: Path) -> None:
            tests = [each.tokenized(self.stages.tokenizer) for each in self.tests]
            write_sets([self.dev, *tests], folder)
            write_empty_checkpoint(folder)

        return self.work.stage("sets", [self.stages.corpus, self.dev, *self.tests], build)

    def _nmt_stage(self) -> Stage:
        from fairseq_detg.models.nmt import import_nmt  # imports fairseq

        files = self.config.rescoring.files()
        inputs = [file_digests(files.values())]
        return self.work.stage("nmt", inputs, lambda folder: import_nmt(files, folder))

    def _dev_file(self) -> Path:
        """Where the user can look at dev's references, line by line."""
        files = self.files.dev
        if not files:  # they were held out from the training pairs
            return self.places["data"] / f"{self.dev.name}.ref"
        return files.source if files.form == "table" else files.translations[0]

    def _tuned(self, system: System, parts: list[Stage], start: Stage | None) -> Stage:
        config = self.config

        def build(folder: Path) -> None:
            links = link(parts, folder)
            weights = System.load(start.folder).weights if start else None
            untuned = SystemFolder.assemble(folder, system)
            tuned, history = tune_system(
                untuned, self.dev, self._dev_file(), config.tuning, config.cores, weights
            )
            tuned.save(folder)
            history.save(folder)
            for each in links:
                each.unlink()

        code = [FEATURES.source(name) for name in system.features]
        code.append(METRICS.source(config.tuning.metric))
        return self.work.stage(
            "tuning", [*parts, start, system, self.dev, config.tuning, code], build
        )

    def _system(self, tuned: Stage, parts: list[Stage], nmt: Stage | None) -> Stage:
        config = self.config
        parser = remember_parser(self.parser.name, self.work.root) if self.parser else ""

        def build(folder: Path) -> None:
            link([tuned.without(SYSTEM_FILE), *parts, *filter(None, [nmt])], folder)
            system = replace(System.load(tuned.folder), parser=parser, cased=True)
            if nmt:
                system = replace(system, rescored=config.rescoring.nbest)
                untuned = SystemFolder.assemble(folder, system)
                system = tune_rescoring(untuned, self.dev, config.tuning, config.cores)
            opened = SystemFolder.assemble(folder, system)
            calibrated(opened, self.dev, config.cores).save(folder)

        rescoring = [nmt, config.rescoring.nbest] if nmt else []
        return self.work.stage("system", [tuned, *parts, parser, self.dev, *rescoring], build)
