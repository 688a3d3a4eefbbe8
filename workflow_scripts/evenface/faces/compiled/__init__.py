"""Loops that Numba compiles for the CPU at hand, which run GhostFaceNet.

The network is described once (`plan`), and then runs with no Python between its layers (`loops`).
`python -m benchmarks inference_engines` shows whether they still earn their place.
"""
