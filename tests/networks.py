"""Decoders whose scorers are models in memory."""

from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.tree_decoder import TreeDecoder


def decoder_with(folder, *networks):
    by_name = {network.header.scorer: network for network in networks}
    return TreeDecoder(SystemFolder.open(folder).with_networks(by_name))
