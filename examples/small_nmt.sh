#!/usr/bin/env bash
# small_nmt.sh DATA FOLDER [OPTION OF fairseq-train ...]
# Trains a Transformer that suits a CPU on DATA/train.zh and train.en, with dev to validate on.
set -euo pipefail
data=$1 folder=$2
shift 2
mkdir -p "$folder"

for lang in zh en; do
    python - "$data" "$folder" "$lang" <<'END'
import sys
from pathlib import Path

import sentencepiece as spm

from fairseq_detg.text.lines import read_lines
from fairseq_detg.text.lines import write_lines

data, folder, lang = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
text = {name: list(read_lines(data / f"{name}.{lang}")) for name in ("train", "dev")}
spm.SentencePieceTrainer.train(
    sentence_iterator=iter(text["train"]), model_prefix=folder / lang, vocab_size=4000,
    hard_vocab_limit=False, minloglevel=2,
)
model = spm.SentencePieceProcessor(f"{folder / lang}.model")
for name, lines in text.items():
    write_lines(folder / f"{name}.{lang}", map(" ".join, model.encode(lines, out_type=str)))
END
done

fairseq-preprocess -s zh -t en --trainpref "$folder/train" --validpref "$folder/dev" \
    --destdir "$folder"
fairseq-train "$folder" --arch transformer --share-decoder-input-output-embed \
    --encoder-layers 2 --encoder-embed-dim 192 --encoder-ffn-embed-dim 384 \
    --decoder-layers 2 --decoder-embed-dim 192 --decoder-ffn-embed-dim 384 \
    --encoder-attention-heads 4 --decoder-attention-heads 4 \
    --encoder-normalize-before --decoder-normalize-before --dropout 0.2 \
    --optimizer adam --adam-betas '(0.9, 0.98)' --lr 0.003 --lr-scheduler polynomial_decay \
    --warmup-updates 300 --total-num-update 3600 --max-update 3600 --max-tokens 1500 \
    --num-workers 0 --no-epoch-checkpoints --save-dir "$folder" "$@"

echo "Add these to detg run:"
printf '%q ' rescoring.checkpoint="$folder/checkpoint_best.pt" \
    rescoring.source_spm="$folder/zh.model" rescoring.target_spm="$folder/en.model" \
    rescoring.source_dict="$folder/dict.zh.txt" rescoring.target_dict="$folder/dict.en.txt"
echo
