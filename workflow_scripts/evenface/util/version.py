"""evenface's version. Import it from here: the package's own module brings in the whole audit."""

__version__ = "0.3.0"
