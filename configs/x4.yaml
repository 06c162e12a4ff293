# The shipped x4 model, in one run of some hours on two cores. Every key is in docs/training.md.
model:
  scale: 4
  degradation: mixed
  projection: {final: false}  # It would draw halos in pictures that were not shrunk bicubically.
  error_network: {blocks: 8}
  collage: {radius: 32, shrunk_cells: [20, 18], rehearsed: true}
# A small pool, often renewed: the network soon learns by heart one that it sees many times.
data: {pool: 200, pool_steps: 300, candidates: 4, facades: 0.15}
error_stage: {steps: 50000, loss: rms}
recovery_stage: {steps: 4500, learning_rate: 0.01, loss: rms}
checkpoint_steps: 1500
