"""Loops that Numba compiles for the CPU at hand, where they beat torch's own layers.

A network with few channels is described once (`plan`), and then runs with no Python between its
layers (`loops`). Wide 3 x 3 convolutions take fewer multiplications (`winograd`, `products`).
"""
