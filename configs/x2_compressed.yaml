# The shipped x2 model for JPEG files. Give it --init with the weights of x2.
extends: x4_compressed
model:
  scale: 2
  collage: {reduction: 1}  # As in x2, whose weights these are blended with.
error_stage: {steps: 2000, learning_rate: 0.003}
