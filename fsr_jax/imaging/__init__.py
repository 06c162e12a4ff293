"""Pure array functions on pictures. Axes are (..., height, width, channel) throughout."""
