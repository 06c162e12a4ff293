# The shipped x2 model. With --init and the x4 weights, a tenth of the steps goes a long way.
extends: x4
model: {scale: 2, rounds: 1}
data: {window: 96}  # A whole number of the collage's cells.
