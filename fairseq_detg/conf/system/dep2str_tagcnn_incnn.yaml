defaults:
  - dep2str
  - _self_
name: dep2str_tagcnn_incnn
scorers: [tagcnn, incnn]
