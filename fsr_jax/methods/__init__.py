"""One module a method. `names.py` lists them without importing any."""
