#!/usr/bin/env bash
# fairseq_by_hand.sh WORK [KEY=VALUE ...]
set -euo pipefail
work=$1 data=${DATA:-$(dirname "$0")/../fairseq_detg/sample}
shift

# Any preset leaves what fairseq reads in WORK/data.
detg run data="$data" work_dir="$work" system=debt "$@"
fairseq-train "$work/data" --task joint_lm --arch nnjm --criterion joint_nll --size 32 \
    --optimizer fused_adam --lr 0.01 --max-tokens 256 --max-epoch 2 --num-workers 0 \
    --no-epoch-checkpoints --save-dir "$work/checkpoints"

# A copy of the system takes the checkpoint, and its weights are tuned again.
system=$work/systems/by_hand
mkdir -p "$system"
cp "$work"/systems/debt/* "$system"
cp "$work/checkpoints/checkpoint_best.pt" "$system/nnjm.pt"
detg tune "$system" "$work/data/dev.conllu" "$work/data/dev.ref" --scorers nnjm

fairseq-generate "$work/data" --task joint_lm --path "$system/nnjm.pt" --gen-subset dev
