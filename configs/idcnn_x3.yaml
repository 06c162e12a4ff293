# The same at x3.
extends: idcnn_x4
model: {scale: 3}
