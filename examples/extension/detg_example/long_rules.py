"""A feature that counts the rules which write more than three words."""

from numpy.typing import ArrayLike

from fairseq_detg.decoder.features import RuleBatch, RuleFeature


class LongRules(RuleFeature):
    initial_weights = {"long_rules": 0.0}

    def score(self, rules: RuleBatch) -> ArrayLike:
        return rules.word_counts > 3
