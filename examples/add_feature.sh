#!/usr/bin/env bash
# add_feature.sh WORK [KEY=VALUE ...]
# In your own clone, make the two marked changes and run `make install`. This works on a copy.
set -euo pipefail
clone=$(cd "$(dirname "$0")/.." && pwd)
work=$1 copy=$1/source
shift
mkdir -p "$copy"
cp -r "$clone"/{csrc,fairseq_detg,fairseq_hook,setup.py,pyproject.toml,README.md,LICENSE} "$copy"

# 1. One new file.
cp "$clone/examples/long_rules.h" "$copy/csrc/features/"
# 2. Its registration.
awk '{ print }
     /#include "features\/language_model.h"/ { print "#include \"features/long_rules.h\"" }
     /kFeatures\[\] = \{/ { print "    {\"long_rules\", make<LongRules>}," }' \
    "$clone/csrc/features/registry.cc" > "$copy/csrc/features/registry.cc"

python -m pip install --quiet --no-deps --upgrade --target "$work/built" "$(cd "$copy" && pwd)"
rm -r "$work/built/fairseq"  # the hook, which would hide fairseq itself

features=edge_probabilities,phrase_probabilities,edge_counts,language_model,long_rules
PYTHONPATH=$work/built detg experiment custom data="${DATA:-$clone/fairseq_detg/sample}" \
    work_dir="$work" --row debt=system=debt \
    --row "long_rules=system=debt system.features=[$features]" "$@"
