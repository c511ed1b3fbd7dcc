"""Trains every stage on the embedded sample, and translates sentences that it has not seen."""

from collections.abc import Iterator
from pathlib import Path

import fairseq_detg
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines

SAMPLE = Path(fairseq_detg.__file__).parent / "sample"


def run_demo(work: Path) -> Iterator[str]:
    outputs = Run(load_config([f"data={SAMPLE}", f"work_dir={work}"])).execute().outputs
    rows = zip(
        read_trees(SAMPLE / "test.zh.conllu"),
        read_lines(outputs.folder / "test.txt"),
        read_lines(SAMPLE / "test.en"),
        strict=True,
    )
    for tree, output, reference in rows:
        yield f"\nsource     {tree.text}\noutput     {output}\nreference  {reference}"
    yield "\nThe sample is 1,000 model-written pairs. It shows the flow, not the quality."
