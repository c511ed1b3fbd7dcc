"""Takes the tags out of a set of plain text, since `detg translate` hides them from the rules."""

from dataclasses import replace
from pathlib import Path

from fairseq_detg.pipeline.digests import file_digests
from fairseq_detg.pipeline.input_checks import TextSet
from fairseq_detg.pipeline.work_folder import WorkFolder
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.markup_removal import without_tags
from fairseq_detg.text.scripts import clean


def untagged(given: TextSet, work: WorkFolder) -> TextSet:
    """A set with supplied trees or words stays as it is."""
    if given.lines is None or given.files.tokenized:
        return given

    def untag(path: Path) -> Path:
        if all(without_tags(line) == line for line in read_lines(path)):
            return path

        def build(folder: Path) -> None:
            write_lines(folder / "text", map(without_tags, read_lines(path)))

        return work.stage("untagged", [file_digests([path])], build, ("text",)).folder / "text"

    files = replace(given.files, translations=list(map(untag, given.files.translations)))
    return replace(given, files=files, lines=[clean(without_tags(line)) for line in given.lines])
