"""sacreBLEU's metrics as this project sets them up."""

from collections.abc import Sequence

import numpy as np
from sacrebleu import BLEU, CHRF
from sacrebleu.metrics.bleu import BLEUScore

from fairseq_detg.storage import Array
from fairseq_detg.text.languages import Language

Lines = Sequence[str]

# The tokenisers for scripts without spaces. sacreBLEU's "zh" leaves a run of kana in one piece, and
# its other tokenisers for these languages need a download.
_TOKENIZERS = {
    **dict.fromkeys(("Hans", "Hant", "Hani"), "zh"),
    **dict.fromkeys(
        ("Jpan", "Hrkt", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"), "char"
    ),
}


def bleu_metric(language: str, lowercase: bool = True, sentences: bool = False) -> BLEU:
    tokenize = _TOKENIZERS.get(Language.of(language).script or "", "13a")
    return BLEU(lowercase, force=True, tokenize=tokenize, effective_order=sentences)


def chrf_metric() -> CHRF:
    return CHRF(lowercase=True)


def sentence_statistics(lines: Lines, references: Sequence[Lines], language: str) -> Array:
    """A row for each line, in the layout that `training.metrics.bleu.Bleu` scores."""
    scores = sentence_scores(lines, references, language)
    return np.array([[*each.counts, *each.totals, each.ref_len] for each in scores], float)


def sentence_scores(lines: Lines, references: Sequence[Lines], language: str) -> list[BLEUScore]:
    metric = bleu_metric(language, sentences=True)
    rows = zip(lines, *references, strict=True)
    return [metric.sentence_score(line, several) for line, *several in rows]
