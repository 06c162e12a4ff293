# A larger x3 model, and batches for one to eight GPUs.
extends: x4_large
model: {scale: 3}
