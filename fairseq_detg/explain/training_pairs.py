"""Finds a system's training pairs, which stay in the work folder unless a run copied them in."""

from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.errors import FileError
from fairseq_detg.explain.sentences import SENTENCES_FILE, TrainingSentences, kept_name
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies


def find_pairs(folder: SystemFolder, vocabularies: Vocabularies) -> TrainingSentences:
    if SENTENCES_FILE in folder.files:
        return TrainingSentences(folder / SENTENCES_FILE, vocabularies)
    identity = (folder.identities or {}).get(SENTENCES_FILE)
    if not (identity and (path := folder.find_in_work(kept_name(identity)))):
        cause = (
            "--examples needs the training pairs, and they are neither in this system nor in a "
            "work folder around it; use the system in the WORK/systems that it was trained in, or "
            "repeat `detg run` with include_examples=true"
        )
        raise FileError(folder.path, None, cause)
    file = StoredFile.of(path)
    if file.identity != identity:
        raise FileError(path, None, "it is damaged, or holds another system's training pairs")
    return TrainingSentences(file, vocabularies)
