"""The commonest negators of some languages. One side's are enough to find the other's."""

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.languages import Language
from fairseq_detg.text.marks import straighten, unescape
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

_NEGATORS = {
    "af": "nie nooit geen",
    "ar": "لا لم لن ليس",
    "bg": "не няма без",
    "bn": "না নয় নেই",
    "ca": "no mai sense",
    "da": "ikke aldrig ingen uden",
    "de": "nicht kein keine keinen keinem keiner nie niemals nichts niemand ohne nein",
    "el": "δεν δε μην μη όχι χωρίς",
    "en": "not n't 't never no nothing nobody none nowhere neither nor without cannot",
    "eo": "ne neniam sen",
    "es": "no nunca nada nadie sin",
    "et": "ei pole mitte",
    "eu": "ez gabe",
    "fi": "ei en et emme eivät älä",
    "fr": "ne n' pas jamais rien aucun aucune sans non",
    "he": "לא אין בלי",
    "hi": "नहीं न मत बिना",
    "hr": "ne nije bez",
    "hu": "nem ne nincs sem nélkül",
    "id": "tidak tak nggak enggak gak bukan jangan belum tanpa",
    "is": "ekki aldrei án",
    "it": "non no mai senza",
    "ja": "ない ません",
    "ko": "안 못 않다 없다",
    "ms": "tidak tak bukan jangan belum tanpa",
    "nb": "ikke aldri ingen uten",
    "nl": "niet geen nooit niets niemand zonder nee",
    "pl": "nie bez",
    "pt": "não nunca nada ninguém sem",
    "ro": "nu fără",
    "ru": "не нет без",
    "sr": "ne nije bez не није без",
    "sv": "inte aldrig ingen utan",
    "th": "ไม่ อย่า",
    "tl": "hindi wala huwag",
    "tr": "değil yok",
    "uk": "не ні немає без",
    "ur": "نہیں نہ مت",
    "vi": "không chưa đừng chẳng",
    "zh": "不 没 没有 沒 沒有 别 別 未 无 無 勿",
}
_NEGATING_RELATIONS = ("neg", "advmod:neg")


def _listed(language: str) -> set[str]:
    return set(_NEGATORS.get(Language.of(language).code, "").split())


def unseen_negators(vocabulary: Vocabulary, language: str, target_lang: str) -> list[str]:
    """Those that the corpus lacks, unless a copy of them negates in the target language too."""
    words = _listed(language) - _listed(target_lang)
    return sorted(
        word for word in words if word.isalpha() and vocabulary.nearest_id(word) == UNKNOWN
    )


def listed_negators(vocabulary: Vocabulary, language: str) -> Array:
    """A flag for each word."""
    listed = _listed(language)
    return np.array(
        [straighten(unescape(word)).lower() in listed for word in vocabulary.words], bool
    )


def parsed_negators(corpus: AlignedCorpus) -> Array:
    """A flag for each source word: whether the parser mostly takes it for a negator."""
    known = corpus.vocabularies
    negates = np.isin(corpus.relations, known.relations.encode(_NEGATING_RELATIONS))
    counts = np.bincount(corpus.words[negates], minlength=len(known.words))
    return (counts > 1) & (2 * counts > known.words.counts)
