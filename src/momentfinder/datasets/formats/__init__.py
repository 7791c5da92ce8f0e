"""One module a format, each with `recognises(source)` and `read(source)`."""
