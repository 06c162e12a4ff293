# Real photos: a lens and a sensor, at times an earlier copy at another size, then the last save.
- type: one_of
  operations:
    - {type: zoom, probability: 0.15, factor: [0.7, 1.3]}
    - {type: grey, probability: 0.05}
    - {type: screen, probability: 0.03}
    - {type: facade, probability: 0.01}
- type: one_of
  operations:
    # Aliasing and dither survive only where little else was done, so each has its own branch.
    - type: sequence
      probability: 0.11
      operations:
        - {type: downsample, filters: [nearest]}
        - {type: jpeg, probability: 0.25, quality: [60, 98]}
    - type: sequence
      probability: 0.04
      operations:
        - {type: downsample, filters: [bicubic, box]}
        - {type: dither, colours: [4, 256], ordered: 0.5}
    - type: sequence
      probability: 0.85
      operations:
        - type: one_of
          operations:
            - {type: blur, probability: 0.25, width: [0.05, 0.6], oval: 0.3}
            - {type: blur, probability: 0.35, width: [0.4, 1.3], oval: 0.3}
        - type: sequence
          probability: 0.3
          operations:
            - {type: resize, size: [0.8, 2.2], filters: [bilinear, box, lanczos]}
            - {type: sharpen, probability: 0.3, amount: [0.2, 1.2], width: [0.3, 1]}
            - {type: noise, probability: 0.5, level: [0, 12], grey: 0.4, shot: 0.4, coarse: 0.2}
            - type: one_of
              operations:
                - {type: jpeg, probability: 0.65, quality: [35, 95]}
                - {type: webp, probability: 0.15, quality: [35, 95]}
        - {type: downsample, filters: [bicubic, bicubic, bicubic, bilinear, box, box, lanczos, lanczos]}
        - type: one_of
          operations:
            - {type: noise, probability: 0.25, level: [0, 6], grey: 0.4, shot: 0.4, coarse: 0.3}
            - {type: noise, probability: 0.25, level: [4, 20], grey: 0.3, shot: 0.4, coarse: 0.15}
        - {type: sharpen, probability: 0.15}
        - {type: jpeg, probability: 0.12, quality: [45, 95]}
        - type: one_of
          operations:
            - {type: jpeg, probability: 0.5, quality: [30, 98]}
            - {type: webp, probability: 0.17, quality: [30, 98]}
