# The same at x3.
extends: recover_x4
model: {scale: 3}
