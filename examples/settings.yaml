system: dep2str
system.name: dep2str_mira
search:
  beam: 50
tuning:
  method: mira
