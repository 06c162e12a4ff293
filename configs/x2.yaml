# The shipped x2 model. It trains much sooner with --init and the x4 weights.
extends: x4
model: {scale: 2, rounds: 1}
data: {window: 96}  # A whole number of the collage's cells.
