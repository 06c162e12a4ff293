# The fractal paper's model and recipe. docs/quadtree.md has overrides that suit a CPU.
model:
  method: quadtree-net
  scale: 2
  channels: 1
  quadtree: {largest: 16, smallest: 4, threshold: 100}
  error_network: {blocks: 10, channels: 64, block: relu}
error_stage:
  # The paper halves the rate every 100 epochs, but gives no epoch's length and no total.
  steps: 100000
  halving_steps: 25000
  batch_size: 256
  patch_size: 48  # 96 at full size.
  optimiser: adam
  learning_rate: 0.001
  warmup: 0
  weight_decay: 0.009
