"""The `fsr` command: arguments, messages and progress."""
