#!/usr/bin/env bash
# overrides.sh WORK [KEY=VALUE ...]
set -euo pipefail
here=$(dirname "$0")
common=(data="${DATA:-$here/../fairseq_detg/sample}" work_dir="$1" "${@:2}")

# Give a variant its own name, or it replaces the preset's system.
detg run "${common[@]}" system=debt system.name=debt_3gram lm.order=3

# Settings from a file. Those on the command line win.
detg run --config "$here/settings.yaml" "${common[@]}" search.beam=30

# Each variant of a sweep gets a name of its own, and all share their common stages.
detg run --multirun "${common[@]}" system=fast search.pop_limit=100,400
ls "$1/systems"
