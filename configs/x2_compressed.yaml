# The shipped x2 model for JPEG files. Give it --init with the weights of x2.
extends: x4_compressed
model: {scale: 2}
data: {window: 96}  # A whole number of the collage's cells.
error_stage: {steps: 2000, learning_rate: 0.003}
