# The shipped x2 model. It trains much sooner with --init and the x4 weights.
extends: x4
model:
  scale: 2
  collage: {reduction: 1}  # Halved, the estimate would hold no more than the input.
data: {pool: 300, pool_steps: 100}
