# The kinds of input that `python -m eval.robustness real` makes, each by a list of degradations.
soft:
  - {type: blur, width: [0.5, 1]}
  - {type: downsample}
noisy:
  - {type: downsample}
  - {type: noise, level: [5, 15]}
phone:
  - {type: blur, width: [0.2, 0.6]}
  - {type: downsample, filters: [box]}
  - {type: noise, level: [2, 8], shot: 1, coarse: 1}
  - {type: sharpen, amount: [0.3, 0.8]}
  - {type: jpeg, quality: [75, 92]}
resaved:
  - {type: downsample, filters: [lanczos]}
  - {type: jpeg, quality: [40, 70]}
  - {type: jpeg, quality: [85, 95]}
aliased:
  - {type: downsample, filters: [nearest]}
web:
  - {type: downsample, filters: [lanczos]}
  - {type: webp, quality: [50, 85]}
