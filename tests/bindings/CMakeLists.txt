# Tests of the bindings.
