# The same at x2.
extends: recover_x3
model: {scale: 2}
