"""Methods that bound the error of a run, behind one protocol."""
