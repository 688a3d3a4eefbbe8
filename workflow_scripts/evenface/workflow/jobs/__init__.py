"""The declaration of every job, a module for each stage, in the terms of `workflow/declare.py`.

Steps import these modules too, so they need no library but numpy.
"""
