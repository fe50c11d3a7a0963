# The bindings for other languages.
