# All that users bring, for the judge: as often clean or merely compressed as in need of restoring.
- type: one_of
  operations:
    - {type: sequence, probability: 0.4, operations: real}
    # Clean text is as sharp as an aliased photo, so the judge must see much of it.
    - type: sequence
      probability: 0.1
      operations: [screen, {type: downsample, filters: [box, box, box, lcd, bicubic]}]
    - type: sequence
      probability: 0.5
      operations:
        - type: one_of
          operations:
            # A soft original is not a blurred input.
            - {type: zoom, probability: 0.3, factor: [1, 2]}
            - {type: grey, probability: 0.05}
            - {type: screen, probability: 0.04}
            - {type: facade, probability: 0.06}
        - {type: downsample, probability: 0.2, filters: [box, lanczos]}
        - {type: downsample}
        - type: one_of
          operations:
            - {type: jpeg, probability: 0.18, quality: [35, 85]}
            - {type: jpeg, probability: 0.14, quality: [85, 100]}
            - {type: webp, probability: 0.1, quality: [60, 100]}
            - {type: noise, probability: 0.04, level: [0, 3]}
