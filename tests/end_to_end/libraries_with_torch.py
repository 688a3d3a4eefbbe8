"""Imports torch as well. That makes every fork slower, so only the runs that need it get it."""

import gc
from importlib import import_module

import_module("tests.end_to_end.libraries")
gc.disable()
import_module("timm")
import_module("threadpoolctl").threadpool_limits(1)
gc.freeze()
gc.enable()
