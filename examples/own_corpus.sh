#!/usr/bin/env bash
# own_corpus.sh SOURCE TARGET WORK [source_lang=de target_lang=en parser=... KEY=VALUE ...]
set -euo pipefail
source=$1 target=$2 work=$3
shift 3

# Parses, aligns, holds out a dev set, trains and tunes. Run it again to go on after a stop.
detg run source="$source" target="$target" work_dir="$work" system=fast "$@"
system=$work/systems/fast

head -n 3 "$source" | detg translate "$system"
head -n 1 "$source" | detg explain "$system" --examples
head -n 3 "$source" | detg explain "$system" --output "$work/explained.html"

# A glossary needs no retraining. This one fixes the translation of the whole first line.
printf '%s\t%s\n' "$(head -n 1 "$source")" "Just as I say." > "$work/terms.tsv"
head -n 1 "$source" | detg translate "$system" --glossary "$work/terms.tsv"
