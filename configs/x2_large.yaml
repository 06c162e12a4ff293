# A larger x2 model, and batches for one to eight GPUs.
extends: x4_large
model:
  scale: 2
  collage: {reduction: 1}
