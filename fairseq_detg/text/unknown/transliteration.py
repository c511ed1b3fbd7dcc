"""Writes a word in the target's script, character by character."""

from anyascii import anyascii

from fairseq_detg.text.unknown.model import UnknownWordModel
from fairseq_detg.text.unknown.spelling import contexts, script_of
from fairseq_detg.text.unknown.votes import winner


def transliterate(word: str, model: UnknownWordModel) -> str:
    """The result is empty if the word has a letter that the target's script cannot stand for."""
    written = []
    for character, features in zip(word, contexts(word), strict=True):
        script = script_of(character)
        if script not in model.foreign_scripts and (script or character.isascii()):
            written.append(character)
        elif (sound := winner(model.sounds.cast_by(features))) is not None:
            written.append(sound.capitalize() if character.isupper() else sound)
        elif model.writes_latin:
            romanised = anyascii(character)
            written.append(romanised if character.isupper() else romanised.lower())
        elif script:
            return ""
    text = "".join(written)
    if not any(map(str.isalpha, text)):  # in a longer name, these characters may be silent
        text = anyascii(word).lower() if model.writes_latin else ""
    return text if word.islower() else text[:1].title() + text[1:]
