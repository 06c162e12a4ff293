# The same at x2.
extends: recover_x4
model: {scale: 2}
