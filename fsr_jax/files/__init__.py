"""Pictures and weights on disk: the library's only input and output."""
