defaults:
  - dep2str
  - _self_
name: dep2str_nnjm
scorers: [nnjm]
