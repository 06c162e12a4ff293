# Mostly bicubic. It has only filters that a network can tell from bicubic, and little of them:
# their high contrast gives them an outsize part of the gradient.
- type: one_of
  operations:
    - {type: zoom, probability: 0.35}
    - {type: facade, probability: 0.05}
    - {type: downsample, probability: 0.005, filters: nearest}
    - type: sequence
      probability: 0.04
      operations: [screen, {type: downsample, filters: [box, box, box, box, lcd, bicubic]}]
