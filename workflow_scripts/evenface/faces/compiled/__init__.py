"""Networks with few channels, run by loops that Numba compiles for the CPU at hand.

oneDNN spends about half of its time on such a network in moving memory and between layers. Here a
network is described once (`plan`), and then runs with no Python between its layers (`loops`).
"""
