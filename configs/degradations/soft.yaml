# For recover, which would otherwise take a true result of a soft subject for a weak one.
- type: one_of
  operations:
    - {type: zoom, probability: 0.15, factor: [1.5, 6]}
    - {type: sequence, probability: 0.85, operations: mixed}
