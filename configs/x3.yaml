# The shipped x3 model. With --init and the x4 weights, a tenth of the steps goes a long way.
extends: x4
model: {scale: 3, rounds: 1}
data: {window: 80}  # A whole number of the collage's cells.
