"""The colours that the figures and the explorer share."""

INK, FAINT = "#1c2430", "#8a93a0"
# Okabe and Ito's palette for colour-blind readers, with a darker stand-in for its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c7a1e")
