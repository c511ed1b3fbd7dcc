"""Training losses."""

# First, because fairseq imports the plugin, which would find a module here half loaded.
import fairseq
