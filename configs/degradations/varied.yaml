# For a release, whose run on a GPU sees each photo many hundred times.
- type: one_of
  operations:
    - {type: warp, probability: 0.25}
    - {type: facade, probability: 0.02}
    - {type: sequence, probability: 0.73, operations: mixed}
