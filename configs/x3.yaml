# The shipped x3 model. It trains much sooner with --init and the x4 weights.
extends: x4
model:
  scale: 3
  collage: {shrunk_cells: [20]}
data:
  window: 80  # A whole number of the collage's cells.
  pool: 300
  pool_steps: 100
