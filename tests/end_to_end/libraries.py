"""Imports what Snakemake and the jobs need, as a fork server would: with no further thread."""

import gc
from importlib import import_module

gc.disable()
for name in (
    *("snakemake.cli", "snakemake.report", "smart_open", "jsonschema", "jinja2", "tqdm"),
    *("pandas", "pyarrow.dataset", "pyarrow.parquet", "h5py", "scipy.stats", "betacal", "fpdf"),
    *("sklearn.cluster", "seaborn", "matplotlib.backends.backend_pdf", "cv2", "psutil"),
):
    import_module(name)
import_module("threadpoolctl").threadpool_limits(1)
gc.freeze()
gc.enable()
