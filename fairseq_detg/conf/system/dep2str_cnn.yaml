defaults:
  - dep2str
  - _self_
name: dep2str_cnn
scorers: [generic_cnn]
